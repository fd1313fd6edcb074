"""Whether to obey what an engine heard. The same rules hold for each."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from igds.bench.commands import TABLE
from igds.bench.grammar import Meaning
from igds.voice.engine import UNKNOWN, Recognition
from igds.voice.spectrum import FRAMES_A_SECOND
from igds.voice.vocabulary import Vocabulary

# Probabilities of the best command, set on the tuning voices.
_SURE = 0.8  # obey at once
_LIKELY = 0.65  # obey if no more speech follows
_PLAUSIBLE = 0.1  # probably meant for us, so a refusal is worth a tone
# Log odds added to an answer, which is what speech after a question most likely is. A "yes" gets
# less, since a false one does harm.
_EXPECTED = {"yes": 0.7, "no": 1.5, "number": 1.5}
# Answers, and the count's commands, which come one close upon another and are easily undone.
_BRISK = {"yes", "no", "number", "accept", "count_as", "leave_out", "undo"}
_SLACK_S = 0.08  # of an engine's word times
_STRAY_SPEECH_S = 0.08  # about the shortest vowel


@dataclass(frozen=True)
class Verdict:
    text: str
    meaning: Meaning | None = None
    why: str = ""  # it was refused
    final: bool = False  # nothing that might follow is worth waiting for
    plausible: bool = False


def judge(heard: Recognition, vocabulary: Vocabulary, speech_s: NDArray[np.floating]) -> Verdict:
    """`speech_s` has the time of each loud frame."""
    scores = dict(heard.scores)
    for answer in scores.keys() & vocabulary.sentences.keys():
        scores[answer] += _EXPECTED.get(vocabulary.sentences[answer].name, 0)
    words = max(scores, key=scores.__getitem__)
    text = " ".join("…" if word == UNKNOWN else word for word in words)
    odds = {each: np.exp(score - scores[words]) for each, score in scores.items()}
    by_command: Counter[tuple[str, object]] = Counter()
    for each, weight in odds.items():
        if alike := vocabulary.sentences.get(each):
            by_command[alike.command] += weight / sum(odds.values())
    plausible = by_command.total() >= _PLAUSIBLE

    if not (meaning := vocabulary.sentences.get(words)):
        return Verdict(text, why="not a command", plausible=plausible)
    stray = (speech_s < heard.start_s - _SLACK_S) | (speech_s > heard.end_s + _SLACK_S)
    if stray.sum() / FRAMES_A_SECOND >= _STRAY_SPEECH_S:
        return Verdict(text, why="part of other speech")
    probability = by_command[meaning.command]
    if probability < _LIKELY:
        return Verdict(meaning.text, why="not clear enough", plausible=plausible)
    waits = words in vocabulary.unfinished or _worth_waiting(meaning)
    return Verdict(meaning.text, meaning, final=probability >= _SURE and not waits)


def _worth_waiting(meaning: Meaning) -> bool:
    """For the rest of "save image three … tomorrow", or of "why … not"."""
    return meaning.name not in _BRISK and (TABLE[meaning.name].stores or " " not in meaning.text)
