"""Files for the user: a saved image, the full-resolution page, and the report."""

import asyncio
import os
import subprocess
import sys
import tempfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

import msgspec

from igds.bench import report
from igds.bench.actions.ledger import file_of
from igds.bench.actions.pictures import go_to_number
from igds.bench.actions.registry import action
from igds.bench.actions.searching import answer, fetch_page, result_of
from igds.bench.replies import DeclinedError
from igds.bench.review_file import SUFFIX, ReviewFile
from igds.bench.state import Likeness, Result, Stage
from igds.bench.workbench import Bench
from igds.folders import cache_folder, data_folder
from igds.packing import encode_png
from igds.private import private_folder, write_private
from igds.protocol import Match
from igds.vision.cell import Cell


@action
async def save_image(bench: Bench, number: int | None) -> None:
    state = bench.state
    if number is not None and number - 1 != state.position:
        go_to_number(bench, number)
    if state.result is None or state.result.narrowed:
        await answer(bench)
    position = state.position
    stage, cell, result, matches = await _on_screen(bench)
    bench.last_saved = folder = await asyncio.to_thread(_save, stage, cell, result, matches)
    if position is None:
        bench.say("capture_saved", unspoken=folder)
    else:
        bench.say("saved", number=position + 1, unspoken=folder)


async def _on_screen(bench: Bench) -> tuple[Stage, Cell, Result, list[tuple[Match, Likeness]]]:
    result, stage = result_of(bench), bench.state.stage
    assert stage and stage.selected
    cell = stage.selected.cell
    await fetch_page(bench, result)
    page = [result.matches[rank] for rank in result.page(bench.state.page_size)]
    return (
        stage,
        cell,
        result,
        [(m, result.likenesses[m.id]) for m in page if m.id in result.likenesses],
    )


def _save(stage: Stage, cell: Cell, result: Result, matches: list[tuple[Match, Likeness]]) -> Path:
    saved = private_folder(data_folder() / "saved")
    folder = Path(tempfile.mkdtemp(dir=saved, prefix=f"{datetime.now():%Y-%m-%d-%H%M%S}-"))
    write_private(folder / "query.png", encode_png(cell.pixels))
    write_private(folder / "outline.png", encode_png(cell.outline))
    for rank, (_, likeness) in enumerate(matches, 1):
        name = f"match-{rank}{'-sketch' * likeness.sketch}.png"
        write_private(folder / name, encode_png(likeness.pixels))
    search = {
        "format": 1,
        "image": stage.image,
        "box": [int(edge) for edge in cell.box],
        "scale": cell.scale,
        "suggestion": result.suggestion,
        "matches": [match for match, _ in matches],
    }
    write_private(folder / "search.json", msgspec.json.format(msgspec.json.encode(search)))
    return folder


@action
async def write_page(bench: Bench) -> None:
    specimen = bench.state.review.specimen
    _, cell, result, matches = await _on_screen(bench)
    page = cache_folder() / "comparison.html"
    pictured = [(match, likeness.pixels, likeness.sketch) for match, likeness in matches]
    await asyncio.to_thread(
        report.write_comparison, page, specimen, cell, result.suggestion, pictured
    )
    _open_in_browser(page)
    bench.say("page_written", unspoken=page)


@action
async def write_report(bench: Bench) -> None:
    path = file_of(bench).path
    if not bench.state.review.signed:
        raise DeclinedError("sign_first")
    # A scan's review may have any name, and what follows its last dot may tell it from another.
    page = path.with_name(f"{path.name.removesuffix(SUFFIX)}.html")

    def write() -> None:
        with closing(ReviewFile.open(path)) as file:
            report.write_report(file, page)
            report.write_report(file, page.with_suffix(".csv"))

    with bench.doing("writing"):
        await asyncio.to_thread(write)
    _open_in_browser(page)
    bench.say("report_written", unspoken=f"{page}, and .csv")


def _open_in_browser(page: Path) -> None:
    """In a child with no terminal, so that no browser can write on the screen or take it over."""
    desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
    if desktop and "SSH_CONNECTION" not in os.environ:
        nothing = subprocess.DEVNULL
        command = [sys.executable, "-m", "webbrowser", page.absolute().as_uri()]
        subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing)
