"""Whether a patient is like the atlas's patients at all.

Another laboratory's cells may each pass for the atlas's own, yet all be shifted a little in one
way. The shift survives averaging, while the cells' own variety cancels. It is sought in the raw
measurements, because the learned spaces drop the directions in which no diagnosis differs.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from igds.attributes.attribute import Measurements, Values
from igds_server.judge.model import Cohort, Matrix, averaged_part
from igds_server.judge.sample import Sample, folds
from igds_server.judge.spaces import class_means, whiten

_FOLDS = 5
_FAR_OUT = 3.0  # Tukey's outer fence, in interquartile ranges. One odd patient can't widen it.


def learn_cohorts(sample: Sample, names: Sequence[str]) -> dict[str, Cohort]:
    """For those attributes that have several values: one value out of range may be the disease."""
    cohorts = {}
    for name in names:
        rows = np.flatnonzero(~np.isnan(sample.values[name][:, 0]))
        _, first, case_of_row = np.unique(
            sample.cases[rows], return_index=True, return_inverse=True
        )
        values = averaged_part(name, sample.values[name][rows])
        if values.shape[1] == 1 or len(first) < _FOLDS:
            continue
        means, patients = class_means(values, case_of_row, len(first)), sample.take(rows[first])
        fold_of, held_out = folds(patients, _FOLDS), []
        for fold in range(_FOLDS):
            rest = fold_of != fold
            held_out.append(_apart(means[~rest], *_fit(means[rest], patients.labels[rest])))
        low, high = np.quantile(np.concatenate(held_out), [0.25, 0.75])
        whitening, centres = map(Matrix.of, _fit(means, patients.labels))
        cohorts[name] = Cohort(whitening, centres, float(high + _FAR_OUT * (high - low)))
    return cohorts


def is_outsider(cohorts: Mapping[str, Cohort], cells: Sequence[Measurements]) -> bool:
    """Whether the mean of the cells lies far from every diagnosis, in any one attribute."""
    for name, cohort in cohorts.items():
        if rows := [cell[name][0] for cell in cells if name in cell]:
            mean = averaged_part(name, np.array(rows)).mean(axis=0, keepdims=True)
            if _apart(mean, cohort.whitening.array(), cohort.centres.array())[0] > cohort.farthest:
                return True
    return False


def _fit(means: Values, labels: NDArray[np.str_]) -> tuple[Values, Values]:
    """The whitening of patients about their diagnosis, and each diagnosis's whitened centre."""
    diagnoses, truth = np.unique(labels, return_inverse=True)
    spread, _, whitening = whiten(means, truth)
    scaled = (whitening / spread[:, None]).astype(np.float32)
    return scaled, class_means(means @ scaled, truth, len(diagnoses))


def _apart(means: Values, whitening: Values, centres: Values) -> Values:
    """Each patient's Mahalanobis distance from the nearest diagnosis."""
    return np.asarray(np.linalg.norm((means @ whitening)[:, None] - centres, axis=2).min(axis=1))
