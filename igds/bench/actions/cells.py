"""Outlining cells, and going from one to the next."""

from collections.abc import Callable

from igds.bench.actions.camera import begin_capture
from igds.bench.actions.outline import hold_next
from igds.bench.actions.registry import action
from igds.bench.actions.searching import answer
from igds.bench.actions.stage import (
    clear_stage,
    go_to_image,
    outline_region,
    position_of,
    probe_of,
    select,
    stage_of,
    try_region,
)
from igds.bench.replies import DeclinedError, reply
from igds.bench.state import Spot, Stage, View
from igds.bench.workbench import Bench

RESOLUTION_STEPS = range(-6, 4)
"""These keep h and T2 within what the segmenter accepts."""


@action
async def identify(bench: Bench) -> None:
    state = bench.state
    if state.view == View.GALLERY:
        await _leave_gallery_for_field(bench)
    elif bench.camera and (state.view == View.CAMERA or state.position is None):
        clear_stage(bench)  # Even if the camera fails, the last field is not the present one.
        await begin_capture(bench)
    elif state.position is None and state.images:
        go_to_image(bench, 0)
    await answer(bench)


async def _leave_gallery_for_field(bench: Bench) -> None:
    state = bench.state
    entry = state.review.entries.get(state.gallery_entry or 0)
    if not (entry and entry.box) or (position := position_of(bench, entry)) is None:
        raise DeclinedError("no_field")
    go_to_image(bench, position)
    stage = await stage_of(bench)
    stage.region = entry.box
    select(bench, stage, next((spot for spot in stage.spots if spot.entry == entry.id), None))


@action
async def segment(bench: Bench) -> None:
    bench.take_over()
    spot = await outline_region(bench)
    bench.say("segmented")
    await probe_of(bench, spot)


@action
async def select_cell(bench: Bench, number: int | None) -> None:
    number = await bench.ask_number("ask_cell") if number is None else number
    stage = await stage_of(bench)
    if not 1 <= number <= len(stage.spots):
        raise DeclinedError("no_such_cell", number=number)
    select(bench, stage, stage.spots[number - 1])
    await answer(bench, reply("cell", number=number))


@action
async def next_cell(bench: Bench) -> None:
    await _step(bench, 1)


@action
async def previous_cell(bench: Bench) -> None:
    await _step(bench, -1)


async def _step(bench: Bench, direction: int) -> None:
    if bench.state.view == View.OUTLINE:
        return hold_next(bench, direction)

    def following(stage: Stage, current: Spot | None) -> list[Spot]:
        spots = stage.spots[::direction]
        return spots[spots.index(current) + 1 :] if current else spots

    if not await walk(bench, direction, following):
        raise DeclinedError("no_more_cells")
    return await answer(bench)


async def walk(
    bench: Bench, direction: int, candidates: Callable[[Stage, Spot | None], list[Spot]]
) -> bool:
    """Select the first candidate, in this field or in the images beyond it, if there is one."""
    state = bench.state
    stage = state.stage
    found = candidates(stage, stage.selected) if stage else []
    captured = stage is not None and state.position is None
    position = -1 if state.position is None else state.position
    while not (found or captured) and 0 <= position + direction < len(state.images):
        position += direction
        go_to_image(bench, position)
        stage = await stage_of(bench)
        if not stage.spots:
            await try_region(bench)
        found = candidates(stage, None)
    if stage and found:
        bench.take_over()
        select(bench, stage, found[0])
    return bool(found)


@action
async def finer_colour(bench: Bench) -> None:
    await _resolve(bench, bench.resolution[0] + 1, bench.resolution[1])


@action
async def coarser_colour(bench: Bench) -> None:
    await _resolve(bench, bench.resolution[0] - 1, bench.resolution[1])


@action
async def finer_space(bench: Bench) -> None:
    await _resolve(bench, bench.resolution[0], bench.resolution[1] + 1)


@action
async def coarser_space(bench: Bench) -> None:
    await _resolve(bench, bench.resolution[0], bench.resolution[1] - 1)


@action
async def reset_resolution(bench: Bench) -> None:
    await _resolve(bench, 0, 0)


async def _resolve(bench: Bench, colour: int, space: int) -> None:
    if colour not in RESOLUTION_STEPS or space not in RESOLUTION_STEPS:
        raise DeclinedError("at_the_limit")
    bench.resolution = colour, space
    await segment(bench)
    bench.say("resolution", colour=colour, space=space)
