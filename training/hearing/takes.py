"""The sounds to tune on: the tuning voices, and the first, third, … of the real recordings."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy.signal import fftconvolve

from benchmarks.spoken_commands import TUNING_KOKORO, TUNING_VOICES, in_a_room, speak
from igds.bench.commands import Context
from igds.bench.grammar import Grammar
from igds.voice.endpoint import RecentSound
from igds.voice.spectrum import FRAMES_A_SECOND, HOP, RATE_HZ
from training.hearing.lines import Lines

_LINES_A_VOICE = dict.fromkeys(TUNING_VOICES, 130) | dict.fromkeys(TUNING_KOKORO, 50)
_PIECE_S = 6  # of talk, since `RecentSound` forgets


@dataclass(frozen=True)
class Take:
    context: Context
    line: str
    voice: str  # or "real"
    sound: np.ndarray


def synthetic_takes(grammar: Grammar) -> Iterator[Take]:
    """Each line in 10 dB of noise, and either clean or in another throat and a ringing room."""
    lines, random = Lines(grammar), np.random.default_rng(0)
    for voice, count in _LINES_A_VOICE.items():
        for _ in range(count):
            context, line = lines.draw()
            speech = speak(voice, line, hesitating=True)
            if len(speech) / RATE_HZ > 0.1 * len(line) + 0.7:  # Piper sometimes babbles on
                continue
            other = (speech, 40) if random.random() < 0.5 else (_elsewhere(speech, random), 25)
            for heard, snr_db in ((speech, 10), other):
                yield Take(context, line, voice, in_a_room(heard, snr_db, random.integers(1 << 30)))


def real_takes(folder: Path) -> Iterator[Take]:
    with (folder / "manifest.csv").open() as file:
        manifest = sorted(csv.DictReader(file), key=lambda row: row["audio"])
    for kind in ("number", "confirm", "other", "talk"):
        for row in [row for row in manifest if row["kind"] == kind][::2]:
            sound, _ = soundfile.read(folder / row["audio"], dtype="float32")
            if kind == "talk":
                yield from (Take(Context.AWAKE, "", "real", each) for each in _snatches(sound))
            else:
                contexts = Context.AWAKE, Context.NUMBER, Context.CONFIRM
                yield from (Take(context, row["word"], "real", sound) for context in contexts)


def _elsewhere(speech: np.ndarray, random: np.random.Generator) -> np.ndarray:
    speech = soxr.resample(speech, RATE_HZ * random.uniform(0.9, 1.12), RATE_HZ)
    times_s = np.arange(6000) / RATE_HZ
    echo = random.standard_normal(len(times_s)) * 1000 ** (-times_s / random.uniform(0.2, 0.5))
    echo *= (times_s > 0.005) * 10 ** (-random.uniform(6, 14) / 20) / np.linalg.norm(echo)
    echo[0] = 1
    return fftconvolve(speech, echo).astype(np.float32)


def _snatches(talk: np.ndarray) -> Iterator[np.ndarray]:
    """Whatever lies between two slight pauses and is as long as a command, set apart."""
    for piece in np.array_split(talk, 1 + len(talk) // (_PIECE_S * RATE_HZ)):
        recent = RecentSound()
        recent.extend(piece)
        frames = recent.speech_since(0).frames
        room = min(np.array_split(piece, len(piece) * 5 // RATE_HZ), key=np.std)
        for run in np.split(frames, 1 + np.flatnonzero(np.diff(frames) > 8)):
            if 0.15 < (run[-1] - run[0]) / FRAMES_A_SECOND < 1.7:
                snatch = piece[max(run[0] - 2, 0) * HOP : (run[-1] + 5) * HOP]
                yield np.concatenate([room, room[::-1], snatch, room, room[::-1]])
