import time
from types import SimpleNamespace

import cv2
import cv2_enumerate_cameras
import numpy as np
import pytest

from igds.errors import IgdsError
from igds.sources.camera import Camera, list_cameras
from igds_data.practice import draw_field

SHARP, OTHER = (draw_field(seed, size=(160, 160)).pixels for seed in (1, 2))


class Driver:
    """Hands out the oldest of four queued frames, as V4L2 does."""

    def __init__(self):
        self.scene, self.queue, self.plugged_in, self.opened = SHARP, [SHARP] * 4, True, None

    def open(self, index, backend):
        self.opened = index
        return self

    def grab(self):
        self.queue.append(self.scene)
        time.sleep(0.002)
        self.held = self.queue.pop(0)
        return self.plugged_in

    def retrieve(self):
        return True, self.held[..., ::-1]

    isOpened = set = release = lambda *_: True


class DirectShow(Driver):
    """Its grab does nothing, and it holds the first frame that came after the last retrieve."""

    def grab(self):
        return True

    def retrieve(self):
        held, self.queue[0] = self.queue[0], self.scene
        return True, held[..., ::-1]


@pytest.fixture
def driver(monkeypatch, request):
    names = ["Integrated Webcam", "Scope 5MP", "Scope 5MP"]
    cameras = [SimpleNamespace(index=2 * n, name=name) for n, name in enumerate(names)]
    monkeypatch.setattr(cv2_enumerate_cameras, "enumerate_cameras", lambda backend: cameras)
    monkeypatch.setattr(cv2, "VideoCapture", (driver := getattr(request, "param", Driver)()).open)
    return driver


def test_a_camera_is_chosen_by_name_and_never_by_default(driver):
    assert list_cameras() == ["Integrated Webcam", "Scope 5MP", "Scope 5MP (2)"]
    for vague in (None, "scope", "nikon"):
        with pytest.raises(IgdsError, match="Name one of these cameras"):
            Camera(vague)
    Camera("5mp (2").close()
    assert driver.opened == 4


@pytest.mark.parametrize("driver", [Driver, DirectShow], indirect=True)
def test_a_capture_is_never_the_previous_cell(driver):
    camera = Camera("Scope 5MP")
    for driver.scene in [OTHER, SHARP] * 5:
        assert (camera.capture().pixels == driver.scene).all()
    camera.close()


def test_focus_falls_with_blur_and_unplugging_is_one_line(driver):
    camera = Camera("Scope 5MP")
    assert camera.capture().focus == 1
    driver.scene = cv2.GaussianBlur(SHARP, (0, 0), 3)
    assert camera.capture().focus < 0.6
    driver.plugged_in = False
    for ask in (camera.capture, camera.preview):
        with pytest.raises(IgdsError, match="plugged in"):
            ask()


def test_opencv_plays_a_video_file_as_a_camera(tmp_path):
    path = str(tmp_path / "stage.avi")
    video = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"MJPG"), 50, (160, 160))
    for _ in range(500):
        video.write(SHARP[..., ::-1].copy())
    video.release()
    camera = Camera(path)
    assert np.abs(camera.capture().pixels.astype(int) - SHARP).mean() < 5
    camera.close()
