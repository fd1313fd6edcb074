import json
import subprocess
import sys
from pathlib import Path

from igds.bench.commands import TABLE
from igds.folders import config_folder
from igds.private import write_private
from igds.voice.examiner import grade, script_for
from igds.voice.vosk_model import is_trusted
from tests.voice.room import TRIES


def write_settings(text):
    write_private(config_folder() / "settings.toml", f'[voice]\naudio = "on"\n{text}\n')


def test_each_part_is_checked_and_a_problem_says_how_to_mend_it(igds, room):
    write_settings('microphone = "Jabra"')
    done = igds("doctor", "--json")
    found = {record["part"]: record for record in done.records}
    assert done.returncode == 1
    assert [part for part in found if found[part]["state"] == "problem"] == ["Microphone"]
    assert "bench_headset" in found["Microphone"]["detail"]
    assert "igds vosk" in found["Vosk"]["detail"]
    assert "igds moonshine" in found["Moonshine"]["detail"]
    assert {found[part]["state"] for part in ("Speaker", "Recogniser", "Server")} == {"ok"}
    assert {"Terminal", "Camera", "Networks"} < found.keys()


def test_a_mistake_in_the_phrases_is_named_with_its_line(igds):
    write_private(config_folder() / "phrases.txt", "undo: oops\nfly: take off\n")
    done = igds("doctor")
    assert done.returncode == 1 and "phrases.txt, line 2" in done.stdout


def test_a_reading_is_graded(awake, said):
    script = script_for([awake])
    assert len(script) == 10 and sum(TABLE[each.name].stores for each in script) == 5
    first, second = (awake.sentences[words] for words in [("zoom", "out"), ("next", "cell")])
    takes = [[said("zoom out")], [said("good morning")], [said("zoom out")]]
    score = grade(awake, [first, first, second], takes)
    assert (score.total, score.right, score.wrong, score.passed) == (3, 1, 1, False)


def test_reading_aloud_earns_vosk_its_trust(korean, room, said, tmp_path):
    phrases = {"gallery": "갤러리 보기", "write_page": "이미지 넘기기"}
    grammar = tmp_path / "two.phrases"
    grammar.write_text("\n".join(map(": ".join, phrases.items())), encoding="utf-8")
    write_settings(f"model = '{korean.model}'\ngrammar = '{grammar}'")
    command = [sys.executable, "-m", "igds.cli", "doctor", "--voice", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    for _ in range(TRIES):  # a busy machine can drop sound
        with subprocess.Popen(command, **pipes) as doctor:
            for line in doctor.stderr:
                if asked := [phrase for phrase in phrases.values() if phrase in line]:
                    room.play(said(*asked, voice="espeak:ko"))
            finding = json.loads(doctor.stdout.read())
        if doctor.returncode == 0:
            break
        assert not is_trusted(Path(korean.model))
    assert (finding["part"], finding["state"]) == ("Vosk", "ok"), finding
    assert finding["detail"].startswith("2 of 2 right") and is_trusted(Path(korean.model))
