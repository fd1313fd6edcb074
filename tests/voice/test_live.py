"""The ear and the mouth as real child processes, on a virtual microphone and speaker."""

import time

import numpy as np
import pytest

from igds.bench.commands import Command
from igds.bench.speech import Hearing, Level, Problem, Tone
from tests.voice.probe import Probe
from tests.voice.room import RATE_HZ

A_MINUTE = "a reply that takes a minute " * 30


def sounding_s(samples):
    return (np.abs(samples) > 1e-3).sum() / RATE_HZ


@pytest.mark.parametrize("room", ["echo"], indirect=True)
def test_it_never_obeys_its_own_voice_and_a_reply_can_be_cut_short(room, said):
    with Probe(microphone="HEADSET", speaker="headset") as probe:
        assert probe.status(Hearing.LISTENING) == "PocketSphinx, bench_headset"
        probe.voice.say(A_MINUTE)
        probe.until(lambda: sounding_s(room.speaker_sound()) > 0.2)
        probe.voice.say("search the database")
        room.wait_for_quiet()
        began_s = time.monotonic()
        probe.voice.say(A_MINUTE)
        probe.until(lambda: sounding_s(room.speaker_sound(began_s)) > 0.2)
        probe.voice.stop()
        probe.voice.tone(Tone.REFUSED)
        room.wait_for_quiet()
        assert sounding_s(room.speaker_sound()) < 25

        began_s = time.monotonic()
        assert probe.say(room, said("zoom out")).at_s > began_s
        assert probe.commands() == [Command("zoom_out")] and not probe.of(Problem)
        assert max(event.fraction for event in probe.of(Level)) > 0.4


def test_a_dozing_speaker_says_a_whole_reply_and_notices_unplugging(room):
    with Probe() as probe:
        lengths_s = []
        for quiet_s in (0.7, 2.5, 2.5):
            began_s = time.monotonic()
            probe.voice.say("neutrophil")
            probe.until(lambda since_s=began_s: room.speaker_sound(since_s).any())
            room.wait_for_quiet(quiet_s)
            lengths_s.append(sounding_s(room.speaker_sound(began_s)))
        assert lengths_s[2] == pytest.approx(lengths_s[1], rel=0.2)
        room.unplug()
        assert "won't be spoken" in probe.until(lambda: probe.of(Problem))[0].text


def test_push_to_talk_outlives_unplugging_and_a_crash(room, said):
    with Probe(push_to_talk=True) as probe:
        probe.status(Hearing.ON_KEY)
        room.unplug()
        probe.status(Hearing.OFF)
        room.plug_in()
        probe.status(Hearing.ON_KEY)
        probe.voice._ear._process.kill()
        assert "crashed" in probe.status(Hearing.OFF)
        probe.status(Hearing.ON_KEY)

        command = probe.say(room, said("next cell"), first=probe.voice.push_to_talk)
        assert command == Command("next_cell")

        def speaks():
            probe.voice.say("back again")
            room.wait_for_quiet()
            return sounding_s(room.speaker_sound()) > 0.2

        probe.until(speaks)


def test_a_microphone_that_is_not_there_is_named_beside_those_that_are(room):
    with Probe(microphone="Jabra") as probe:
        why = probe.status(Hearing.OFF)
        assert '"Jabra"' in why and "bench_headset" in why


def test_audio_is_off_over_ssh_and_every_method_is_harmless(monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "a test")
    with Probe(audio="auto") as probe:
        probe.voice.say("hello")
        probe.voice.tone(Tone.HEARD)
        probe.voice.push_to_talk()
        assert "SSH" in probe.status(Hearing.OFF)
