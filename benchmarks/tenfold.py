"""Time and memory at a usual size and at ten times it: python -m benchmarks.tenfold [JOB…]

The jobs are pictures, pixels and area; the default is all. The pictures are lymphocytosis's cells
and BCCD's fields, which nothing was trained on. Commands are whole processes on all cores, and
their memory is that of the largest process. The API's steps are timed warm, in one process, whose
memory is shown. It needs Linux and IGDS_DATA.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from benchmarks.harness import DATA, print_table

USUAL_PICTURES = 40
FIELDS = 6
USUAL_PIXELS, TENFOLD_PIXELS = (1632, 1224), (5160, 3870)
TENFOLD_TILES = 5, 2


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def pictures(folder, tenfold):
    """40 and 400 pictures of one cell"""
    cells = sorted(DATA.glob("lymphocytosis/*/*.jpg"))[::5]
    for number, cell in enumerate(cells[: 10 * USUAL_PICTURES : 1 if tenfold else 10]):
        shutil.copy(cell, f"{folder}/{number}.jpg")


def pixels(folder, tenfold):
    """6 fields of 2 and 20 megapixels"""
    for number, field in enumerate(_fields()[:FIELDS]):
        enlarged = Image.open(field).resize(TENFOLD_PIXELS if tenfold else USUAL_PIXELS)
        enlarged.save(f"{folder}/{number}.jpg", quality=90)


def area(folder, tenfold):
    """6 fields, and 6 mosaics of ten"""
    fields, (across, down) = iter(_fields()), TENFOLD_TILES if tenfold else (1, 1)
    for number in range(FIELDS):
        mosaic = Image.new("RGB", (640 * across, 480 * down))
        for tile in range(across * down):
            mosaic.paste(Image.open(next(fields)), (640 * (tile % across), 480 * (tile // across)))
        mosaic.save(f"{folder}/{number}.jpg", quality=90)


def _fields():
    return sorted(DATA.glob("bccd/images/*.jpg"))[1::2]


def run(*arguments):
    """The cost of a Python process with its children, and what it printed."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE) as child:
        printed = child.stdout.read()
        _, status, used = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    wall_s = time.perf_counter() - start
    return Cost(wall_s, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024), printed


def run_apart(function, *arguments):
    return run("-c", f"import benchmarks.tenfold as this; this.{function.__name__}{arguments}")


def time_the_api(folder):
    """Runs in a process of its own, as a notebook would."""
    from igds import api

    def timed(name, function, *arguments):
        wall, cpu = time.perf_counter(), time.process_time()
        result = function(*arguments)
        wall_s[name] += time.perf_counter() - wall
        cpu_s[name] += time.process_time() - cpu
        return result

    paths = sorted(Path(folder).iterdir())
    with api.connect() as atlas:
        for batch in paths[:2], paths:  # The first warms it.
            wall_s, cpu_s = Counter(), Counter()
            for path in batch:
                for cell in timed("outline_all", api.outline_all, timed("read", api.read, path)):
                    timed("measure", api.measure, cell)
                    timed("search", api.search, atlas, cell)
    print(json.dumps({name: (wall_s[name], cpu_s[name]) for name in wall_s}))


def costs(job, tenfold):
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["IGDS_HOME"] = f"{scratch}/home"
        folder, review = Path(scratch, "smear"), f"{scratch}/review.igds"
        folder.mkdir()
        run_apart(job, str(folder), tenfold)  # A child's peak memory starts at its parent's.
        whole, steps = run_apart(time_the_api, str(folder))
        for name, times in json.loads(steps).items():
            yield f"api.{name}", Cost(*times, whole.peak_mb)
        for name, *arguments in (
            ("query", folder),
            ("segment", folder, "--all", "--out", f"{scratch}/masks"),
            ("case", folder, "--all"),
            ("scan", folder, "--out", review),
            ("report", review, "--out", f"{scratch}/report.html"),
        ):
            yield f"igds {name}", run("-m", "igds.cli", name, *arguments)[0]


def rows(job):
    usual, tenfold = dict(costs(job, False)), dict(costs(job, True))
    for name in usual:
        wall, cpu, peak = zip(usual[name], tenfold[name], strict=True)
        yield (
            job.__doc__,
            f"`{name}`",
            "{:.2f} → {:.2f} s".format(*wall),
            "{:.2f} → {:.2f} s".format(*cpu) + f" ({cpu[1] / cpu[0]:.1f}×)",
            "{:.0f} → {:.0f} MB".format(*peak),
        )


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (pictures, pixels, area)}
    if not _fields() or set(sys.argv[1:]) - set(jobs):
        sys.exit(__doc__)
    table = [row for name in sys.argv[1:] or jobs for row in rows(jobs[name])]
    print_table(("Job", "Interface", "Time", "Processor time", "Peak memory"), table)
