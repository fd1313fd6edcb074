"""Searching a small atlas: every distance, in NumPy.

It needs no stored index and no compiled code, which would take longer to load than all the rest of
a child daemon.
"""

import threading
from collections.abc import Iterable, Iterator

import numpy as np

from igds_server.atlas.tables import Ids, Tables
from igds_server.judge.metric import Floats, coefficients, lengths, monomials
from igds_server.judge.model import Model
from igds_server.judge.sample import Sample
from igds_server.search.query import Query
from igds_server.search.ranking import first_few

SORTED_FIRST = 64
"""Most searches end within so many cells. Sorting them all takes longer than their distances."""


class Cells:
    """`count` cells, which come in order of id, ready to search."""

    def __init__(self, samples: Iterable[Sample], count: int, model: Model) -> None:
        self._forms: dict[str, Floats] = {}  # Coefficients × cells.
        columns, done = [], 0
        for sample in samples:
            columns.append((sample.ids, sample.cases, sample.labels))
            for name, points in model.points(sample.values, model.spaces).items():
                rows = coefficients(name, points)
                if name not in self._forms:
                    self._forms[name] = np.empty((rows.shape[1], count))
                self._forms[name][:, done : done + len(rows)] = rows.T
            done += len(sample)
        self._ids, self._cases, self._labels = map(np.hstack, zip(*columns, strict=True))

    def search(self, query: Query) -> Ids:
        totals = np.zeros(len(self._ids))
        for name, weight in query.weights.items():
            squares = monomials(name, query.points[name]) @ self._forms[name]
            totals += weight * lengths(squares.min(axis=0))
        if query.label is not None:
            totals[self._labels != query.label] = np.inf
        if query.exclude_case is not None:
            totals[self._cases == query.exclude_case] = np.inf
        return self._ids[first_few(_nearest_first(totals), self._cases.item, query)]


def _nearest_first(totals: Floats) -> Iterator[int]:
    """The rows whose total is finite. Ties go to the earlier."""
    place = min(SORTED_FIRST, len(totals) - 1)
    near = totals <= np.partition(totals, place)[place]
    for part in (near, ~near):
        rows = np.flatnonzero(part & np.isfinite(totals))
        yield from rows[np.argsort(totals[rows], kind="stable")].tolist()


class PlainSearch:
    def __init__(self) -> None:
        self._revision = 0
        self._cells: Cells | None = None
        self._lock = threading.Lock()

    def candidates(self, tables: Tables, model: Model, query: Query) -> Ids:
        revision = tables.facts().revision
        with self._lock:
            if not self._cells or self._revision != revision:
                ids = tables.ids()
                self._cells, self._revision = Cells(tables.samples(ids), len(ids), model), revision
            cells = self._cells
        return cells.search(query)
