"""Chromatin texture: a multiresolution simultaneous autoregressive model (section 6.1)."""

import cv2
import numpy as np
from numpy.typing import NDArray

from igds.attributes.attribute import Attribute, Values
from igds.attributes.view import View
from igds.jit import kernel
from igds.vision.regions import Mask

OFFSETS_PX = (2, 3, 4)
"""To the neighbours of the 5×5, 7×7 and 9×9 models."""

WINDOW_PX = 21
STRIDE_PX = 2
FEATURES = 5 * len(OFFSETS_PX)

_TRIANGLE = np.tril_indices(FEATURES)
_FEWEST_WINDOWS = 4
_INSIDE = 0.9  # Of the best window's share of nucleus: a thin lobe holds no window whole.
_SHRINKAGE = 0.2  # Overlapping windows are few independent ones, so correlations are noisy.
_LEAST_SD = 0.02  # The spread of a coefficient between the windows of a uniform texture.


def window_features(lightness: NDArray[np.float32], nucleus: Mask) -> NDArray[np.float64]:
    """Windows × 15: at each offset, the weights of the four neighbour pairs and the RMS error.

    The pairs are horizontal, vertical, and the falling and rising diagonals (equation 11).
    """
    cover = cv2.blur(nucleus.astype(np.float32), (WINDOW_PX, WINDOW_PX))[::STRIDE_PX, ::STRIDE_PX]
    centres = STRIDE_PX * np.argwhere(cover >= _INSIDE * cover.max())
    reach = WINDOW_PX // 2 + max(OFFSETS_PX)
    padded = np.pad(lightness - lightness.mean(), reach, mode="reflect").astype(np.float64)
    (top, left), (bottom, right) = centres.min(axis=0), centres.max(axis=0) + 2 * reach + 1
    part = np.ascontiguousarray(padded[top:bottom, left:right])
    corners = np.ascontiguousarray(centres - [top, left])
    return np.hstack([_fit(part, corners, offset, max(OFFSETS_PX)) for offset in OFFSETS_PX])


def summarise(features: NDArray[np.float64]) -> Values:
    """The means, then the whitening triangle of the shrunken covariance."""
    means = features.mean(axis=0)
    centred = features - means
    covariance = centred.T @ centred / (len(features) - 1)
    diagonal = np.diag(_SHRINKAGE * covariance.diagonal() + _LEAST_SD**2)
    whitening = np.linalg.inv(np.linalg.cholesky((1 - _SHRINKAGE) * covariance + diagonal))
    row = np.concatenate([means, whitening[_TRIANGLE]])
    return row[None].astype(np.float32)


@kernel
def _fit(
    picture: NDArray[np.float64], corners: NDArray[np.int64], d: int, border: int
) -> NDArray[np.float64]:
    """Least squares in every window, from running sums of the products of the six terms."""
    height, width = picture.shape[0] - 2 * border, picture.shape[1] - 2 * border
    sums = np.zeros((height + 1, width + 1, 21))
    term, along = np.ones(6), np.zeros(21)
    for row in range(height):
        along[:] = 0
        for column in range(width):
            y, x = row + border, column + border
            term[1] = picture[y, x - d] + picture[y, x + d]
            term[2] = picture[y - d, x] + picture[y + d, x]
            term[3] = picture[y - d, x - d] + picture[y + d, x + d]
            term[4] = picture[y - d, x + d] + picture[y + d, x - d]
            term[5] = picture[y, x]
            k = 0
            for i in range(6):
                for j in range(i, 6):
                    along[k] += term[i] * term[j]
                    sums[row + 1, column + 1, k] = sums[row, column + 1, k] + along[k]
                    k += 1

    features = np.empty((len(corners), 5))
    normal = np.empty((6, 6))
    for window in range(len(corners)):
        y0, x0 = corners[window, 0], corners[window, 1]
        y1, x1 = y0 + WINDOW_PX, x0 + WINDOW_PX
        k = 0
        for i in range(6):
            for j in range(i, 6):
                normal[i, j] = sums[y1, x1, k] - sums[y0, x1, k] - sums[y1, x0, k] + sums[y0, x0, k]
                k += 1
            normal[i, i] += 1e-3  # A flat window has no unique solution.
        # Eliminating the bias and the four weights leaves the squared error in the corner.
        for pivot in range(5):
            for i in range(pivot + 1, 6):
                factor = normal[pivot, i] / normal[pivot, pivot]
                for j in range(i, 6):
                    normal[i, j] -= factor * normal[pivot, j]
        for i in range(4, 0, -1):
            rest = normal[i, 5]
            for j in range(i + 1, 5):
                rest -= normal[i, j] * features[window, j - 1]
            features[window, i - 1] = rest / normal[i, i]
        features[window, 4] = np.sqrt(max(normal[5, 5], 0.0)) / WINDOW_PX
    return features


def _measure(view: View) -> Values | None:
    features = window_features(view.lab[0], view.nucleus)
    return summarise(features) if len(features) >= _FEWEST_WINDOWS else None


TEXTURE = Attribute("texture", FEATURES * (FEATURES + 3) // 2, _measure, "mahalanobis")
