"""Sound as power in mel bands, a hundred times a second, as PocketSphinx's model expects it."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

RATE_HZ = 16000
FRAMES_A_SECOND = 100
HOP = RATE_HZ // FRAMES_A_SECOND
# These are the model's feat.params, and PocketSphinx's defaults for the rest.
WINDOW = 410
BANDS = 25
_LOWEST_HZ, _HIGHEST_HZ = 130, 6800
_FFT = 512
_WARP = 1.04  # of every band, towards higher voices; set on the tuning voices
_PRE_EMPHASIS = 0.97
_PITCH_WINDOW = 800  # three periods of the lowest voice
_TAPER = np.hamming(WINDOW).astype(np.float32)


def frames_in(samples: int) -> int:
    """Whole windows. Pre-emphasis uses up the first sample."""
    return max((samples - 1 - WINDOW) // HOP + 1, 0)


def levelled(samples: Floats) -> Floats:
    """Peaking at half of full scale. Vosk's models hear nothing from a soft microphone."""
    return samples * np.float32(0.5 / (np.abs(samples).max() + 1e-9))


def band_power(samples: Floats) -> Floats:
    """(frames, BANDS)"""
    if not frames_in(len(samples)):
        return np.zeros((0, BANDS), np.float32)
    emphasised = samples[1:] - np.float32(_PRE_EMPHASIS) * samples[:-1]
    windows = np.lib.stride_tricks.sliding_window_view(emphasised, WINDOW)[::HOP]
    power: Floats = np.abs(np.fft.rfft(windows * _TAPER, _FFT)) ** 2 @ _filters()
    return power


@cache
def _filters() -> Floats:
    """Triangles of unit area."""
    mels = np.linspace(np.log1p(_LOWEST_HZ / 700), np.log1p(_HIGHEST_HZ / 700), BANDS + 2)
    corners = np.round(700 * np.expm1(mels) * _FFT / RATE_HZ) * _WARP
    bins = np.arange(_FFT // 2 + 1)
    triangles = [np.interp(bins, corners[i : i + 3], [0, 1, 0]) for i in range(BANDS)]
    return np.array([each / each.sum() for each in triangles], np.float32).T


def periodicity(samples: Floats) -> Floats:
    """For each frame, how well it repeats at a voice's pitch: near 0.2 for a breath or a knock."""
    padded = np.pad(samples, (0, _PITCH_WINDOW))
    windows = np.lib.stride_tricks.sliding_window_view(padded, _PITCH_WINDOW)[::HOP]
    # Magnitudes, not powers, so that one resonance can't pass for a row of harmonics.
    spectra = np.abs(np.fft.rfft(windows * np.hanning(_PITCH_WINDOW), 2 * _PITCH_WINDOW))
    hertz = np.fft.rfftfreq(2 * _PITCH_WINDOW, 1 / RATE_HZ)
    echoes = np.fft.irfft(spectra * ((hertz > 100) & (hertz < 1500)))
    best = echoes[:, RATE_HZ // 400 : RATE_HZ // 65].max(axis=1) / (echoes[:, 0] + 1e-12)
    # An instrument's beep repeats too, but all its power lies at one pitch.
    at_peak = np.abs(hertz - hertz[spectra.argmax(axis=1), None]) < 100
    voiced: Floats = best * ((spectra**2 * at_peak).sum(axis=1) < 0.99 * (spectra**2).sum(axis=1))
    return voiced


def moving_mean(values: Floats, count: int) -> Floats:
    """Centred, along the first axis, over an odd count."""
    padded = values[np.clip(np.arange(-(count // 2), len(values) + count // 2), 0, len(values) - 1)]
    total: Floats = sum(
        (padded[i : i + len(values)] for i in range(1, count)), padded[: len(values)]
    )
    mean: Floats = total / np.float32(count)
    return mean
