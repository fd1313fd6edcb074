"""Reference cells as columns: what learning and evaluation work on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from igds.attributes.attribute import Measurements, Values

LEARNING_CELLS = 6000
"""An atlas learns from at most this many cells, so learning costs the same at any size."""


@dataclass(frozen=True)
class Sample:
    ids: NDArray[np.int64]
    """Ascending."""
    labels: NDArray[np.str_]
    cases: NDArray[np.int64]
    """A cell without a case has one of its own."""
    digests: NDArray[np.int64]
    """The first eight bytes of the source file's SHA-256, little-endian."""
    values: dict[str, Values]
    """Attribute name to cells × size, with a row of NaN where it is absent."""

    def __len__(self) -> int:
        return len(self.ids)

    def measurements(self, row: int) -> Measurements:
        return {
            name: v[row : row + 1] for name, v in self.values.items() if not np.isnan(v[row, 0])
        }

    def take(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> "Sample":
        values = {name: column[rows] for name, column in self.values.items()}
        return Sample(
            self.ids[rows], self.labels[rows], self.cases[rows], self.digests[rows], values
        )


def draw(
    labels: NDArray[np.generic], cases: NDArray[np.int64], limit: int = LEARNING_CELLS
) -> NDArray[np.intp]:
    """At most `limit` rows, seeded: the classes take turns, and within a class its cases do."""
    order = np.random.default_rng(0).permutation(len(labels))
    order = order[np.argsort(_turns(cases[order]), kind="stable")]
    order = order[np.argsort(_turns(labels[order]), kind="stable")]
    return np.sort(order[:limit])


def folds(sample: Sample, count: int, seed: int = 0) -> NDArray[np.intp]:
    """Each cell's fold. A case lies in one fold, and each class's cases are dealt out evenly."""
    _, first, case_of_cell = np.unique(sample.cases, return_index=True, return_inverse=True)
    order = np.random.default_rng(seed).permutation(len(first))
    order = order[np.argsort(sample.labels[first][order], kind="stable")]
    return (np.argsort(order) % count)[case_of_cell]


def _turns(groups: NDArray[np.generic]) -> NDArray[np.intp]:
    """For each item, how many of its group come before it."""
    order = np.argsort(groups, kind="stable")
    ordered = groups[order]
    turns = np.empty(len(groups), np.intp)
    turns[order] = np.arange(len(groups)) - np.searchsorted(ordered, ordered)
    return turns
