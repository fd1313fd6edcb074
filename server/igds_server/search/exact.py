"""The index of a SQLite atlas: none while it is small, and tiles once it is large."""

import tempfile
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from igds_server.atlas.tables import Ids, Tables
from igds_server.judge.model import Model
from igds_server.judge.sample import Sample
from igds_server.search.plain import Cells, PlainSearch
from igds_server.search.query import Query

if TYPE_CHECKING:
    from igds_server.search.tiles import Tiles

TILES_FROM_CELLS = 10_000
"""Below this, working out every distance takes less than a millisecond."""


class ExactIndex:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._plain = PlainSearch()

    @cached_property
    def _tiles(self) -> "Tiles":
        from igds_server.search.tiles import Tiles  # It imports numba.

        return Tiles()

    @staticmethod
    def create(tables: Tables) -> None:
        tables.query(
            "CREATE TABLE blocks (id INTEGER PRIMARY KEY AUTOINCREMENT, first_id INTEGER NOT NULL, "
            "last_id INTEGER NOT NULL, data BLOB NOT NULL)"
        )

    def clear(self, tables: Tables) -> None:
        tables.query("DELETE FROM blocks")

    def draft(self, tables: Tables, model: Model, ids: Ids) -> Callable[[Tables], None]:
        if len(ids) < TILES_FROM_CELLS:
            return self.clear
        # On the disk, since a daemon that is serving already has as much in memory.
        spool = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        rows = self._tiles.rows(tables, model, ids)
        spans = [(first, last, spool.write(data)) for first, last, data in rows]

        def adopt(tables: Tables) -> None:
            self.clear(tables)
            with spool:
                spool.seek(0)
                for first, last, size in spans:
                    tables.insert("blocks", None, first, last, spool.read(size))

        return adopt

    def update(self, tables: Tables, model: Model, ids: list[int]) -> None:
        if _large(tables):
            self._tiles.update(tables, model, ids)
        else:
            self.clear(tables)

    def candidates(self, tables: Tables, model: Model, query: Query) -> Ids:
        return (self._tiles if _large(tables) else self._plain).candidates(tables, model, query)


def searcher(sample: Sample, model: Model) -> Callable[[Query], Ids]:
    """What `ExactIndex.candidates` would be for an atlas of just these cells."""
    if len(sample) < TILES_FROM_CELLS or not model.plans:
        return Cells([sample], len(sample), model).search
    from igds_server.search.tiles import shelve

    return shelve(sample, model).search


def _large(tables: Tables) -> bool:
    return sum(tables.facts().classes.values()) >= TILES_FROM_CELLS
