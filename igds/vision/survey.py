"""A quick look over a field at low resolution, for where its cells are."""

from dataclasses import dataclass

import cv2
import numpy as np

from igds.vision.cell import Box, Field
from igds.vision.light import glass_map, window
from igds.vision.network import Floats, perceive
from igds.vision.regions import Labels, Mask, bounds, grow, islands

SMALL_AREA_UM = 0.38  # µm a pixel at which a platelet still shows
LARGE_AREA_UM = 0.65  # and at which a small nucleus still does
LARGE_AREA_PX = 250_000
MOST_PX = 12_000_000  # of the survey itself: a smear two millimetres wide
MOST_ENLARGEMENT = 2
CORE_DEPTH = 0.55
LEAST_NUCLEUS_UM2 = 5.0  # half an erythroblast's
LEAST_PLATELET_UM2 = 1.0
GIANT_PLATELET_UM2 = 16.0  # a larger one may prove to be a small cell, on a closer look


@dataclass(frozen=True)
class Sighting:
    box: Box
    nucleated: bool
    """Or large enough to be."""


def survey(field: Field, region: Box, pixel_um: float, platelets: bool) -> list[Sighting]:
    area_um2 = region.area * pixel_um**2
    view_um = float(np.clip(np.sqrt(area_um2 / LARGE_AREA_PX), SMALL_AREA_UM, LARGE_AREA_UM))
    view_um = max(view_um, (area_um2 / MOST_PX) ** 0.5, pixel_um / MOST_ENLARGEMENT)
    view = window(field, region, view_um / pixel_um)
    seen = perceive(view.shade(glass_map(view, view_um)))

    sightings = []
    least_um2 = LEAST_PLATELET_UM2 if platelets else GIANT_PLATELET_UM2
    solid = (seen.cytoplasm + seen.nucleus + seen.platelet > 0.5).view(np.uint8)
    for border in cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(border)
        part = Box(x, y, x + width, y + height).slices
        canvas = np.zeros((height, width), np.uint8)
        clump = cv2.drawContours(canvas, [border], -1, 1, cv2.FILLED, offset=(-x, -y)) > 0
        nucleus, platelet = seen.nucleus[part] * clump, seen.platelet[part] * clump
        bodies = []
        if nucleus.sum() > platelet.sum():
            cells = split(clump & (platelet < 0.5), seen.depth[part])
            areas_um2 = np.bincount(cells.ravel(), nucleus.ravel())[1:] * view_um**2
            bodies += [
                (cells == n + 1, True) for n in np.flatnonzero(areas_um2 >= LEAST_NUCLEUS_UM2)
            ]
        for body, _ in bodies:
            clump &= ~body
        if platelet.sum() * view_um**2 > LEAST_PLATELET_UM2:
            rest = islands(clump)
            areas_um2 = np.bincount(rest.ravel())[1:] * view_um**2
            for n in np.flatnonzero(areas_um2 >= least_um2):
                bodies.append((rest == n + 1, bool(areas_um2[n] > GIANT_PLATELET_UM2)))
        sightings += [Sighting(view.in_field(bounds(b).moved(x, y)), kind) for b, kind in bodies]
    return sightings


def split(bodies: Mask, depth: Floats) -> Labels:
    """Number touching cells apart, by growing each from its core."""
    cells = grow(islands(bodies & (depth > CORE_DEPTH)), bodies)
    coreless = islands(bodies & (cells == 0))
    return np.where(coreless > 0, coreless + cells.max(), cells)
