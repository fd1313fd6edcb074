import subprocess
import sys

import pytest
from typer.testing import CliRunner

from igds.cli import app


@pytest.mark.parametrize("module", ["igds.cli", "igds_server.cli"])
def test_help_waits_for_nothing_heavy(module):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "textual", "zmq", "msgspec", "PIL"} & set(loaded)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--roi", "1,2,3"], "four whole numbers"),
        (["--roi", "1,2,0,4"], "no area"),
        (["--pixel-um", "nan"], "must lie between"),
        (["--pixel-um", "0"], "must lie between"),
        (["--jobs", "0"], "--jobs"),
        (["--atlas", "a", "--server", "b"], "not both"),
        (["--server", "b", "--atlas", "a"], "not both"),
    ],
)
def test_wrong_usage_exits_2(options, message):
    result = CliRunner().invoke(app, ["query", "a.png", *options], env={"COLUMNS": "200"})
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_failure_is_one_line_and_exits_1(igds, tmp_path):
    done = igds("report", tmp_path / "none.igds", "--out", tmp_path / "r.html")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)


def test_the_shell_completes_commands(monkeypatch):
    monkeypatch.setenv("_IGDS_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", "igds sc")
    monkeypatch.setenv("COMP_CWORD", "1")
    assert CliRunner().invoke(app, prog_name="igds").stdout.split() == ["scan"]


def test_one_job_is_one_core():
    script = "import igds.process as p; p.tune_process(); import cv2; print(cv2.getNumThreads())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "1"
