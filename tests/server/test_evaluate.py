import pytest

from igds_server.atlas import open_atlas
from igds_server.atlas.changes import changing
from igds_server.cli.evaluate import evaluate
from igds_server.judge.evaluation import cross_validate


def test_the_table_and_the_report(igds, practice_atlas, tmp_path):
    page = tmp_path / "report.html"
    options = ("--atlas", practice_atlas, "--attributes", "shape,texture,area", "--report", page)
    (record,) = igds("evaluate", *options, "--json", program="igds_server").records
    assert list(record["confusion"]["CLL"]) == ["CLL", "FCC", "MCL", "Normal", "no decision"]
    assert sum(record["confusion"]["CLL"].values()) == pytest.approx(1)
    assert record["balanced_accuracy"] > 0.5
    assert (record["by_case"]["count"], record["synthetic"]) == (30, True)
    assert record["by_case"]["false_negatives"] is not None
    assert "data:image/png" in page.read_text(encoding="utf-8")


def test_an_evaluation_does_not_hold_up_an_erasure(colour_file, monkeypatch, capsys):
    def erase_meanwhile(*arguments):
        with open_atlas(colour_file) as atlas:
            with changing(atlas) as change:
                change.remove(None, "CLL-0")
            atlas.scrub()
        return cross_validate(*arguments)

    monkeypatch.setattr("igds_server.atlas.store.WAIT_FOR_READERS_S", 0)
    monkeypatch.setattr("igds_server.judge.evaluation.cross_validate", erase_meanwhile)
    evaluate(str(colour_file))
    assert "By case (18)" in capsys.readouterr().out
