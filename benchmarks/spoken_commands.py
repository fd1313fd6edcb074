"""Synthetic speech for the voice benchmark, made once and kept in the user's cache."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

from benchmarks.synthesisers import synthesise
from igds.folders import cache_folder
from igds.private import private_folder

RATE_HZ = 16000
PAUSE_S = 0.35
TUNING_VOICES = (
    "piper:en_US-kristin-medium",
    "piper:en_US-norman-medium",
    "piper:en_US-bryce-medium",
    "flite:slt",
    "flite:awb",
    "espeak:en-us",
)
REPORTING_VOICES = (
    "piper:en_US-ljspeech-medium",
    "piper:en_US-john-medium",
    "piper:en_GB-cori-high",
    "flite:rms",
    "flite:kal16",
)
_KOKORO = """
    af_alloy af_aoede af_bella af_heart af_jessica af_kore af_nicole af_nova af_river af_sarah
    af_sky am_adam am_echo am_eric am_fenrir am_liam am_michael am_onyx am_puck am_santa
    bf_alice bf_emma bf_isabella bf_lily bm_daniel bm_fable bm_george bm_lewis
    hf_alpha hf_beta hm_omega hm_psi ef_dora em_alex im_nicola if_sara
"""  # American and British, then with Hindi, Spanish and Italian accents
TUNING_KOKORO, REPORTING_KOKORO = (
    tuple(f"kokoro:{name}" for name in _KOKORO.split()[first::2]) for first in (0, 1)
)
KOREAN_VOICES = ("espeak:ko+m3", "espeak:ko+f3", "espeak:ko")


@dataclass(frozen=True)
class Script:
    """Lines to say. A slash marks where the speaker hesitates, when asked to."""

    commands: list[str]
    near_misses: list[str]


def read_script(path: Path) -> Script:
    """Commands, an empty line, and near misses."""
    commands, near_misses = path.read_text(encoding="utf-8").split("\n\n")
    return Script(commands.splitlines(), near_misses.splitlines())


def speak(voice: str, line: str, hesitating: bool = False) -> np.ndarray:
    if not (hesitating and "/" in line):
        return _say(voice, line.replace(" / ", " "))
    first, second = line.split(" / ")
    pause = np.zeros(round(PAUSE_S * RATE_HZ), np.float32)
    return np.concatenate([_say(voice, first + ","), pause, _say(voice, second)])


def in_a_room(speech: np.ndarray, snr_db: float, seed: int, margin_s: float = 1.0) -> np.ndarray:
    """The speech in pink noise, which goes on for `margin_s` either side of it."""
    loudness = np.sqrt(np.mean(speech[speech != 0] ** 2))
    sound = np.pad(speech * 0.05 / loudness, round(margin_s * RATE_HZ))
    return (sound + pink_noise(len(sound), 0.05 / 10 ** (snr_db / 20), seed)).astype(np.float32)


def pink_noise(count: int, rms: float, seed: int) -> np.ndarray:
    spectrum = np.fft.rfft(np.random.default_rng(seed).standard_normal(count))
    hertz = np.fft.rfftfreq(count, 1 / RATE_HZ)
    noise = np.fft.irfft(np.where(hertz >= 20, spectrum / np.sqrt(hertz + 1e-9), 0), count)
    return (noise * rms / noise.std()).astype(np.float32)


def _say(voice: str, text: str) -> np.ndarray:
    """From the first sample of speech to the last."""
    name = hashlib.sha256(f"{voice} {text}".encode()).hexdigest()[:20]
    path = private_folder(cache_folder() / "spoken-commands") / f"{name}.wav"
    if not path.exists():
        draft = path.with_suffix(".draft.wav")
        synthesise(voice, text, draft)
        draft.replace(path)
    samples, rate_hz = soundfile.read(path, dtype="float32")
    samples = soxr.resample(samples, rate_hz, RATE_HZ)
    loud = np.flatnonzero(np.abs(samples) > 0.02 * np.abs(samples).max())
    return samples[loud[0] : loud[-1] + 1]
