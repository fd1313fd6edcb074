import shutil

import pytest
from PIL import Image

from igds.client import connect
from igds.errors import IgdsError
from igds.packing import decode_png
from igds_server import indexing
from igds_server.atlas import open_atlas
from igds_server.manifest import read_source
from igds_server.pictures import pictures


@pytest.fixture
def tree(practice_folder, tmp_path):
    """Two patients' three cells each, as class/case/picture."""
    entries = read_source(practice_folder)
    for entry in entries[:3] + entries[-3:]:
        folder = tmp_path / "tree" / entry.label / entry.case
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(entry.image, folder)
    return tmp_path / "tree"


def test_bad_files_and_duplicates_are_listed_and_the_rest_indexed(tree, tmp_path, igds):
    first, *_, last = sorted(tree.glob("*/*/*"))
    (first.parent / "broken.png").write_bytes(b"not a picture")
    shutil.copy(first, first.parent / f"z-copy{first.suffix}")
    shutil.copy(first, last.parent / f"z-mislabelled{first.suffix}")
    atlas = tmp_path / "atlas.sqlite"
    done = igds("index", tree, "--atlas", atlas, "--scope", "two", "--json", program="igds_server")
    *failures, summary = done.records
    assert done.returncode == 1
    assert sorted(f["image"].rpartition("/")[2][:6] for f in failures) == ["broken", "z-misl"]
    assert (summary["added"], summary["duplicates"]) == (6, 1)
    assert "z-copy" in done.stderr
    assert not atlas.stat().st_mode & 0o077
    with open_atlas(atlas) as store, store.reading() as tables:
        assert (tables.facts().scope, tables.facts().diagnoses) == ("two", True)


def test_the_same_pixels_in_another_file_are_a_duplicate(tree, tmp_path):
    first = min(tree.glob("*/*/*"))
    (first.parent / f"z{first.suffix}").write_bytes(first.read_bytes() + b"trailing bytes")
    assert indexing.index(tree, tmp_path / "atlas", jobs=1) == indexing.Summary(6, duplicates=1)


def test_an_interrupted_run_resumes_without_measuring_twice(tree, tmp_path, monkeypatch):
    measure, measured = indexing.measure_cells, []

    def measure_and_interrupt(task):
        measured.append(task.path)
        if len(measured) == 4:
            raise KeyboardInterrupt
        return measure(task)

    monkeypatch.setattr(indexing, "COMMIT_EVERY_S", 0)
    monkeypatch.setattr(indexing, "measure_cells", measure_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        indexing.index(tree, tmp_path / "atlas", jobs=1)
    assert indexing.index(tree, tmp_path / "atlas", jobs=1) == indexing.Summary(3, present=3)
    assert len(measured) == 7


def test_cells_of_several_kinds_from_one_patient_are_not_diagnoses(tree, tmp_path):
    for case in tree.glob("*/*"):
        case.rename(case.with_name("same"))
    assert indexing.index(tree, tmp_path / "kinds", jobs=1).added == 6
    with open_atlas(tmp_path / "kinds") as atlas, atlas.reading() as tables:
        assert not tables.facts().diagnoses
    assert indexing.index(tree, tmp_path / "diagnoses", diagnoses=True, jobs=1).failed == 3


def test_folders_of_cases_that_differ_only_in_spacing_are_not_two_patients(tree, tmp_path):
    for case, name in zip(sorted(tree.glob("*/*")), ("P1", "p 1"), strict=True):
        case.rename(case.with_name(name))
    assert indexing.index(tree, tmp_path / "atlas", jobs=1) == indexing.Summary(3, failed=3)


def test_a_starter_is_read_only_and_shows_sketches_until_it_has_pictures(
    tree, tmp_path, monkeypatch
):
    starter = tmp_path / "starter.sqlite"
    indexing.index(tree, starter, starter=True, jobs=1)
    before = starter.read_bytes()
    with connect(starter) as client:
        assert len(client.search(1).matches) >= 3
        (sketch,) = client.pictures([1])
        with pytest.raises(IgdsError, match="read-only"):
            client.remove(cell=1)
    assert starter.read_bytes() == before
    assert sketch.sketch
    assert len(Image.fromarray(decode_png(sketch.png)).getcolors()) == 3

    monkeypatch.setattr("igds_server.pbc.fetched_picture", lambda _: min(tree.glob("*/*/*")))
    with open_atlas(starter) as atlas, atlas.reading() as tables:
        (picture,) = pictures(tables, [1])
    assert not picture.sketch
    assert decode_png(picture.png).shape == decode_png(sketch.png).shape


def test_the_command_line_relabels_and_erases(colour_file, igds):
    def run(*arguments):
        return igds(*arguments, "--atlas", colour_file, program="igds_server")

    assert "Relabelled 8" in run("relabel", "MCL", "--case", "CLL-0", "--basis", "biopsy").stdout
    assert "Erased 8" in run("remove", "--case", "normal-0").stdout
    (info,) = run("info", "--json").records
    assert (info["classes"], info["learned"]) == ({"CLL": 40, "MCL": 56, "normal": 40}, True)
