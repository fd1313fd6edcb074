"""Up to 65,536 cells as the scan reads them: embedded, rounded to 16 bits, and in tiles.

Half the bytes are twice the speed.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import pairwise

import msgspec
import numpy as np
from numpy.typing import NDArray

from igds.attributes.attribute import Values
from igds.protocol import RefusedError
from igds_server.atlas.tables import Ids
from igds_server.judge.metric import flattened
from igds_server.judge.model import Model, means_of
from igds_server.judge.sample import Sample
from igds_server.judge.spaces import class_means
from igds_server.search.lanes import LANES
from igds_server.search.scan import ABSENT, FLOAT_ERROR
from igds_server.search.steps import mahalanobis_columns, steps_of

BLOCK_CELLS = 1 << 16
LEVELS = 65534
CACHE_LINE_BYTES = 64
PRINCIPAL_AXES = 8
METRIC_ERROR = 1e-4
"""In class radii: how far the metric's own rounding may move a distance."""


@dataclass(frozen=True)
class Block:
    ids: Ids
    cases: Ids
    labels: Ids
    """By `label_number`."""
    codes: NDArray[np.int16]
    """By step, then tile, then column; each row has that column of the tile's cells."""
    centres: NDArray[np.int16]
    """Laid out as `codes`, with a tile's centre where that has a cell, and a rack for a tile."""
    radii: Values
    """By attribute, then rack: how far each tile's cells are from its centre, in the first step."""
    grid: Values
    """Each column's offset, and its unit: a value is offset + unit × code."""
    slack: Values
    """How wrong each attribute's distance may be: a fixed part, and one per unit of the gap."""
    axes: Values
    """For each column, what to multiply a query's values by and add up, to compare with it."""
    gains: Values
    """What each step adds to the distance of a cell from its class."""

    def entry(self, steps: NDArray[np.void]) -> tuple[int, ...]:
        """As `scan.BLOCK`. It holds only while this block lives."""
        cells, columns = len(self.ids), steps["size"].sum()
        attributes = steps["attribute"].max() + 1
        tiles, racks = math.ceil(cells / LANES), math.ceil(cells / LANES**2)
        layout: list[object] = [
            *[(np.int64, (cells,))] * 3,
            (np.int16, (tiles * columns, LANES)),
            (np.int16, (racks * columns, LANES)),
            (np.float32, (racks * attributes, LANES)),
            (np.float32, (2, columns)),
            (np.float32, (2, attributes)),
            (np.float32, (columns, steps["end"].max())),
        ]
        arrays = list(vars(self).values())[: len(layout)]
        if [(a.dtype, a.shape) for a in arrays if a.flags.c_contiguous] != layout:
            raise RefusedError("failed", "the atlas's index is damaged; a backup rebuilds it")
        return cells, *(array.ctypes.data for array in arrays)

    def to_bytes(self) -> bytes:
        arrays = [
            (a.dtype.str, a.shape, a.reshape(-1).view(np.uint8).data) for a in vars(self).values()
        ]
        return msgspec.msgpack.encode(arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Block":
        stored = msgspec.msgpack.decode(data, type=list[tuple[str, list[int], memoryview]])
        return cls(*(_aligned(raw).view(kind).reshape(shape) for kind, shape, raw in stored))


def _aligned(raw: memoryview) -> NDArray[np.uint8]:
    """A copy in which a row of codes is one line of the cache, not parts of two."""
    room = np.empty(len(raw) + CACHE_LINE_BYTES, np.uint8)
    copy = room[-room.ctypes.data % CACHE_LINE_BYTES :][: len(raw)]
    copy[:] = np.frombuffer(raw, np.uint8)
    return copy


def label_number(label: str) -> int:
    return int.from_bytes(sha256(label.encode()).digest()[:7])


def build_block(samples: Iterable[Sample], model: Model) -> Block:
    sample = _embedded(samples, model)
    embedded = sample.values
    classes, labels = np.unique(sample.labels, return_inverse=True)
    order = _alike_together(labels, _landmarks(embedded, model))
    steps = steps_of(model)
    codes, centres, radii, grids, slacks, gains, axes = [], [], [], [], [], [], []
    for attribute, (name, values) in enumerate(embedded.items()):
        if d := means_of(name):
            rounded, grid = _round(values)
            slacks.append(_slack(grid, d))
            rounded, grid = rounded[:, mahalanobis_columns(d)], grid[:, mahalanobis_columns(d)]
            turn = np.eye(d, values.shape[1])[:, mahalanobis_columns(d)]
            variances = np.full(d, 1 / d)
        else:
            turn = _principal_axes(values).astype(float)
            turned = (values @ turn).astype(np.float32)
            rounded, grid = _round(turned)
            slacks.append(_slack(grid, 0))
            means = class_means(turned, labels, len(classes))
            variances = np.mean(np.nan_to_num(turned - means[labels]) ** 2, axis=0, dtype=float)
        grids.append(grid)
        axes.append(np.pad(turn.T, ((0, 0), (0, steps["end"].max() - len(turn)))))
        own = steps[steps["attribute"] == attribute]
        gains += np.diff(np.sqrt(variances.cumsum())[own["stop"] - 1], prepend=0).tolist()
        for step in own:
            span = slice(first := step["column"] - own["column"][0], first + step["size"])
            tiles = _in_lanes(rounded[order, span])
            centre, radius = _balls(tiles, grid[1, span])
            codes.append(tiles.reshape(-1, LANES))
            centres.append(_in_lanes(centre).reshape(-1, LANES))
            if not step["start"]:
                radii.append(_in_lanes(radius[:, None]).reshape(-1, LANES).astype(np.float32))
    arrays = (
        sample.ids[order],
        sample.cases[order],
        np.array([label_number(label) for label in classes], np.int64)[labels[order]],
        np.concatenate(codes),
        np.concatenate(centres),
        np.concatenate(radii),
        np.concatenate(grids, axis=1),
        np.array(slacks, np.float32).T,
        np.concatenate(axes, dtype=np.float32),
        np.array(gains, np.float32),
    )
    return Block(*map(np.ascontiguousarray, arrays))


def _embedded(samples: Iterable[Sample], model: Model) -> Sample:
    parts = [replace(each, values=model.points(each.values, model.spaces)) for each in samples]
    ids, labels, cases, digests = (
        np.concatenate([getattr(part, column) for part in parts])
        for column in ("ids", "labels", "cases", "digests")
    )
    values = {name: np.vstack([part.values.pop(name) for part in parts]) for name in model.spaces}
    return Sample(ids, labels, cases, digests, values)


def _principal_axes(values: Values) -> Values:
    """As columns, the widest first."""
    present = values[~np.isnan(values[:, 0])].astype(float)
    centred = present - present.sum(axis=0) / max(len(present), 1)
    return np.linalg.eigh(centred.T @ centred)[1][:, ::-1].astype(np.float32)


def _in_lanes(rows: np.ndarray) -> np.ndarray:
    """From rows × columns to groups × columns × LANES. The last row fills up the last group."""
    padded = np.pad(rows, ((0, -len(rows) % LANES), (0, 0)), mode="edge")
    return padded.reshape(-1, LANES, rows.shape[1]).transpose(0, 2, 1)


def _balls(tiles: NDArray[np.int16], unit: Values) -> tuple[NDArray[np.int16], Values]:
    """No ball holds an absent value, so a tile that has one gets an endless radius."""
    centres = tiles.mean(axis=2, dtype=np.float32).astype(np.int16)
    gaps = (tiles - centres[:, :, None].astype(np.float32)) * unit[:, None]
    radii = np.sqrt((gaps * gaps).sum(axis=1).max(axis=1)) * (1 + FLOAT_ERROR)
    return centres, np.where((tiles[:, 0] == ABSENT).any(axis=1), np.inf, radii)


def _round(values: Values) -> tuple[NDArray[np.int16], Values]:
    present = ~np.isnan(values[:, 0])
    known = values[present] if present.any() else np.zeros_like(values[:1])
    lowest, highest = known.min(axis=0), known.max(axis=0)
    offset, unit = (lowest + highest) / 2, np.maximum((highest - lowest) / LEVELS, 1e-20)
    codes = np.full(values.shape, ABSENT, np.int16)
    codes[present] = np.rint((values[present] - offset) / unit).clip(ABSENT + 1, -ABSENT - 1)
    return codes, np.stack([offset, unit])


def _slack(grid: Values, means: int) -> tuple[float, float]:
    """|W(q − m)| moves by at most ‖W‖|Δm| + ‖ΔW‖|q − m|, and a plain distance by |Δm|."""
    offset, unit = grid.astype(float)
    largest = np.abs(offset) + unit * LEVELS / 2
    error = unit / 2 + largest * 4 * np.finfo(np.float32).eps
    if not means:
        return float(np.linalg.norm(error)) + METRIC_ERROR, 0.0
    gain = float(np.linalg.norm(largest[means:]))
    return (
        gain * float(np.linalg.norm(error[:means])) + METRIC_ERROR,
        float(np.linalg.norm(error[means:])) + gain * FLOAT_ERROR,
    )


def _landmarks(embedded: dict[str, Values], model: Model) -> Values:
    """What to group tiles by: the mixture of attributes that is dearest to scan."""
    mixtures = [plan.weights for plan in model.plans if len(plan.weights) > 1]
    weights = max(
        mixtures or [model.plans[0].weights],
        key=lambda weights: sum(w * embedded[name].shape[1] for name, w in weights.items()),
    )
    columns = []
    for name, weight in weights.items():
        values = flattened(model, name, np.nan_to_num(embedded[name]))
        columns.append(values @ _principal_axes(values)[:, :PRINCIPAL_AXES] * np.float32(weight))
    return np.hstack(columns)


def _alike_together(labels: NDArray[np.intp], points: Values) -> NDArray[np.intp]:
    """By class, then as the leaves of a k-d tree. Cells that are alike are abandoned together."""
    order = np.argsort(labels, kind="stable")
    edges = [0, *np.cumsum(np.bincount(labels)).tolist()]
    spans = list(pairwise(edges))
    while spans:
        start, stop = spans.pop()
        middle = round((start + stop) / 2 / LANES) * LANES
        if start < middle < stop:
            rows = order[start:stop]
            widest = points[rows[:: 1 + len(rows) // 256]].var(axis=0).argmax()
            order[start:stop] = rows[np.argpartition(points[rows, widest], middle - start)]
            spans += [(start, middle), (middle, stop)]
    return order
