"""The one outliner.

A survey finds the cells. In a window around each, the mean-shift segmenter draws regions of like
colour, and the network says what they show. Where colour can't tell, as between two cells that
touch, a pixel that the network is sure of overrules its region.
"""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from igds.errors import IgdsError, NoCellError
from igds.vision.cell import CYTOPLASM, NUCLEUS, Box, Cell, Colour, Field
from igds.vision.defects import defect_of
from igds.vision.light import Window, window
from igds.vision.meanshift import Controls, segment
from igds.vision.network import Floats, Perception, perceive
from igds.vision.regions import Labels, Mask, bounds, filled, islands
from igds.vision.survey import LEAST_NUCLEUS_UM2, Sighting, split, survey

DEFAULTS = Controls()
WINDOW_PX = 112
WINDOW_MARGIN = 1.45
LEAST_WINDOW_UM = 15.0
REGION_WEIGHT = 0.4  # of a region's vote, against each of its pixels' own
CELL_REACH_UM = 14.0  # the radius of a very large cell
MOST_FOREIGN = 0.3
MOST_TRIES = 4
SURE_PLATELET_ODDS = 200  # nearly all of PBC's platelets get longer odds than this
LEAST_LOBE = 0.04  # of the nucleus

_MIDDLE = Box.around(WINDOW_PX / 2, WINDOW_PX / 2, WINDOW_PX / 4).slices


@dataclass(frozen=True)
class _Tracing:
    """One cell in its window, as chances whose level of one half is the outline."""

    view: Window
    glass: Colour
    body: Floats
    nucleus: Floats
    nucleated: bool

    @property
    def box(self) -> Box:
        return self.view.in_field(bounds(self.body > 0.5))


def main_cell(field: Field, region: Box | None = None, controls: Controls = DEFAULTS) -> Cell:
    """The most prominent cell near the centre of the region. It may reach beyond the region."""
    whole = Box.of(field.pixels)
    region = (region or whole).clipped(whole)
    if not region.area:
        raise IgdsError(f"the region lies outside the {whole.width}×{whole.height} picture")
    if pixel_um := _working_um(field):
        area = region.widened(round(CELL_REACH_UM / pixel_um)).clipped(whole)
        sightings = [
            sighting
            for sighting in survey(field, area, pixel_um, platelets=True)
            if region.holds(*sighting.box.centre) or sighting.box.holds(*region.centre)
        ]
        sightings.sort(key=lambda sighting: _remoteness_um(sighting, region, pixel_um))
        for sighting in sightings[:MOST_TRIES]:
            tracing = _trace(field, sighting, pixel_um, controls)
            if tracing and (cell := _cell(field, tracing, pixel_um)):
                return cell
    raise NoCellError("no cell found")


def all_cells(field: Field, controls: Controls = DEFAULTS) -> list[Cell]:
    """Every nucleated cell, in reading order."""
    pixel_um = _working_um(field)
    if not pixel_um:
        return []
    sightings = survey(field, Box.of(field.pixels), pixel_um, platelets=False)
    cells: list[Cell] = []
    for sighting in sorted(sightings, key=lambda each: -each.box.area):
        tracing = _trace(field, sighting, pixel_um, controls)
        cell = _cell(field, tracing, pixel_um) if tracing and tracing.nucleated else None
        # The survey may have sighted one cell twice, by two of its lobes.
        if cell and not any(_covers(other, *cell.box.centre) for other in cells):
            cells.append(cell)
    return _in_reading_order(cells)


def _working_um(field: Field) -> float | None:
    return field.apparent_um or field.scale.pixel_um


def _remoteness_um(sighting: Sighting, region: Box, pixel_um: float) -> float:
    """Platelets lie everywhere, so one beats a whole white cell only if it was plainly aimed at."""
    box = sighting.box
    off_centre_um = math.dist(box.centre, region.centre) * pixel_um
    radius_um = math.sqrt(box.area) / 2 * pixel_um
    if not sighting.nucleated:
        return 8 * max(off_centre_um - radius_um / 2, 0) + 4
    reaches_edge = box.widened(1).clipped(region) != box.widened(1)
    return off_centre_um - radius_um + CELL_REACH_UM * reaches_edge


def _trace(
    field: Field, sighting: Sighting, pixel_um: float, controls: Controls
) -> _Tracing | None:
    """Look again, with a better window, if the survey misjudged the cell's extent."""
    tracing = _trace_around(field, sighting.box, pixel_um, controls)
    if (
        tracing
        and np.abs(np.subtract(tracing.box, sighting.box)).max() > tracing.view.box.width / 10
    ):
        return _trace_around(field, tracing.box, pixel_um, controls)
    return tracing


def _trace_around(field: Field, box: Box, pixel_um: float, controls: Controls) -> _Tracing | None:
    side = max(WINDOW_MARGIN * max(box.width, box.height), LEAST_WINDOW_UM / pixel_um, 4)
    square = Box.around(*box.centre, side)
    view = window(field, square, square.width / WINDOW_PX)
    around = square.widened(square.width // 3).clipped(Box.of(field.pixels))
    glass = window(field, around, 1.5 * view.step[0]).glass()
    shade = view.shade(glass)
    seen = perceive(shade)
    if seen.foreign.sum() >= MOST_FOREIGN * view.lit.sum():
        return None

    regions = segment(cv2.convertScaleAbs(1 - shade, alpha=230).astype(np.uint8), controls)
    solid = _voted(seen.cytoplasm + seen.nucleus + seen.platelet, regions)
    if not field.scale.pixel_um:
        seen = _without_doubtful_platelet(seen)
    own = _central_body(solid > 0.5, seen, WINDOW_PX * min(box.width, box.height) / side / 2)
    if own is None:
        return None
    nucleated = bool(seen.platelet[own].sum() < seen.nucleus[own].sum())
    nucleus = _voted(seen.nucleus, regions)
    least_px = LEAST_NUCLEUS_UM2 / (pixel_um * view.step[0]) ** 2
    if nucleated and np.count_nonzero(own & (nucleus > 0.5)) < least_px:
        return None

    # Keep the soft edge where the cell meets the background, and make one where it meets a cell.
    others = (solid > 0.5) & ~own
    near = cv2.dilate(own.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    body = np.where(own, np.maximum(solid, 0.51), solid * (near & ~others))
    return _Tracing(view, glass, body, nucleus if nucleated else body, nucleated)


def _voted(chance: Floats, regions: Labels) -> Floats:
    numbers = regions.ravel()
    votes = np.bincount(numbers, chance.ravel()) / np.maximum(np.bincount(numbers), 1)
    return np.asarray(
        REGION_WEIGHT * votes.take(regions) + (1 - REGION_WEIGHT) * chance, np.float32
    )


def _without_doubtful_platelet(seen: Perception) -> Perception:
    """With no ruler, a soft picture of a lymphocyte can pass for one of a giant platelet."""
    platelet, nucleus = seen.platelet[_MIDDLE].sum(), seen.nucleus[_MIDDLE].sum()
    if not nucleus < platelet < SURE_PLATELET_ODDS * nucleus:
        return seen
    gain = np.asarray(1 + seen.platelet / (seen.nucleus + seen.cytoplasm + 1e-9), np.float32)
    return replace(
        seen, nucleus=gain * seen.nucleus, cytoplasm=gain * seen.cytoplasm, platelet=0 * gain
    )


def _central_body(solid: Mask, seen: Perception, radius_px: float) -> Mask | None:
    """The cell or platelet that fills most of the window's middle."""
    middle = Box.around(WINDOW_PX / 2, WINDOW_PX / 2, max(2, 1.4 * radius_px)).slices
    if seen.platelet[middle].sum() < seen.nucleus[middle].sum():
        solid = solid & (seen.platelet < 0.5)
    bodies = split(solid, seen.depth)
    shares = np.bincount(bodies[middle].ravel(), minlength=2)[1:]
    return filled(bodies == shares.argmax() + 1) if shares.any() else None


def _cell(field: Field, tracing: _Tracing, pixel_um: float) -> Cell | None:
    """Redraw the tracing in the field's own pixels."""
    whole, frame = Box.of(field.pixels), tracing.view.box
    size = frame.width, frame.height
    body = cv2.resize(tracing.body, size, interpolation=cv2.INTER_CUBIC) > 0.5
    nucleus = body & (cv2.resize(tracing.nucleus, size, interpolation=cv2.INTER_CUBIC) > 0.5)
    if tracing.nucleated:  # always some cytoplasm, which tells it from a platelet
        nucleus &= cv2.erode(body.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
        nucleus = _without_specks(nucleus)
    box = bounds(body).moved(frame.x0, frame.y0).clipped(whole)
    crop = box.surroundings.clipped(whole)
    outline = np.zeros((crop.height, crop.width), np.uint8)
    placed, drawn = box.moved(-crop.x0, -crop.y0).slices, box.moved(-frame.x0, -frame.y0).slices
    outline[placed][body[drawn]] = CYTOPLASM
    outline[placed][nucleus[drawn]] = NUCLEUS
    if not nucleus[drawn].any():
        return None
    pixels = field.pixels[crop.slices].copy()
    cell = Cell(box, crop, pixels, outline, field.scale, tracing.glass, None, field.synthetic)
    return replace(cell, defect=defect_of(cell, field, pixel_um))


def _without_specks(nucleus: Mask) -> Mask:
    """A dark granule is no lobe."""
    pieces = islands(nucleus)
    areas = np.bincount(pieces[nucleus], minlength=1)
    return np.asarray(nucleus & (areas >= LEAST_LOBE * areas.sum()).take(pieces))


def _covers(cell: Cell, x: float, y: float) -> bool:
    return cell.box.holds(x, y) and bool(cell.outline[int(y) - cell.crop.y0, int(x) - cell.crop.x0])


def _in_reading_order(cells: list[Cell]) -> list[Cell]:
    """A line is the cells whose centres lie above the foot of its topmost one."""
    lines: list[list[Cell]] = []
    for cell in sorted(cells, key=lambda cell: cell.box.centre[1]):
        if not lines or cell.box.centre[1] >= lines[-1][0].box.y1:
            lines.append([])
        lines[-1].append(cell)
    return [cell for line in lines for cell in sorted(line, key=lambda cell: cell.box.x0)]
