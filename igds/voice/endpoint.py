"""Finds speech in the last few seconds of sound, by how far it rises above the room."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from igds.voice.spectrum import (
    BANDS,
    FRAMES_A_SECOND,
    HOP,
    Floats,
    band_power,
    frames_in,
    moving_mean,
)

_REMEMBERED = 7 * FRAMES_A_SECOND
_GROUPS = 5  # of neighbouring bands, whose sum is steadier than each band
_RISE = 3.2  # over a group's quietest tenth; steady noise passes it for a moment, twice a minute
_RANGE_DB = 32  # breath and echo lie further than this under the loudest speech
_LOUD_DB = 15  # under the peak
_VOICING = np.array([8, 2, 1, 1, 1], np.float32)  # undoes some of the pre-emphasis
_EMPTY = 1e-3  # of the fullest group; a telephone-rate headset leaves the highest one empty
_DIGITAL_SILENCE = 1e-11


@dataclass(frozen=True)
class Speech:
    """In frames since the sound began."""

    frames: NDArray[np.intp]
    loud: NDArray[np.intp]  # those that could be the same speaker's words, not a breath or a click
    above_room_db: float  # at its loudest

    @property
    def start(self) -> int:
        return int(self.frames[0])

    @property
    def end(self) -> int:
        return int(self.frames[-1]) + 1


class RecentSound:
    def __init__(self) -> None:
        self._fresh: list[Floats] = []  # kept apart until needed, so that `extend` costs nothing
        self._taken = 0  # samples, since the sound began
        self._examined = 0  # frames
        self._samples = np.zeros(0, np.float32)
        self._power = np.zeros((0, _GROUPS), np.float32)

    @property
    def now(self) -> int:
        """In frames."""
        return frames_in(self._taken)

    @property
    def unexamined(self) -> int:
        return self.now - self._examined

    def extend(self, samples: Floats) -> None:
        self._fresh.append(samples)
        self._taken += len(samples)

    def samples(self, start: int, end: int) -> Floats:
        return self._samples[self._index(start) * HOP : self._index(end) * HOP]

    def speech_since(self, start: int) -> Speech | None:
        """Judged afresh each time, so speech at the very start counts once the room is known."""
        self._examine()
        audible = self._power[self._power[:, 0] > _DIGITAL_SILENCE]
        recent = self._power[self._index(start) :]
        if not len(audible) or not len(recent):
            return None
        room = np.partition(audible, len(audible) // 10, axis=0)[len(audible) // 10]
        room = np.maximum(room, room.max() * _EMPTY)
        steady = moving_mean(recent, 3)
        rises = (steady > _RISE * room) & (steady > steady.max(axis=0) * 10 ** (-_RANGE_DB / 10))
        above = rises.any(axis=1)
        if not len(lasting := 1 + np.flatnonzero(above[:-2] & above[1:-1] & above[2:])):
            return None
        frames, loudness = lasting + self.now - len(recent), steady[lasting] @ _VOICING
        loud = frames[loudness > loudness.max() * 10 ** (-_LOUD_DB / 10)]
        return Speech(frames, loud, float(10 * np.log10(loudness.max() / (room @ _VOICING))))

    def _examine(self) -> None:
        samples = np.concatenate([self._samples, *self._fresh])
        new = band_power(samples[len(self._power) * HOP :])
        power = np.concatenate([self._power, new.reshape(-1, _GROUPS, BANDS // _GROUPS).mean(2)])
        forgotten = max(len(power) - _REMEMBERED, 0)
        self._power, self._samples = power[forgotten:], samples[forgotten * HOP :]
        self._fresh, self._examined = [], self.now

    def _index(self, frame: int) -> int:
        return max(frame - (self._examined - len(self._power)), 0)
