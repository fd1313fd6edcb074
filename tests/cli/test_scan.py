import csv
import shutil


def test_a_scan_counts_each_cell_once_and_its_review_makes_a_report(
    igds, practice_folder, practice_atlas, tmp_path
):
    fields, review = tmp_path / "smear [1]", tmp_path / "S17.igds"
    fields.mkdir()
    for name in ("a.png", "again.png"):
        shutil.copy(practice_folder / "fields" / "field-1.png", fields / name)
    (fields / "bad.jpg").write_text("junk")

    done = igds("scan", fields, "--atlas", practice_atlas, "--out", review, "--json")
    failure, summary = done.records
    assert (done.returncode, failure["image"]) == (1, str(fields / "bad.jpg"))
    assert (len(summary["cells"]), summary["duplicates"]) == (6, 3)
    assert sum(summary["counts"].values()) + summary["undecided"] == 3
    assert max(summary["counts"], key=summary["counts"].get) == "MCL"

    assert igds("report", review, "--out", tmp_path / "r.html").returncode == 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert (page.count("<img"), "S17" in page, "DRAFT" in page) == (6, True, True)
    assert "Not scanned</th><td>bad.jpg: " in page

    igds("report", review, "--out", tmp_path / "r.csv")
    rows = csv.DictReader((tmp_path / "r.csv").read_text(encoding="utf-8-sig").splitlines())
    assert {row["scale"] for row in rows if row["section"] == "cell"} == {"file"}

    kept = review.read_bytes()
    assert "exists" in igds("scan", fields, "--atlas", practice_atlas, "--out", review).stderr
    assert review.read_bytes() == kept
