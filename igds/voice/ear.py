"""The child process that holds the microphone and the recogniser."""

import math
import queue
import time

import numpy as np

from igds.bench.commands import Command, Context
from igds.bench.grammar import load_grammar
from igds.bench.speech import Heard, Hearing, Level, Problem, Refused, Status, Tone
from igds.voice.child import Receive, Send
from igds.voice.devices import Microphone
from igds.voice.engines import open_engine
from igds.voice.listener import Decision, Listener
from igds.voice.orders import Listen
from igds.voice.spectrum import RATE_HZ, Floats
from igds.voice.vocabulary import ANSWERS, Vocabulary, describe_unknown

_KEY_WAITS_S = 6.0  # for speech to begin
_ADVISE_AFTER = 3  # refusals
_METER_DB, _METER_STEPS, _METER_EVERY_S = 60, 12, 0.1


def run(send: Send, receive: Receive) -> None:
    # One queue keeps orders and sound in step, however far behind the recogniser falls.
    inbox: queue.SimpleQueue[Listen] = queue.SimpleQueue()
    receive(inbox.put)
    orders = inbox.get()
    microphone = Microphone(orders.settings.microphone)
    ear = Ear(orders, microphone.name, send)
    for arrival in microphone.arrivals(inbox):
        if isinstance(arrival, Listen):
            ear.obey(arrival)
        elif len(arrival):
            ear.hear(arrival)


class Ear:
    """Turns orders and sound into events."""

    def __init__(self, orders: Listen, microphone: str, send: Send) -> None:
        self._orders, self._microphone, self._send = orders, microphone, send
        self._engine = open_engine(orders.settings)
        self._vocabularies: dict[tuple[Context, str], Vocabulary] = {}
        self._reported: set[str] = set()
        self._refusals = 0  # of what was probably meant for us
        self._now_s = 0.0  # of sound taken
        self._key_until_s: float | None = None
        self._level, self._peak, self._metered_s = -1.0, 0.0, 0.0
        self._listener = Listener(self._vocabulary())
        # The first utterance would otherwise wait for compiled code to load.
        self._listener.vocabulary.recognise(np.zeros(RATE_HZ // 2, np.float32))

    def obey(self, orders: Listen) -> None:
        before, self._orders = self._orders, orders
        if (before.classes, before.categories) != (orders.classes, orders.categories):
            self._vocabularies.clear()
        if before.context != orders.context:  # what was begun is no answer to a new question
            self._listener.ignore_so_far(until_quiet=True)
        if before.presses != orders.presses:
            if self._key_until_s is None:  # a pedal that is held down repeats its key
                self._listener.ignore_so_far()
            self._hold_key(self._now_s + _KEY_WAITS_S)
        self._listener.vocabulary = self._vocabulary()
        if before.muted != orders.muted:
            self._report_status()

    def hear(self, samples: Floats) -> None:
        began, self._now_s = not self._now_s, self._now_s + len(samples) / RATE_HZ
        if began:
            self._report_status()
        self._meter(samples)
        if self._orders.muted:
            self._listener.ignore_so_far(until_quiet=True)
        elif self._is_deaf():
            self._listener.ignore_so_far()
        decision = self._listener.feed(samples)
        if decision:
            self._announce(decision)
        if self._key_until_s is not None:
            waited = self._now_s > self._key_until_s and not self._listener.hearing_speech()
            if decision or waited:
                self._hold_key(None)

    def _announce(self, decision: Decision) -> None:
        verdict = decision.verdict
        if meaning := verdict.meaning:
            began_s = time.monotonic() - (decision.at_s - decision.began_s)
            command = Command(meaning.name, meaning.value, not self._engine.trusted, began_s)
            self._send(Tone.HEARD)
            self._send(Heard(command, verdict.text))
        elif self._context() != Context.ASLEEP:
            if verdict.plausible or self._key_until_s is not None:
                self._send(Tone.REFUSED)
                self._refusals += 1
                if self._refusals == _ADVISE_AFTER:
                    self._send(Problem(self._engine.advice))
            self._send(Refused(verdict.text, verdict.why))

    def _hold_key(self, until_s: float | None) -> None:
        self._key_until_s = until_s
        self._listener.vocabulary = self._vocabulary()
        self._report_status()

    def _is_deaf(self) -> bool:
        return self._orders.settings.push_to_talk and self._key_until_s is None

    def _context(self) -> Context:
        roused = self._orders.context == Context.ASLEEP and self._key_until_s is not None
        return Context.AWAKE if roused else self._orders.context

    def _vocabulary(self) -> Vocabulary:
        orders, context = self._orders, self._context()
        addressed = self._key_until_s is not None or context in ANSWERS
        key = context, "" if addressed else orders.settings.name
        if key not in self._vocabularies:
            grammar = load_grammar(orders.settings, orders.classes, orders.categories)
            sentences = grammar.sentences(context)
            self._vocabularies[key] = Vocabulary(self._engine, sentences, key[1])
            if unknown := self._vocabularies[key].unknown_words - self._reported:
                self._reported |= unknown
                self._send(Problem(describe_unknown(self._engine.name, unknown)))
        return self._vocabularies[key]

    def _report_status(self) -> None:
        if self._now_s:
            hearing = Hearing.ON_KEY if self._is_deaf() else Hearing.LISTENING
            hearing = Hearing.SPEAKING if self._orders.muted else hearing
            self._send(Status(hearing, f"{self._engine.name}, {self._microphone}"))

    def _meter(self, samples: Floats) -> None:
        """In coarse steps, so that a quiet room doesn't keep the screen redrawing."""
        self._peak = max(self._peak, float(samples.std()))
        if self._now_s - self._metered_s >= _METER_EVERY_S:
            level = max(1 + 20 * math.log10(self._peak + 1e-9) / _METER_DB, 0)
            if abs(level - self._level) >= 1 / _METER_STEPS:
                self._level = level
                self._send(Level(min(level, 1)))
            self._peak, self._metered_s = 0.0, self._now_s
