"""Every accuracy target beside its figure: python -m benchmarks.accuracy [--dinov2 FILE.onnx]

No decision counts as not right. training/export_dinov2.py makes the peer for the last line.
"""

import argparse
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import onnxruntime

from benchmarks import outlines
from benchmarks.harness import DATA, print_table
from benchmarks.strangers import strangers
from igds.analysis import Task, analyse, main_cell, measure_cells
from igds.attributes import ATTRIBUTES, PAPER_ATTRIBUTES, measure
from igds.client import connect
from igds.errors import IgdsError, NoCellError
from igds.packing import make_probe
from igds_data import STARTER_ATLAS
from igds_server.atlas import open_atlas
from igds_server.indexing import index
from igds_server.judge.evaluation import (
    Outcome,
    balanced_accuracy,
    cross_validate,
    false_negatives,
    judge_cases,
    judge_cells,
    undecided,
)
from igds_server.judge.learning import learn
from igds_server.judge.sample import folds
from igds_server.manifest import read_source

EVERY = list(ATTRIBUTES)


def probes_of(entries):
    """None where no cell was found."""
    found = analyse([Task(entry.image, pixel_um=entry.pixel_um) for entry in entries])
    return [None if isinstance(cells, IgdsError) else make_probe(*cells[0]) for cells in found]


def ask(client, entries, probes, attributes=None):
    outcomes = []
    for number, (entry, probe) in enumerate(zip(entries, probes, strict=True)):
        said = probe and client.search(probe, attributes=attributes).suggestion
        outcomes.append(Outcome(number, entry.label, said and said.label, said and said.scores))
    return outcomes


def right(outcomes):
    return mean(outcome.label == outcome.truth for outcome in outcomes)


def wrong(outcomes):
    return mean(outcome.label not in (None, outcome.truth) for outcome in outcomes)


def sample_of(atlas):
    with open_atlas(atlas) as opened, opened.reading() as tables:
        return tables.sample()


def indexed(manifest):
    with TemporaryDirectory() as folder:
        index(manifest, Path(folder) / "atlas.sqlite")
        return sample_of(Path(folder) / "atlas.sqlite")


def at_home(client):
    entries = read_source(DATA / "pbc" / "test.csv")
    probes = probes_of(entries)
    for title, names, target in [("", None, 98.4), (", paper's attributes", PAPER_ATTRIBUTES, 60)]:
        outcomes = ask(client, entries, probes, names)
        figures = f"{right(outcomes):.1%} right, {wrong(outcomes):.1%} wrong"
        yield f"PBC test set, starter atlas{title}", f"≥ {target}% right", figures
        said = [outcome for outcome in outcomes if outcome.label]
        figures = f"{mean(o.score for o in said):.1%} said, {right(said):.1%} were"
        yield "… mean score of its suggestions, and the share right", "alike", figures


def elsewhere(client):
    """The first, third, … pictures were for tuning."""
    for name, folder, most_wrong in [("jtsc", "masks/jtsc", 5), ("bccd", "bccd", 10)]:
        entries = read_source(DATA / folder / "manifest.csv")[1::2]
        outcomes = ask(client, entries, probes_of(entries))
        title = f"Starter atlas on {name} ({len(entries)} cells)"
        figures = f"{balanced_accuracy(outcomes):.1%} ({right(outcomes):.1%} of cells)"
        yield f"{title}, right, mean over classes", "≥ 70%", figures
        yield "… wrong", f"≤ {most_wrong}%", f"{wrong(outcomes):.1%}"


def own_atlas():
    manifest = DATA / "masks" / "jtsc" / "manifest.csv"
    cells = [
        cell for fold in cross_validate(indexed(manifest), EVERY, False) for cell in fold.cells
    ]
    share = right(cells) * len(cells) / len(read_source(manifest))
    yield "Atlas of jtsc's own cells, cross-validated", "≥ 94%", f"{share:.1%}"


def foreign_cases():
    """Up to 20 cells of one class from another laboratory. The other cells chose the rule."""
    for name, sample in [
        ("PBC", sample_of(STARTER_ATLAS)),
        ("jtsc", indexed(DATA / "masks" / "jtsc" / "manifest.csv")),
        ("bccd", indexed(DATA / "bccd" / "manifest.csv")),
    ]:
        half = sample.take(np.arange(1, len(sample), 2))
        for label in np.unique(half.labels):
            cells = half.take(half.labels == label)
            if count := len(cells) // 20 or int(len(cells) >= 10):
                cells = cells.take(np.arange(min(len(cells), 20 * count)))
                kind = "PBC lymphocytes" if (name, label) == ("PBC", "lymphocyte") else name
                yield kind, replace(cells, cases=np.arange(len(cells)) // 20)


def some_cells(sample, count, seed):
    """At most `count` of each patient's."""
    rng = np.random.default_rng(seed)
    cases = [np.flatnonzero(sample.cases == case) for case in np.unique(sample.cases)]
    return sample.take(np.sort(np.concatenate([rng.permutation(c)[:count] for c in cases])))


def by_patient():
    sample, foreign = indexed(DATA / "lymphocytosis" / "manifest.csv"), list(foreign_cases())
    by_count, by_kind = defaultdict(list), defaultdict(list)
    for seed in range(10):
        fold_of = folds(sample, 5, seed)
        for fold in range(5):
            model = learn(sample.take(fold_of != fold), diagnoses=True, only=[])
            for count in (20, 15, 10, 5):
                asked = some_cells(sample.take(fold_of == fold), count, seed)
                by_count[count] += judge_cases(model, asked)
            for kind, cells in foreign if seed == 0 else []:
                by_kind[kind] += judge_cases(model, cells)
    cases = by_count[20]
    yield "Lymphocytosis by patient, balanced accuracy", "≥ 86%", f"{balanced_accuracy(cases):.1%}"
    yield "… malignant called reactive", "≤ 10%", f"{false_negatives(cases, {'reactive'}):.1%}"
    for count, cases in by_count.items():
        figures = f"{undecided(cases):.1%} no decision"
        if said := [case for case in cases if case.label]:
            figures += f"; {mean(c.score for c in said):.1%} said, {right(said):.1%} were"
            figures += f"; {false_negatives(cases, {'reactive'}):.1%} false negatives"
        yield f"… from {count} cells", "alike", figures
    for kind, cases in by_kind.items():
        silent = sum(case.label is None for case in cases)
        yield f"… no decision on cases of {kind}", "all", f"{silent} of {len(cases)}"


def silent_on(client, field):
    try:
        cell = main_cell(field)
    except NoCellError:
        return True
    return client.search(make_probe(cell, measure(cell))).suggestion.label is None


def not_cells(client):
    for kind, fields in strangers(DATA):
        silent = sum(silent_on(client, field) for field in fields)
        yield f"No decision on {kind}", "≥ 98%", f"{silent} of {len(fields)}"


def left_out():
    starter, tests = sample_of(STARTER_ATLAS), indexed(DATA / "pbc" / "test.csv")
    shares = []
    for label in np.unique(starter.labels):
        known, asked = starter.take(starter.labels != label), tests.take(tests.labels == label)
        shares.append(undecided(judge_cells(learn(known, only=EVERY), known, asked, EVERY)))
    yield "No decision on a class left out of the atlas", "≥ 60%", f"{mean(shares):.1%}"


def median_ms(work, items):
    work(items[0])
    times = []
    for item in items:
        start = time.perf_counter()
        work(item)
        times.append(time.perf_counter() - start)
    return 1000 * median(times)


def speed(client, dinov2):
    def query(entry):
        client.search(make_probe(*measure_cells(Task(entry.image, pixel_um=entry.pixel_um))[0]))

    cv2.setNumThreads(1)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    peer = onnxruntime.InferenceSession(dinov2, options)
    theirs = median_ms(
        lambda x: peer.run(None, {"pixels": x}), np.zeros((20, 1, 3, 224, 224), "f4")
    )
    ours = median_ms(query, read_source(DATA / "pbc" / "test.csv")[::8])
    figures = f"{theirs / ours:.1f}× ({ours:.1f} ms against {theirs:.0f} ms)"
    yield "One whole query, against one DINOv2-small pass", "≥ 5×", figures


def rows(client, dinov2):
    yield from at_home(client)
    yield from outlines.rows(DATA)
    yield from elsewhere(client)
    yield from own_atlas()
    yield from by_patient()
    yield from not_cells(client)
    yield from left_out()
    if dinov2:
        yield from speed(client, dinov2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dinov2", metavar="FILE.onnx")
    dinov2 = parser.parse_args().dinov2
    with connect() as starter:
        print_table(["Measure", "Target", "Measured"], rows(starter, dinov2))
