"""Arrows and the mouse: the region, the view of the field, and whatever else is selected."""

from math import log2

from igds.bench.actions.gallery import move_in_gallery
from igds.bench.actions.matches import choose_match
from igds.bench.actions.outline import drag_handle, hold_nearest, nudge_handle
from igds.bench.actions.registry import action
from igds.bench.actions.searching import answer, result_of
from igds.bench.actions.stage import bring_into_view, centred, select, stage_of
from igds.bench.commands import Point
from igds.bench.state import Stage, View
from igds.bench.workbench import Bench
from igds.vision.cell import Box

MOVE_FRACTION = 0.25
GROWTH = 1.25
ZOOM = 2
SMALLEST_PX = 24


@action
async def move_left(bench: Bench) -> None:
    await _move(bench, -1, 0)


@action
async def move_right(bench: Bench) -> None:
    await _move(bench, 1, 0)


@action
async def move_up(bench: Bench) -> None:
    await _move(bench, 0, -1)


@action
async def move_down(bench: Bench) -> None:
    await _move(bench, 0, 1)


async def _move(bench: Bench, dx: int, dy: int) -> None:
    match bench.state.view:
        case View.OUTLINE:
            nudge_handle(bench, dx, dy)
        case View.GALLERY:
            move_in_gallery(bench, dx, dy)
        case View.COMPARE:
            result = result_of(bench)
            await choose_match(bench, (result.selected + dx + dy) % len(result.matches) + 1)
        case _:
            stage = await stage_of(bench)
            _set_region(bench, stage, _shifted(stage.region, dx, dy, stage))


def _shifted(box: Box, dx: int, dy: int, stage: Stage) -> Box:
    x, y = box.centre
    centre = x + dx * MOVE_FRACTION * box.width, y + dy * MOVE_FRACTION * box.height
    return centred(box, centre, stage)


def _set_region(bench: Bench, stage: Stage, region: Box) -> None:
    """The old cell and its answer go at once, so neither is taken for the new region's."""
    bench.take_over()
    select(bench, stage, None)
    stage.region = region
    bring_into_view(stage, region)


@action
async def grow_region(bench: Bench) -> None:
    await _scale_region(bench, GROWTH)


@action
async def shrink_region(bench: Bench) -> None:
    await _scale_region(bench, 1 / GROWTH)


async def _scale_region(bench: Bench, factor: float) -> None:
    stage = await stage_of(bench)
    region = stage.region
    side = max(SMALLEST_PX, factor * max(region.width, region.height))
    _set_region(bench, stage, centred(Box.around(0, 0, side), region.centre, stage))


@action
async def point(bench: Bench, at: Point) -> None:
    if bench.state.view == View.OUTLINE:
        return hold_nearest(bench, at)
    stage = await stage_of(bench)
    for spot in stage.spots:
        if spot.cell.box.holds(*at):
            select(bench, stage, spot)
            return await answer(bench)
    return await drag(bench, at)


@action
async def drag(bench: Bench, to: Point) -> None:
    if bench.state.view == View.OUTLINE:
        drag_handle(bench, to)
    else:
        stage = await stage_of(bench)
        window = stage.window
        _set_region(bench, stage, centred(stage.region, to, stage))
        stage.window = window  # The field must not slide under the mouse.


@action
async def zoom_in(bench: Bench) -> None:
    await _zoom(bench, 1 / ZOOM)


@action
async def zoom_out(bench: Bench) -> None:
    await _zoom(bench, ZOOM)


async def _zoom(bench: Bench, factor: float) -> None:
    stage = await stage_of(bench)
    whole = Box.of(stage.field.pixels)
    fraction = min(1, 2 ** round(log2(factor * stage.window.width / whole.width)))
    size = Box(0, 0, round(fraction * whole.width), round(fraction * whole.height))
    if min(size.width, size.height) >= SMALLEST_PX:
        stage.window = centred(size, stage.region.centre, stage)


@action
async def pan_left(bench: Bench) -> None:
    await _pan(bench, -1, 0)


@action
async def pan_right(bench: Bench) -> None:
    await _pan(bench, 1, 0)


@action
async def pan_up(bench: Bench) -> None:
    await _pan(bench, 0, -1)


@action
async def pan_down(bench: Bench) -> None:
    await _pan(bench, 0, 1)


async def _pan(bench: Bench, dx: int, dy: int) -> None:
    stage = await stage_of(bench)
    stage.window = _shifted(stage.window, dx, dy, stage)
