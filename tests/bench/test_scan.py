from contextlib import closing

import cv2
import numpy as np
import pytest
from PIL import Image

from igds.analysis import Task
from igds.bench.categories import Rules
from igds.bench.review_file import ReviewFile
from igds.bench.scan import add_sighting, scan
from igds.errors import IgdsError
from igds_data.practice import draw_field

SLIDE = draw_field(5, ["CLL"] * 5, (900, 700))


@pytest.fixture
def scanned(tmp_path, practice_client):
    """The review of fields photographed at these parts of the slide."""

    def scanned(*views, pixel_um=0.1, grain=2, count_first=False):
        tasks = []
        for number, view in enumerate(views):
            noise = np.random.default_rng(number).normal(0, grain, view.shape)
            exposure = np.clip(view * (1 - 0.04 * number) + noise, 0, 255).astype(np.uint8)
            Image.fromarray(exposure).save(path := tmp_path / f"{number}.jpg", quality=90)
            tasks.append(Task(path, pixel_um=pixel_um, every_cell=True))
        with closing(ReviewFile.create(tmp_path / "r.igds", "S1", Rules())) as file:
            for field in scan(tasks, practice_client):
                for sighting in field:
                    add_sighting(file, sighting, "practice")
                if count_first:
                    file.add(file.review.decide(file.review.entries[1], "lymphocyte"))
            return list(file.review.entries.values())

    return scanned


def test_cells_of_overlapping_fields_are_flagged_and_lookalikes_are_not(scanned):
    elsewhere = draw_field(6, ["CLL"] * 5, (900, 700))
    entries = scanned(SLIDE.pixels, elsewhere.pixels, SLIDE.pixels[11:, 17:])
    assert len(entries) == 15
    assert [entry.duplicate_of for entry in entries[:10]] == [None] * 10
    for again in entries[10:]:
        first = entries[again.duplicate_of - 1]
        assert first.box.centre == pytest.approx(again.box.moved(17, 11).centre, abs=4)


def test_a_camera_of_many_pixels_sees_the_same_cell_again(scanned):
    part = SLIDE.pixels[SLIDE.boxes[0].widened(70).slices]
    fine = cv2.resize(part, None, fx=6, fy=6, interpolation=cv2.INTER_CUBIC)
    first, again = scanned(fine, fine[11:, 17:], pixel_um=0.1 / 6, grain=5)
    assert again.duplicate_of == first.id


@pytest.mark.parametrize("count_first", [False, True])
def test_the_whole_sighting_counts_unless_the_cut_one_already_has(scanned, count_first):
    box = SLIDE.boxes[0]
    rows = slice(box.y0 - 70, box.y1 + 70)
    cut, whole = scanned(
        SLIDE.pixels[rows, box.x0 - 70 : box.x1 - 20],
        SLIDE.pixels[rows, box.x0 - 60 : box.x1 + 70],
        count_first=count_first,
    )
    expected = (None, cut.id) if count_first else (whole.id, None)
    assert (cut.duplicate_of, whole.duplicate_of) == expected


def test_a_bad_field_does_not_stop_the_rest(practice_folder, practice_client):
    paths = [practice_folder / "missing.png", practice_folder / "fields" / "field-2.png"]
    bad, good = scan([Task(path, every_cell=True) for path in paths], practice_client)
    assert isinstance(bad, IgdsError)
    assert len(good) == 2
