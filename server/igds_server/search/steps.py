"""Each attribute's distance, cut into steps that each add to its square.

Half of the squares give seven tenths of the distance, so a little of every attribute rules a cell
out far sooner than all of one. A Euclidean attribute is turned to its principal axes, and a step is
the next few. For Mahalanobis, a step is the next few rows of W, after the means that they multiply.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from igds_server.judge.model import Model, means_of

_FIELDS = ("attribute", "column", "size", "start", "stop", "end", "means")
STEP = np.dtype([(name, np.intp) for name in _FIELDS])
"""Axes, or rows of W, from `start` to `stop`, in `size` of a block's columns from `column` on.

Its attribute has `end` of them in all, and `means` says that its distance is Mahalanobis.
"""

AXES_A_STEP = 8
ROW_CUTS = (0, 3, 5, 8)
"""Row i of W has i + 1 columns, so the first rows are by far the cheapest."""


def steps_of(model: Model) -> NDArray[np.void]:
    steps, column = [], 0
    for attribute, name in enumerate(model.spaces):
        d, end = means_of(name), model.dimensions(name)
        for start, stop in _spans(end, bool(d)):
            size = len(_row_columns(d, start, stop)) if d else stop - start
            steps.append((attribute, column, size, start, stop, end, bool(d)))
            column += size
    return np.array(steps, STEP)


def mahalanobis_columns(d: int) -> NDArray[np.intp]:
    """Which of the attribute's values each of its steps' columns holds."""
    return np.concatenate([_row_columns(d, *span) for span in _spans(d, True)])


def _spans(end: int, mahalanobis: bool) -> list[tuple[int, int]]:
    cuts = ROW_CUTS if mahalanobis else range(0, end, AXES_A_STEP)
    return list(pairwise([*(cut for cut in cuts if cut < end), end]))


def _row_columns(d: int, start: int, stop: int) -> list[int]:
    return [*range(stop), *range(d + start * (start + 1) // 2, d + stop * (stop + 1) // 2)]
