"""Learn where each attribute's distance is measured: its projection and its unit."""

import numpy as np
from numpy.typing import NDArray

from igds.attributes import ATTRIBUTES
from igds.attributes.attribute import Values
from igds_server.judge.metric import Floats, distances
from igds_server.judge.model import Matrix, Space
from igds_server.judge.sample import Sample

DIMENSIONS = 16

_LEAST_SHRINKAGE = 0.1
_SPARE_WEIGHT = 0.35  # Directions that part no known class still show a cell of an unknown one.


def learn_spaces(sample: Sample) -> dict[str, Space]:
    """A space for each attribute that some cell has."""
    spaces = {}
    for name, column in sample.values.items():
        present = ~np.isnan(column[:, 0])
        if name in ATTRIBUTES and present.any():
            classes = np.unique(sample.labels[present], return_inverse=True)[1]
            spaces[name] = _space(name, column[present], classes)
    return spaces


def class_means(values: Values, classes: NDArray[np.intp], count: int) -> Values:
    """Classes × size, passing over absent rows. A class that has none gets NaN."""
    members = (classes == np.arange(count)[:, None]) & ~np.isnan(values[:, 0])
    with np.errstate(invalid="ignore"):
        means = members.astype(np.float32) @ np.nan_to_num(values) / members.sum(axis=1)[:, None]
    return np.asarray(means, np.float32)


def _space(name: str, values: Values, classes: NDArray[np.intp]) -> Space:
    projection = None
    if ATTRIBUTES[name].distance == "projected":
        projection = Matrix.of(_discriminants(values, classes))
        values = values @ projection.array()
    means = class_means(values, classes, classes.max() + 1)
    from_own = distances(name, means, values)[classes, np.arange(len(classes))]
    radius = float(np.sqrt(np.mean(from_own**2)))
    # With a single cell a class there is no spread to measure, only rounding.
    return Space(radius if radius > 1e-3 else 1.0, projection)


def whiten(values: Values, classes: NDArray[np.intp]) -> tuple[Floats, Values, Floats]:
    """The columns' SDs; then, in SDs, the class means and the shrunken whitening about them."""
    spread = values.std(axis=0, dtype=np.float64)
    spread = np.where(spread > 1e-6, spread, np.inf)
    standard = (values - values.mean(axis=0)) / spread
    means = class_means(standard.astype(np.float32), classes, classes.max() + 1)
    within = standard - means[classes]
    size = values.shape[1]
    covariance = within.T @ within / len(within)
    shrinkage = max(_LEAST_SHRINKAGE, size / (size + len(within)))
    floor = shrinkage * max(covariance.trace() / size, 1e-3)
    variances, axes = np.linalg.eigh((1 - shrinkage) * covariance + floor * np.eye(size))
    return spread, means, axes / np.sqrt(variances)


def _discriminants(values: Values, classes: NDArray[np.intp]) -> Floats:
    """Shrinkage LDA, filled up to DIMENSIONS with the main directions of what it leaves."""
    spread, means, whitening = whiten(values, classes)
    parting = min(len(means) - 1, DIMENSIONS)
    between = np.linalg.svd((means - means.mean(axis=0)) @ whitening, full_matrices=False)[2]
    between = between[:parting].T
    spare = np.eye(len(spread))[:, ::-1][:, : DIMENSIONS - parting]  # eigh puts the largest last.
    spare = _SPARE_WEIGHT * (spare - between @ (between.T @ spare))
    projection: Floats = whitening @ np.hstack([between, spare])
    return projection / spread[:, None]
