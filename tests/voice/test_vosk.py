"""The real Vosk, on a Korean model and grammar, and installing a model."""

import hashlib
import shutil
import threading
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from msgspec.structs import replace

from benchmarks.spoken_commands import RATE_HZ, read_script
from igds.bench.commands import TABLE, Command, Context
from igds.bench.grammar import Meaning, load_grammar
from igds.bench.speech import Heard, Hearing, Problem
from igds.errors import IgdsError
from igds.folders import config_folder, data_folder
from igds.private import write_private
from igds.settings import VoiceSettings
from igds.voice import vosk_model
from igds.voice.ear import Ear
from igds.voice.engines import open_vocabulary
from igds.voice.listener import BLOCK
from igds.voice.orders import Listen
from igds.voice.recording import listen_to
from igds.voice.sphinx.model import commonest_words
from igds.voice.vocabulary import Vocabulary
from tests.conftest import ROOT
from tests.voice.probe import Probe, obeyed

# The model hears these from eSpeak, the second only just: a sound server's resampling can tip it.
VIDEO, ZOOM_IN = "비디오 재생", "화면 확대"


@pytest.fixture(scope="module")
def vocabulary(korean):
    return open_vocabulary(korean, Context.AWAKE)


@pytest.fixture
def in_korean(said):
    return partial(said, voice="espeak:ko")


def test_commands_are_obeyed_one_after_another_without_vosks_wait(vocabulary, in_korean):
    takes = [in_korean(line) for line in (VIDEO, ZOOM_IN, "비디오 / 재생")]
    decisions = listen_to(takes, vocabulary)
    names = [each.verdict.meaning.name for each in decisions]
    assert names == ["show_video", "zoom_in", "show_video"]
    ends_s = np.cumsum([len(take) / RATE_HZ for take in takes]) - 0.8
    assert np.all([each.at_s for each in decisions] - ends_s < 0.6)


@pytest.mark.parametrize("gain", [1 / 30, 3])
def test_a_soft_or_a_loud_microphone_makes_no_difference(vocabulary, in_korean, gain):
    assert obeyed(in_korean(VIDEO) * gain, vocabulary) == [VIDEO]


def test_chatter_and_spliced_partial_or_embedded_phrases_are_not(vocabulary, in_korean, said):
    lines = read_script(ROOT / "benchmarks" / "korean.script").near_misses
    for line in lines:
        assert obeyed(in_korean(line.replace(" / ", " ")), vocabulary) == [], line
    assert obeyed(in_korean(f"어제 / {VIDEO}"), vocabulary) == []
    assert obeyed(said("where is my pen"), vocabulary) == []


def test_a_phrase_with_an_unknown_word_is_dropped_whole(vocabulary, in_korean):
    assert vocabulary.unknown_words == {"뷁뷁뷁"}
    [decision] = listen_to([in_korean("데이터베이스")], vocabulary)
    assert decision.verdict.text == "데이터베이스" and not decision.verdict.meaning


def test_what_would_crash_vosk_is_refused_first(korean, vocabulary, tmp_path):
    with pytest.raises(IgdsError, match="none of the phrases"):
        Vocabulary(vocabulary.engine, {("뷁뷁뷁",): Meaning("search", None, "")})
    large = _toy_model(tmp_path / "large")
    (large / "graph" / "Gr.fst").unlink()
    with pytest.raises(IgdsError, match=r"no graph/Gr\.fst"):
        open_vocabulary(replace(korean, model=str(large)), Context.AWAKE)
    with pytest.raises(IgdsError, match="can't load"):
        open_vocabulary(replace(korean, model=str(_toy_model(tmp_path / "junk"))), Context.AWAKE)


def test_once_installed_it_is_the_recogniser_even_at_8_khz(igds, korean, in_korean, tmp_path):
    write_private(config_folder() / "settings.toml", f"[voice]\ngrammar = '{korean.grammar}'\n")
    sound = soxr.resample(in_korean("이미지 넘기기"), RATE_HZ, 8000)
    soundfile.write(tmp_path / "a.wav", sound, 8000)
    assert igds("vosk", korean.model).returncode == 0
    done = igds("listen", tmp_path / "a.wav", "--json")
    assert [each["command"] for each in done.records[0]["commands"]] == ["next_image"]
    assert "Vosk lacks" in done.stderr and "뷁뷁뷁" in done.stderr


def test_it_is_not_yet_trusted(korean, in_korean):
    events, sound = [], in_korean(ZOOM_IN)
    ear = Ear(Listen(korean), "a microphone", events.append)
    for start in range(0, len(sound), BLOCK):
        ear.hear(sound[start : start + BLOCK])
    commands = [event.command for event in events if isinstance(event, Heard)]
    assert commands == [Command("zoom_in", confirm=True)]


def test_live_it_survives_a_new_context_in_mid_utterance(korean, room, in_korean):
    with Probe(model=korean.model, grammar=korean.grammar) as probe:
        assert probe.status(Hearing.LISTENING).startswith("Vosk")
        speaking = threading.Thread(target=room.play, args=[in_korean("커피 한 잔 주세요")])
        speaking.start()
        while speaking.is_alive():
            probe.voice.set_context(Context.CONFIRM)
            speaking.join(0.1)
            probe.voice.set_context(Context.AWAKE)
            speaking.join(0.1)
        assert probe.say(room, in_korean(VIDEO)) == Command("show_video", confirm=True)
        assert "뷁뷁뷁" in probe.of(Problem)[0].text
        assert Hearing.OFF not in [getattr(event, "hearing", None) for event in probe.events]


def test_every_command_keeps_a_phrase_of_everyday_words():
    """Vosk's English model is not at hand, so the commonest words stand in for its own."""
    everyday = {word for word, _ in commonest_words(20_000)}
    grammar = load_grammar(VoiceSettings(), ["blast"], ["blast"])
    kept = {
        meaning.name
        for context in Context
        for words, meaning in grammar.sentences(context).items()
        if everyday.issuperset(words)
    }
    assert kept == {name for name, spec in TABLE.items() if spec.spoken}


def _toy_model(folder, content="junk"):
    for part in ("am/final.mdl", "conf/mfcc.conf", "graph/HCLr.fst", "graph/Gr.fst"):
        (folder / part).parent.mkdir(parents=True, exist_ok=True)
        (folder / part).write_text(content)
    return folder


@pytest.fixture
def published(tmp_path, web, monkeypatch):
    """An archive laid out as the makers' is, on a server of our own."""
    name = Path(vosk_model.URL).stem
    _toy_model(tmp_path / name, "downloaded")
    archive = Path(shutil.make_archive(tmp_path / name, "zip", tmp_path, name))
    monkeypatch.setattr(vosk_model, "URL", f"{web}/{archive.name}")
    monkeypatch.setattr(vosk_model, "SHA256", hashlib.sha256(archive.read_bytes()).hexdigest())
    return archive


def test_a_download_replaces_the_former_model_and_its_trust(published, tmp_path):
    former = vosk_model.install_model(_toy_model(tmp_path / "former"))
    vosk_model.set_trusted(former, True)
    assert vosk_model.is_trusted(former)
    folder = vosk_model.install_model()
    assert (folder / "am" / "final.mdl").read_text() == "downloaded"
    assert vosk_model.model_folder(VoiceSettings()) == folder
    assert list(data_folder().iterdir()) == [folder] and not vosk_model.is_trusted(folder)


def test_a_changed_or_missing_download_leaves_the_former_model(published, tmp_path):
    folder = vosk_model.install_model(_toy_model(tmp_path / "former"))
    published.write_bytes(published.read_bytes() + b"!")
    with pytest.raises(IgdsError, match="checksum"):
        vosk_model.install_model()
    published.unlink()
    with pytest.raises(IgdsError, match="igds vosk FOLDER"):
        vosk_model.install_model()
    with pytest.raises(IgdsError, match="not one of Vosk's small models"):
        vosk_model.install_model(tmp_path)
    assert list(data_folder().iterdir()) == [folder]
    assert (folder / "am" / "final.mdl").read_text() == "junk"
