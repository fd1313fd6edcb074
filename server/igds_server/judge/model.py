"""All that an atlas has learned. It is stored with the atlas as msgpack."""

from collections.abc import Iterable
from math import isqrt

import numpy as np
from msgspec import Struct

from igds.attributes import ATTRIBUTES
from igds.attributes.attribute import Measurements, Values

_LEAST_CHOSEN = 0.05  # An attribute that the user asks for counts, even if the atlas found it idle.

VOTERS = 7
MAX_PER_CASE = 3
"""So that one reference patient never holds a majority."""


class Matrix(Struct, frozen=True):
    rows: int
    data: bytes

    @classmethod
    def of(cls, array: np.ndarray) -> "Matrix":
        return cls(len(array), array.astype("<f4").tobytes())

    def array(self) -> Values:
        return np.frombuffer(self.data, "<f4").reshape(self.rows, -1)


class Space(Struct, frozen=True):
    """Where an attribute's distance is in class radii: RMS distances of cells from their class."""

    radius: float
    projection: Matrix | None = None

    def embed(self, name: str, values: Values) -> Values:
        if self.projection is not None:
            return values @ self.projection.array() / np.float32(self.radius)
        scaled = values * np.float32(1 / self.radius)
        if d := means_of(name):
            scaled[:, :d] = values[:, :d]
        return scaled


class Plan(Struct, frozen=True):
    """The weights of one choice of attributes, and how far its votes can be trusted."""

    attributes: list[str]
    weights: dict[str, float]
    """Only the positive ones."""
    vote_gain: float
    centre_gain: float
    farthest: float
    """Past this mean distance of the voters, a query is unlike anything in the atlas."""


class Cohort(Struct, frozen=True):
    """Where the means of the atlas's patients lie, in one attribute's raw values."""

    whitening: Matrix
    centres: Matrix
    """Each diagnosis's, whitened."""
    farthest: float
    """Past this distance from every centre, a patient is unlike the atlas's."""


class Pooling(Struct, frozen=True):
    """A calibrated linear score for each diagnosis, from the moments of a patient's cells."""

    diagnoses: list[str]
    patients: list[int]
    standards: dict[str, Matrix]
    """Each moment's mean and SD over the patients."""
    slopes: dict[str, Matrix]
    offsets: list[float]
    usual_cells: int
    """The median patient's, which is what the score is calibrated for."""
    cohorts: dict[str, Cohort]


class Model(Struct, frozen=True):
    classes: list[str]
    spaces: dict[str, Space]
    plans: list[Plan]
    """The first has every attribute that the atlas has."""
    centres: dict[str, Matrix]
    """Each class's mean in each attribute's space."""
    ranges: dict[str, dict[str, tuple[float, float, float]]]
    """Named quantity, then class, to the 10th, 50th and 90th percentile."""
    home: float
    """Farther than this from every class, in what doesn't travel, a cell is a visitor."""
    pooling: Pooling | None = None

    def embed(self, name: str, values: Values) -> Values:
        """Rows in the space where the attribute's plain distance is the normalised one.

        `name` must be in `spaces`, which lacks the attributes that no cell of the atlas has.
        """
        return self.spaces[name].embed(name, values)

    def points(self, measurements: Measurements, names: Iterable[str]) -> Measurements:
        return {name: self.embed(name, measurements[name]) for name in names}

    def dimensions(self, name: str) -> int:
        """Of the attribute's space. A Mahalanobis row's triangle is not part of it."""
        if projection := self.spaces[name].projection:
            return len(projection.array().T)
        return means_of(name) or ATTRIBUTES[name].size

    def weights_for(self, names: Iterable[str]) -> dict[str, float]:
        """Positive weights that sum to one; empty if the atlas has none of the attributes."""
        chosen = set(names) & self.spaces.keys()
        if not chosen:
            return {}
        for plan in self.plans:
            if set(plan.attributes) == chosen:
                return plan.weights
        learned = self.plans[0].weights
        weights = {name: max(learned.get(name, 0), _LEAST_CHOSEN) for name in sorted(chosen)}
        return {name: weight / sum(weights.values()) for name, weight in weights.items()}

    def plan_of(self, weights: dict[str, float]) -> Plan:
        """Weights with no plan of their own are trusted as far as their heaviest attribute's."""
        heaviest = {max(weights, key=weights.__getitem__): 1.0}
        return next(p for known in (weights, heaviest) for p in self.plans if p.weights == known)


def means_of(name: str) -> int:
    """The d of a Mahalanobis row of d means and a triangle of d(d+1)/2; 0 for other attributes."""
    attribute = ATTRIBUTES[name]
    return (isqrt(9 + 8 * attribute.size) - 3) // 2 if attribute.distance == "mahalanobis" else 0


def averaged_part(name: str, rows: Values) -> Values:
    """The columns that can be averaged over cells: a Mahalanobis row's triangle can't."""
    return rows[:, : means_of(name) or None]
