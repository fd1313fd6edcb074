"""Rendering replies, with pyttsx3's own drivers."""

import shutil
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest
import pyttsx3
import soundfile

from igds.voice.mouth import open_synthesiser, render


def test_every_reply_is_rendered_whole_and_initials_are_letters():
    if not shutil.which("espeak-ng"):
        pytest.skip("no speech synthesiser: install espeak-ng")
    synthesiser = open_synthesiser()
    word, initials, letters, again = (
        len(render(synthesiser, text, 16000)) for text in ("all", "ALL", "A L L", "all")
    )
    assert initials == pytest.approx(letters, rel=0.1) and word == pytest.approx(again, rel=0.1)
    assert 1000 < word < 0.75 * initials


def test_the_windows_driver_renders_though_it_sends_no_event(monkeypatch):
    """The driver is the real one. SAPI, beneath it, is a stand-in that writes a file."""
    sapi, opened, pumps = MagicMock(), [], iter(range(10))  # a loop that never ends runs out
    sapi.GetVoices.return_value = [SimpleNamespace(Id=sapi.Voice.Id)]
    sapi.Open.side_effect = lambda path, _: opened.append(path)
    sapi.Speak.side_effect = lambda text: soundfile.write(opened[-1], np.ones(len(text)) / 2, 8000)
    comtypes = MagicMock(**{"client.CreateObject.return_value": sapi})
    for name in ("comtypes", "comtypes.client", "comtypes.gen"):
        monkeypatch.setitem(sys.modules, name, comtypes)
    monkeypatch.setitem(
        sys.modules, "pythoncom", SimpleNamespace(PumpWaitingMessages=pumps.__next__)
    )
    synthesiser = pyttsx3.Engine("sapi5")
    assert [len(render(synthesiser, text, 8000)) for text in ("one", "three")] == [3, 5]
    render(synthesiser, "<silence/>", 8000)
    assert "<" not in sapi.Speak.call_args.args[0]
