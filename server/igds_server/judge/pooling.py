"""One score for a whole patient, linear in the mean and the spread of their cells.

A diagnosis is not true of each of a patient's cells, so the score is fitted to patients. The
spread is there because a clone's cells are alike, and reactive ones vary. Neither the number of
cells nor the clinical record is evidence for a diagnosis.
"""

import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from igds.attributes import ATTRIBUTES
from igds.attributes.attribute import Measurements, Values
from igds_server.judge.cohort import learn_cohorts
from igds_server.judge.model import Matrix, Pooling, averaged_part
from igds_server.judge.sample import Sample
from igds_server.judge.scores import Floats, fit_gains, softmax

FEWEST_PATIENTS = 5

_BENIGN_WORDS = {"normal", "nrml", "benign", "reactive", "healthy"}
_CAUTION = 2.0  # Prior odds against each benign diagnosis, since a miss costs more than an alarm.
_RIDGES = (0.1, 0.3, 1.0, 3.0)
_FARTHEST_SDS = 3.0  # One odd value must not carry a case.


def is_benign(label: str) -> bool:
    """Whether suggesting this class would reassure."""
    words = re.findall(r"[^\W\d_]+", label.casefold())  # A folder's name may be 1_normal_cells.
    return not _BENIGN_WORDS.isdisjoint(words[:1])


def learn_pooling(sample: Sample) -> Pooling | None:
    """None unless the atlas has two diagnoses, one of them with enough patients."""
    cases, first, cells = np.unique(sample.cases, return_index=True, return_counts=True)
    diagnoses, truth, patients = np.unique(
        sample.labels[first], return_inverse=True, return_counts=True
    )
    names = [
        n for n, v in sample.values.items() if ATTRIBUTES[n].averages and not np.isnan(v).all()
    ]
    if len(diagnoses) < 2 or patients.max() < FEWEST_PATIENTS or not names:
        return None
    standards, blocks = {}, []
    for name in names:
        moments = np.array([_moments(name, sample.values[name][sample.cases == c]) for c in cases])
        known = np.ma.masked_invalid(moments)
        standards[name] = np.array([known.mean(axis=0).filled(0), known.std(axis=0).filled(0)])
        blocks.append(_standardised(moments, standards[name]))
    coefficients = _calibrated_ridge(np.hstack(blocks), truth)
    *slopes, (offsets,) = np.split(coefficients, np.cumsum([block.shape[1] for block in blocks]))
    return Pooling(
        diagnoses.tolist(),
        patients.tolist(),
        {name: Matrix.of(standard) for name, standard in standards.items()},
        {name: Matrix.of(slope) for name, slope in zip(names, slopes, strict=True)},
        (offsets - np.log(_CAUTION) * np.array([is_benign(d) for d in diagnoses])).tolist(),
        int(np.median(cells)),
        learn_cohorts(sample, names),
    )


def fewest_cells(pooling: Pooling) -> int:
    """With under half the cells that it was fitted for, the score misses too many patients."""
    return math.ceil(pooling.usual_cells / 2)


def case_scores(pooling: Pooling, cells: Sequence[Measurements]) -> Floats:
    """The chance of each diagnosis. Few cells, or few patients, soften it but never reorder it."""
    # The error of a mean grows as one over the root of its count.
    trust = math.sqrt(min(1, len(cells) / pooling.usual_cells))
    chances, patients = softmax(trust * case_logits(pooling, cells)), sum(pooling.patients)
    # Laplace's rule of succession: n patients can't show that an error is much rarer than 1 in n.
    return (patients * chances + 1) / (patients + len(chances))


def case_logits(pooling: Pooling, cells: Sequence[Measurements]) -> Floats:
    """For each diagnosis. What the cells lack says nothing, as does the spread of one cell."""
    logits = np.array(pooling.offsets)
    for name, slopes in pooling.slopes.items():
        if rows := [cell[name][0] for cell in cells if name in cell]:
            moments = _moments(name, np.array(rows))
            logits += _standardised(moments, pooling.standards[name].array()) @ slopes.array()
    return logits


def _moments(name: str, rows: Values) -> Floats:
    """The means, then the standard deviations."""
    rows = averaged_part(name, rows[~np.isnan(rows[:, 0])])
    moments = np.full((2, rows.shape[1]), np.nan)
    if len(rows) > 0:
        moments[0] = rows.mean(axis=0)
    if len(rows) > 1:
        moments[1] = rows.std(axis=0, ddof=1)
    return moments.ravel()


def _standardised(moments: Floats, standard: Floats) -> Floats:
    """Scaled so that each attribute has the same say, however many values it has."""
    centre, spread = standard
    sds = np.nan_to_num((moments - centre) / np.where(spread > 0, spread, np.inf))
    return np.asarray(sds.clip(-_FARTHEST_SDS, _FARTHEST_SDS) / np.sqrt(max(len(centre), 4)))


def _calibrated_ridge(features: Floats, truth: NDArray[np.intp]) -> Floats:
    """(Features + 1) × diagnoses. Leaving each patient out sets the ridge and the gain."""
    counts = np.bincount(truth)
    balance = np.sqrt(len(truth) / len(counts) / counts[truth])[:, None]
    design = balance * np.column_stack([features, np.ones(len(truth))])
    targets = balance * (np.eye(len(counts))[truth] - 1 / len(counts))
    left, singular, right = np.linalg.svd(design, full_matrices=False)

    def fit(ridge: float) -> tuple[float, Floats, Floats]:
        damped = singular / (singular**2 + ridge * np.sqrt(len(truth)))
        coefficients = right.T @ (damped[:, None] * (left.T @ targets))
        leverage = (left**2 @ (damped * singular))[:, None]
        errors = (targets - design @ coefficients) / (1 - leverage)
        return float((errors**2).sum()), coefficients, (targets - errors) / balance

    _, coefficients, left_out = min(map(fit, _RIDGES), key=lambda fitted: fitted[0])
    (gain,) = fit_gains(left_out[:, :, None], truth)
    return gain * coefficients
