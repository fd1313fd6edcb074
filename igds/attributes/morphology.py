"""What a haematologist would name: lobes, clefts, chromatin, and the look of the cytoplasm."""

import cv2
import numpy as np
from numpy.typing import NDArray

from igds.attributes.attribute import Attribute, Quantity, Values
from igds.attributes.contour import joined_contour, pieces
from igds.attributes.ratio import nuclear_share
from igds.attributes.view import View, centiles, diameter_px, pixels_in
from igds.vision.regions import Mask

QUANTITIES = (
    Quantity("nuclear lobes"),
    Quantity("nuclear contour irregularity", "%"),
    Quantity("nuclear clefts"),
    Quantity("deepest cleft", "% of the nucleus"),
    Quantity("nuclear elongation", "%"),
    Quantity("nuclear concavity", "%"),
    Quantity("cell contour irregularity", "%"),
    Quantity("chromatin clumping", "L*"),
    Quantity("cytoplasm granularity", "L*"),
    Quantity("cytoplasm lightness", "L*"),
    Quantity("cytoplasm redness", "a*"),
    Quantity("cytoplasm yellowness", "b*"),
)

_GRAIN_SIGMAS_PX = (1, 2, 4)  # With the picture itself, three octaves of detail.
_RIM_PX = 4  # The blur across an edge, which is neither chromatin nor cytoplasm.
_FEWEST_PIXELS = 40
_CLEFT = 0.1  # Of the nuclear diameter.
_NECK = 0.6  # A lobe ends where the nucleus narrows to this share of its greatest width.


def _measure(view: View) -> Values:
    depth = _depth(view.nucleus)
    chromatin = _first_with_pixels(depth > _RIM_PX, view.nucleus)
    outside, inside = _depth(~view.nucleus), _depth(view.cell)
    cytoplasm = _first_with_pixels(
        (outside > _RIM_PX) & (inside > _RIM_PX / 2),
        view.cell & ~view.nucleus,
        view.cell & (inside <= _RIM_PX),
    )
    octaves = _octaves(view.lab[0])
    clumps, granules = pixels_in(octaves, chromatin), pixels_in(octaves, cytoplasm)
    plasma = pixels_in(view.lab, cytoplasm)
    named = [
        _lobes(depth),
        *_nuclear_contour(view.nucleus),
        _irregularity(pieces(view.cell)[0]),
        clumps[1:].sum(axis=0).std(),
        granules[:2].sum(axis=0).std(),
        *plasma.mean(axis=1),
    ]
    unnamed = [
        *_grain(clumps),
        *_grain(granules),
        *centiles(pixels_in(view.lab, chromatin), 10, 90),
        *centiles(plasma, 10, 90),
        2 * depth.max() / diameter_px(view.nucleus),
        outside[view.cell].max() / diameter_px(view.cell),
        nuclear_share(view),
    ]
    return np.array([named + unnamed], np.float32)


def _depth(mask: Mask) -> NDArray[np.float32]:
    return np.asarray(cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 5), np.float32)


def _first_with_pixels(*masks: Mask) -> Mask:
    return next((mask for mask in masks if np.count_nonzero(mask) >= _FEWEST_PIXELS), masks[-1])


def _octaves(lightness: NDArray[np.float32]) -> NDArray[np.float32]:
    blurs = [cv2.GaussianBlur(lightness, (5 * s | 1,) * 2, s) for s in _GRAIN_SIGMAS_PX]
    return np.asarray(-np.diff([lightness, *blurs], axis=0), np.float32)


def _grain(octaves: NDArray[np.float32]) -> list[float]:
    """Each octave's strength, and whether it is dark specks on pale or the reverse."""
    centred = octaves - octaves.mean(axis=1, keepdims=True)
    spread = centred.std(axis=1) + 0.05
    return [*np.log(spread), *((centred * centred * centred).mean(axis=1) / spread**3)]


def _lobes(depth: NDArray[np.float32]) -> int:
    cores = [(depth > level * depth.max()).view(np.uint8) for level in (_NECK / 2, _NECK)]
    return int(max(cv2.connectedComponents(core)[0] for core in cores)) - 1


def _nuclear_contour(nucleus: Mask) -> list[float]:
    contour = joined_contour(nucleus)
    corners = cv2.convexHull(contour, returnPoints=False).ravel().astype(np.intp)
    hull = contour[corners]
    clefts = _cleft_depths_px(contour, np.sort(corners)) / diameter_px(nucleus)
    short, long = sorted(np.add(cv2.minAreaRect(hull)[1], 1))
    return [
        _irregularity(contour),
        int((clefts > _CLEFT).sum()),
        100 * clefts.max(),
        100 * (long / short - 1),
        100 * (1 - (cv2.contourArea(contour) + 1) / (cv2.contourArea(hull) + 1)),
    ]


def _cleft_depths_px(contour: NDArray[np.int32], corners: NDArray[np.intp]) -> NDArray[np.float64]:
    """How far the contour dips under each side of its hull.

    cv2.convexityDefects refuses a contour that touches itself, as one along a filament does.
    """
    side = np.searchsorted(corners, np.arange(len(contour)), side="right") - 1
    start, end = contour[corners[side]], contour[corners[(side + 1) % len(corners)]]
    (dx, dy), (px, py) = (end - start).T, (contour - start).T
    depths = np.zeros(len(corners))
    np.maximum.at(depths, side, np.abs(dx * py - dy * px) / np.maximum(np.hypot(dx, dy), 1))
    return depths


def _irregularity(contour: NDArray[np.int32]) -> float:
    """By how many percent the contour is longer than the circle of its area."""
    smooth = cv2.approxPolyDP(contour, 1.0, closed=True)  # Pixel steps add 5% to any length.
    circle = 2 * np.sqrt(np.pi * (cv2.contourArea(smooth) + 1))
    return float(100 * (cv2.arcLength(smooth, closed=True) / circle - 1))


MORPHOLOGY = Attribute("morphology", len(QUANTITIES) + 27, _measure, "projected", QUANTITIES)
