"""A review's life: starting, resuming, signing and amending it."""

import os
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path

from igds.bench.actions.counting import advance
from igds.bench.actions.gallery import open_gallery
from igds.bench.actions.ledger import file_of, judge_case, plain, refresh_case, store, writable
from igds.bench.actions.registry import action
from igds.bench.actions.searching import announce, teach_names
from igds.bench.actions.stage import clear_stage, go_to_image, position_of, stage_of
from igds.bench.count import count
from igds.bench.replies import DeclinedError, reply
from igds.bench.review import Reopened, Review, SetAside, Signed
from igds.bench.review_file import SUFFIX, InUseError, ReviewFile, reviews_folder
from igds.bench.state import Choice, View
from igds.bench.workbench import Bench
from igds.errors import IgdsError
from igds.listing import list_pictures
from igds.private import write_private

RECENT_REVIEWS = 50
ELSEWHERE = ".elsewhere"
"""Such a file holds the path of a review outside the reviews' folder, as a scan's may be."""


@action
async def new_specimen(bench: Bench, specimen: str | None) -> None:
    state = bench.state
    if state.review.entries and not state.review.signed:
        await bench.confirm("ask_leave_unsigned")
    specimen = plain(specimen or await bench.ask_text("ask_specimen"))
    if state.review.specimen:
        _put_away(bench)
    state.review = bench.blank_review(specimen)
    teach_names(bench)
    bench.say("new_specimen")


def _put_away(bench: Bench) -> None:
    """Nothing of one patient may stay on the bench for the next."""
    for role in ("scan", "case", "enrol"):
        bench.dismiss(role)
    clear_stage(bench)
    state = bench.state
    if state.file:
        state.file.close()
    state.file = state.gallery_entry = bench.last_saved = None
    state.images, bench.probes = [], {}
    bench.notes_spoken, state.by_eye = set(), False


def _recent(bench: Bench, most: int) -> list[tuple[Path, Review]]:
    found = []
    folder = reviews_folder(practice=bench.setup.practice)
    elsewhere = (Path(os.fsdecode(note.read_bytes())) for note in folder.glob(f"*{ELSEWHERE}"))
    paths = [*folder.glob(f"*{SUFFIX}"), *filter(Path.is_file, elsewhere)]
    for path in sorted(paths, key=_last_written, reverse=True)[:most]:
        with suppress(IgdsError), closing(ReviewFile.open(path)) as file:
            found.append((path, file.review))
    return found


def _remember(bench: Bench, path: Path) -> None:
    folder, path = reviews_folder(practice=bench.setup.practice), path.resolve()
    if path.parent != folder.resolve():
        write_private(folder / f"{sha256(bytes(path)).hexdigest()[:16]}{ELSEWHERE}", bytes(path))


def _last_written(path: Path) -> float:
    """After a crash, the last steps are still in SQLite's log beside the file."""
    return max(each.stat().st_mtime for each in (path, Path(f"{path}-wal")) if each.exists())


def _summary(review: Review) -> str:
    standing = "signed" if review.signed else "not signed"
    return f"{review.started:%d %b %H:%M}, {count(review).leukocytes} counted, {standing}"


async def offer_to_resume(bench: Bench) -> bool:
    """The last review, or the last one of the specimen that was named, if it is unfinished."""
    named = bench.setup.specimen
    recent = await bench.briefly(lambda: _recent(bench, RECENT_REVIEWS if named else 1))
    if not (recent := [each for each in recent if named in ("", each[1].specimen)]):
        return False
    path, review = recent[0]
    if review.signed or review.set_aside or not review.entries:
        return False
    if await bench.ask_whether("ask_resume", unspoken=f"{review.specimen}, {_summary(review)}"):
        await resume(bench, path)
        return True
    with suppress(InUseError), closing(ReviewFile.open(path, write=True)) as file:
        file.add(SetAside())
    return False


@action
async def open_review(bench: Bench, path: str | None) -> None:
    if path is None:
        if not (recent := await bench.briefly(lambda: _recent(bench, RECENT_REVIEWS))):
            raise DeclinedError("no_reviews")
        choices = [Choice(review.specimen, str(at), _summary(review)) for at, review in recent]
        path = await bench.ask_text("ask_review", choices)
    await resume(bench, Path(path).expanduser())


async def resume(bench: Bench, path: Path) -> None:
    state = bench.state
    if state.file and state.file.path.resolve() == path.resolve() and state.file.is_writer():
        raise DeclinedError("already_open")
    try:
        file = ReviewFile.open(path, write=True)
    except InUseError:
        await bench.confirm("ask_take_over")
        file = ReviewFile.open(path, write=True, take_over=True)
    _put_away(bench)
    state.file, state.review = file, file.review
    _remember(bench, path)
    review = file.review
    state.images = list_pictures(path for path in map(Path, review.sources) if path.exists())
    teach_names(bench)
    said = reply("resumed", cells=count(review).leukocytes)
    bench.tell(said, said)
    last = next(reversed(review.entries.values()), None)
    if not review.signed:
        refresh_case(bench)
    if review.signed or (last and last.image is None):
        state.by_eye = not review.signed
        bench.show(View.COUNT)
    elif review.unreviewed:
        open_gallery(bench)
    elif last and (position := position_of(bench, last)) is not None:
        go_to_image(bench, position)
        await stage_of(bench)
        await advance(bench, said)


@action
async def suggest_case(bench: Bench) -> None:
    with bench.doing("searching"):
        case = await judge_case(bench)
    announce(bench, case, "case_suggested")


@action
async def sign(bench: Bench, name: str | None) -> None:
    state = bench.state
    review = (await writable(bench)).review
    if state.scanned:
        raise DeclinedError("scan_running")
    if not (leukocytes := count(review).leukocytes):
        raise DeclinedError("nothing_to_sign")
    on_stage = [spot for spot in state.stage.spots if spot.entry is None] if state.stage else []
    if unreviewed := len(review.unreviewed) + len(on_stage):
        await bench.confirm("ask_unreviewed", cells=unreviewed)
    name = plain(name or await bench.ask_text("ask_name", default=bench.preferences.reviewer))
    short = leukocytes < review.rules.target
    await bench.confirm("ask_sign_short" if short else "ask_sign", cells=leukocytes)
    if state.atlas and state.atlas.diagnoses:
        with bench.doing("searching"):
            await judge_case(bench)  # Any change meanwhile takes over, and so cancels the signing.
    store(bench, Signed(name))
    bench.dismiss("stage")
    bench.show(View.COUNT)
    bench.say("signed")


@action
async def amend(bench: Bench, reason: str | None) -> None:
    if not file_of(bench).review.signed:
        raise DeclinedError("not_signed")
    store(bench, Reopened(plain(reason or await bench.ask_text("ask_reason"))))
    bench.say("amending")
