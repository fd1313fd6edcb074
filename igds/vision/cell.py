"""What vision hands on: a field, and the cells outlined in it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""An upright sRGB picture, height × width × 3."""

Polygon = NDArray[np.float32]
"""n × 2 of x, y."""

Colour = tuple[float, float, float]
ScaleSource = Literal["option", "file", "profile", "estimated", "unknown"]
Defect = Literal["out of focus", "cut by the edge", "scale mismatch"]

GUESSED: tuple[ScaleSource, ...] = ("estimated", "unknown")
"""An answer at such a scale must say so."""

NUCLEUS = 255
CYTOPLASM = 128


class Box(NamedTuple):
    """Pixels of the upright picture; x1 and y1 lie just outside."""

    x0: int
    y0: int
    x1: int
    y1: int

    @classmethod
    def around(cls, x: float, y: float, side: float) -> "Box":
        x0, y0 = round(x - side / 2), round(y - side / 2)
        return cls(x0, y0, x0 + round(side), y0 + round(side))

    @classmethod
    def of(cls, picture: NDArray[np.generic]) -> "Box":
        return cls(0, 0, picture.shape[1], picture.shape[0])

    @property
    def width(self) -> int:
        return self.x1 - self.x0

    @property
    def height(self) -> int:
        return self.y1 - self.y0

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y0, self.y1), slice(self.x0, self.x1)

    @property
    def surroundings(self) -> "Box":
        """The square of a cell's crop."""
        return Box.around(*self.centre, 1.5 * max(self.width, self.height))

    def moved(self, dx: int, dy: int) -> "Box":
        return Box(self.x0 + dx, self.y0 + dy, self.x1 + dx, self.y1 + dy)

    def widened(self, margin: int) -> "Box":
        return Box(self.x0 - margin, self.y0 - margin, self.x1 + margin, self.y1 + margin)

    def holds(self, x: float, y: float) -> bool:
        return self.x0 <= x < self.x1 and self.y0 <= y < self.y1

    def clipped(self, to: "Box") -> "Box":
        """The part inside another box; it has no width or no height if there is none."""
        x0, y0 = max(self.x0, to.x0), max(self.y0, to.y0)
        return Box(x0, y0, max(x0, min(self.x1, to.x1)), max(y0, min(self.y1, to.y1)))


@dataclass(frozen=True)
class Scale:
    pixel_um: float | None
    source: ScaleSource


@dataclass(frozen=True)
class Field:
    pixels: Pixels
    scale: Scale
    synthetic: bool = False
    apparent_um: float | None = None
    """The pixel size that the cells suggest. It sizes the outliner's windows, nothing else."""
    mismatch: bool = False
    """The red cells grossly contradict `scale`."""
    aperture: Polygon | None = None
    """The lit part of a picture with a black surround, as through an eyepiece."""


@dataclass(frozen=True)
class Cell:
    """One outlined cell, with all that is needed to measure it again without its field."""

    box: Box
    crop: Box
    """Where `pixels` lie in the field: a square of 1.5 times the cell's longer side, clipped."""
    pixels: Pixels
    """As photographed."""
    outline: NDArray[np.uint8]
    """NUCLEUS, CYTOPLASM or 0 for each of `pixels`. Only a platelet is all NUCLEUS."""
    scale: Scale
    white: Colour
    """The sRGB colour of bare glass near the cell."""
    defect: Defect | None = None
    synthetic: bool = False


def mask_of(field: Field, cells: list[Cell]) -> NDArray[np.uint8]:
    """NUCLEUS, CYTOPLASM or 0 for each pixel of the field."""
    mask = np.zeros(field.pixels.shape[:2], np.uint8)
    for cell in cells:
        np.maximum(mask[cell.crop.slices], cell.outline, out=mask[cell.crop.slices])
    return mask
