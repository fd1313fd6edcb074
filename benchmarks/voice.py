"""Voice commands against their targets: python -m benchmarks.voice

Recordings go through `igds listen`. The last two rows are of the real workstation on a virtual
microphone and speaker, so they need Linux, the packages that `make test` installs, and a quiet
machine. Commands and near misses are synthetic speech; the other recordings are real people's,
from IGDS_DATA.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import soundfile
from scipy.signal import butter, correlate, sosfiltfilt

from benchmarks.harness import DATA, print_table
from benchmarks.spoken_commands import (
    KOREAN_VOICES,
    RATE_HZ,
    REPORTING_KOKORO,
    REPORTING_VOICES,
    TUNING_KOKORO,
    TUNING_VOICES,
    in_a_room,
    pink_noise,
    read_script,
    speak,
)
from igds.bench.commands import Context
from igds.bench.grammar import words_of
from igds.folders import cache_folder
from igds.private import private_folder
from igds.settings import VoiceSettings
from igds.voice.engines import open_vocabulary
from igds.voice.moonshine.files import installed_moonshine
from igds.voice.vocabulary import Vocabulary
from tests.tui.terminal import Terminal
from tests.voice.room import Room

HERE = Path(__file__).parent
CLEAN_DB, NOISY_DB = 40, 10
MARGIN_S = 1.0
_SPELT = words_of("one two three four five six seven eight nine")
DIGITS = {word: str(digit) for digit, word in enumerate(_SPELT, start=1)}


@dataclass(frozen=True)
class Take:
    """One line in one voice, and the commands that `igds listen` found in it."""

    line: str
    ends_s: float
    commands: list[dict]


def listen(paths, context="awake"):
    command = [sys.executable, "-m", "igds.cli", "listen", "--json", "--context", context]
    shares = np.array_split(paths, min(os.cpu_count(), 1 + len(paths) // 50))
    with ThreadPoolExecutor(len(shares)) as pool:
        printed = b"".join(pool.map(subprocess.check_output, [[*command, *s] for s in shares]))
    return [json.loads(line)["commands"] for line in printed.splitlines()]


def record_all(voices, every, lines, snr_db, hesitating=False):
    spoken = [
        (line, speak(voice, line, hesitating))
        for turn, voice in enumerate(voices)
        for line in lines[turn % every :: every]
    ]
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.wav") for number in range(len(spoken))]
        for seed, (path, (_, speech)) in enumerate(zip(paths, spoken, strict=True)):
            soundfile.write(path, in_a_room(speech, snr_db, seed, MARGIN_S), RATE_HZ)
        return [
            Take(line, MARGIN_S + len(speech) / RATE_HZ, commands)
            for (line, speech), commands in zip(spoken, listen(paths), strict=True)
        ]


def share(flags):
    flags = list(flags)
    return f"{np.mean(flags):.1%} ({sum(flags)} of {len(flags)})"


def synthetic_rows(vocabulary: Vocabulary, script, record):
    def outcomes(take):
        """For each command obeyed, whether it is the one that was said."""
        said = vocabulary.sentences[words_of(take.line)]
        meant = {m.text for m in vocabulary.sentences.values() if m.command == said.command}
        return [command["text"] in meant for command in take.commands]

    lines = [line for line in script.commands if words_of(line) in vocabulary.sentences]
    halting = [line for line in lines if "/" in line]
    clean = record(lines, CLEAN_DB)
    for condition, target, takes in (
        ("clean", 97, clean),
        ("10 dB noise", 92, record(lines, NOISY_DB)),
        ("0.35 s pause, clean", 97, record(halting, CLEAN_DB, True)),
        ("0.35 s pause, 10 dB noise", 92, record(halting, NOISY_DB, True)),
    ):
        heard = list(map(outcomes, takes))
        yield f"Commands right, {condition}", f"≥ {target}%", share(h == [True] for h in heard)
        yield f"A different command obeyed, {condition}", "≤ 1%", share(False in h for h in heard)

    def begins_whole(line):
        return words_of(line.split("/")[0]) in vocabulary.sentences

    def obeyed(takes):
        return share(bool(take.commands) for take in takes)

    yield "Near misses obeyed, clean", "≤ 5%", obeyed(record(script.near_misses, CLEAN_DB))
    noisy = record(script.near_misses, NOISY_DB)
    yield "Near misses obeyed, 10 dB noise", "≤ 5%", obeyed(noisy)
    paused = record(script.near_misses, CLEAN_DB, True)
    yield "Near misses obeyed, 0.35 s pause", "≤ 5%", obeyed(paused)
    for label, whole in (("after a whole command", True), ("anywhere else", False)):
        takes = [take for take in paused if begins_whole(take.line) == whole]
        yield f"… with the pause {label}", "", obeyed(takes)

    for label, target, can in (("can't continue", 0.23, False), ("can", 0.6, True)):
        delays = [
            take.commands[0]["at"] - take.ends_s
            for take in clean
            if take.commands and (words_of(take.line) in vocabulary.unfinished) == can
        ]
        figure = f"{median(delays):.2f} s (of {len(delays)})" if delays else "no such command"
        yield f"Last speech sample to command, where the grammar {label}", f"≤ {target} s", figure


def real_rows(tuning, english):
    with (DATA / "speech" / "manifest.csv").open() as file:
        manifest = sorted(csv.DictReader(file), key=lambda row: row["audio"])

    def hear(kind, context="awake"):
        rows = [row for row in manifest if row["kind"] == kind][0 if tuning else 1 :: 2]
        return zip(rows, listen([DATA / "speech" / r["audio"] for r in rows], context), strict=True)

    for kind in ("talk", "other"):
        heard = [commands for _, commands in hear(kind)]
        figure = f"{sum(map(len, heard))} (in {len(heard)} recordings)"
        yield f"Commands obeyed in real people's speech/{kind}", "0", figure
    for kind, label in (("number", "digits"), ("confirm", "yes or no")) * english:
        answers = [
            [each["text"] == DIGITS.get(row["word"], row["word"]) for each in commands]
            for row, commands in hear(kind, kind)
        ]
        yield f"Real people's {label}, right", "≥ 90%", share(a == [True] for a in answers)
        yield f"Real people's {label}, wrong", "≤ 3%", share(False in a for a in answers)


def answer_delay_s(room, screen, speech):
    """The speaker plays into the microphone, so that one recording holds question and answer."""
    room.wait_for_quiet()
    began_s, question = time.monotonic(), in_a_room(speech, CLEAN_DB, 0, MARGIN_S)
    room.play(question)
    screen.expect("Matches 1–8")
    room.wait_for_quiet()
    sound = room.speaker_sound(began_s)
    end = correlate(sound, speech, "valid").argmax() + len(speech) + RATE_HZ // 100
    without_tone = sosfiltfilt(butter(4, (1100, 1550), "stop", fs=RATE_HZ, output="sos"), sound)
    return 0.01 + np.flatnonzero(np.abs(without_tone[end:]) > 0.01)[0] / RATE_HZ


def cpu_s(session):
    """Of all the processes in a session: the screen, the ear, the mouth and the daemon."""
    ticks = 0
    for pid in filter(str.isdecimal, os.listdir("/proc")):  # noqa: PTH208
        try:
            if os.getsid(int(pid)) == session:
                fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
                ticks += int(fields[11]) + int(fields[12])
        except OSError:  # it has just ended
            continue
    return ticks / os.sysconf("SC_CLK_TCK")


def live_rows(speech):
    pictures = sorted((DATA / "pbc").glob("*/*.jpg"))[::1200]
    with (
        Room(echo=True) as room,
        Terminal("open", *pictures, env=room.env) as screen,
    ):
        screen.expect("● Listening")
        delays = []
        for number in range(1, len(pictures) + 1):
            screen.type(f":open image {number}\r")
            screen.expect(f"Image {number} opened.")
            delays.append(answer_delay_s(room, screen, speech))
        figure = f"{median(delays):.2f} s (slowest of {len(delays)}: {max(delays):.2f} s)"
        yield 'End of "what is this" to the first sound of the answer', "≤ 0.5 s", figure

        room.wait_for_quiet()
        before_s, began_s = cpu_s(screen.process.pid), time.monotonic()
        room.play(pink_noise(20 * RATE_HZ, 0.001, 0))
        load = (cpu_s(screen.process.pid) - before_s) / (time.monotonic() - began_s)
        yield "Listening to a quiet room, all processes", "≤ 3% of a core", f"{load:.1%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", metavar="FOLDER", help="use Vosk with this model")
    parser.add_argument("--moonshine", action="store_true", help="as `igds moonshine` installed it")
    parser.add_argument("--kokoro", action="store_true", help="Kokoro's voices for the usual ones")
    parser.add_argument("--korean", action="store_true", help="for a Korean model")
    parser.add_argument("--tuning", action="store_true", help="the voices and files to tune on")
    parser.add_argument("--every", type=int, default=1, help="each voice says every Nth line")
    parser.add_argument("--only", choices=["synthetic", "real", "live"])
    options = parser.parse_args()

    engine = "vosk" if options.model else "moonshine" if options.moonshine else "pocketsphinx"
    settings = {"audio": "on", "engine": engine}
    script = read_script(HERE / ("korean.script" if options.korean else "english.script"))
    voices = TUNING_VOICES if options.tuning else REPORTING_VOICES
    if options.kokoro:
        voices = TUNING_KOKORO if options.tuning else REPORTING_KOKORO
    if options.model:
        settings["model"] = str(Path(options.model).resolve())
    if options.korean:
        settings["grammar"], voices = str(HERE.resolve() / "korean.phrases"), KOREAN_VOICES

    with tempfile.TemporaryDirectory() as home:
        Path(home, "cache").symlink_to(private_folder(cache_folder()))
        if moonshine := installed_moonshine():
            private_folder(Path(home, "data")).joinpath(moonshine.name).symlink_to(moonshine)
        os.environ["IGDS_HOME"] = home
        Path(home, "config").mkdir()
        lines = [f"{name} = {json.dumps(value)}" for name, value in settings.items()]
        Path(home, "config", "settings.toml").write_text("\n".join(["[voice]", *lines]))
        vocabulary = open_vocabulary(VoiceSettings(**settings), Context.AWAKE)
        question = next(m.text for m in vocabulary.sentences.values() if m.name == "identify")
        parts = {
            "synthetic": synthetic_rows(
                vocabulary, script, partial(record_all, voices, options.every)
            ),
            "real": real_rows(options.tuning, not options.korean),
            "live": live_rows(speak(voices[-1], question)),
        }
        rows = (row for name, part in parts.items() if options.only in (None, name) for row in part)
        print_table(["Measure", "Target", vocabulary.engine.name], rows)


if __name__ == "__main__":
    main()
