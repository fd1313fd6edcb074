"""The practice set on disk: reference cells by case with records and clips, and fields to query."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from igds.errors import IgdsError
from igds.output import progress
from igds.private import private_folder, write_private
from igds.vision.cell import Box
from igds.vision.reading.picture import SYNTHETIC_KEY
from igds_data.practice.smear import PIXEL_UM, Drawing, draw_field

VERSION = 2
"""Raise it when the drawing or an atlas changes, so that `igds demo` builds its copy again."""


class Disease(NamedTuple):
    cells: int
    cases: int
    immunophenotype: str
    lymphocytes_e9_per_l: tuple[float, float]


# The cells are the paper's numbers. Every class has the five cases that a case suggestion needs.
DISEASES = {
    "CLL": Disease(98, 10, "CD5+ CD10- CD19+ CD23+, dim surface Ig", (12, 120)),
    "MCL": Disease(66, 8, "CD5+ CD10- CD19+ CD23-, bright surface Ig", (6, 60)),
    "FCC": Disease(38, 5, "CD5- CD10+ CD19+ CD20+, bright surface Ig", (5, 30)),
    "Normal": Disease(59, 7, "Mostly T cells; polyclonal B cells", (1.2, 3.5)),
}

# One more patient, with MCL, whose fields are not in the atlas. Such a smear has normal cells too.
QUERY_FIELDS = (
    ("MCL", "MCL", "Normal"),
    ("MCL", "MCL"),
    ("Normal", "MCL", "MCL"),
    ("MCL", "MCL", "MCL", "Normal"),
    ("MCL",),
    ("MCL", "Normal", "MCL"),
)
_QUERY_CASE = 100
_QUERY_SIZE = (720, 540)

_CLIP_SIDE_PX = 192
_CLIP_DEFOCUS_PX = (4, 3, 2.2, 1.5, 0.9, 0.3, 0.3, 0.3, 0.3, 0.9, 1.5, 2.2, 3, 4)
_CLIP_FRAMES_PER_S = 6


def write_practice_set(folder: Path, cells_a_case: int | None = None) -> None:
    """Writes `cells/`, `clips/`, `manifest.csv` for them, and `fields/`. A limit makes it small."""
    rows = []
    cells = list(_cells(cells_a_case))
    for label, case, number in progress(cells, len(cells), "Drawing the practice set"):
        drawing = draw_field(100 * case + number, [label], case=case)
        name = f"practice-{case:02}"
        image, video = f"cells/{label}/{name}/{number:02}.png", f"clips/{name}-{number:02}.mp4"
        _write_picture(folder / image, drawing)
        _write_clip(folder / video, drawing)
        row = {"image": image, "label": label, "case": name, "pixel_um": PIXEL_UM, "video": video}
        rows.append(row | _record(label, case))
    for number, labels in enumerate(QUERY_FIELDS, 1):
        drawing = draw_field(100 * _QUERY_CASE + number, labels, _QUERY_SIZE, case=_QUERY_CASE)
        _write_picture(folder / "fields" / f"field-{number}.png", drawing)
    manifest = io.StringIO()
    writer = csv.DictWriter(manifest, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    write_private(folder / "manifest.csv", manifest.getvalue())


def _cells(cells_a_case: int | None) -> Iterator[tuple[str, int, int]]:
    case = 0
    for label, disease in DISEASES.items():
        for share in np.array_split(np.arange(disease.cells), disease.cases):
            case += 1
            for number in range(len(share[:cells_a_case])):
                yield label, case, number + 1


def _record(label: str, case: int) -> dict[str, str]:
    disease = DISEASES[label]
    lymphocytes = np.random.default_rng(case).uniform(*disease.lymphocytes_e9_per_l)
    return {
        "Origin": "Synthetic: drawn by IGDS, from no patient",
        "Immunophenotype": disease.immunophenotype,
        "Lymphocytes (10^9/L)": f"{lymphocytes:.1f}",
    }


def _write_picture(path: Path, drawing: Drawing) -> None:
    text = PngInfo()
    text.add_text(SYNTHETIC_KEY, "Drawn by IGDS for practice. Not from a patient.")
    dpi = 25_400 / drawing.pixel_um
    private_folder(path.parent)
    Image.fromarray(drawing.pixels).save(path, pnginfo=text, dpi=(dpi, dpi), compress_level=1)


def _write_clip(path: Path, drawing: Drawing) -> None:
    """Focusing up and down through the cell."""
    view = Box.around(*drawing.boxes[0].centre, _CLIP_SIDE_PX)
    sharp = cv2.cvtColor(drawing.pixels[view.slices], cv2.COLOR_RGB2BGR)
    private_folder(path.parent)
    codec = cv2.VideoWriter.fourcc(*"mp4v")
    clip = cv2.VideoWriter(str(path), codec, _CLIP_FRAMES_PER_S, (view.width, view.height))
    if not clip.isOpened():
        raise IgdsError(f"can't write the clip {path}")
    for defocus_px in _CLIP_DEFOCUS_PX:
        clip.write(cv2.GaussianBlur(sharp, (0, 0), defocus_px))
    clip.release()
