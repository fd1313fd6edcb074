"""The workstation as a user meets it: a real process, a terminal and the daemon."""

import pytest

from igds.folders import config_folder
from igds.private import write_private
from tests.tui.terminal import DOWN, ENTER, ESCAPE, RIGHT, Terminal, control

SPECIMEN = "[b]S-7 <i>"
SIXEL = b'\x1bP0;1q"1;1;'
ASKING = b"\x1b[6n"


@pytest.fixture
def opening(practice_folder, practice_atlas):
    return "open", practice_folder / "fields", "--atlas", practice_atlas


def test_a_whole_review_with_a_kill_and_a_resume(opening, home):
    with Terminal(*opening) as screen:
        screen.expect("Image 1 opened.", "SYNTHETIC", "Voice off")
        screen.type(" ")
        screen.expect("Matches 1–8", "enter accept")
        screen.type(ENTER)
        screen.expect("Type the specimen's id.")
        screen.type(SPECIMEN + ENTER)
        screen.expect(f"Specimen {SPECIMEN}", "1/100", "Cell 2", "enter accept")
        screen.type("7")
        screen.expect("2/100")
        screen.process.kill()

    with Terminal("open", *opening[2:], size=(80, 24)) as screen:
        screen.expect("Resume the unfinished review?", SPECIMEN)
        screen.type("y")
        screen.expect("Review resumed, 2 counted.", "Cell 3", "enter accept")
        screen.type("3")
        screen.expect("3/100", "Counted: monocyte. ")
        screen.type("u")
        screen.expect("2/100", "Undid monocyte.", "enter accept")
        bells = screen.output.count(b"\a")
        screen.type("i" + "1" * 68 + "N" + "2" * 30)
        screen.expect("100/100", "100 cells counted.", "57.9 – 77.0")
        assert screen.output.count(b"\a") == bells + 1
        screen.type(control("g"))
        screen.expect("Unreviewed cells: 1.")
        screen.type(f"yDr. O'Neil{ENTER}y")
        screen.expect("SIGNED")
        screen.type("1")
        screen.expect("The review is signed.")
        screen.type("R")
        screen.expect("Report written.")
        screen.quit()

    (page,) = home.rglob("*.html")
    assert "[b]S-7 &lt;i&gt;" in page.read_text() and "overruled" in page.read_text().lower()
    assert '"neutrophil","68","68' in page.with_suffix(".csv").read_text()


def test_every_view_at_80_by_24_over_a_slow_link(opening, practice_folder):
    write_private(config_folder() / "settings.toml", '[workstation.keys]\nwhy = "f5"\n')
    with Terminal(*opening, "--specimen", "S", size=(80, 24), delay_s=0.3) as screen:
        screen.expect("Image 1 opened.")
        for keys, *shown in [
            (f"o3{ENTER}", "Image 3 opened."),
            (f":what is this{ENTER}", "Matches 1–8", "f5 why"),
            ("\x1b[15~", "Why", "favours"),
            ("x" + RIGHT, "Match 2", "Distance"),
            ("r", "Clinical record", "Immunophenotype"),
            ("e", "Outline of the nucleus"),
            ("?", "Keys and phrases", "open image {number}"),
            (DOWN * 12, "Make the region larger"),
            (ESCAPE + "t", "Differential count"),
            (f"{control('p')}one class{ENTER}mc{ENTER}", "only MCL", "No decision"),
            (control("o"), "Open this whole folder"),
            (f"d-5{ENTER}", "field-5.png", "Image 1 opened."),
            (control("s") + "y", "least certain first"),
        ]:
            screen.type(keys)
            screen.expect(*shown)
        screen.click("esc back")
        screen.expect("Suggestion")
        screen.type(" ")
        screen.expect("3 MCL")
        screen.click("3 MCL")
        screen.expect("Match 3: ")
        screen.type(ESCAPE)
        screen.quit()


def test_over_a_slow_link_a_key_that_crosses_the_answer_accepts_nothing(opening):
    with Terminal(*opening, "--specimen", "S", size=(80, 24)) as screen:
        screen.expect("Image 1 opened.")
        screen.send_receipts()
        screen.type(" ")
        screen.expect("enter accept")
        screen.type(ENTER)  # Before the receipt: pressed while the answer was on its way.
        screen.expect("No suggestion is on screen.")
        screen.send_receipts()
        screen.type(ENTER)
        screen.expect("1/100")


def test_a_terminal_with_sixel_gets_sixel_and_video_at_its_own_pace(opening):
    with Terminal(*opening, size=(80, 24), replies="\x1b[6;16;8t\x1b[?62;4c") as screen:
        screen.until(lambda: SIXEL in screen.output)
        assert "▀" not in screen.text
        screen.type(" ")
        screen.expect("Matches 1–8")
        screen.type("v")
        screen.expect("Playing the video")
        for _ in range(6):
            asked = screen.output.count(ASKING)
            screen.send_receipts()
            screen.until(lambda asked=asked: screen.output.count(ASKING) > asked)
        for frame in screen.output.split(ASKING)[-4:-1]:
            assert frame.count(SIXEL) == 1 and b"    " not in frame, "blank text would blink"
        screen.quit()


def test_with_no_terminal_it_says_so(igds):
    done = igds("open")
    assert done.returncode == 1 and "needs a terminal" in done.stderr
