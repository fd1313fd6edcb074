"""One closed contour for a nucleus, however many lobes it has."""

import cv2
import numpy as np
from numpy.typing import NDArray

from igds.vision.regions import Mask

Points = NDArray[np.float64]
"""n × 2, as x and y."""

_FILAMENT_PX = 3


def pieces(mask: Mask) -> list[NDArray[np.int32]]:
    """The outer contour of each separate piece, largest first."""
    found, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return sorted((piece[:, 0].astype(np.int32) for piece in found), key=cv2.contourArea)[::-1]


def joined_contour(mask: Mask) -> NDArray[np.int32]:
    """Join the lobes by the shortest filaments, as the chromatin does, and trace the result."""
    joined, *apart = pieces(mask)
    if not apart:
        return joined
    canvas = mask.astype(np.uint8)
    while apart:
        gaps = [_squared_gaps(joined[::2], lobe[::2]) for lobe in apart]
        nearest = int(np.argmin([gap.min() for gap in gaps]))
        here, there = np.unravel_index(gaps[nearest].argmin(), gaps[nearest].shape)
        lobe = apart.pop(nearest)
        cv2.line(canvas, joined[2 * here].tolist(), lobe[2 * there].tolist(), 1, _FILAMENT_PX)
        joined = np.vstack([joined, lobe])
    return pieces(canvas > 0)[0]


def _squared_gaps(ones: NDArray[np.int32], others: NDArray[np.int32]) -> NDArray[np.int32]:
    return (ones[:, :1] - others[:, 0]) ** 2 + (ones[:, 1:] - others[:, 1]) ** 2
