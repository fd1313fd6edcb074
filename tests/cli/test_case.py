import json
import shutil

from igds import protocol
from igds.cli.case import case
from igds_server.judge.decision import OUTSIDER
from igds_server.manifest import read_source


def test_a_patient_gets_one_suggestion(igds, practice_folder, practice_atlas, tmp_path):
    entries = read_source(practice_folder)
    for entry in (entry for entry in entries if entry.case == entries[0].case):
        shutil.copy(entry.image, tmp_path)
    done = igds("case", tmp_path, tmp_path / "missing", "--atlas", practice_atlas, "--json")
    patient, missing = done.records
    assert (patient["case"], patient["cells"]) == (str(tmp_path), 3)
    assert patient["suggestion"] == entries[0].label
    assert len(patient["weightiest"]) == 3
    assert (missing["error"], done.returncode) == ("not a folder", 1)


def test_copies_of_one_cell_are_too_few(igds, practice_folder, practice_atlas, tmp_path):
    cell = read_source(practice_folder)[0].image
    for name in "abc":
        shutil.copy(cell, tmp_path / f"{name}{cell.suffix}")
    done = igds("case", tmp_path, "--atlas", practice_atlas)
    assert "no decision: too few cells: 1 usable, and this atlas needs 2" in done.stdout


def test_another_laboratorys_healthy_lymphocytes_get_no_diagnosis(igds, data, tmp_path):
    lyon = read_source(data / "lymphocytosis")
    *known, held_out = sorted({entry.case for entry in lyon})[::5]
    manifest, atlas, healthy = tmp_path / "lyon.csv", tmp_path / "lyon.sqlite", tmp_path / "healthy"
    rows = [f"{e.image},{e.label},{e.case},{e.pixel_um}" for e in lyon if e.case in known]
    manifest.write_text("\n".join(["image,label,case,pixel_um", *rows]), encoding="utf-8")
    assert igds("index", manifest, "--atlas", atlas, program="igds_server").returncode == 0
    healthy.mkdir()
    for entry in [e for e in read_source(data / "pbc/train.csv") if e.label == "lymphocyte"][:20]:
        shutil.copy(entry.image, healthy)
    local = next(entry.image.parent for entry in lyon if entry.case == held_out)
    theirs, ours = igds("case", healthy, local, "--atlas", atlas, "--json").records
    assert (theirs["suggestion"], theirs["reason"], theirs["scores"]) == (None, OUTSIDER, {})
    assert ours["suggestion"] is not None


def test_each_patient_keeps_their_own_cells_and_a_great_many_are_sampled(
    practice_folder, practice_atlas, monkeypatch, capsys
):
    monkeypatch.setattr(protocol, "MAX_PROBES", 10)
    monkeypatch.setenv("HOME", str(practice_atlas.parent))
    monkeypatch.setenv("USERPROFILE", str(practice_atlas.parent))
    folders = [practice_folder / "cells" / name for name in ("FCC", "CLL")]
    case(folders, atlas=f"~/{practice_atlas.name}", as_json=True)
    records = map(json.loads, capsys.readouterr().out.splitlines())
    assert [(r["suggestion"], r["cells"]) for r in records] == [("FCC", 8), ("CLL", 10)]


def test_the_starter_atlas_never_reassures_about_a_malignant_smear(igds, data):
    entries = [e for e in read_source(data / "lymphocytosis") if e.label == "malignant"]
    folders = sorted({entry.image.parent for entry in entries})[::10]
    for record in igds("case", *folders, "--json").records:
        assert (record["suggestion"], record["scores"]) == (None, {})
        assert "can't tell benign from malignant" in record["scope"]
    for record in igds("query", folders[0], "--json").records:
        assert "can't tell benign from malignant" in record["scope"]
