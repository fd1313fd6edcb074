"""Start-up, the first run, and two cores against one: python -m benchmarks.startup [PICTURES]

Whole processes are timed, so run it on a quiet Linux machine. The pictures are PBC's where
IGDS_DATA has them, and drawn otherwise.
"""

import csv
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from itertools import count, product
from pathlib import Path

from benchmarks.harness import DATA, print_table
from igds_data.practice import write_practice_set
from igds_server.manifest import read_source

IGDS = [sys.executable, "-m", "igds.cli"]
SERVER = [sys.executable, "-m", "igds_server"]
BARE_TYPER = """
import typer
app = typer.Typer()
@app.command()
def hello(name: str): ...
app(["--help"])
"""
IMPORTS = "import numpy, scipy.ndimage, cv2, onnxruntime"
WARM_UP = 900
"""Pictures whose time is taken off as start-up: enough for every worker and for the learning."""


def seconds(command, **environment):
    start = time.perf_counter()
    subprocess.run(command, env=os.environ | environment, capture_output=True, check=True)
    return time.perf_counter() - start


def against(ours, peer):
    """Medians of alternating runs, after one of each to warm the caches."""
    runs = [(seconds(ours), seconds([sys.executable, "-c", peer])) for _ in range(8)][1:]
    mine, theirs = map(statistics.median, zip(*runs, strict=True))
    return f"{mine / theirs:.2f}× ({mine:.2f} s against {theirs:.2f} s)"


def first_run(query, scratch):
    cache = str(scratch / "compiled")
    first, second = (seconds(query, NUMBA_CACHE_DIR=cache) for _ in range(2))
    return f"{first:.1f} s, then {second:.1f} s"


def two_cores(command, entries):
    """The quicker of two runs of each, since a shared host only ever slows a run."""
    runs = defaultdict(list)
    for _, cores, size in product(range(2), ("0", "0,1"), (WARM_UP, len(entries))):
        runs[cores, size].append(seconds(["taskset", "-c", cores, *command(entries[:size])]))
    one, two = (
        min(runs[cores, len(entries)]) - min(runs[cores, WARM_UP]) for cores in ("0", "0,1")
    )
    rate = (len(entries) - WARM_UP) / two
    return f"{one / two:.2f}× ({rate:.0f} pictures a second on two)"


def rows(scratch, pictures):
    os.environ["IGDS_HOME"] = str(scratch / "home")
    manifest = DATA / "pbc" / "train.csv"
    if manifest.exists():
        entries = read_source(manifest.resolve())
        entries = entries[:: max(1, len(entries) // pictures)][:pictures]
    else:
        write_practice_set(scratch)
        entries = read_source(scratch)
    serial = count()

    def paths(entries):
        return [str(entry.image) for entry in entries]

    def index(entries):
        manifest = scratch / f"{next(serial)}.csv"
        with manifest.open("w", newline="") as file:
            rows = [(entry.image, entry.label, entry.pixel_um) for entry in entries]
            csv.writer(file).writerows([("image", "label", "pixel_um"), *rows])
        return [*SERVER, "index", manifest, "--atlas", manifest.with_suffix(".sqlite")]

    query = [*IGDS, "query", entries[0].image]
    yield (
        "`igds --help`, against a bare Typer app",
        "≤ 1.5×",
        against([*IGDS, "--help"], BARE_TYPER),
    )
    yield ("`igds query`, against importing its libraries", "≤ 3×", against(query, IMPORTS))
    yield ("The first `igds query`, which compiles", "≤ 15 s, once", first_run(query, scratch))
    if len(entries) > WARM_UP:
        for name, command in {
            "igds query": lambda entries: [*IGDS, "query", *paths(entries)],
            "igds scan": lambda entries: [*IGDS, "scan", *paths(entries)],
            "igds-server index": index,
        }.items():
            yield (f"`{name}` on two cores, against one", "≥ 1.7×", two_cores(command, entries))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        pictures = int(sys.argv[1]) if sys.argv[1:] else 2400
        print_table(("Measure", "Target", "Measured"), rows(Path(folder), pictures))
