"""The differential count: one key or one word a cell."""

import shutil

from msgspec.structs import replace

from igds.bench.actions.cells import walk
from igds.bench.actions.gallery import following, select_unreviewed, selected_entry
from igds.bench.actions.ledger import file_of, refresh_case, store, writable
from igds.bench.actions.outline import apply_correction
from igds.bench.actions.registry import action
from igds.bench.actions.rules import add_category, category_named
from igds.bench.actions.searching import answer, teach_names
from igds.bench.actions.stage import (
    go_to_image,
    link_entries,
    position_of,
    probe_of,
    same_cell,
    select,
    stage_of,
)
from igds.bench.count import count
from igds.bench.exhibit import Exhibit
from igds.bench.replies import DeclinedError, reply
from igds.bench.review import Counted, Entry, atlas_version
from igds.bench.state import Spot, Stage, View
from igds.bench.workbench import Bench
from igds.errors import IgdsError


@action
async def accept(bench: Bench) -> None:
    state = bench.state
    if state.view == View.OUTLINE:
        return await apply_correction(bench)
    if (offer := state.offer) is None or not bench.was_seen(offer):
        raise DeclinedError("nothing_on_screen")
    if offer.label is None:
        raise DeclinedError("no_suggestion")
    await writable(bench)
    if state.review.rules.category_of(offer.label) is None:
        await bench.confirm("ask_new_category", label=offer.label)
        await add_category(bench, offer.label)
    if state.offer is not offer:
        raise DeclinedError("nothing_on_screen")
    return await _decide(bench, state.review.rules.category_of(offer.label))


@action
async def count_as(bench: Bench, name: str | None) -> None:
    state = bench.state
    category = await category_named(bench, name)
    no_pictures = state.spot is None and not state.images and not state.busy
    if state.view != View.GALLERY and (state.by_eye or no_pictures):
        review = (await writable(bench)).review
        store(bench, review.decide(Entry(review.next_id), category))
        said = _progress(bench)
        bench.tell(f"{reply('counted', label=category)} {said}", said)
    else:
        _require_seen(bench)
        await _decide(bench, category)


@action
async def leave_out(bench: Bench) -> None:
    _require_seen(bench)
    await _decide(bench, None)


def _require_seen(bench: Bench) -> None:
    """A key that was early, or meant for another view, must not label a cell."""
    state = bench.state
    if state.review.signed or state.view in (View.GALLERY, View.OUTLINE):
        return
    if state.spot and not state.spot_in_view:
        bench.show(View.BENCH)
        raise DeclinedError("not_in_view")
    if (state.spot or state.busy) and not (state.spot and bench.was_seen(state.spot)):
        raise DeclinedError("not_yet")


async def _decide(bench: Bench, category: str | None) -> None:
    state = bench.state
    if state.view == View.GALLERY:
        review = (await writable(bench)).review
        order = following(bench)
        store(bench, review.decide(selected_entry(bench), category))
        select_unreviewed(bench, order)
        refresh_case(bench)
        said = _progress(bench)
        return bench.tell(f"{reply('counted', label=category or 'left out')} {said}", said)

    stage, spot = state.stage, state.spot
    if stage is None or spot is None or state.view == View.OUTLINE:
        raise DeclinedError("nothing_to_count")
    file, before = await writable(bench), state.entry_of(spot)
    exhibit = Exhibit.of(spot.cell, await probe_of(bench, spot))
    if state.file is not file or file.review.signed:
        raise DeclinedError("nothing_to_count")
    if state.entry_of(spot) is not before:  # An earlier key took it while it was being measured.
        raise DeclinedError("not_yet")
    entry = before or Entry(file.review.next_id, stage.image)
    entry = replace(entry, box=exhibit.box, scale=exhibit.probe.scale)
    if spot.suggestion and state.atlas:
        entry = replace(entry, suggestion=spot.suggestion, atlas=atlas_version(state.atlas))
    store(bench, file.review.decide(entry, category), exhibit=exhibit)
    spot.entry, bench.probes[entry.id] = entry.id, exhibit.probe
    refresh_case(bench)
    if state.spot is spot:
        counted = reply("counted", label=category or "left out")
        bench.tell(counted)
        try:
            await advance(bench, _progress(bench))
        except IgdsError as error:
            return bench.fail(error, counted)
        bench.tell(f"{counted} {state.reply.text}")
    return None


def _progress(bench: Bench) -> str:
    """Nothing is said until the target, so speech never slows a count."""
    review = bench.state.review
    leukocytes = count(review).leukocytes
    return reply("target_reached", cells=leukocytes) if leukocytes == review.rules.target else ""


async def advance(bench: Bench, said: str = "") -> None:
    """Go on to the next cell that awaits a decision, and answer for it."""
    state = bench.state

    def waiting(stage: Stage, current: Spot | None) -> list[Spot]:
        start = stage.spots.index(current) if current else 0
        return [
            spot
            for spot in stage.spots[start:] + stage.spots[:start]
            if not state.decided(spot)
            and (spot is stage.spots[0] or spot.cell.defect != "cut by the edge")
        ]

    if await walk(bench, 1, waiting):
        return await answer(bench, *filter(None, [said]))
    bench.take_over()
    if state.stage:  # A further key must not recount the last cell.
        select(bench, state.stage, None)
    said = said or reply("field_done" if bench.camera or state.watching else "all_counted")
    return bench.tell(said, said)


@action
async def undo(bench: Bench) -> None:
    state = bench.state
    if saved := bench.last_saved:
        bench.last_saved = None
        shutil.rmtree(saved)
        return bench.say("save_undone")
    if state.review.signed:
        raise DeclinedError("frozen")
    if state.file is None or not (steps := state.file.undo()):
        raise DeclinedError("nothing_to_undo")
    state.review = file_of(bench).review
    link_entries(bench)
    teach_names(bench)
    refresh_case(bench)
    if not isinstance(steps[0], Counted):
        return bench.say("undone")
    entry = steps[0].entry
    bench.probes.pop(entry.id, None)
    said = reply("count_undone", label=entry.category or entry.verdict)
    bench.tell(said, said)
    if state.view != View.GALLERY:
        await _return_to(bench, entry, said)
    elif entry.box and entry.id in state.review.entries:
        state.gallery_entry = entry.id
    elif state.gallery_entry not in state.review.entries:
        bench.show(View.BENCH)
    return None


async def _return_to(bench: Bench, entry: Entry, said: str) -> None:
    state = bench.state
    if not (state.stage and state.stage.image == entry.image):
        if (position := position_of(bench, entry)) is None:
            return
        go_to_image(bench, position)
    stage = await stage_of(bench)
    if entry.box:
        stage.region = entry.box
        select(
            bench, stage, next((s for s in stage.spots if same_cell(s.cell.box, entry.box)), None)
        )
        await answer(bench, said)


@action
async def count_by_eye(bench: Bench) -> None:
    state = bench.state
    state.by_eye = not state.by_eye
    bench.show(View.COUNT if state.by_eye else View.BENCH)
    bench.say("by_eye" if state.by_eye else "with_pictures")


@action
async def read_count(bench: Bench) -> None:
    if bench.state.view == View.COUNT and not bench.by_voice:
        return bench.show(View.BENCH)
    bench.show(View.COUNT)
    counted = count(bench.state.review)
    total = reply("total", cells=counted.leukocytes)
    rows = [
        reply("share", label=row.category.name, percent=round(row.per_hundred))
        if row.inside and row.per_hundred
        else reply("number_of", label=row.category.name, cells=row.cells)
        for row in counted.rows
        if row.cells
    ]
    return bench.tell(total, " ".join([total, *rows]))
