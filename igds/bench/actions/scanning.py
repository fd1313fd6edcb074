"""The paper's second mode, from the workstation: scan every image while the user works on."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from igds.analysis import Task
from igds.bench import scan as scanner
from igds.bench.actions.gallery import open_gallery
from igds.bench.actions.ledger import note_images, refresh_case, writable
from igds.bench.actions.registry import action
from igds.bench.actions.searching import atlas_of
from igds.bench.actions.stage import controls_of, link_entries, profile_of, same_cell
from igds.bench.replies import DeclinedError
from igds.bench.review import Review, Unread, atlas_version
from igds.bench.review_file import ReviewFile
from igds.bench.state import View
from igds.bench.workbench import Bench
from igds.errors import IgdsError


@action
async def scan(bench: Bench) -> None:
    state = bench.state
    if state.scanned:
        await bench.confirm("ask_stop_scan")
        bench.dismiss("scan")
        return bench.say("scan_stopped")
    if not state.images:
        raise DeclinedError("no_images")
    file = await writable(bench)
    await bench.confirm("ask_scan", fields=len(state.images))
    bench.take_over("scan")
    note_images(bench)
    began_s = bench.given_s
    try:
        cells, failures = await _scan_into(bench, file)
    finally:
        state.scanned = None
    refresh_case(bench)
    if cells and bench.given_s == began_s and state.view == View.BENCH:  # The user has waited.
        open_gallery(bench)
    if failures:
        return bench.say(
            "scanned_with_failures", cells=cells, failed=len(failures), unspoken=failures[0]
        )
    return bench.say("scanned", cells=cells)


async def _scan_into(bench: Bench, file: ReviewFile) -> tuple[int, list[str]]:
    state = bench.state
    profile, controls = profile_of(bench), controls_of(bench)
    tasks = [
        Task(path, None, bench.setup.pixel_um, profile, controls, True) for path in state.images
    ]
    state.scanned = 0, len(tasks)
    bench.changed()
    atlas = await atlas_of(bench)
    fields = scanner.scan(tasks, await asyncio.shield(bench.client), aside=True)
    reader = ThreadPoolExecutor(1, "scan")  # A generator can only be closed between its steps.
    cells, failures = 0, []
    try:
        for done, task in enumerate(tasks, 1):
            sightings = await asyncio.wrap_future(reader.submit(next, fields))
            if isinstance(sightings, IgdsError):
                failures.append(f"{task.path.name}: {sightings}")
                file.add(Unread(str(task.path), str(sightings)))
                sightings = []
            for sighting in sightings:
                cells += 1
                if not _holds(file.review, sighting.place):
                    scanner.add_sighting(file, sighting, atlas_version(atlas))
                    if state.stage and state.stage.image == str(task.path):
                        link_entries(bench)
                    await asyncio.sleep(0)  # Keys are answered between cells.
            state.scanned = done, len(tasks)
            bench.changed()
    finally:
        reader.submit(fields.close)
        reader.shutdown(wait=False)
    return cells, failures


def _holds(review: Review, place: scanner.Place) -> bool:
    image = str(place.image)
    entries = review.entries.values()
    return any(e.image == image and e.box and same_cell(e.box, place.box) for e in entries)
