"""The second opinion that needs no download: the same model, on any words in any order."""

from collections.abc import Callable

import numpy as np

from igds.voice.spectrum import Floats
from igds.voice.sphinx.alignment import Alignment
from igds.voice.sphinx.model import Model, Pronounce, commonest_words
from igds.voice.sphinx.network import RIVAL_WEIGHT, word_loop
from igds.voice.sphinx.opinion import Clues, Opinion
from igds.voice.sphinx.search import search

_WORDS, _BEAM = 3000, 70.0
_OWN_WORD = -7.5  # log probability: at a bench, "lymphocyte" is as common as a common word
_MARGIN = 5  # frames either side of the command; clicks and breath beyond it are no evidence
_SYLLABLE = np.ones(20)  # frames


class Rival:
    name = "PocketSphinx"
    advice = "Refused often? `igds moonshine` installs a model that hears much better."

    def __init__(self, model: Model, own_words: set[str], pronounce: Pronounce) -> None:
        chances = dict(commonest_words(_WORDS))
        chances |= {w: max(chances.get(w, _OWN_WORD), _OWN_WORD) for w in sorted(own_words)}
        entries = [(w, phones, p) for w, p in chances.items() for phones in pronounce(w)]
        self._words = [word for word, _, _ in entries]
        self._network = word_loop(model, [entry[1:] for entry in entries])

    def hear(self, samples: Floats, frames: Callable[[], Floats]) -> Opinion:
        # The state between words fits any frame, so it takes the best score, in a last column.
        scores = np.concatenate([frames(), frames().max(axis=1, keepdims=True)], axis=1)
        found = search(self._network, scores, 1, _BEAM)
        skips = self._network.skips[found.edges]
        word_costs = self._network.weights[found.edges] * (skips > 0)
        words = tuple(self._words[skip - 1] for skip in skips if skip)

        def clues(guess: Alignment) -> Clues:
            start, end = max(guess.spoken[0] - _MARGIN, 0), guess.spoken[-1] + _MARGIN + 1
            lead = (found.gains - word_costs - guess.gains)[start:end]
            return {
                "its lead": float(lead.sum()),
                "its lead a frame": float(lead.sum()) / len(guess.spoken),
                "its lead in one syllable": float(np.convolve(lead, _SYLLABLE).max()),
                "its words' commonness": word_costs[start : end + _MARGIN].sum() / RIVAL_WEIGHT,
            }

        return Opinion(words, lambda guesses: list(map(clues, guesses)))
