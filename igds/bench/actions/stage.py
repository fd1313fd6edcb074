"""Putting a field on the stage, and choosing a cell in it. The actions build on these steps."""

import asyncio
from collections.abc import Callable

import cv2
import numpy as np

from igds.analysis import Controls, all_cells, main_cell, open_field
from igds.attributes import measure
from igds.attributes.shape import SHAPE, rebuild
from igds.bench.replies import DeclinedError
from igds.bench.review import Entry
from igds.bench.state import Points, Spot, Stage, View
from igds.bench.workbench import Bench
from igds.errors import IgdsError, NoCellError
from igds.packing import make_probe
from igds.protocol import Probe
from igds.vision.cell import CYTOPLASM, NUCLEUS, Box, Cell, Field
from igds.vision.profile import Profile, load_profile

SAME_CELL_OVERLAP = 0.5


def profile_of(bench: Bench) -> Profile | None:
    return load_profile(bench.setup.profile) if bench.setup.profile else None


def controls_of(bench: Bench) -> Controls:
    """The paper's resolutions are the inverses of h and T2."""
    colour, space = bench.resolution
    usual = Controls()
    return Controls(usual.h / 1.5**colour, usual.t1, round(usual.t2 / 2**space))


def clear_stage(bench: Bench) -> None:
    bench.take_over()
    if bench.loading:
        bench.loading.cancel()
    state = bench.state
    bench.loading = state.position = state.stage = state.result = None
    bench.show(View.BENCH)


def begin_loading(bench: Bench, image: str, read: Callable[[], Field]) -> None:
    controls = controls_of(bench)

    def load() -> Stage:
        field = read()
        whole = Box.of(field.pixels)
        cells = all_cells(field, controls)
        if cells:  # The cell that the user centred comes first, and the rest in reading order.
            offsets = [np.hypot(*np.subtract(cell.box.centre, whole.centre)) for cell in cells]
            cells.insert(0, cells.pop(int(np.argmin(offsets))))
        region = Box.around(*whole.centre, 0.6 * min(whole.width, whole.height))
        return Stage(image, field, [spot_of(cell) for cell in cells], region, whole)

    bench.loading = bench.compute(load)


def go_to_image(bench: Bench, position: int) -> None:
    path = bench.state.images[position]

    def read() -> Field:
        try:
            return open_field(path, bench.setup.pixel_um, profile_of(bench))
        except IgdsError as error:
            raise IgdsError(f"{path.name}: {error}") from error

    clear_stage(bench)
    bench.state.position = position
    begin_loading(bench, str(path), read)


def position_of(bench: Bench, entry: Entry) -> int | None:
    """Where its picture is in the list, if it is."""
    images = enumerate(bench.state.images)
    return next((position for position, path in images if str(path) == entry.image), None)


async def stage_of(bench: Bench) -> Stage:
    """The open field, once it has loaded. Whichever action waits for it first puts it up."""
    state = bench.state
    if state.stage is None:
        if (loading := bench.loading) is None:
            raise DeclinedError("needs_picture")
        with bench.doing("opening"):
            stage = await asyncio.shield(loading)
        if loading is not bench.loading:
            raise asyncio.CancelledError
        if state.stage is None:
            state.stage = stage
            link_entries(bench)
            if stage.spots:
                select(bench, stage, stage.spots[0])
    return state.stage


def select(bench: Bench, stage: Stage, spot: Spot | None) -> None:
    stage.selected = spot
    bench.state.result = None
    if spot:
        whole = Box.of(stage.field.pixels)
        stage.region = spot.cell.box.surroundings.clipped(whole)
        bring_into_view(stage, spot.cell.box)
    bench.show(View.BENCH)


def bring_into_view(stage: Stage, box: Box) -> None:
    if box.clipped(stage.window) != box:
        stage.window = centred(stage.window, box.centre, stage)


def centred(box: Box, centre: tuple[float, float], stage: Stage) -> Box:
    """The box moved to a new centre, as far as the field's edges let it."""
    whole = Box.of(stage.field.pixels)
    x0 = max(0, min(round(centre[0] - box.width / 2), whole.width - box.width))
    y0 = max(0, min(round(centre[1] - box.height / 2), whole.height - box.height))
    return Box(x0, y0, x0 + box.width, y0 + box.height).clipped(whole)


async def outline_region(bench: Bench) -> Spot:
    stage = await stage_of(bench)
    region, controls = stage.region, controls_of(bench)
    select(bench, stage, None)
    with bench.doing("outlining"):
        spot = await bench.compute(lambda: spot_of(main_cell(stage.field, region, controls)))
    place(bench, stage, spot)
    stage.region = region
    return spot


def place(bench: Bench, stage: Stage, spot: Spot, instead_of: Spot | None = None) -> None:
    """Select a fresh outline, which takes the number and the entry of the cell that it covers."""
    covered = (old for old in stage.spots if same_cell(old.cell.box, spot.cell.box))
    if old := instead_of or next(covered, None):
        stage.spots[stage.spots.index(old)], spot.entry = spot, old.entry
    else:
        stage.spots.append(spot)
        link_entries(bench)
    select(bench, stage, spot)


async def try_region(bench: Bench) -> Spot | None:
    """A field with no nucleated cell may still be a picture of a platelet."""
    try:
        return await outline_region(bench)
    except NoCellError:
        return None


async def probe_of(bench: Bench, spot: Spot) -> Probe:
    """Taken as soon as a cell is outlined: it gives the shape, and the search need not wait."""
    if spot.probe is None:
        with bench.doing("measuring"):
            measurements = await bench.compute(lambda: measure(spot.cell))
        if SHAPE.name in measurements:
            spot.shape = rebuild(measurements[SHAPE.name][0])
        spot.probe = make_probe(spot.cell, measurements)
    return spot.probe


def link_entries(bench: Bench) -> None:
    """Find the field's cells in the review, so that none is counted twice."""
    stage, file = bench.state.stage, bench.state.file
    if stage is None or file is None:
        return
    here = [entry for entry in file.review.entries.values() if entry.image == stage.image]
    for spot in stage.spots:
        spot.entry = None
        for entry in here:
            if entry.box and same_cell(entry.box, spot.cell.box):
                # A camera's software may write each new picture under the same name.
                kept = (exhibit := file.exhibit(entry.id)) and exhibit.cell()
                if kept and np.array_equal(kept.pixels, stage.field.pixels[kept.crop.slices]):
                    spot.entry = entry.id


def same_cell(one: Box, other: Box) -> bool:
    return one.clipped(other).area > SAME_CELL_OVERLAP * min(one.area, other.area)


def spot_of(cell: Cell) -> Spot:
    def contours(least: int) -> list[Points]:
        mask = (cell.outline >= least).view(np.uint8)
        found, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        return [contour[:, 0].astype(np.float64) + cell.crop[:2] for contour in found]

    return Spot(cell, contours(NUCLEUS), contours(CYTOPLASM))
