"""The one way from pictures to measured cells, singly or on all cores."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import (
    BrokenExecutor,
    Executor,
    Future,
    ProcessPoolExecutor,
    ThreadPoolExecutor,
)
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

import cv2

from igds.attributes import measure
from igds.attributes.attribute import Measurements
from igds.errors import IgdsError
from igds.vision.cell import Box, Cell, Field
from igds.vision.field import field_from_pixels
from igds.vision.meanshift import Controls
from igds.vision.outlining import DEFAULTS, all_cells, main_cell
from igds.vision.profile import Profile
from igds.vision.reading import read_picture

__all__ = [
    "Controls",
    "Measured",
    "Task",
    "all_cells",
    "analyse",
    "field_from_pixels",
    "main_cell",
    "measure_cells",
    "on_all_cores",
    "open_field",
    "outline_cells",
]

Item = TypeVar("Item")
Result = TypeVar("Result")

# Threads start at once but share the interpreter; processes take a second to start.
LEAST_FOR_PROCESSES = 300
AHEAD_PER_WORKER = 4
MOST_WORKERS = 61  # ProcessPoolExecutor refuses more on Windows.


@dataclass(frozen=True)
class Task:
    """One picture, and what to find in it."""

    path: Path
    region: Box | None = None
    pixel_um: float | None = None
    profile: Profile | None = None
    controls: Controls = DEFAULTS
    every_cell: bool = False
    """Every nucleated cell, which may be none, instead of the region's main cell."""


class Measured(NamedTuple):
    cell: Cell
    measurements: Measurements


def open_field(path: Path, pixel_um: float | None = None, profile: Profile | None = None) -> Field:
    picture = read_picture(path)
    return field_from_pixels(
        picture.pixels,
        pixel_um,
        profile,
        file_pixel_um=picture.pixel_um,
        synthetic=picture.synthetic,
    )


def outline_cells(task: Task) -> tuple[Field, list[Cell]]:
    field = open_field(task.path, task.pixel_um, task.profile)
    if task.every_cell:
        return field, all_cells(field, task.controls)
    return field, [main_cell(field, task.region, task.controls)]


def measure_cells(task: Task) -> list[Measured]:
    _, cells = outline_cells(task)
    return [Measured(cell, measure(cell)) for cell in cells]


def analyse(
    tasks: Sequence[Task], jobs: int | None = None
) -> Generator[list[Measured] | IgdsError]:
    """Each picture's measured cells, or what is wrong with it, in order."""
    return on_all_cores(measure_cells, tasks, jobs)


def on_all_cores(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    jobs: int | None = None,
    *,
    aside: bool = False,
) -> Generator[Result | IgdsError]:
    """Yield work(item), or its IgdsError, in order, keeping only a few items ahead of the reader.

    Long batches run in spawned processes, so `work` must be a module's own function. So does work
    that is set `aside`, and at a low priority, so that an interactive caller stays quick.
    """
    workers = min(jobs or cv2.getNumberOfCPUs(), len(items), MOST_WORKERS)
    if workers <= 1 and not aside:
        yield from (_attempt(work, item) for item in items)
        return
    pool = _pool(max(1, workers), len(items), aside)
    pending: deque[Future[Result | IgdsError]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(_attempt, work, item))
            if len(pending) > AHEAD_PER_WORKER * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenExecutor:
        raise IgdsError("a worker died, perhaps for lack of memory; try fewer --jobs") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _attempt(work: Callable[[Item], Result], item: Item) -> Result | IgdsError:
    try:
        return work(item)
    except IgdsError as error:
        return error.with_traceback(None)  # its frames would keep the whole picture alive


def _pool(workers: int, items: int, aside: bool) -> Executor:
    if items < LEAST_FOR_PROCESSES and not aside:
        return ThreadPoolExecutor(workers)
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(workers, context, _start_worker, (aside,))


def _start_worker(aside: bool) -> None:
    if aside and sys.platform != "win32":
        os.nice(5)
    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
