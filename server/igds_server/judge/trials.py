"""Rehearsed searches: the atlas's own cells as queries, against what was learned without them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from igds.attributes import ATTRIBUTES
from igds.attributes.attribute import Values
from igds.jit import kernel
from igds_data import TRAINED_ON
from igds_server.judge.metric import distances
from igds_server.judge.model import MAX_PER_CASE, VOTERS
from igds_server.judge.sample import Sample, draw, folds
from igds_server.judge.spaces import class_means, learn_spaces

_FOLDS = 5
_FEWEST_UNSEEN = 50
_RUN = 32  # References that are passed over together.


@dataclass(frozen=True)
class Trials:
    names: list[str]
    truth: NDArray[np.intp]
    """Each query's class."""
    distances: Values
    """Queries × attributes × references; zero where the query lacks the attribute."""
    has: NDArray[np.bool_]
    """Queries × attributes."""
    allowed: NDArray[np.bool_]
    """Queries × references: false within the query's fold, which holds its whole case."""
    to_centres: Values
    """Queries × attributes × classes."""
    classes: NDArray[np.intp]
    cases: NDArray[np.int64]
    """These two are the references'."""

    def only(self, names: list[str]) -> "Trials":
        """The same for some attributes, without the queries that have none of them."""
        columns = np.array([self.names.index(name) for name in names])
        rows = np.flatnonzero(self.has[:, columns].any(axis=1))
        both = np.ix_(rows, columns)
        return Trials(
            names, self.truth[rows], self.distances[both], self.has[both], self.allowed[rows],
            self.to_centres[both], self.classes, self.cases,
        )  # fmt: skip

    def shares(self, weights: NDArray[np.floating]) -> Values:
        """Queries × attributes: the weights, spread over the attributes that each query has."""
        held = (weights * self.has).astype(np.float32)
        return np.asarray(held / np.maximum(held.sum(axis=1, keepdims=True), 1e-9), np.float32)

    def vote(self, weights: NDArray[np.floating]) -> tuple[NDArray[np.int64], Values]:
        """Queries × classes of votes, and the mean distance of each query's voters."""
        votes = np.zeros((len(self.truth), self.to_centres.shape[2]), np.int64)
        return votes, _vote(*self._runs, self.shares(weights), self.classes, self.cases, votes)

    @cached_property
    def _runs(self) -> tuple[NDArray[np.intp], Values, Values]:
        """Each query's references in runs, their distances, and each run's least distances.

        The nearest overall come first, so under any weights the voters are met early, and most
        later runs can't hold a nearer one. A reference that is not allowed is -1.
        """
        queries, attributes, references = self.distances.shape
        order = np.where(self.allowed, self.distances.sum(axis=1), np.inf).argsort(axis=1)
        order[~np.take_along_axis(self.allowed, order, axis=1)] = -1
        order = np.pad(order, ((0, 0), (0, -references % _RUN)), constant_values=-1)
        runs = order.reshape(queries, order.shape[1] // _RUN, _RUN)
        apart = np.empty((*runs.shape[:2], attributes, _RUN), np.float32)
        for query, own in enumerate(runs):
            apart[query] = self.distances[query].take(own, axis=1).swapaxes(0, 1)
        return runs, apart, apart.min(axis=3)


def rehearse(sample: Sample, queries: int, references: int) -> Trials:
    """At most so many queries and references. Queries are cells that the network never saw."""
    labels, classes = np.unique(sample.labels, return_inverse=True)
    unseen = np.flatnonzero(~np.isin(sample.digests, np.fromfile(TRAINED_ON, "<i8")))
    pool = unseen if len(unseen) >= _FEWEST_UNSEEN else np.arange(len(sample))
    asking = pool[draw(sample.labels[pool], sample.cases[pool], queries)]
    known = draw(sample.labels, sample.cases, references)
    names = [n for n in ATTRIBUTES if n in sample.values and not np.isnan(sample.values[n]).all()]
    fold_of = folds(sample, _FOLDS)

    apart = np.zeros((len(asking), len(names), len(known)), np.float32)
    to_centres = np.zeros((len(asking), len(names), len(labels)), np.float32)
    has = np.zeros((len(asking), len(names)), np.bool_)
    for fold in np.unique(fold_of[asking]):
        rest = fold_of != fold
        for name, space in learn_spaces(sample.take(rest)).items():
            embedded = space.embed(name, sample.values[name])
            rows = np.flatnonzero((fold_of[asking] == fold) & ~np.isnan(embedded[asking, 0]))
            column, asked = names.index(name), embedded[asking[rows]]
            centres = class_means(embedded[rest], classes[rest], len(labels))
            has[rows, column] = True
            apart[rows, column] = distances(name, asked, embedded[known])
            to_centres[rows, column] = distances(name, asked, centres)
    allowed = fold_of[asking][:, None] != fold_of[known]
    return Trials(
        names, classes[asking], apart, has, allowed, to_centres, classes[known], sample.cases[known]
    )


@kernel
def _vote(
    runs: NDArray[np.intp],
    apart: Values,
    floors: Values,
    shares: Values,
    classes: NDArray[np.intp],
    cases: NDArray[np.int64],
    votes: NDArray[np.int64],
) -> Values:
    reach = np.full(len(runs), np.nan, np.float32)
    total = np.empty(_RUN, np.float32)
    best, voters = np.empty(VOTERS, np.float32), np.empty(VOTERS, np.int64)
    for query in range(len(runs)):
        best[:], voters[:] = np.inf, -1
        for run in range(runs.shape[1]):
            floor = np.float32(0)
            for attribute in range(shares.shape[1]):
                floor += shares[query, attribute] * floors[query, run, attribute]
            if floor > best[-1]:
                continue
            total[:] = 0
            for attribute in range(shares.shape[1]):
                share = shares[query, attribute]
                if share > 0:
                    for place in range(_RUN):
                        total[place] += share * apart[query, run, attribute, place]
            for place in range(_RUN):
                if total[place] <= best[-1] and runs[query, run, place] >= 0:
                    _admit(best, voters, cases, total[place], runs[query, run, place])
        for voter in voters:
            if voter >= 0:
                votes[query, classes[voter]] += 1
        if voters[0] >= 0:
            reach[query] = best[voters >= 0].mean()
    return reach


@kernel(forceinline=True)
def _admit(
    best: Values, voters: NDArray[np.int64], cases: NDArray[np.int64], distance: float, new: int
) -> None:
    """Insert in order, pushing out the last voter, or the last of a case that is at its limit."""
    place, kin = len(voters) - 1, 0
    for i in range(len(voters)):
        if voters[i] >= 0 and cases[voters[i]] == cases[new]:
            kin += 1
            if kin == MAX_PER_CASE:
                place = i
    if distance > best[place] or (distance == best[place] and new > voters[place]):
        return
    while place > 0 and (
        best[place - 1] > distance or (best[place - 1] == distance and voters[place - 1] > new)
    ):
        best[place], voters[place] = best[place - 1], voters[place - 1]
        place -= 1
    best[place], voters[place] = distance, new
