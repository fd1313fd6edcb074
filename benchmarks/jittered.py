"""What the daemon's benchmarks share: the starter jittered up to any size, and real queries."""

import argparse
from hashlib import sha256
from pathlib import Path

import numpy as np

from benchmarks.harness import DATA
from igds.analysis import Task, analyse
from igds.attributes import ATTRIBUTES, PAPER_ATTRIBUTES
from igds.errors import IgdsError
from igds.folders import cache_folder
from igds.output import progress
from igds_data import STARTER_ATLAS
from igds_server.atlas import open_atlas
from igds_server.atlas.relearning import install
from igds_server.judge.metric import distances
from igds_server.judge.model import MAX_PER_CASE
from igds_server.manifest import read_source
from igds_server.search.query import Query

JITTER_SD = 0.3
QUERIES = 200
HEADS = ("Measure", "Measured", "Peer", "Target")


def parser(description, cells):
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--cells", type=int, default=cells)
    options.add_argument("--starter", type=Path, default=STARTER_ATLAS)
    return options


def jittered_atlas(starter, cells):
    """Its path. It has the starter's weights and no crops, and is kept in the cache folder."""
    stamp = sha256(starter.read_bytes()).hexdigest()[:8]
    path = cache_folder() / "benchmarks" / f"jittered-{stamp}-{cells}.sqlite"
    for stale in path.parent.glob("jittered-*"):
        if stamp not in stale.name:  # Each is gigabytes.
            stale.unlink()
    with open_atlas(starter) as source, source.reading() as tables:
        sample, model = tables.sample(), tables.model()
    with open_atlas(path, create=True) as atlas:
        with atlas.reading() as tables:
            facts = tables.facts()
        if not facts.cells:
            _fill(atlas, sample, cells)
        if not facts.learned:
            install(atlas, model, learned=1)
    return path


def _fill(atlas, sample, cells):
    """Straight into the tables: the rules of enrolment would take five times as long."""
    rng = np.random.default_rng(0)
    originals = np.hstack(list(sample.values.values()))
    spread = JITTER_SD * np.nanstd(originals, axis=0)
    labels = np.resize(sample.labels, cells).tolist()
    with atlas.writing() as tables:
        starts = range(0, cells, len(sample))
        for start in progress(starts, len(starts), "Jittering"):
            rows = originals + spread * rng.standard_normal(originals.shape, np.float32)
            for cell, row in zip(range(start + 1, cells + 1), rows, strict=False):
                tables.insert("cells", cell, cell, labels[cell - 1], 1, 0, "", None, None)
                tables.insert("measurements", cell, row.tobytes())
        facts = tables.facts()
        facts.cells, facts.next_id, facts.changed = cells, cells + 1, 1
        facts.classes = {label: labels.count(label) for label in sorted(set(labels))}


def real_cells(count=QUERIES):
    """Measured cells of pbc/test.csv, evenly from its classes."""
    entries = read_source(DATA / "pbc/test.csv")
    tasks = [Task(e.image, pixel_um=e.pixel_um) for e in entries[:: len(entries) // count][:count]]
    return [found[0] for found in analyse(tasks) if not isinstance(found, IgdsError)]


def weightings(model):
    portable = [name for name in model.spaces if ATTRIBUTES[name].portable]
    return {
        "default metric": model.weights_for(model.spaces),
        "the paper's attributes": model.weights_for(PAPER_ATTRIBUTES),
        "a visitor's attributes": model.weights_for(portable),
        "all attributes weighted evenly": dict.fromkeys(model.spaces, 1 / len(model.spaces)),
    }


def queries_of(model, cells, weights):
    """One for each cell that has every attribute."""
    return [
        Query(model.points(taken, weights), weights, 8, MAX_PER_CASE)
        for _, taken in cells
        if taken.keys() >= model.spaces.keys()
    ]


def exact_ids(tables, model, cells):
    """For each weighting, each query's top 8 by brute force. No two jittered cells share a case."""
    queries = queries_of(model, cells, dict.fromkeys(model.spaces, 1))
    points = {name: np.vstack([query.points[name] for query in queries]) for name in model.spaces}
    edges = {name: np.cumsum([len(q.points[name]) for q in queries])[:-1] for name in model.spaces}
    best = {title: [] for title in weightings(model)}
    everyone = tables.ids()
    starts = range(0, len(everyone), 2000)
    for start in progress(starts, len(starts), "Brute force"):
        sample, apart = tables.sample(everyone[start : start + 2000].tolist()), {}
        for name in model.spaces:
            each = distances(name, points[name], model.embed(name, sample.values[name]))
            apart[name] = np.array(
                [rows.min(axis=0) for rows in np.split(each, edges[name])], float
            )
        for title, weights in weightings(model).items():
            totals = sum(weight * apart[name] for name, weight in weights.items())
            top = np.argpartition(totals, min(8, len(sample) - 1))[:, :8]
            best[title].append((np.take_along_axis(totals, top, 1), sample.ids[top]))
    exact = {}
    for title, found in best.items():
        totals, ids = map(np.hstack, zip(*found, strict=True))
        exact[title] = np.take_along_axis(ids, np.lexsort((ids, totals))[:, :8], 1).tolist()
    return exact
