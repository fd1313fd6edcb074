"""Illumination: where the field is lit, the colour of its bare glass, and views relative to it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from igds.vision.cell import Box, Colour, Field, Pixels, Polygon
from igds.vision.regions import Mask

THUMBNAIL_PX = 128
UNLIT = 0.25  # of the glass's brightness, in every channel
APERTURE_RIM = 0.98  # the circle's soft rim is left out
GLASS_SHARE = 0.06  # even a crowded film leaves this much glass bare
GLASS_TOLERANCE = 0.04  # noise and halos make some glass this much brighter than the rest
GLASS_SPAN_UM = 40  # wider than any cell, narrower than a lamp's fall-off
DIMMEST_LEVEL = 16.0


@dataclass(frozen=True)
class Window:
    """A box of a field, resampled. It may reach beyond the picture."""

    box: Box
    pixels: Pixels
    lit: Mask

    @property
    def step(self) -> tuple[float, float]:
        """The field's pixels to one of the window's, across and down."""
        return self.box.width / self.pixels.shape[1], self.box.height / self.pixels.shape[0]

    def in_field(self, box: Box) -> Box:
        x0, y0, x1, y1 = (round(edge * step) for edge, step in zip(box, self.step * 2, strict=True))
        return Box(x0, y0, x1, y1).moved(self.box.x0, self.box.y0)

    def glass(self) -> Colour:
        colours = self.pixels[::2, ::2].reshape(-1, 3)
        return glass_colour(colours.compress(self.lit[::2, ::2].ravel(), axis=0))

    def shade(self, glass: Colour | NDArray[np.float32]) -> NDArray[np.float32]:
        """The share of the glass's light that each pixel lacks. What is unlit passes for glass."""
        light = cv2.divide(self.pixels, glass, dtype=cv2.CV_32F)  # type: ignore[arg-type]
        shade = np.maximum(1 - light, -0.3)
        shade[~self.lit] = 0
        return np.asarray(shade, np.float32)


def window(field: Field, box: Box, step: float) -> Window:
    """Look at a box of the field with one pixel for every `step` of the field's."""
    size = max(1, round(box.width / step)), max(1, round(box.height / step))
    there = box.clipped(Box.of(field.pixels))
    # Whole pixels of the window only, so the part that exists is placed to within half of one.
    zoom = np.divide(size, (box.width, box.height))
    place = Box(*np.rint(np.tile(zoom, 2) * there.moved(-box.x0, -box.y0)).astype(int).tolist())
    pixels = np.zeros((size[1], size[0], 3), np.uint8)
    lit = np.zeros(pixels.shape[:2], np.bool_)
    if place.area:
        pixels[place.slices] = resampled(field.pixels[there.slices], place.width, place.height)
        lit[place.slices] = True
    if field.aperture is not None:
        corners = np.rint((field.aperture - box[:2]) * zoom).astype(np.int32)
        lit &= cv2.fillConvexPoly(np.zeros(lit.shape, np.uint8), corners, 1) > 0
    return Window(box, pixels, lit)


def resampled(pixels: Pixels, width: int, height: int) -> Pixels:
    """Nearly INTER_AREA, at a cost that follows the size of the result, not of the picture."""
    halvings = int(np.clip(np.ceil(np.log2(pixels.shape[1] / width / 1.5)), 0, 2))
    result = cv2.resize(pixels, (width << halvings, height << halvings))
    for _ in range(halvings):
        result = cv2.resize(result, None, fx=0.5, fy=0.5)
    return np.asarray(result, np.uint8)


def thumbnail(field: Field) -> Window:
    whole = Box.of(field.pixels)
    return window(field, whole, max(1, whole.width / THUMBNAIL_PX, whole.height / THUMBNAIL_PX))


def glass_colour(colours: NDArray[np.uint8]) -> Colour:
    """The mean of the brightest of n × 3 colours."""
    if not len(colours):
        return 255.0, 255.0, 255.0
    # Every stain absorbs green, and a pale blue cytoplasm can be as bright as glass in blue.
    brightness = colours[:, 0] + 2.0 * colours[:, 1]
    rank = int(len(colours) * (1 - GLASS_SHARE))
    bright = np.partition(brightness, rank)[rank]
    bare = colours[np.abs(brightness - bright) <= GLASS_TOLERANCE * bright]
    red, green, blue = np.maximum(bare.mean(axis=0), DIMMEST_LEVEL).tolist()
    return red, green, blue


def glass_map(view: Window, pixel_um: float) -> NDArray[np.float32]:
    """The glass's colour at each pixel of a window, under a lamp that is uneven."""
    height, width = view.lit.shape
    span = GLASS_SPAN_UM / pixel_um
    rows, columns = (max(1, min(16, round(side / span))) for side in (height, width))
    stride = max(1, height // rows // 32)
    knots = np.empty((rows, columns, 3), np.float32)
    for row, column in np.ndindex(rows, columns):
        down = slice(row * height // rows, (row + 1) * height // rows, stride)
        across = slice(column * width // columns, (column + 1) * width // columns, stride)
        lit = view.lit[down, across]
        knots[row, column] = glass_colour(view.pixels[down, across][lit]) * np.array(lit.any())
    # A patch that is unlit, or holds no glass, borrows from its neighbours.
    for _ in range(2):
        brightest = cv2.dilate(knots, np.ones((3, 3), np.uint8))
        knots = np.where(knots[..., 1:2] < 0.7 * brightest[..., 1:2], brightest, knots)
    return np.asarray(cv2.resize(np.maximum(knots, DIMMEST_LEVEL), (width, height)), np.float32)


def find_aperture(small: Window) -> Polygon | None:
    """The outline of the lit part of a thumbnail, if a black surround takes two corners or more."""
    brightness = np.maximum.reduce(cv2.split(small.pixels))
    corners = brightness[[0, 0, -1, -1], [0, -1, 0, -1]]
    if np.count_nonzero(corners < UNLIT * brightness.max()) < 2:
        return None
    lit = (brightness > 2 * UNLIT * np.percentile(brightness, 98)).astype(np.uint8)
    # Stray reflections in the surround are small and apart.
    glass = cv2.dilate(lit, np.ones((5, 5), np.uint8))
    parts, _ = cv2.findContours(glass, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not parts:
        return None
    main = cv2.drawContours(np.zeros_like(lit), [max(parts, key=cv2.contourArea)], -1, 1, -1)
    hull = cv2.convexHull(cv2.findNonZero(main & lit))[:, 0] + 0.5
    middle = hull.mean(axis=0)
    return np.asarray((middle + APERTURE_RIM * (hull - middle)) * small.step, np.float32)
