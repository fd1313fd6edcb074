"""The ear's rules, fed with orders and sound directly."""

from dataclasses import replace

import numpy as np

from igds.bench.commands import Command, Context
from igds.bench.speech import Heard, Hearing, Problem, Refused, Status, Tone
from igds.settings import VoiceSettings
from igds.voice.ear import Ear
from igds.voice.listener import BLOCK
from igds.voice.orders import Listen


class Wired:
    def __init__(self, classes=(), **settings):
        self.events = []
        self.orders = Listen(VoiceSettings(**settings), classes=classes)
        self.ear = Ear(self.orders, "a microphone", self.events.append)

    def order(self, **changes):
        self.orders = replace(self.orders, **changes)
        self.ear.obey(self.orders)

    def press(self):
        self.order(presses=self.orders.presses + 1)

    def hear(self, sound):
        """The commands that it gives."""
        count = len(self.events)
        for start in range(0, len(sound), BLOCK):
            self.ear.hear(sound[start : start + BLOCK])
        return [event.command for event in self.events[count:] if isinstance(event, Heard)]

    def last(self, kind):
        return [event for event in self.events if isinstance(event, kind)][-1]


def test_a_name_is_needed_except_to_answer_or_after_the_key(said):
    wired = Wired(("CLL", "Xqzt"), name="Computer")
    assert "xqzt" in wired.last(Problem).text
    assert wired.hear(said("next cell")) == [] and wired.last(Refused)
    assert wired.hear(said("computer show only C L L")) == [Command("restrict", "CLL")]
    assert wired.last(Tone) == Tone.HEARD
    wired.order(context=Context.NUMBER)
    assert wired.hear(said("seven")) == [Command("number", 7)]

    wired.order(context=Context.ASLEEP)
    assert wired.hear(said("computer next cell")) == []
    wired.press()
    assert wired.hear(said("zoom out")) == [Command("zoom_out")]
    assert wired.hear(said("zoom out")) == []
    assert wired.hear(said("computer wake up")) == [Command("wake")]


def test_push_to_talk_takes_one_utterance_a_press(said):
    wired, sound = Wired(push_to_talk=True), said("next cell")
    assert wired.hear(sound) == [] and wired.last(Status).hearing == Hearing.ON_KEY
    wired.press()
    assert wired.last(Status).hearing == Hearing.LISTENING
    assert wired.hear(np.concatenate([sound, said("zoom out")])) == [Command("next_cell")]

    wired.press()
    assert wired.hear(said("where is my pen")) == [] and wired.last(Tone) == Tone.REFUSED
    wired.press()
    wired.hear(np.tile(sound[:8000], 13))  # nothing is said
    assert wired.last(Status).hearing == Hearing.ON_KEY

    pieces = np.array_split(sound, 4)
    assert [c for piece in pieces for c in wired.press() or wired.hear(piece)] == [
        Command("next_cell")
    ], "a pedal that is held down repeats its key"


def test_what_began_during_a_reply_or_before_a_question_is_not_obeyed(said):
    wired = Wired()
    wired.order(muted=True)
    assert wired.hear(said("next cell")) == []
    sound = said("do not save image three")
    for cut in range(12800, 21000, 1600):  # the reply ends within "do not"
        wired.order(muted=True)
        wired.hear(sound[:cut])
        wired.order(muted=False)
        assert wired.hear(sound[cut:]) == []
    assert wired.hear(said("next cell")) == [Command("next_cell")]

    before, after = np.array_split(said("yes"), 2)
    wired.hear(before)
    wired.order(context=Context.CONFIRM)
    assert wired.hear(after) == [] and wired.hear(said("yes")) == [Command("yes")]


def test_a_user_who_keeps_being_refused_is_told_once_what_would_help(said):
    wired = Wired()
    for count in (0, 0, 1, 1):
        wired.press()
        wired.hear(said("where is my pen"))
        advice = [event.text for event in wired.events if isinstance(event, Problem)]
        assert len(advice) == count
    assert "igds moonshine" in advice[0]


def test_it_says_when_a_reply_keeps_it_deaf(said):
    wired = Wired()
    wired.order(muted=True)
    assert wired.hear(said("next cell")) == [] and wired.last(Status).hearing == Hearing.SPEAKING
    wired.order(muted=False)
    assert wired.last(Status).hearing == Hearing.LISTENING
