import os

import pytest
from PIL import Image

from igds import analysis
from igds.analysis import Task, analyse, on_all_cores
from igds.errors import IgdsError, NoCellError
from igds_data.practice import draw_field


@pytest.mark.parametrize(("jobs", "least_for_processes"), [(1, 9), (2, 9), (2, 2)])
def test_results_and_errors_keep_their_order(tmp_path, monkeypatch, jobs, least_for_processes):
    monkeypatch.setattr(analysis, "LEAST_FOR_PROCESSES", least_for_processes)
    Image.fromarray(draw_field(1).pixels).save(tmp_path / "cell.png")
    Image.new("RGB", (200, 200), "mistyrose").save(tmp_path / "blank.png")
    tasks = [Task(tmp_path / name) for name in ("missing.png", "cell.png", "blank.png")]

    missing, [found], blank, none = analyse([*tasks, Task(tasks[2].path, every_cell=True)], jobs)
    assert isinstance(missing, IgdsError)
    assert found.cell.box.holds(160, 160)
    assert "shape" in found.measurements
    assert isinstance(blank, NoCellError)
    assert none == []


def test_only_a_few_items_are_worked_ahead_of_the_reader():
    started = []
    results = on_all_cores(started.append, range(200), jobs=2)
    next(results)
    results.close()
    assert len(started) <= 2 * analysis.AHEAD_PER_WORKER + 1


def test_one_item_starts_no_process():
    assert list(on_all_cores(lambda _: os.getpid(), [0], jobs=8)) == [os.getpid()]


def test_a_worker_that_dies_is_one_line():
    with pytest.raises(IgdsError, match="a worker died"):
        list(on_all_cores(os._exit, [1], aside=True))
