"""What makes an outlined cell unfit to be judged."""

import math

import cv2
import numpy as np

from igds.vision.cell import Cell, Defect, Field
from igds.vision.light import resampled
from igds.vision.regions import islands

EDGE_SHARE = 0.45  # a round cell that meets the edge along less of its diameter has lost under 2%
FOCUS_VIEW_UM = 0.15
NOISE_BLUR_PX = 1.5  # without it, a camera's noise would pass for detail
PROBE_BLUR_PX = 3.0
SHARPEST_SHARE = 0.04
MOST_BLUR_UM = 0.45  # sharp pictures measure about 0.1 µm, and a soft camera's 0.2 to 0.4


def defect_of(cell: Cell, field: Field, pixel_um: float) -> Defect | None:
    if field.mismatch:
        return "scale mismatch"
    if _is_cut(cell, field):
        return "cut by the edge"
    if blur_um(cell, pixel_um) > MOST_BLUR_UM:
        return "out of focus"
    return None


def _is_cut(cell: Cell, field: Field) -> bool:
    diameter = 2 * np.sqrt(np.count_nonzero(cell.outline) / np.pi)
    seen = np.ones(cell.outline.shape, np.uint8)
    if field.aperture is not None:
        corners = np.rint(field.aperture - cell.crop[:2]).astype(np.int32)
        seen = cv2.fillConvexPoly(0 * seen, corners, 1).astype(np.uint8)
    # A crop reaches well beyond its cell on every side but those where the picture ends.
    reach = 1 + int(diameter / 60)
    square = np.ones((2 * reach + 1,) * 2, np.uint8)
    inner = cv2.erode(seen, square, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
    touching = (cell.outline > 0) & (inner == 0)
    if not touching.any():
        return False
    return bool(np.bincount(islands(touching)[touching]).max() / reach > EDGE_SHARE * diameter)


def blur_um(cell: Cell, pixel_um: float) -> float:
    """The Gaussian blur that explains the cell's sharpest edges, whatever their contrast.

    The Laplacian beside an edge of blur s falls as 1 / s², so a further blur b divides it by
    1 + b² / s².
    """
    zoom = pixel_um / FOCUS_VIEW_UM
    size = max(1, round(cell.crop.width * zoom)), max(1, round(cell.crop.height * zoom))
    green = resampled(cell.pixels, *size)[..., 1].astype(np.float32)
    body = cv2.dilate(resampled(cell.outline, *size), np.ones((5, 5), np.uint8)) > 0
    if not body.any():
        return 0.0

    def sharpness(sigma_px: float) -> float:
        bends = np.abs(cv2.Laplacian(cv2.GaussianBlur(green, (0, 0), sigma_px), -1)[body])
        rank = int(len(bends) * (1 - SHARPEST_SHARE))
        return float(np.partition(bends, rank)[rank]) + 1e-6

    fall = sharpness(NOISE_BLUR_PX) / sharpness(math.hypot(NOISE_BLUR_PX, PROBE_BLUR_PX))
    variance = PROBE_BLUR_PX**2 / max(fall - 1, 1e-3) - NOISE_BLUR_PX**2
    return FOCUS_VIEW_UM * math.sqrt(max(variance, 0))
