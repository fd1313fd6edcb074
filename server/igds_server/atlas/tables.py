"""An atlas's rows, within one transaction. SQLite and PostgreSQL share all of this SQL."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from igds.attributes import ATTRIBUTES, VERSION
from igds.attributes.attribute import Measurements
from igds_server.judge.model import Model
from igds_server.judge.sample import Sample

FORMAT = 1
CELLS_AT_ONCE = 500

Row = tuple[Any, ...]
Ids = NDArray[np.int64]

SCHEMA = {
    "atlas": "format {int} NOT NULL, facts {blob} NOT NULL",
    "model": "data {blob} NOT NULL",
    # A cell without a case is its own: `case_id` is then its `id`.
    "cells": """id {int} PRIMARY KEY, case_id {int} NOT NULL, label TEXT, revision {int} NOT NULL,
        digest {int} NOT NULL, region TEXT NOT NULL, fingerprint {blob} UNIQUE, clip_id {int}""",
    "measurements": "id {int} PRIMARY KEY, data {blob} NOT NULL",
    "pictures": "id {int} PRIMARY KEY, data {blob} NOT NULL",
    # `folded` is `spelling.fold` of the name.
    "cases": """id {int} PRIMARY KEY, name TEXT UNIQUE, folded TEXT UNIQUE, basis TEXT,
        record {blob} NOT NULL""",
    "clips": "id {int} PRIMARY KEY, suffix TEXT NOT NULL, data {blob} NOT NULL",
}
LOOKUPS = ("case_id", "digest", "clip_id")


def current_layout() -> dict[str, int]:
    return {name: attribute.size for name, attribute in ATTRIBUTES.items()}


class Facts(msgspec.Struct):
    version: int = VERSION
    layout: dict[str, int] = msgspec.field(default_factory=current_layout)
    """How a row of `measurements` divides into attributes."""
    precision: str = "<f4"
    revision: int = 0
    changed: int = 0
    """The revision that last changed a labelled cell."""
    learned: int = 0
    """The revision that the model was learned from."""
    generation: int = 0
    """How many models there have been."""
    next_id: int = 1
    """Cells and cases draw from one counter, and no id is ever used again."""
    cells: int = 0
    classes: dict[str, int] = {}
    stated_scope: str | None = None
    synthetic: bool = False
    diagnoses: bool = False
    sealed: bool = False

    @property
    def scope(self) -> str:
        known = ", ".join(sorted(self.classes)) or "nothing yet"
        return self.stated_scope or f"this atlas knows only {known}"

    @property
    def measured_as_now(self) -> bool:
        return self.version == VERSION and self.layout == current_layout()


class Tables:
    def __init__(self, execute: Callable[[str, Sequence[object]], Iterable[Row]]) -> None:
        self._execute = execute
        self._facts: Facts | None = None

    def query(self, sql: str, *values: object) -> list[Row]:
        return list(self._execute(sql, values))

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.query(sql, *values)
        return rows[0][0] if rows else None

    def insert(self, table: str, *values: object) -> None:
        self.insert_rows(table, [values])

    def insert_rows(self, table: str, rows: Sequence[Row]) -> None:
        """In one statement, which may have 32,766 values."""
        marks = ",".join([f"({','.join('?' * len(rows[0]))})"] * len(rows))
        self.query(f"INSERT INTO {table} VALUES {marks}", *chain.from_iterable(rows))

    def create(self, **types: str) -> None:
        for table, columns in SCHEMA.items():
            self.query(f"CREATE TABLE {table} ({columns.format(**types)})")
        for column in LOOKUPS:
            self.query(f"CREATE INDEX cells_by_{column} ON cells ({column})")
        self.insert("atlas", FORMAT, msgspec.msgpack.encode(Facts()))

    def facts(self) -> Facts:
        """In a writing transaction, changes to it are saved with the rest."""
        if self._facts is None:
            self._facts = msgspec.msgpack.decode(self.value("SELECT facts FROM atlas"), type=Facts)
        return self._facts

    def save_facts(self) -> None:
        self.query("UPDATE atlas SET facts = ?", msgspec.msgpack.encode(self.facts()))

    def model(self) -> Model | None:
        data = self.value("SELECT data FROM model")
        return _decode_model(data) if data else None

    def set_model(self, model: Model | None) -> None:
        self.query("DELETE FROM model")
        self.facts().generation += 1
        if model:
            self.insert("model", msgspec.msgpack.encode(model))

    def ids(self, where: str = "label IS NOT NULL", *values: object) -> Ids:
        rows = self._execute(f"SELECT id FROM cells WHERE {where} ORDER BY id", values)
        return np.fromiter((row[0] for row in rows), np.int64)

    def census(self) -> tuple[Ids, Ids, Ids]:
        """Each labelled cell's id, a number for its label, and its case."""
        numbers = {label: n for n, label in enumerate(sorted(self.facts().classes))}
        sql = "SELECT id, label, case_id FROM cells WHERE label IS NOT NULL ORDER BY id"
        rows = ((cell, numbers[label], case) for cell, label, case in self._execute(sql, ()))
        ids, labels, cases = np.fromiter(rows, np.dtype((np.int64, 3))).T
        return ids, labels, cases

    def sample(self, ids: Iterable[int] | None = None) -> Sample:
        """The labelled cells, all or those given, in order of id."""
        among = "" if ids is None else f"AND id IN {sql_list(ids)}"
        rows = self.query(
            "SELECT id, label, case_id, digest, data FROM cells JOIN measurements USING (id) "
            f"WHERE label IS NOT NULL {among} ORDER BY id"
        )
        found, labels, cases, digests, data = zip(*rows, strict=True) if rows else [()] * 5
        facts = self.facts()
        matrix = np.frombuffer(b"".join(data), facts.precision).astype(np.float32, copy=False)
        matrix = matrix.reshape(len(rows), sum(facts.layout.values()))
        values, start = {}, 0
        for name, size in facts.layout.items():
            values[name] = matrix[:, start : start + size]
            start += size
        return Sample(
            np.array(found, np.int64),
            np.array(labels, np.str_),
            np.array(cases, np.int64),
            np.array(digests, np.int64),
            values,
        )

    def samples(self, ids: Ids) -> Iterator[Sample]:
        """As `sample`, a few cells at a time. Small arrays also reuse their memory."""
        for start in range(0, len(ids), CELLS_AT_ONCE):
            if sample := self.sample(ids[start : start + CELLS_AT_ONCE].tolist()):
                yield sample

    def pack(self, measurements: Measurements) -> bytes:
        """A row of `measurements`: each attribute's first row, or NaN where it is absent."""
        facts = self.facts()
        parts = [
            measurements[name][0] if name in measurements else np.full(size, np.nan)
            for name, size in facts.layout.items()
        ]
        return np.concatenate(parts).astype(facts.precision).tobytes()

    def record(self, case: int) -> dict[str, str]:
        for name, basis, record in self.query(
            "SELECT name, basis, record FROM cases WHERE id = ?", case
        ):
            heading = {"case": name, "basis of diagnosis": basis}
            fields = msgspec.msgpack.decode(record, type=dict[str, str])
            return {key: text for key, text in heading.items() if text} | fields
        return {}


def sql_list(ids: Iterable[int]) -> str:
    """Whole numbers are safe to write into SQL, and there they meet no limit on parameters."""
    return f"({','.join(str(int(number)) for number in ids) or 'NULL'})"


@lru_cache(maxsize=2)
def _decode_model(data: bytes) -> Model:
    return msgspec.msgpack.decode(data, type=Model)
