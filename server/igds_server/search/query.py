"""What an index is asked, and what it must do."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from igds.attributes.attribute import Measurements
from igds_server.atlas.tables import Ids, Tables
from igds_server.judge.model import Model


@dataclass(frozen=True)
class Query:
    points: Measurements
    """Embedded, for each attribute in `weights`."""
    weights: dict[str, float]
    count: int
    per_case: int
    label: str | None = None
    exclude_case: int | None = None
    deadline: float = math.inf
    """On the clock of `time.monotonic`."""


class Index(Protocol):
    """It lives in the atlas and changes in the same transactions, so the two always agree."""

    def candidates(self, tables: Tables, model: Model, query: Query) -> Ids:
        """Cells that pass the query's filters, among which are its nearest."""

    def update(self, tables: Tables, model: Model, ids: list[int]) -> None:
        """These cells, in order, have been added, relabelled or removed."""

    def draft(self, tables: Tables, model: Model, ids: Ids) -> Callable[[Tables], None]:
        """Does the slow part of indexing for a new model, and returns the step that swaps it in."""

    def clear(self, tables: Tables) -> None: ...
