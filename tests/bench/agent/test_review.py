import asyncio
import shutil
import time

import pytest

from igds.bench.categories import Rules
from igds.bench.commands import Command
from igds.bench.count import count
from igds.bench.gallery import shelves
from igds.bench.preferences import Preferences
from igds.bench.review_file import ReviewFile
from igds.bench.speech import Tone
from igds.bench.state import View
from igds.client import connect
from igds.settings import Settings
from tests.bench.desk import until


def verdicts(desk):
    return [(entry.category, entry.verdict) for entry in desk.state.review.entries.values()]


async def sign(desk):
    await desk.say("sign the review")
    if desk.state.question.kind == "confirm":
        await desk.say("yes")
    await desk.type("R. Viewer")
    assert await desk.say("yes") == "Review signed."


async def test_one_word_a_cell_accepts_or_overrules_and_moves_on(desk):
    await desk.say("what is this")
    first, suggested = desk.state.spot, desk.state.offer.label
    await desk.say("accept")
    assert desk.state.spot is not first and desk.state.offer
    second = desk.state.spot
    await desk.say("blast")
    category = desk.state.review.rules.category_of(suggested)
    assert verdicts(desk) == [(category, "accepted"), ("blast", "overruled")]
    assert desk.state.review.case is not None
    await desk.say("undo")
    assert len(verdicts(desk)) == 1 and desk.state.spot.cell.box == second.cell.box


async def test_accept_never_takes_a_pending_or_unseen_suggestion(desk):
    await desk.say("what is this")
    desk.agent.press(Command("accept"))
    desk.agent.press(Command("accept"))
    await desk.settle()
    assert len(verdicts(desk)) == 1

    begun_s = time.monotonic()
    await desk.say("search the database")
    desk.agent.press(Command("accept", at_s=begun_s))
    await desk.settle()
    desk.agent.bench.on_change = lambda: None  # The screen falls behind.
    await desk.say("search the database", "accept")
    assert len(verdicts(desk)) == 1


async def test_a_category_never_labels_a_cell_that_was_not_on_screen(desk):
    for category in "blast", "monocyte", "basophil":
        desk.agent.press(Command("count_as", category))
    await desk.settle()
    assert verdicts(desk) == [("blast", "by hand")]

    assert (
        await desk.say("show the count", "monocyte") == "Not counted: the cell was not on screen."
    )
    await desk.say("monocyte")
    assert [category for category, _ in verdicts(desk)] == ["blast", "monocyte"]


async def test_a_cell_is_never_counted_twice(desk):
    await desk.say("blast", "open image 2", "open image 1", "segment the image", "monocyte")
    assert verdicts(desk) == [("monocyte", "by hand")]


async def test_a_key_past_the_last_cell_counts_nothing(start, practice_folder):
    async with start([practice_folder / "fields" / "field-1.png"], specimen="S") as desk:
        while desk.state.spot:
            await desk.give("count_as", "monocyte")
        counted = verdicts(desk)
        assert (await desk.say("blast")).startswith("Not counted")
        assert verdicts(desk) == counted


async def test_counting_by_eye_asks_for_the_specimen_and_sounds_at_the_target(start):
    async with start() as desk:
        await desk.give("count_as", "platelet")
        await desk.type("S-2")
        for _ in range(100):
            assert Tone.COUNTED not in desk.voice.tones
            await desk.give("count_as", "neutrophil")
        assert desk.voice.tones == [Tone.COUNTED] and desk.voice.said[-1] == "100 cells counted."
        assert "neutrophil 100%. platelet 1." in await desk.say("read the count")


async def test_rules_are_recorded_and_undone(desk):
    await desk.say("smudge cell", "count to 200", "switch the smudge rule")
    assert count(desk.state.review).leukocytes == 1 and desk.state.review.rules.target == 200
    await desk.say("undo")
    assert count(desk.state.review).leukocytes == 0
    assert await desk.give("remove_category", "smudge cell") == "That category is in use."
    await desk.give("remove_category", "basophil")
    assert "basophil" not in desk.voice.names[1]


async def test_signing_asks_freezes_and_later_changes_are_amendments(desk):
    await desk.say("blast")
    assert await desk.say("write the report") == "Sign the review first."
    assert (await desk.say("sign the review")).startswith("Unreviewed cells: ")
    await desk.say("no")
    assert not desk.state.review.signed
    await sign(desk)
    for phrase in "monocyte", "undo", "count to 200":
        assert (await desk.say(phrase)).startswith("The review is signed.")

    await desk.say("amend the review")
    await desk.type("second look")
    assert await desk.say("undo") == "Nothing to undo."
    await desk.say("select cell 1", "monocyte")
    await sign(desk)
    (amendment,) = desk.state.review.amendments
    assert (amendment.reason, amendment.change) == ("second look", "Cell 1: blast → monocyte")
    await desk.say("write the report")
    assert "second look" in desk.state.file.path.with_suffix(".html").read_text()
    assert not any("Viewer" in said or "S-1" in said for said in desk.voice.said)


@pytest.mark.parametrize("name", ["count.csv", "H27.0412"])
async def test_a_report_replaces_neither_its_review_nor_another_report(start, tmp_path, name):
    ReviewFile.create(tmp_path / name, "S-1", Rules()).close()
    async with start([tmp_path / name]) as desk:
        await desk.say("blast", "sign the review")
        await desk.type("R. Viewer")
        await desk.say("yes", "write the report")
    assert {path.name for path in tmp_path.iterdir()} == {name, f"{name}.html", f"{name}.csv"}


async def test_two_patients_never_mix(desk, practice_folder):
    await desk.say("what is this", "accept")
    await desk.give("open_path", str(practice_folder / "cells"))
    assert await desk.say("no", "no") == "Cancelled." and len(desk.state.images) == 6
    first = desk.state.file.path
    await desk.say("new specimen", "yes")
    await desk.type("S-2")
    state = desk.state
    assert not (state.images or state.stage or state.result or state.review.entries)
    await desk.say("blast")
    assert state.file.path != first and state.review.specimen == "S-2"
    assert state.review.sources == () and state.review.case is None


async def test_another_patients_pictures_start_the_next_specimen(desk, practice_folder):
    await desk.say("blast")
    await desk.give("open_path", str(practice_folder / "cells"))
    await desk.say("no", "yes")
    await desk.type("S-2")
    assert desk.state.review.specimen == "S-2" and not desk.state.review.entries
    assert all(practice_folder / "cells" in image.parents for image in desk.state.images)


@pytest.mark.parametrize("pending", ["next_image", "search", "accept", "scan"])
async def test_work_under_way_never_reaches_the_next_specimen(desk, pending):
    await desk.say("what is this", "accept")
    desk.agent.press(Command(pending))
    await asyncio.sleep(0)
    if pending == "scan":
        desk.agent.press(Command("yes"))
        await until(lambda: desk.state.scanned)
    desk.agent.press(Command("new_specimen", "S-2"))
    await until(lambda: desk.state.question)
    await desk.give("yes")
    state = desk.state
    assert state.review.specimen == "S-2"
    assert not (state.stage or state.result or state.file or state.scanned or state.busy)
    assert not (state.review.entries or state.review.case or desk.agent.bench.probes)


async def test_a_window_left_by_a_dropped_connection_is_taken_over(desk, start):
    await desk.say("blast")
    async with start() as second:
        assert "another window" in await second.say("yes")
        assert (await second.say("yes")).startswith("Review resumed, 1 counted.")
        await second.say("monocyte")
        assert "taken over" in await desk.give("count_as", "basophil")
    await desk.give("open_review", str(desk.state.file.path))
    await desk.say("yes")
    assert [category for category, _ in verdicts(desk)] == ["blast", "monocyte"]


async def test_a_review_is_offered_wherever_it_lies_and_behind_later_ones(start, tmp_path):
    ReviewFile.create(tmp_path / "scan.igds", "S-1", Rules()).close()
    async with start([tmp_path / "scan.igds"]) as desk:
        await desk.say("blast")
    async with start(specimen="S-2") as desk:
        await desk.say("blast")
    async with start(specimen="S-1") as desk:
        await desk.say("yes")
        assert desk.state.file.path == tmp_path / "scan.igds"


async def test_an_unfinished_review_is_offered_once(start, practice_folder):
    async with start([practice_folder / "fields"], specimen="S-1") as desk:
        await desk.say("blast", "monocyte")
        waiting = desk.state.spot.cell.box
    async with start([practice_folder / "cells"]) as desk:
        assert "S-1" in desk.state.question.prompt and "S-1" not in desk.voice.said[-1]
        await desk.say("yes")
        assert len(verdicts(desk)) == 2 and len(desk.state.images) == 6
        assert desk.state.spot.cell.box == waiting
    async with start(specimen="another") as desk:
        assert desk.state.question is None
    async with start() as desk:
        await desk.say("no")
    async with start() as desk:
        assert desk.state.question is None
        await desk.give("open_review")
        await desk.type(desk.state.question.choices[0].value)
        assert len(verdicts(desk)) == 2


async def test_a_scan_opens_as_a_gallery_least_certain_first(desk):
    await desk.say("blast", "scan the specimen")
    desk.hear("yes")
    await until(lambda: desk.state.view == View.GALLERY)
    await desk.settle()
    review = desk.state.review
    assert count(review).leukocytes == 1 and len(review.unreviewed) == len(review.entries) - 1 > 6
    assert len({(entry.image, entry.box) for entry in review.entries.values()}) == len(
        review.entries
    )
    for shelf in shelves(review).values():
        assert [entry.confidence for entry in shelf] == sorted(entry.confidence for entry in shelf)

    chosen = desk.state.gallery_entry
    await desk.say("monocyte")
    assert review.entries[chosen].category == "monocyte" and desk.state.gallery_entry != chosen
    await desk.give("select_entry", shelves(review)["abnormal lymphocyte"][0].id)
    await desk.say("approve the whole class", "yes")
    assert count(review).leukocytes > 3
    await desk.say("undo")
    assert count(desk.state.review).leukocytes == 2
    await desk.say("what is this")
    assert desk.state.spot.entry == desk.state.gallery_entry


@pytest.mark.parametrize("by_diagnosis", [True, False])
async def test_only_confirmed_cells_are_enrolled(start, practice_folder, home, by_diagnosis):
    settings = Settings(workstation=Preferences(own_atlas=str(home / "real.sqlite")))
    async with start([practice_folder / "fields"], settings, specimen="S-1") as desk:
        await desk.say("what is this", "blast", "unclassified", "monocyte", "add to the atlas")
        if by_diagnosis:
            assert (await desk.say("yes")).startswith("Counted as blast: 1. ")
            assert (await desk.say("yes")).startswith("Counted as monocyte: 1. ")
        await desk.say("no", "yes")
        assert desk.state.reply.text.startswith("Cells added")
        (atlas,) = home.rglob("*laboratory.sqlite")
        assert not (home / "real.sqlite").exists(), "drawn cells must not join real ones"
        if by_diagnosis:
            with connect(atlas) as client:
                assert (client.info().cells, client.info().classes) == (1, {})
            await desk.give("diagnose")
            await desk.type("AML", "flow cytometry")
            await desk.say("yes")
    with connect(atlas) as client:
        info = client.info()
    assert info.classes == ({"AML": 1} if by_diagnosis else {"blast": 1, "monocyte": 1})
    assert info.diagnoses == by_diagnosis


async def test_a_watched_picture_under_an_old_name_is_a_new_field(start, practice_folder, tmp_path):
    fields = practice_folder / "fields"
    async with start(watch=tmp_path, specimen="S", wait=False) as desk:
        await until(lambda: desk.state.watching)
        shutil.copy(fields / "field-1.png", tmp_path / "snap.png")
        await until(lambda: desk.state.offer)
        first = desk.state.stage
        shutil.copy(fields / "field-2.png", tmp_path / "snap.png")
        await until(lambda: desk.state.stage not in (first, None) and desk.state.offer)


async def test_what_is_this_captures_from_the_camera(start, practice_folder):
    clip = next((practice_folder / "clips").iterdir())
    async with start(camera=str(clip), wait=False) as desk:
        await until(lambda: desk.state.frame)
        assert desk.state.view == View.CAMERA and 0 <= desk.state.frame.focus <= 1
        await desk.say("what is this")
        first = desk.state.stage
        assert first.image.startswith("capture") and desk.state.result
        await desk.say("what is this")
        assert desk.state.stage is not first


async def test_an_unplugged_camera_leaves_no_frame_and_is_opened_again(start, practice_folder):
    clip = next((practice_folder / "clips").iterdir())
    async with start(camera=str(clip), wait=False) as desk:
        await until(lambda: desk.state.frame)
        desk.agent.bench.camera.close()
        await until(lambda: desk.state.reply.refusal)
        assert "plugged in" in desk.state.reply.text
        assert desk.state.frame is desk.state.camera is None
        await desk.say("what is this")
        assert desk.state.result and desk.state.camera
