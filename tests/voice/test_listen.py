"""`igds listen`, and the built-in engine behind it."""

import numpy as np
import pytest
import soundfile
import soxr

from benchmarks.spoken_commands import RATE_HZ, in_a_room, pink_noise, read_script, speak
from igds.bench.commands import Context
from igds.bench.grammar import user_phrases_path, words_of
from igds.private import write_private
from igds.voice.recording import listen_to, read_recording
from tests.conftest import ROOT
from tests.voice.probe import obeyed


@pytest.fixture
def asked(vocabulary_in):
    return vocabulary_in(Context.CONFIRM)


def texts(record):
    return [command["text"] for command in record["commands"]]


def test_recordings_at_any_rate_and_bad_files_among_them(igds, said, tmp_path):
    speech = said("open image twenty one")
    shapes = {"a.wav": (8000, 1), "b é.FLAC": (22050, 2), "c.ogg": (44100, 2), "d.wav": (96000, 1)}
    for name, (rate_hz, channels) in shapes.items():
        sound = soxr.resample(speech, RATE_HZ, rate_hz)
        one_side = np.stack([0 * sound, sound][-channels:], axis=1)
        soundfile.write(tmp_path / name, one_side, rate_hz)
    (tmp_path / "notes.wav").write_text("not a sound")
    soundfile.write(tmp_path / "nan.wav", np.full(99, np.nan), RATE_HZ, "FLOAT")
    soundfile.write(tmp_path / "empty.wav", np.zeros(0), RATE_HZ)
    names = ["notes.wav", "nan.wav", "gone.wav", "empty.wav", *shapes]

    done = igds("listen", *(tmp_path / name for name in names), "--json")

    notes, nan, gone, empty, *good = done.records
    assert done.returncode == 1 and notes["audio"] == str(tmp_path / "notes.wav")
    assert "not a WAV" in notes["error"] and "damaged" in nan["error"] and "read" in gone["error"]
    assert empty["commands"] == []
    assert list(map(texts, good)) == [["open image 21"]] * len(shapes)
    speech_ends_s = len(speech) / RATE_HZ - 0.8
    assert all(0 < record["commands"][0]["at"] - speech_ends_s < 0.6 for record in good)


def test_a_user_sees_what_was_obeyed_and_refused_with_their_own_phrases(igds, said, tmp_path):
    write_private(user_phrases_path(), "yes: go ahead\n")
    sound = np.concatenate([said("go ahead"), said("where is my pen"), said("no")])
    soundfile.write(tmp_path / "a.wav", sound, RATE_HZ)
    _, first, second, third = igds(
        "listen", tmp_path / "a.wav", "--context", "confirm"
    ).stdout.splitlines()
    assert '"go ahead": obeyed' in first and "refused" in second and '"no": obeyed' in third


@pytest.mark.parametrize(
    ("context", "expected"),
    [
        (Context.AWAKE, ["next cell", "cancel"]),
        (Context.ASLEEP, ["wake up"]),
        (Context.CONFIRM, ["yes", "cancel"]),
        (Context.NUMBER, ["42", "cancel"]),
    ],
)
def test_the_context_decides_what_is_obeyed(said, vocabulary_in, context, expected):
    lines = ["next cell", "wake up", "yes", "forty two", "cancel"]
    assert obeyed(np.concatenate(list(map(said, lines))), vocabulary_in(context)) == expected


def test_a_hesitation_neither_splits_a_command_nor_frees_one_from_its_sentence(said, awake):
    assert obeyed(said("open image twenty / one"), awake) == ["open image 21"]
    assert obeyed(said("search / the database"), awake) == ["search the database"]
    assert obeyed(said("don't / save image three"), awake) == []


def test_it_waits_longer_in_noise_which_hides_the_ends_of_words(said, awake):
    clean, noisy = (listen_to([said("save image", snr_db=each)], awake) for each in (40, 15))
    assert noisy[0].verdict.meaning and noisy[0].at_s > clean[0].at_s + 0.02


def test_what_stores_waits_for_the_rest_of_a_sentence_but_counting_keeps_pace(said, awake):
    assert obeyed(said("write the report / tomorrow"), awake) == []
    assert obeyed(said("why / not"), awake) == []
    assert obeyed(said("lymphocyte / monocyte"), awake) == ["lymphocyte", "monocyte"]


def test_it_waits_longer_only_where_the_grammar_can_continue(said, awake):
    def wait_s(line):
        [decision] = listen_to([said(line)], awake)
        return decision.at_s - (len(said(line)) / RATE_HZ - 0.8)

    assert wait_s("open image five") <= 0.23 < 0.35 < wait_s("open image twenty") <= 0.6


def test_speech_with_no_room_around_it_and_very_soft_or_clipped_speech(said, awake):
    speech = speak("flite:rms", "show video")
    for sound in (speech, np.pad(speech, RATE_HZ), said("show video") / 100):
        assert obeyed(sound, awake) == ["show video"]
    assert obeyed(np.clip(said("show video") * 10, -1, 1), awake) == ["show video"]


def test_sounds_that_are_not_speech_do_nothing_even_after_a_question(awake, asked):
    times_s = np.arange(RATE_HZ // 2) / RATE_HZ
    knock = pink_noise(len(times_s), 1, 1) * np.exp(-times_s / 0.05)
    for sound in (np.sin(2 * np.pi * 880 * times_s), knock, pink_noise(RATE_HZ, 1, 2)):
        assert obeyed(in_a_room(sound, 30, 0), awake) == []
        assert obeyed(in_a_room(sound, 30, 0), asked) == []
    assert listen_to([np.zeros(RATE_HZ, np.float32), pink_noise(5 * RATE_HZ, 0.01, 3)], awake) == []


def test_accuracy_has_not_slipped(said, awake):
    """A sample of the benchmark, with bounds looser than its targets."""
    script = read_script(ROOT / "benchmarks" / "english.script")
    right = wrong = 0
    for line in (lines := [line.replace(" / ", " ") for line in script.commands[::3]]):
        heard = obeyed(said(line, snr_db=10), awake)
        right += heard == [awake.sentences[words_of(line)].text]
        wrong += heard not in ([], [awake.sentences[words_of(line)].text])
    refusals = 2 if "Moonshine" in awake.engine.name else 6
    assert right >= len(lines) - refusals and wrong == 0
    near_misses = [line.replace(" / ", " ") for line in script.near_misses[::2]]
    assert sum(bool(obeyed(said(line), awake)) for line in near_misses) <= 1


def test_real_people_are_understood_and_their_talk_is_not_obeyed(data, awake, asked):
    def hear(kind, vocabulary, step):
        for path in sorted((data / "speech" / kind).iterdir())[::step]:
            yield (
                path.name.split("_")[0],
                obeyed(np.concatenate([*read_recording(path)]), vocabulary),
            )

    answers = list(hear("confirm", asked, 2))
    assert np.mean([heard == [word] for word, heard in answers]) >= 0.8
    assert not any(heard for _, heard in (*hear("other", awake, 2), *hear("talk", awake, 10)))
