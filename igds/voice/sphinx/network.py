"""Networks of phone states to search: one for a grammar, and one for any words at all."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from igds.voice.spectrum import Floats
from igds.voice.sphinx.automaton import State
from igds.voice.sphinx.model import STATES, Ints, Model, Pronounce

# Set on the tuning voices. Frames are scored as if independent, which overstates their evidence,
# so the other probabilities are weighted up to match.
_GRAMMAR_WEIGHT = 6
_DURATION_WEIGHT = 2.5
_STOPPING_SHORT = 0.003  # lets "what is", before a hesitation, be heard as just that
_HESITATION = -3.0
RIVAL_WEIGHT = 3


class Network(NamedTuple):
    """States and edges. The start is one more state, after the last, which emits nothing."""

    columns: Ints  # where each state finds its score in a frame's
    endings: Floats  # the log probability of stopping in each state
    first_edges: Ints  # edges are in order of the state that they leave
    targets: Ints
    weights: Floats
    skips: Ints  # see `automaton.Arc`; 0 unless the edge begins a word


class _Builder:
    def __init__(self, model: Model) -> None:
        self.log_stay = _DURATION_WEIGHT * model.log_stay
        self.log_leave = _DURATION_WEIGHT * model.log_leave
        self.columns: list[int] = []
        self.phones: list[int] = []
        self.endings: dict[int, float] = {}
        self.edges: list[tuple[int, int, float, int]] = []
        self.starts: list[tuple[int, float, int]] = []

    def phone(self, phone: int, columns: Sequence[int]) -> int:
        """Adds a phone's states and returns the first, by which the other methods know it."""
        first = len(self.columns)
        self.columns += columns
        self.phones += [phone] * STATES
        for step in range(STATES):
            self.edges.append((first + step, first + step, self.log_stay[phone, step], 0))
        for step in range(STATES - 1):
            leave = self.log_leave[phone, step]
            self.edges.append((first + step, first + step + 1, leave, 0))
        return first

    def join(self, before: int, after: int, weight: float = 0, skip: int = 0) -> None:
        leave = self.log_leave[self.phones[before], -1]
        self.edges.append((before + STATES - 1, after, leave + weight, skip))

    def network(self) -> Network:
        count = len(self.columns)
        edges = sorted([*self.edges, *((count, *start) for start in self.starts)])
        sources, targets, weights, skips = map(np.array, zip(*edges, strict=True))
        endings = np.full(count, -np.inf, np.float32)
        endings[list(self.endings)] = list(self.endings.values())
        firsts = np.searchsorted(sources, np.arange(count + 2))
        return Network(
            np.array(self.columns), endings, firsts, targets, weights.astype(np.float32), skips
        )


def grammar_network(model: Model, states: list[State], pronounce: Pronounce) -> Network:
    """Each word has a copy of its first and last phone for every neighbour that changes them."""
    silence = model.phones.index("SIL")
    arcs = [
        (source, arc, phones)
        for source, state in enumerate(states)
        for arc in state.arcs
        for phones in pronounce(arc.word)
    ]
    lefts, rights = [{silence} for _ in states], [{silence} for _ in states]
    for source, arc, phones in arcs:
        rights[source].add(phones[0])
        lefts[arc.to].add(phones[-1])

    # Words meet at a junction: a state of the grammar, and the phone on either side of it.
    arriving: defaultdict[tuple[int, int, int], set[int]] = defaultdict(set)
    leaving: defaultdict[tuple[int, int, int], set[tuple[int, float, int]]] = defaultdict(set)
    build = _Builder(model)
    for source, arc, phones in arcs:
        contexts = [lefts[source], *({phone} for phone in phones), rights[arc.to]]
        earlier: dict[int, int] = {}
        for index, phone in enumerate(phones):
            is_first, is_last = index == 0, index == len(phones) - 1
            copies: dict[int, int] = {}
            for left, right in product(contexts[index], contexts[index + 2]):
                row = model.triphones[is_first + 2 * is_last, phone, left, right]
                if row not in copies:
                    copies[row] = build.phone(phone, model.senones[row].tolist())
                if is_first:
                    entry = (copies[row], _weight(arc.probability), arc.skip)
                    leaving[source, left, phone].add(entry)
                if is_last:
                    arriving[arc.to, phone, right].add(copies[row])
            for before, after in product(earlier.values(), copies.values()):
                build.join(before, after)
            earlier = copies

    for number, state in enumerate(states):
        pause = build.phone(silence, model.senones[model.triphones[0, silence, 0, 0]].tolist())
        for left in lefts[number]:
            leaving[number, left, silence].add((pause, 0 if state.ending else _HESITATION, 0))
            for last in (*arriving[number, left, silence], pause):
                build.endings[last + STATES - 1] = _weight(state.ending or _STOPPING_SHORT)
        for right in rights[number]:
            arriving[number, silence, right].add(pause)
    for junction, befores in arriving.items():
        for before, entry in product(befores, leaving[junction]):
            build.join(before, *entry)
    start = len(states) - 1
    build.starts = [entry for right in rights[start] for entry in leaving[start, silence, right]]
    return build.network()


def word_loop(model: Model, lexicon: Sequence[tuple[list[int], float]]) -> Network:
    """Any words in any order, given their phones and log probabilities.

    Words that begin alike share states. An edge's skip is its word's place in `lexicon`, plus 1.
    """
    silence = model.phones.index("SIL")
    build = _Builder(model)
    pause = build.phone(silence, model.senones[model.triphones[0, silence, 0, 0]].tolist())
    # One state between words, which fits any frame, in place of an edge for every pair of them.
    between = len(build.columns)
    build.columns.append(-1)
    build.phones.append(silence)
    build.starts = [(pause, 0.0, 0), (between, 0.0, 0)]
    build.endings = {pause + STATES - 1: 0.0, between: 0.0}
    build.edges.append((between, pause, 0.0, 0))
    build.join(pause, between)
    neighbour = model.phones.index("AH")  # of every word: in fluent speech, nearer than silence
    branches: dict[tuple[int, int], int] = {}
    for number, (phones, log_probability) in enumerate(lexicon, start=1):
        contexts, before = [neighbour, *phones, neighbour], between
        for index, phone in enumerate(phones):
            place = (index == 0) + 2 * (index == len(phones) - 1)
            row = model.triphones[place, phone, contexts[index], contexts[index + 2]]
            if (before, row) not in branches:
                branches[before, row] = build.phone(phone, model.senones[row].tolist())
                if before == between:
                    build.edges.append((between, branches[before, row], 0.0, 0))
                else:
                    build.join(before, branches[before, row])
            before = branches[before, row]
        build.join(before, between, RIVAL_WEIGHT * log_probability, number)
    return build.network()


def _weight(probability: float) -> float:
    return _GRAMMAR_WEIGHT * math.log(probability)
