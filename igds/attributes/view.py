"""A cell as every attribute sees it: at one magnification, in one stain."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from igds.errors import NoCellError
from igds.vision import stain
from igds.vision.cell import CYTOPLASM, NUCLEUS, Cell, Pixels
from igds.vision.regions import Mask

PIXEL_UM = 0.1
"""About the limit of an oil objective, sampled twice."""

# The diameter to assume where the scale is unknown, and the view's width in cell widths. A platelet
# that filled its view would pass for a blurred lymphocyte.
_NUCLEATED = 12.0, 1.4
_PLATELET = 4.0, 2.8

_DIAMETER_RANGE_PX = (12, 500)  # A wrong scale must not make the view vanish or fill the memory.


@dataclass(frozen=True, eq=False)
class View:
    """A square around the cell, PIXEL_UM to a pixel."""

    pixels: Pixels
    """In the reference stain."""
    lab: NDArray[np.float32]
    """The same as three planes: L*, a* and b*."""
    nucleus: Mask
    cell: Mask
    nucleus_density: stain.Density
    """As the laboratory stained it."""


def diameter_px(mask: Mask) -> float:
    """Of the circle with the same area."""
    return float(2 * np.sqrt(np.count_nonzero(mask) / np.pi))


def pixels_in(planes: NDArray[np.float32], mask: Mask) -> NDArray[np.float32]:
    """Planes × pixels. A mask as an index would lay them out the other way, slow to reduce."""
    return planes.reshape(len(planes), -1).take(np.flatnonzero(mask), axis=1)


def centiles(rows: NDArray[np.float32], *percents: int) -> NDArray[np.float32]:
    """Each row's, in one vector. A plain sort is quicker than np.percentile at these sizes."""
    return np.sort(rows)[:, [rows.shape[1] * percent // 100 for percent in percents]].ravel()


def view_of(cell: Cell) -> View:
    pixels, nucleus, body = _resample(cell)
    if not nucleus.any():
        raise NoCellError("no cell found: the outline has no nucleus")
    stained = stain.density(pixels, cell.white)
    nucleus_density = centiles(pixels_in(stained.transpose(2, 0, 1), nucleus), 50)
    pixels = stain.transmit(stain.restain(stained, nucleus_density))
    lab = np.array(cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab)), np.float32)
    lab[0] *= 100 / 255
    lab[1:] -= 128
    return View(pixels, lab, nucleus, body, nucleus_density)


def _resample(cell: Cell) -> tuple[Pixels, Mask, Mask]:
    """Picture, nucleus and whole cell at PIXEL_UM, with bare glass where the crop ends."""
    found_px = max(diameter_px(cell.outline > 0), 1)
    usual_um, margin = _NUCLEATED if (cell.outline == CYTOPLASM).any() else _PLATELET
    diameter_um = found_px * cell.scale.pixel_um if cell.scale.pixel_um else usual_um
    zoom = float(np.clip(diameter_um / PIXEL_UM, *_DIAMETER_RANGE_PX)) / found_px
    x, y, width, height = cv2.boundingRect(cell.outline)
    side = round(margin * zoom * max(width, height, 1))
    centre = np.array([x + (width - 1) / 2, y + (height - 1) / 2])
    warp = np.column_stack([zoom * np.eye(2), (side - 1) / 2 - zoom * centre])

    def moved(layer: NDArray[np.uint8], beyond: tuple[float, ...]) -> NDArray[np.uint8]:
        if zoom < 0.75:  # Shrinking without a blur would alias the chromatin.
            layer = np.asarray(cv2.GaussianBlur(layer, (0, 0), 0.4 / zoom))
        return np.asarray(cv2.warpAffine(layer, warp, (side, side), borderValue=beyond))

    def region(mask: Mask) -> Mask:
        return moved(mask * np.uint8(255), (0,)) > 127

    return moved(cell.pixels, cell.white), region(cell.outline == NUCLEUS), region(cell.outline > 0)
