"""Microphones and speakers. Only child processes import this: PortAudio can crash or hang."""

import queue
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, Literal

import soxr

from igds.errors import IgdsError
from igds.voice.child import PassingError
from igds.voice.spectrum import RATE_HZ, Floats

# Each block wakes three threads, which is most of what listening to a quiet room costs.
_HEARING_BLOCK_S, SPEAKING_BLOCK_S, _DOZING_BLOCK_S = 0.04, 0.02, 0.5
_UNPLUGGED_S = 4.0  # with no sound from the device
_NOUNS = {"input": "microphone", "output": "speaker"}


def _portaudio() -> Any:
    try:
        import sounddevice
    except OSError:
        cure = ": install libportaudio2" if sys.platform == "linux" else ""
        raise IgdsError(f"the PortAudio library is missing{cure}") from None
    return sounddevice


def _find_device(kind: Literal["input", "output"], name: str | None) -> dict[str, Any]:
    """By part of its name, since numbers change on replugging, or else the system's choice."""
    audio = _portaudio()
    devices = [each for each in audio.query_devices() if each[f"max_{kind}_channels"]]
    if not name:
        with suppress(audio.PortAudioError):
            return dict(audio.query_devices(kind=kind))
        raise PassingError(f"no {_NOUNS[kind]} found: plug one in")
    for device in devices:
        if name.casefold() in device["name"].casefold():
            return dict(device)
    names = ", ".join(dict.fromkeys(device["name"] for device in devices)) or "none"
    raise PassingError(f'no {_NOUNS[kind]} named "{name}" (found: {names})')


class Microphone:
    def __init__(self, name: str | None) -> None:
        self._device = _find_device("input", name)
        self.name: str = self._device["name"]

    def arrivals(self, inbox: queue.SimpleQueue[Any] | None = None) -> Iterator[Any]:
        """Blocks of sound at the engines' rate, in step with whatever else is put in `inbox`."""
        audio, inbox, rate_hz = _portaudio(), inbox or queue.SimpleQueue(), RATE_HZ
        try:
            audio.check_input_settings(self._device["index"], 1, samplerate=rate_hz)
        except audio.PortAudioError:
            rate_hz = self._device["default_samplerate"]
        resampler = soxr.ResampleStream(rate_hz, RATE_HZ, 1)

        def take(block: Floats, *_: object) -> None:
            inbox.put(resampler.resample_chunk(block[:, 0].copy()))

        stream = _start(audio.InputStream, self._device, rate_hz, _HEARING_BLOCK_S, take)
        with suppress(queue.Empty):
            while stream.active:
                yield inbox.get(timeout=_UNPLUGGED_S)
        raise PassingError(f"{self.name} has stopped: plug it in again")


class Speaker:
    """Plays what `fill` gives it. Between replies it dozes rather than closes, so that unplugging
    is noticed before a reply is lost, and a wireless headset doesn't sleep through a first word."""

    def __init__(self, name: str | None, fill: Callable[..., None]) -> None:
        device = _find_device("output", name)
        self.name: str = device["name"]
        self.rate_hz: float = device["default_samplerate"]
        self._open = partial(_start, _portaudio().OutputStream, device, self.rate_hz, callback=fill)
        self._stream, self._dozing = self._open(SPEAKING_BLOCK_S), False

    @property
    def latency_s(self) -> float:
        return float(self._stream.latency)

    def keep(self, *, dozing: bool) -> None:
        if not self._stream.active:
            raise PassingError(f"{self.name} has stopped: plug it in again")
        if dozing != self._dozing:
            self._stream.close()
            self._stream = self._open(_DOZING_BLOCK_S if dozing else SPEAKING_BLOCK_S)
            self._dozing = dozing


def _start(
    stream_type: Any,
    device: dict[str, Any],
    rate_hz: float,
    block_s: float,
    callback: Callable[..., None],
) -> Any:
    try:
        stream = stream_type(
            samplerate=rate_hz,
            blocksize=round(block_s * rate_hz),
            device=device["index"],
            channels=1,
            latency=2 * block_s,
            callback=callback,
        )
        stream.start()
    except _portaudio().PortAudioError as error:
        raise PassingError(f"can't open {device['name']}: {error.args[0]}") from None
    return stream
