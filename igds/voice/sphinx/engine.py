"""Guesses within the grammar, each weighed against a second opinion that knows no grammar."""

import json
import math
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from igds.bench.grammar_file import Words
from igds.voice.engine import UNKNOWN, Recogniser, Recognition
from igds.voice.spectrum import FRAMES_A_SECOND, Floats
from igds.voice.sphinx.alignment import Alignment, aligner
from igds.voice.sphinx.automaton import automaton, beginnings, framed
from igds.voice.sphinx.model import STATES, Pronounce, load_model
from igds.voice.sphinx.network import grammar_network
from igds.voice.sphinx.opinion import Clues, SecondOpinion
from igds.voice.sphinx.room import fit_room
from igds.voice.sphinx.search import search

WEIGHTS = files("igds_data") / "hearing.json"  # of the clues, for each second opinion

# Words too short to stand out, which turn a command into part of a sentence.
_BEFORE = "and but did do don't he i'll is never no not she so that that's the they to we you"
_AFTER = "again and for her him is it later me not now on or then there to too was yet you"
# Set on the tuning voices.
_KEPT, _BEAM = 3, 150.0
_OVERSTATEMENT = 8  # of the evidence, since frames are scored as if independent
_PHONE_COST = 0.4  # without it, a long phrase fits a short word by hurrying
_GUESSES, _HOPELESS = 4, 10  # how many are weighed, and how far behind the best they may be


class Evidence(NamedTuple):
    other_words: Words  # the second opinion's
    guesses: list[tuple[Alignment, Clues]]


class SphinxEngine:
    trusted = True

    def __init__(self, pronounce: Pronounce, second: SecondOpinion) -> None:
        self.name, self.advice = second.name, second.advice
        self._model, self._pronounce, self._second = load_model(), pronounce, second
        self._align = aligner(self._model, pronounce)

    def knows(self, word: str) -> bool:
        return bool(self._pronounce(word))

    def recogniser(self, priors: Mapping[Words, float]) -> Recogniser:
        examine, weights = self.examiner(priors), json.loads(WEIGHTS.read_bytes())[self.name]

        def recognise(samples: Floats) -> Recognition:
            other_words, guesses = examine(samples)
            # A guess's weighted clues are its log odds against all other speech.
            scores = {
                guess.words: sum(weights[name] * value for name, value in clues.items())
                for guess, clues in guesses
            }
            best = max(guesses, key=lambda each: scores[each[0].words], default=None)
            start_s, end_s = best[0].spoken[[0, -1]] / FRAMES_A_SECOND if best else (0, 0)
            return Recognition(scores | {(*other_words, UNKNOWN): 0.0}, start_s, end_s)

        return recognise

    def examiner(self, priors: Mapping[Words, float]) -> Callable[[Floats], Evidence]:
        search_grammar, total = self._searcher(priors), sum(priors.values())

        def examine(samples: Floats) -> Evidence:
            with ThreadPoolExecutor(1) as other_core:
                scoring = other_core.submit(self._senone_scores, samples)
                searching = other_core.submit(lambda: search_grammar(scoring.result()))
                opinion = self._second.hear(samples, scoring.result)
            frames, found = scoring.result(), searching.result()
            sentences = dict.fromkeys([*_likeliest(found, priors), opinion.words])
            aligned = {
                words: self._align(words, frames)
                for words in sentences
                if words and all(map(self.knows, words))
            }
            guesses = [a for words, a in aligned.items() if words in priors and len(a.spoken)]
            if not guesses:
                return Evidence(opinion.words, [])
            other = aligned.get(opinion.words)
            # Parts of sentences, and sentences with a stray word.
            outside = np.logaddexp.reduce([-30, *(s for w, s in found.items() if w not in priors)])

            def clues(guess: Alignment) -> Clues:
                score = max(found.get(guess.words, -math.inf), -15)
                lead = np.clip(other.fit - guess.fit, -90, 90) if other else 0
                return {
                    "any guess": 1,
                    "prior": math.log(priors[guess.words] / total),
                    "score": score,
                    "lead of what is no sentence": np.clip(outside - score, -8, 3),
                    "lead of other words": max(lead, 0),
                    "lag of other words": max(-lead, 0),
                    "phones": len(guess.phone_frames),
                    "hurried phones": (guess.phone_frames == STATES).mean(),
                }

            weighed = zip(guesses, opinion.weigh(guesses), strict=True)
            return Evidence(opinion.words, [(each, clues(each) | more) for each, more in weighed])

        return examine

    def _senone_scores(self, samples: Floats) -> Floats:
        return self._model.senone_scores(*fit_room(self._model, samples))

    def _searcher(self, priors: Mapping[Words, float]) -> Callable[[Floats], dict[Words, float]]:
        states = framed(automaton(priors), _BEFORE.split(), _AFTER.split())
        network = grammar_network(self._model, states, self._pronounce)
        sentences = beginnings(priors)

        def search_grammar(frames: Floats) -> dict[Words, float]:
            """Log odds against the best. A stray word at either end is an UNKNOWN in front."""
            scores = {}
            for history, score in search(network, frames, _KEPT, _BEAM).scores.items():
                framing, place = divmod(history, len(sentences))
                words = sentences[place]
                phones = sum(len(self._pronounce(word)[0]) for word in words)
                scores[(UNKNOWN,) * framing + words] = score / _OVERSTATEMENT - _PHONE_COST * phones
            best = max(scores.values())
            return {words: score - best for words, score in scores.items()}

        return search_grammar


def _likeliest(found: Mapping[Words, float], priors: Mapping[Words, float]) -> list[Words]:
    """The whole sentences, with or without a stray word, since that may have been a breath."""
    scores: dict[Words, float] = {}
    for guess in sorted(found, key=found.__getitem__, reverse=True):
        if (words := guess[guess.count(UNKNOWN) :]) in priors:
            scores.setdefault(words, found[guess])
    return [w for w in scores if scores[w] > max(scores.values()) - _HOPELESS][:_GUESSES]
