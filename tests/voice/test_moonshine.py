"""Installing Moonshine, and what it adds. test_listen.py holds for it too."""

import hashlib

import pytest
import soundfile

from benchmarks.spoken_commands import RATE_HZ
from igds.bench.commands import Context
from igds.bench.grammar import load_grammar
from igds.errors import IgdsError
from igds.folders import data_folder
from igds.settings import VoiceSettings
from igds.voice.engines import open_engine, open_vocabulary
from igds.voice.moonshine import files
from igds.voice.moonshine.tokens import Tokens
from igds.voice.vocabulary import Vocabulary
from tests.voice.probe import obeyed


@pytest.fixture
def published(tmp_path, web, monkeypatch):
    """Stand-ins for its files, laid out as in its repository, on a server of our own."""
    (tmp_path / "onnx").mkdir()
    for name in files.SHA256:
        (tmp_path / name).write_text(name)
        monkeypatch.setitem(files.SHA256, name, hashlib.sha256(name.encode()).hexdigest())
    monkeypatch.setattr(files, "URL", web)
    return tmp_path


def test_a_broken_download_is_not_used_and_the_next_one_carries_on(published):
    (published / files.TOKENS).write_text("changed")
    with pytest.raises(IgdsError, match="checksum"):
        files.install_moonshine()
    (published / files.TOKENS).unlink()
    with pytest.raises(IgdsError, match="igds moonshine FOLDER"):
        files.install_moonshine()
    with pytest.raises(IgdsError, match=r"tokenizer\.json is missing"):
        files.install_moonshine(published)
    with pytest.raises(IgdsError, match="run `igds moonshine`"):
        open_engine(VoiceSettings(engine="moonshine"))

    (published / files.TOKENS).write_text(files.TOKENS)
    (published / files.ENCODER).unlink()
    folder = files.install_moonshine()
    assert files.installed_moonshine() == folder and list(data_folder().iterdir()) == [folder]


def test_a_damaged_model_is_named_and_installing_mends_it(published):
    damaged = files.install_moonshine(published) / files.DECODER
    damaged.write_text("")
    with pytest.raises(IgdsError, match="damaged: run `igds moonshine`"):
        open_engine(VoiceSettings())
    files.install_moonshine(published)
    assert damaged.read_text() == files.DECODER


def test_once_installed_it_is_used_and_shows_what_was_really_said(igds, moonshine, said, tmp_path):
    assert igds("moonshine", moonshine).returncode == 0
    for name, line in {"a.wav": "open image fifty two", "b.wav": "show five matches"}.items():
        soundfile.write(tmp_path / name, said(line), RATE_HZ)
    first, second = igds("listen", tmp_path / "a.wav", tmp_path / "b.wav", "--json").records
    assert [each["text"] for each in first["commands"]] == ["open image 52"]
    assert not second["commands"] and second["refused"][0]["text"].startswith("show five matches")


def test_initials_a_name_and_words_that_it_cannot_spell(moonshine, said):
    files.install_moonshine(moonshine)
    sentences = load_grammar(VoiceSettings(), ["CLL", "MCL"], ["eosinophil"]).sentences
    vocabulary = Vocabulary(open_engine(VoiceSettings()), sentences(Context.AWAKE), "computer")
    for line, text in {
        "computer, show only C L L": "show only CLL",
        "computer count as eosinophil": "count as eosinophil",
        "computer open image one hundred and twelve": "open image 112",
    }.items():
        assert obeyed(said(line), vocabulary) == [text]


def test_a_grammar_with_no_numbers(moonshine, said, tmp_path):
    files.install_moonshine(moonshine)
    (tmp_path / "few.phrases").write_text("next_cell: next cell")
    settings = VoiceSettings(grammar=str(tmp_path / "few.phrases"))
    assert obeyed(said("next cell"), open_vocabulary(settings, Context.AWAKE)) == ["next cell"]


def test_text_is_cut_as_llamas_own_tokenizer_cuts_it(moonshine):
    tokens, text = Tokens(moonshine / files.TOKENS), "What's 12 retrievals"
    assert tokens.encode(text) == [1724, 29915, 29879, 29871, 29896, 29906, 5663, 16837, 29879]
    assert tokens.decode([1, *tokens.encode(text), 2]) == text
