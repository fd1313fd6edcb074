"""Kills, restarts, a full disk, erasure, and atlases of other releases."""

import os
import shutil
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from igds.client import connect
from igds.errors import IgdsError
from igds.protocol import Clip, Remove
from igds_server.atlas import open_atlas
from igds_server.daemon.access import Caller
from tests.server.atlases import add, colour_of, new_cell, probe_of, tiny_cell
from tests.server.running import daemon_process, wait_for


def enrol(client, rng):
    return client.enrol(tiny_cell(rng), colour_of("CLL", rng), "CLL", case="P", basis="flow").id


def test_enrolment_rides_out_a_kill_and_loses_and_doubles_nothing(colour_file, rng, igds, tmp_path):
    with daemon_process(colour_file) as first, connect(server=first.address) as client:
        acknowledged = [enrol(client, rng)]
        with ThreadPoolExecutor() as pool:
            work = pool.submit(lambda: [acknowledged.append(enrol(client, rng)) for _ in range(60)])
            wait_for(lambda: len(acknowledged) > 5)
            first.kill()
            first.wait()
            with daemon_process(colour_file, first.address) as second:
                work.result()
                assert [picture.id for picture in client.pictures(acknowledged)] == acknowledged
                assert client.health().cells == 144 + 61

                igds("backup", tmp_path / "copy", "--atlas", colour_file, program="igds_server")
                info = igds("info", "--atlas", tmp_path / "copy", "--json", program="igds_server")
                assert info.records[0]["cells"] == 144 + 61
                wait_for(lambda: client.health().learned)
                assert len(client.search(probe_of("MCL", rng)).matches) == 8

                second.terminate()
                assert second.wait(60) == 0
    assert [path.name for path in tmp_path.glob("atlas*")] == ["atlas.sqlite"]


def test_a_full_disk_refuses_enrolment_but_loses_nothing_and_still_searches(colour_file, rng):
    resource = pytest.importorskip("resource")
    if not hasattr(resource, "prlimit"):
        pytest.skip("needs Linux, to limit another process's files")
    with daemon_process(colour_file) as daemon, connect(server=daemon.address) as client:
        room = resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (2 << 20, room[1]))
        acknowledged = []
        with pytest.raises(IgdsError, match="disk"):
            for _ in range(1000):
                acknowledged.append(enrol(client, rng))
        assert acknowledged
        assert len(client.search(probe_of("MCL", rng)).matches) == 8
        resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, room)
        acknowledged.append(enrol(client, rng))
        daemon.kill()
    with open_atlas(colour_file) as atlas, atlas.reading() as tables:
        assert tables.ids()[144:].tolist() == acknowledged
        assert tables.value("PRAGMA integrity_check") == "ok"


def test_no_byte_of_a_removed_case_stays_in_the_files(handler, rng, tmp_path):
    traces, cells = {}, []
    for n in rng.permutation(400):
        name, note, film = (
            f"patient-{n:04}",
            rng.bytes(int(rng.integers(8, 400))).hex(),
            rng.bytes(99),
        )
        more = {"diagnosis": True, "record": {"note": note}, "clip": Clip(".mp4", film)}
        cells.append(cell := new_cell("CLL", rng, name, **more))
        measured = next(iter(cell.measurements.values())).tobytes()
        traces[name] = [name.encode(), note[:16].encode(), film, measured[:32]]
    add(handler.atlas, cells)

    def on_disk():
        return b"".join(path.read_bytes() for path in tmp_path.glob("atlas.sqlite*"))

    doomed, before = list(traces)[::16], on_disk()
    for name in doomed:
        handler.answer(Remove(case=name), Caller("owner", "", "enrol"))
    after = on_disk()
    for trace in (trace for name in doomed for trace in traces[name]):
        assert trace in before
        assert trace not in after


def test_searches_that_always_overlap_do_not_let_the_log_grow_for_ever(
    atlas_file, rng, monkeypatch
):
    monkeypatch.setattr("igds_server.atlas.sqlite.LONG_LOG_BYTES", 1 << 20)
    log, done = atlas_file.with_name("atlas.sqlite-wal"), threading.Event()

    def keep_reading():
        while not done.is_set():
            with atlas.reading() as tables:
                tables.facts()
                time.sleep(0.02)

    def emptied_by_a_change():
        add(atlas, [new_cell("CLL", rng, "P", diagnosis=True)])
        return not log.stat().st_size

    with open_atlas(atlas_file) as atlas, ThreadPoolExecutor() as pool:
        for _ in range(3):
            pool.submit(keep_reading)
        try:
            wait_for(emptied_by_a_change)
        finally:
            done.set()


def test_older_measurements_are_taken_again_from_the_crops(practice_atlas, tmp_path):
    path = tmp_path / "old.sqlite"
    with open_atlas(shutil.copy(practice_atlas, path)) as atlas, atlas.writing() as tables:
        tables.query("DELETE FROM cells WHERE id > 12")
        original = tables.sample()
        tables.facts().version -= 1
        tables.facts().layout = {"something else": 2}
        tables.query("UPDATE measurements SET data = ?", bytes(8))
    with open_atlas(path) as atlas, atlas.reading() as tables:
        assert tables.model()
        for name, values in tables.sample().values.items():
            np.testing.assert_array_equal(values, original.values[name])


def test_a_newer_atlas_is_refused_untouched(atlas_file):
    with open_atlas(atlas_file) as atlas, atlas.writing() as tables:
        tables.facts().version += 1
    for cause, damage in (
        ("newer release", "SELECT 1"),
        ("format 2", "UPDATE atlas SET format = 2"),
    ):
        with closing(sqlite3.connect(atlas_file)) as connection, connection:
            connection.execute(damage)
        before = atlas_file.read_bytes()
        with pytest.raises(IgdsError, match=cause):
            open_atlas(atlas_file, create=True)
        assert atlas_file.read_bytes() == before


def test_reading_a_protected_atlas_makes_no_file_that_would_bar_later_changes(
    atlas_file, tmp_path, monkeypatch
):
    atlas_file.chmod(0o400)
    monkeypatch.setattr(os, "access", lambda path, _: path != atlas_file)  # As for all but root.
    with open_atlas(atlas_file) as atlas, atlas.reading() as tables:
        assert (tables.facts().cells, atlas.writable(tables)) == (144, False)
        assert list(tmp_path.iterdir()) == [atlas_file]


def test_a_file_that_is_no_atlas_is_left_alone(tmp_path):
    notes, database = tmp_path / "notes.txt", tmp_path / "other.db"
    notes.write_text("shopping list " * 50)
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("CREATE TABLE things (x)")
    for path in (notes, database):
        before = path.read_bytes()
        with pytest.raises(IgdsError, match="not an atlas"):
            open_atlas(path, create=True)
        assert path.read_bytes() == before
    with pytest.raises(IgdsError, match="is a folder"):
        open_atlas(tmp_path, create=True)
