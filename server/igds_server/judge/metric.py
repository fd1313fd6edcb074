"""The distance between cells: its definition, and its expansion for many cells at once.

A squared distance is a polynomial in the query: the query's monomials times a reference's
coefficients. BLAS and pgvector both work out such inner products quickly.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from igds.attributes.attribute import Measurements, Values
from igds_server.judge.model import Model, means_of

Floats = NDArray[np.float64]

ABSENT_DISTANCE = 1.4
"""What an attribute costs when the reference lacks it: that of two cells of one class, √2."""

_triangle = cache(np.tril_indices)


def shares(points: Measurements, references: Measurements, weights: dict[str, float]) -> Floats:
    """Attributes × references: the terms of equation 16 for one query, all embedded.

    This is the definition. A query with several rows takes the least of their distances.
    """
    squares = []
    for name in weights:
        rows, theirs = points[name], references[name]
        if d := means_of(name):  # Equation 12.
            gaps = np.subtract(rows[:, None, :d], theirs[:, :d], dtype=float)
            gaps = np.vecdot(_whitening(theirs, d), gaps[:, :, None])
        else:
            gaps = np.subtract(rows[:, None], theirs, dtype=float)
        each = np.vecdot(gaps, gaps)
        squares.append(each.min(axis=0) if len(rows) > 1 else each[0])
    return np.asarray(lengths(np.array(squares)) * np.array([*weights.values()])[:, None])


def to_centres(model: Model, measurements: Measurements, weights: dict[str, float]) -> Floats:
    """A query's overall distance from the centre of each class."""
    if not weights:
        return np.zeros(len(model.classes))
    centres = {name: model.centres[name].array() for name in weights}
    return np.asarray(shares(model.points(measurements, weights), centres, weights).sum(axis=0))


def distances(name: str, queries: Values, references: Values) -> Values:
    """Queries × references in one attribute, both embedded; NaN rows are absent."""
    return lengths(monomials(name, queries) @ coefficients(name, references).T).astype(np.float32)


def lengths(squares: Floats) -> Floats:
    """NaN is an absent attribute. Rounding can leave an expanded square just under zero."""
    apart = np.sqrt(np.abs(squares))
    apart[np.isnan(apart)] = ABSENT_DISTANCE
    return apart


def coefficients(name: str, references: Values) -> Floats:
    """A row for each embedded reference, which holds NaN if that is absent."""
    rows = references.astype(np.float64)
    if not (d := means_of(name)):
        return np.column_stack([-2 * rows, np.vecdot(rows, rows), np.ones(len(rows))])
    whitening = _whitening(rows, d)
    affine = np.dstack([whitening, -np.vecdot(whitening, rows[:, None, :d])])
    below, right = _triangle(d + 1)
    return np.asarray((affine.mT @ affine)[:, below, right] * np.where(below == right, 1, 2))


def monomials(name: str, points: Values) -> Floats:
    rows, ones = points.astype(np.float64), np.ones(len(points))
    if not (d := means_of(name)):
        return np.column_stack([rows, ones, np.vecdot(rows, rows)])
    q = np.column_stack([rows[:, :d], ones])
    below, right = _triangle(d + 1)
    return np.asarray(q[:, below] * q[:, right])


def flattened(model: Model, name: str, rows: Values) -> Values:
    """Points whose Euclidean distance is near the attribute's own, to group or propose cells by.

    Under Mahalanobis each reference whitens in its own way; here all do so in the usual way.
    """
    if not (d := means_of(name)):
        return rows
    usual = np.nanmean(model.centres[name].array(), axis=0, keepdims=True)
    return np.asarray(rows[:, :d] @ _whitening(usual, d)[0].T, np.float32)


def _whitening(references: np.ndarray, d: int) -> Floats:
    whitening = np.zeros((len(references), d, d))
    whitening[:, *_triangle(d)] = references[:, d:]
    return whitening
