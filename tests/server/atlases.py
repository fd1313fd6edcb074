"""Atlases of made-up measurements, and the slow, obvious search to check the fast ones by."""

from collections import Counter

import numpy as np

from igds.attributes import ATTRIBUTES
from igds.packing import make_probe
from igds.vision.cell import NUCLEUS, Box, Cell, Scale
from igds_server.atlas.changes import NewCell, changing
from igds_server.judge.metric import ABSENT_DISTANCE
from igds_server.judge.model import means_of

CLASSES = ("CLL", "MCL", "normal")


def measurements_of(label, rng, rows=1):
    """Each class lies around a centre of its own."""
    centres = np.random.default_rng(CLASSES.index(label))
    measurements = {}
    for name, attribute in ATTRIBUTES.items():
        values = 5 + centres.normal(size=attribute.size) + rng.normal(size=(rows, attribute.size))
        if d := means_of(name):
            values[:, d:] = np.eye(d)[np.tril_indices(d)] + 0.2 * rng.normal(
                size=attribute.size - d
            )
        measurements[name] = values.astype(np.float32)
    return measurements


def colour_of(label, rng):
    """One attribute leaves no weights to search for, so an atlas of these learns at once."""
    return {"colour": measurements_of(label, rng)["colour"]}


def tiny_cell(rng):
    outline = np.zeros((24, 24), np.uint8)
    outline[6:18, 6:18] = NUCLEUS
    pixels = rng.integers(0, 256, (24, 24, 3), np.uint8)
    scale = Scale(0.1, "option")
    return Cell(Box(6, 6, 18, 18), Box(0, 0, 24, 24), pixels, outline, scale, (250, 250, 250))


def probe_of(label, rng):
    return make_probe(tiny_cell(rng), measurements_of(label, rng))


def new_cell(label, rng, case=None, measurements=None, **more):
    measurements = measurements or measurements_of(label or CLASSES[0], rng)
    return NewCell(measurements, b"\x90", rng.bytes(16), label, case=case, **more)


def add(atlas, cells):
    with changing(atlas) as change:
        return [change.add(cell) for cell in cells]


def brute_force(sample, model, query):
    """Ids and distances, straight from the definition."""
    total = np.zeros(len(sample))
    for name, weight in query.weights.items():
        references = model.embed(name, sample.values[name]).astype(float)
        d = means_of(name)
        gaps = query.points[name][:, None, : d or None] - references[:, : d or None]
        if d:
            whitening = np.zeros((len(sample), d, d))
            whitening[:, *np.tril_indices(d)] = references[:, d:]
            gaps = np.einsum("nij,qnj->qni", whitening, gaps)
        lengths = np.linalg.norm(gaps, axis=2).min(axis=0)
        total += weight * np.nan_to_num(lengths, nan=ABSENT_DISTANCE)
    seen, best = Counter(), []
    for row in np.lexsort((sample.ids, total)):
        if query.label in (None, sample.labels[row]) and sample.cases[row] != query.exclude_case:
            seen[sample.cases[row]] += 1
            if seen[sample.cases[row]] <= query.per_case:
                best.append((sample.ids[row], total[row]))
                if len(best) == query.count:
                    break
    return best
