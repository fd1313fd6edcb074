"""How well given words fit a sound, frame by frame."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from igds.bench.grammar_file import Words
from igds.voice.spectrum import Floats
from igds.voice.sphinx.automaton import automaton
from igds.voice.sphinx.model import STATES, Ints, Model, Pronounce
from igds.voice.sphinx.network import Network, grammar_network
from igds.voice.sphinx.search import search

_BEAM = 2000.0  # wide enough to reach the last word, however badly the others fit
_NEVER = 1e-60  # the probability of stopping short


@dataclass(frozen=True)
class Alignment:
    words: Words
    gains: Floats  # of log likelihood, in each frame
    spoken: Ints  # the frames that are not silence
    phone_frames: Ints  # how long each phone lasts

    @property
    def fit(self) -> float:
        return float(self.gains.sum())


def aligner(model: Model, pronounce: Pronounce) -> Callable[[Words, Floats], Alignment]:
    silence = model.first_senones[STATES * model.phones.index("SIL") :][[0, STATES]]

    @lru_cache(maxsize=500)
    def network(words: Words) -> Network:
        states = [each._replace(ending=each.ending or _NEVER) for each in automaton({words: 1})]
        return grammar_network(model, states, pronounce)

    def align(words: Words, frames: Floats) -> Alignment:
        found = search(network(words), frames, 1, _BEAM)
        spoken = np.flatnonzero(np.searchsorted(silence, found.columns, "right") != 1)
        phones = np.cumsum(np.diff(found.states // STATES, prepend=-1) != 0)
        lengths = np.unique(phones[spoken], return_counts=True)[1]
        return Alignment(words, found.gains, spoken, lengths)

    return align
