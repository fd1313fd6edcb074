import os
import sqlite3
from contextlib import closing

import pytest
from scipy.stats import binomtest

from igds.bench.categories import Rules
from igds.bench.count import count
from igds.bench.review import Entry, Signed
from igds.bench.review_file import ReviewFile, is_review
from igds.errors import IgdsError


@pytest.fixture
def file(tmp_path):
    with closing(ReviewFile.create(tmp_path / "a #1?.review", "S", Rules())) as file:
        yield file


def tally(file, **cells):
    for name, number in cells.items():
        for _ in range(number):
            file.add(file.review.decide(Entry(file.review.next_id), name.replace("_", " ")))


def test_limits_are_exact_and_only_leukocytes_make_the_hundred(file):
    tally(file, neutrophil=17, lymphocyte=3, platelet=4, nucleated_red_cell=2, smudge_cell=5)
    counted = count(file.review)
    rows = {row.category.name: row for row in counted.rows}
    assert counted.leukocytes == 20
    assert (rows["smudge cell"].per_hundred, rows["nucleated red cell"].per_hundred) == (25, 10)
    assert rows["platelet"].limits is None
    for name in "neutrophil", "lymphocyte", "blast":
        exact = binomtest(rows[name].cells, 20).proportion_ci(method="exact")
        assert rows[name].limits == pytest.approx((100 * exact.low, 100 * exact.high))

    file.review.rules = Rules(smudge_as_lymphocytes=True)
    assert (count(file.review).leukocytes, count(file.review).rows[1].cells) == (25, 8)


def test_a_reader_sees_every_step_while_the_one_writer_works(file):
    tally(file, blast=2)
    with closing(ReviewFile.open(file.path)) as reader:
        assert reader.review == file.review
    with pytest.raises(IgdsError, match="another window"):
        ReviewFile.open(file.path, write=True)


def test_undo_stops_at_a_signature(file):
    tally(file, blast=2)
    assert len(file.undo()) == 1
    file.add(Signed("R"))
    assert file.undo() == [] and len(file.review.entries) == 1


@pytest.mark.skipif(os.name != "posix", reason="file modes are POSIX's")
def test_all_of_its_files_are_private(file):
    tally(file, blast=1)
    assert {path.stat().st_mode & 0o777 for path in file.path.parent.iterdir()} == {0o600}


def test_other_files_are_refused_untouched(file, tmp_path):
    with pytest.raises(IgdsError, match="never overwritten"):
        ReviewFile.create(file.path, "T", Rules())
    file.close()
    assert is_review(file.path)
    with closing(sqlite3.connect(file.path)) as db:
        db.execute("PRAGMA user_version = 2")
    (junk := tmp_path / "junk.igds").write_text("not a database, but long enough " * 9)
    for path, message in (file.path, "has format 2"), (junk, "not a database"):
        before = path.read_bytes()
        with pytest.raises(IgdsError, match=message):
            ReviewFile.open(path, write=True)
        assert path.read_bytes() == before


def test_a_closed_review_is_one_file_that_can_be_read_without_writing(file):
    tally(file, blast=1)
    file.close()
    with closing(ReviewFile.open(file.path)) as reader:
        assert list(file.path.parent.iterdir()) == [file.path]
        assert len(reader.review.entries) == 1
