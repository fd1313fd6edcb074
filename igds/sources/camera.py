"""A live camera, chosen by name."""

import sys
import threading
import time
from collections import Counter, deque
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from igds.errors import IgdsError
from igds.vision.cell import Pixels
from igds.vision.reading.sharpness import sharpness

CAPTURE_TIMEOUT_S = 10
_BUFFERED_FRAMES = 4
"""OpenCV's V4L2 queue is this long, so this many frames may predate a request."""
_PREVIEW_INTERVAL_S = 0.1
_BETWEEN_GRABS_S = 0.002
"""DirectShow's grab returns at once, and only its retrieve waits for a frame."""
_FOCUS_MEMORY_PREVIEWS = 50
_FOCUS_WINDOW_PX = 256
_BACKEND = {"win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)


@dataclass(frozen=True)
class Frame:
    pixels: Pixels
    focus: float
    """From 0 to 1: the sharpness of the middle, against the best of the last five seconds."""


def list_cameras() -> list[str]:
    return list(_indices())


class Camera:
    """Keeps draining the driver's queue in a thread, so that a frame is never an old one.

    Opening can take 20 s. `name` is any unique part of a camera's name. The path of a video file
    plays that file as a camera.
    """

    def __init__(self, name: str | None = None) -> None:
        self.asked_for = name
        self.name, self._device, self._pace_s = _open(name)
        self._changed = threading.Condition()
        self._frame: Frame | None = None
        self._shown = self._wanted = 0
        self._running = True
        self._thread = threading.Thread(target=self._drain, name="camera", daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._running

    def preview(self) -> Frame | None:
        """The latest frame, or None before the first."""
        if not self._running:
            raise self._lost()
        return self._frame

    def capture(self) -> Frame:
        """A frame exposed after this call began."""
        with self._changed:
            # One more for the frame that is under way, and one for the frame itself.
            self._wanted = wanted = self._shown + _BUFFERED_FRAMES + 2
            self._changed.wait_for(
                lambda: self._shown >= wanted or not self._running, CAPTURE_TIMEOUT_S
            )
            if self._shown < wanted or self._frame is None:
                raise self._lost()
            return self._frame

    def close(self) -> None:
        self._running = False
        self._thread.join(timeout=2)  # A stuck driver must not hold up the exit.

    def _lost(self) -> IgdsError:
        return IgdsError(f"The camera {self.name} sends no pictures: is it plugged in?")

    def _drain(self) -> None:
        recent: deque[float] = deque(maxlen=_FOCUS_MEMORY_PREVIEWS)
        due = 0.0
        try:
            while self._running and self._device.grab():
                # Decoding is the slow part, so most frames are dropped without it.
                if time.monotonic() >= due or self._shown < self._wanted:
                    due = time.monotonic() + _PREVIEW_INTERVAL_S
                    self._show(recent)
                time.sleep(self._pace_s)
        finally:
            with self._changed:
                self._running = False
                self._changed.notify_all()
            self._device.release()

    def _show(self, recent: deque[float]) -> None:
        decoded, bgr = self._device.retrieve()
        if not decoded:
            return
        pixels = np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), np.uint8)
        y, x = (max(0, side // 2 - _FOCUS_WINDOW_PX) for side in pixels.shape[:2])
        recent.append(sharpness(pixels[y : y + 2 * _FOCUS_WINDOW_PX, x : x + 2 * _FOCUS_WINDOW_PX]))
        with self._changed:
            self._frame = Frame(pixels, recent[-1] / max(*recent, 1e-6))
            self._shown += 1
            self._changed.notify_all()


def _open(wanted: str | None) -> tuple[str, Any, float]:
    """The name, the device, and the pause between grabs, which plays a file at its own speed."""
    if wanted and Path(wanted).is_file():
        name, device = Path(wanted).name, cv2.VideoCapture(str(Path(wanted).resolve()))
        pace_s = 1 / max(device.get(cv2.CAP_PROP_FPS), 1)
    else:
        indices = _indices()
        name = _choose(wanted, list(indices))
        device, pace_s = cv2.VideoCapture(indices[name], _BACKEND), _BETWEEN_GRABS_S
        # Drivers start at 640×480, and answer an impossible size with their largest.
        device.set(cv2.CAP_PROP_FRAME_WIDTH, 10_000)
        device.set(cv2.CAP_PROP_FRAME_HEIGHT, 10_000)
    if not device.isOpened():
        raise IgdsError(f"Can't open the camera {name}: is another program using it?")
    return name, device, pace_s


def _choose(wanted: str | None, names: list[str]) -> str:
    """Never the first of several, which is often the laptop's own."""
    if not names:
        raise IgdsError("No camera found. If only its vendor's software sees it, watch a folder")
    if wanted in names:
        return wanted
    fitting = [name for name in names if (wanted or "").casefold() in name.casefold()]
    if len(fitting) != 1:
        raise IgdsError(f"Name one of these cameras: {', '.join(names)}")
    return fitting[0]


def _indices() -> dict[str, int]:
    from cv2_enumerate_cameras import enumerate_cameras

    seen: Counter[str] = Counter()
    indices = {}
    for camera in sorted(enumerate_cameras(_BACKEND), key=lambda camera: camera.index):
        seen[camera.name] += 1
        twin = f" ({seen[camera.name]})" if seen[camera.name] > 1 else ""
        indices[f"{camera.name}{twin}"] = camera.index
    return indices
