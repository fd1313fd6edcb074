"""Searching a large SQLite atlas: blocks of cells, stored in the file and scanned in memory."""

import math
import threading
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from igds_server.atlas.tables import Ids, Tables
from igds_server.judge.metric import ABSENT_DISTANCE
from igds_server.judge.model import Model
from igds_server.judge.sample import Sample
from igds_server.search.block import BLOCK_CELLS, Block, build_block, label_number
from igds_server.search.query import Query
from igds_server.search.scan import ANY, BLOCK, scan
from igds_server.search.steps import steps_of

TAIL_CELLS = 256
"""A new cell joins the last block only while that is small enough to build again at once."""


class Shelf:
    """Numbered blocks, ready to scan."""

    def __init__(self, blocks: dict[int, Block], model: Model) -> None:
        self.blocks = blocks
        self._names, self._steps = list(model.spaces), steps_of(model)
        self._columns, self._width = int(self._steps["size"].sum()), self._steps["end"].max()
        self._entries = np.array([block.entry(self._steps) for block in blocks.values()], BLOCK)
        largest = max(blocks.values(), key=lambda block: len(block.ids))
        self._worth = largest.gains / self._steps["size"]
        for n in np.flatnonzero(self._steps["start"]):  # An attribute's steps keep their order.
            self._worth[n] = min(self._worth[n - 1 : n + 1])
        self._orders: dict[tuple[float, ...], NDArray[np.void]] = {}

    def _order(self, weights: tuple[float, ...]) -> NDArray[np.void]:
        """The steps that these weights need, with those that tell most for their cost first."""
        if weights not in self._orders:
            own = np.array(weights)[self._steps["attribute"]]
            order = np.argsort(-self._worth * own, kind="stable")
            self._orders[weights] = self._steps[order[own[order] > 0]]
        return self._orders[weights]

    def search(self, query: Query) -> Ids:
        weights = tuple(query.weights.get(name, 0) for name in self._names)
        rows = [len(query.points.get(name, ())) for name in self._names]
        points = np.zeros((len(rows), max(rows), self._width), np.float32)
        for attribute, name in enumerate(self._names):
            if rows[attribute]:
                values = query.points[name][:, : self._width]  # A query's own W is never used.
                points[attribute, : len(values), : values.shape[1]] = values
        return scan(
            self._entries,
            self._order(weights),
            np.array(weights, np.float32),
            np.array(rows, np.int64),
            points,
            self._columns,
            ABSENT_DISTANCE,
            ANY if query.label is None else label_number(query.label),
            ANY if query.exclude_case is None else query.exclude_case,
            query.count,
            query.per_case,
        )


def shelve(sample: Sample, model: Model) -> Shelf:
    parts = np.array_split(np.arange(len(sample)), math.ceil(len(sample) / BLOCK_CELLS))
    return Shelf(dict(enumerate(build_block([sample.take(p)], model) for p in parts)), model)


class Tiles:
    """Each block covers a range of ids, and is never changed: a change replaces it."""

    def __init__(self) -> None:
        self._revision = 0
        self._shelf: Shelf | None = None
        self._lock = threading.Lock()

    def rows(self, tables: Tables, model: Model, ids: Ids) -> Iterator[tuple[int, int, bytes]]:
        """These cells' blocks, as the table `blocks` keeps them."""
        for start in range(0, len(ids), BLOCK_CELLS):
            block = build_block(tables.samples(ids[start : start + BLOCK_CELLS]), model)
            yield int(block.ids.min()), int(block.ids.max()), block.to_bytes()

    def update(self, tables: Tables, model: Model, ids: list[int]) -> None:
        spans = tables.query("SELECT id, first_id, last_id FROM blocks ORDER BY first_id")
        # Ranges reach up to the next block, so that a cell labelled late finds its place.
        starts = [0, *(first for _, first, _ in spans[1:])]
        if not spans or spans[-1][2] - spans[-1][1] >= TAIL_CELLS:
            starts += [spans[-1][2] + 1] if spans else []
            spans.append((None, 0, 0))
        stops = [*(start - 1 for start in starts[1:]), tables.facts().next_id]
        for (block, _, _), start, stop in zip(spans, starts, stops, strict=True):
            if bisect_left(ids, start) < bisect_right(ids, stop):
                tables.query("DELETE FROM blocks WHERE id = ?", block)
                within = tables.ids("label IS NOT NULL AND id BETWEEN ? AND ?", start, stop)
                for row in self.rows(tables, model, within):
                    tables.insert("blocks", None, *row)

    def candidates(self, tables: Tables, model: Model, query: Query) -> Ids:
        revision = tables.facts().revision
        with self._lock:
            if not self._shelf or self._revision != revision:
                self._shelf, self._revision = Shelf(self._blocks(tables), model), revision
            shelf = self._shelf
        return shelf.search(query)

    def _blocks(self, tables: Tables) -> dict[int, Block]:
        """Reads only those that are new, and lets go of the old first: that may be all of them."""
        numbers = [number for (number,) in tables.query("SELECT id FROM blocks ORDER BY first_id")]
        kept = {n: b for n, b in self._shelf.blocks.items() if n in numbers} if self._shelf else {}
        self._shelf = None
        return {number: kept.get(number) or _read(tables, number) for number in numbers}


def _read(tables: Tables, number: int) -> Block:
    return Block.from_bytes(tables.value("SELECT data FROM blocks WHERE id = ?", number))
