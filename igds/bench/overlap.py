"""Recognising a cell that an overlapping field has already shown.

The stage only slides, so a second sighting is the same pattern of chromatin and red cells, shifted.
"""

from collections import deque
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from igds.vision.cell import Box, Cell

Key = TypeVar("Key")

SAME_CELL_CORRELATION = 0.72
"""Midway between look-alike lymphocytes (up to 0.6) and simulated second sightings (from 0.83)."""

_REMEMBERED = 2048
"""Cells. Overlapping fields are neighbours in a row, or in the next row, so this is ample."""
_LOOKALIKES = 3
_RECENT = 24
_SIGNATURE_SIDE = 16
_MOST_SIDE = 160
"""Beyond this a pattern holds the camera's noise, not the cell's detail, and fills the memory."""
_LEAST_SIDE = 8
"""A thinner sliver of a cell could match by chance."""


class Pattern(NamedTuple):
    detail: NDArray[np.float32]
    """The crop's green channel, shrunk, less its slow changes."""
    box: Box
    """The cell within `detail`."""


@dataclass(frozen=True)
class Fingerprint:
    patterns: dict[int, Pattern]
    """By how often the crop was halved. There are two, as a twin may be just larger than this."""
    signature: NDArray[np.float32]
    """A unit vector of the crop's coarse layout, to shortlist by."""
    cut: bool
    clipped: bool
    """At a field's edge the crop is not square, and its signature says nothing."""


def fingerprint(cell: Cell) -> Fingerprint:
    # In logarithms, a change of exposure is a constant, and dark chromatin keeps its contrast.
    density = np.log(cell.pixels[..., 1] + np.float32(20))
    box = cell.box.moved(-cell.crop.x0, -cell.crop.y0)
    patterns: dict[int, Pattern] = {}
    halvings = 0
    while len(patterns) < 2:
        density, halvings = cv2.pyrDown(density), halvings + 1
        if max(density.shape) <= _MOST_SIDE:
            patterns[halvings] = Pattern(_detail(density), Box(*(edge >> halvings for edge in box)))
    coarse = cv2.resize(density, (_SIGNATURE_SIDE,) * 2, interpolation=cv2.INTER_AREA).ravel()
    coarse -= coarse.mean()
    signature = np.asarray(coarse / (np.linalg.norm(coarse) + 1e-9), np.float32)
    cut = cell.defect == "cut by the edge"
    return Fingerprint(patterns, signature, cut, cut or abs(cell.crop.width - cell.crop.height) > 2)


def _detail(density: NDArray[np.float32]) -> NDArray[np.float32]:
    detail = density - cv2.GaussianBlur(density, (0, 0), 2)
    # Every round cell has the same strong edge, which must not outweigh what differs.
    return np.asarray(detail / np.sqrt(cv2.GaussianBlur(detail**2, (0, 0), 2) + 1e-4), np.float32)


def correlation(first: Fingerprint, second: Fingerprint) -> float:
    """Lines the smaller cell up inside the other's crop, then compares all that both crops show."""
    if not (halvings := min(first.patterns.keys() & second.patterns.keys(), default=0)):
        return 0
    smaller, larger = sorted((first, second), key=lambda each: each.patterns[halvings].box.area)
    small, large = smaller.patterns[halvings], larger.patterns[halvings]
    if not smaller.cut and 2 * small.box.area < large.box.area:
        return 0  # It could only match one of the red cells around the larger.
    template = small.detail[small.box.slices]
    if min(template.shape) < _LEAST_SIDE or np.greater(template.shape, large.detail.shape).any():
        return 0
    fits = cv2.matchTemplate(large.detail, template, cv2.TM_CCORR)
    x, y = cv2.minMaxLoc(fits)[3]
    dx, dy = x - small.box.x0, y - small.box.y0
    shared = Box.of(small.detail).moved(dx, dy).clipped(Box.of(large.detail))
    a, b = large.detail[shared.slices], small.detail[shared.moved(-dx, -dy).slices]
    return float((a * b).sum() / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-9))


class Seen(Generic[Key]):
    """The cells of earlier fields."""

    def __init__(self) -> None:
        self._cells: list[tuple[Key, Fingerprint] | None] = [None] * _REMEMBERED
        self._signatures = np.zeros((_REMEMBERED, _SIGNATURE_SIDE**2), np.float32)
        self._recent: deque[int] = deque(maxlen=_RECENT)

    def add(self, key: Key, cell: Fingerprint) -> None:
        slot = (self._recent[-1] + 1) % _REMEMBERED if self._recent else 0
        self._cells[slot], self._signatures[slot] = (key, cell), cell.signature
        self._recent.append(slot)

    def take_twin(self, cell: Fingerprint) -> tuple[Key, bool] | None:
        """The earlier sighting, and whether `cell` supersedes it by being whole where it was cut.

        A superseded sighting is forgotten.
        """
        likeness = self._signatures @ cell.signature
        lookalikes = np.argpartition(likeness, -_LOOKALIKES)[-_LOOKALIKES:].tolist()
        for slot in dict.fromkeys([*lookalikes, *self._recent]):
            if (earlier := self._cells[slot]) is None:
                continue
            key, other = earlier
            worth_a_look = slot in lookalikes or cell.clipped or other.clipped
            if worth_a_look and correlation(cell, other) >= SAME_CELL_CORRELATION:
                if superseded := other.cut and not cell.cut:
                    self._cells[slot] = None
                return key, superseded
        return None
