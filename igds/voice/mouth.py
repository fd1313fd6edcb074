"""The child process that holds the speaker.

pyttsx3 only renders, to a file: its own playing can't be interrupted, and fails silently.
"""

import queue
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

import numpy as np
import pyttsx3
import soundfile
import soxr

from igds.bench.grammar import spell_initials
from igds.bench.speech import Tone
from igds.errors import IgdsError
from igds.voice.child import PassingError, Receive, Send
from igds.voice.devices import SPEAKING_BLOCK_S, Speaker
from igds.voice.orders import Speak, Spoken
from igds.voice.spectrum import Floats

_WORDS_A_MINUTE = 185
_RENDER_DEADLINE_S = 20.0
_AWAKE_S = 1.5  # after the last order; longer than any tone
_IN_THE_AIR_S = 0.1  # beyond the latency that the device admits to
# The first two are shorter than the shortest command, so the listener needn't be deaf to them.
_TONES_HZ_S = {
    Tone.HEARD: [(1320, 0.04)],
    Tone.REFUSED: [(330, 0.05)],
    Tone.COUNTED: [(660, 0.12), (880, 0.12), (1320, 0.25)],
}
# A class's name is the user's text. Windows reads <…> as orders, and macOS [[…]].
_NO_MARKUP = str.maketrans("<>[]", "    ")
_SILENCE = np.zeros(0, np.float32)


def run(send: Send, receive: Receive) -> None:
    inbox: queue.SimpleQueue[Speak] = queue.SimpleQueue()
    player = Player()

    def take(orders: Speak) -> None:
        player.want(orders.reply)  # at once, even in the middle of rendering
        inbox.put(orders)

    receive(take)
    orders = inbox.get()
    synthesiser, speaker = open_synthesiser(), Speaker(orders.settings.speaker, player.fill)
    rendered, spoken = -1, -1
    while True:
        speaker.keep(dozing=False)
        if orders.tone:
            player.sound(_tone(orders.tone, speaker.rate_hz))
        if rendered != orders.reply == player.wanted:
            rendered = orders.reply
            player.say(rendered, render(synthesiser, orders.text, speaker.rate_hz))
        while True:
            if spoken != rendered and player.quiet_s() > speaker.latency_s + _IN_THE_AIR_S:
                spoken = rendered
                send(Spoken(spoken))
            try:
                orders = inbox.get(timeout=_AWAKE_S if spoken == rendered else SPEAKING_BLOCK_S)
                break
            except queue.Empty:
                speaker.keep(dozing=spoken == rendered)


class Player:
    """Mixes a reply and a tone. The device's thread calls `fill`."""

    def __init__(self) -> None:
        self.wanted = -1
        self._tracks = {"reply": _SILENCE, "tone": _SILENCE}
        self._spoke_s = 0.0
        self._lock = threading.Lock()

    def want(self, reply: int) -> None:
        with self._lock:
            if reply != self.wanted:
                self.wanted, self._tracks["reply"] = reply, _SILENCE

    def say(self, reply: int, samples: Floats) -> None:
        with self._lock:
            if reply == self.wanted:
                self._tracks["reply"] = samples

    def sound(self, tone: Floats) -> None:
        with self._lock:
            self._tracks["tone"] = np.concatenate([self._tracks["tone"], tone])

    def quiet_s(self) -> float:
        with self._lock:
            return 0 if len(self._tracks["reply"]) else time.monotonic() - self._spoke_s

    def fill(self, block: Floats, count: int, *_: object) -> None:
        block.fill(0)
        with self._lock:
            if len(self._tracks["reply"]):
                self._spoke_s = time.monotonic()
            for name, samples in self._tracks.items():
                block[: len(samples), 0] += samples[:count]
                self._tracks[name] = samples[count:]


def open_synthesiser() -> Any:
    try:
        synthesiser = pyttsx3.init()
    except (OSError, RuntimeError, ImportError):
        raise IgdsError("there is no speech synthesiser: on Linux, install espeak-ng") from None
    synthesiser.setProperty("rate", _WORDS_A_MINUTE)
    return synthesiser


def render(synthesiser: Any, text: str, rate_hz: float) -> Floats:
    if not text.strip():
        return _SILENCE
    finished = threading.Event()
    token = synthesiser.connect("finished-utterance", lambda **_: finished.set())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "reply.wav")  # macOS writes AIFF, which is recognised by its content
        # An idle engine would use up the order to end its loop before the loop began.
        synthesiser.proxy.setBusy(True)
        synthesiser.save_to_file(spell_initials(text).translate(_NO_MARKUP), str(path))
        synthesiser.runAndWait()
        # eSpeak returns before the file is written. Windows doesn't, and never sends the event.
        if synthesiser.driver_name == "espeak" and not finished.wait(_RENDER_DEADLINE_S):
            raise PassingError("the speech synthesiser is stuck")
        samples, own_rate_hz = soundfile.read(path, dtype="float32", always_2d=True)
    synthesiser.disconnect(token)
    # The silence at either end would delay the answer, and keep the listener deaf.
    speech: Floats = soxr.resample(np.trim_zeros(samples[:, 0]) * 0.8, own_rate_hz, rate_hz)
    return speech


def _tone(tone: Tone, rate_hz: float) -> Floats:
    notes = []
    for pitch_hz, length_s in _TONES_HZ_S[tone]:
        times_s = np.arange(round(length_s * rate_hz)) / rate_hz
        notes.append(0.2 * np.sin(2 * np.pi * pitch_hz * times_s) * np.hanning(len(times_s)))
    return np.concatenate(notes, dtype=np.float32)
