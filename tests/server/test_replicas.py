from pathlib import Path

import pytest

from igds.attributes import ATTRIBUTES
from igds.client import connect
from igds.errors import IgdsError
from igds.packing import make_probe
from igds_server.atlas import open_atlas
from igds_server.atlas.changes import changing
from igds_server.atlas.copying import copy_atlas
from igds_server.search import vectors
from igds_server.search.query import Query
from igds_server.search.ranking import nearest
from tests.server.atlases import add, brute_force, colour_of, measurements_of, new_cell, tiny_cell
from tests.server.cluster import cluster
from tests.server.running import daemon_process, wait_for


@pytest.fixture
def database(postgres, colour_file):
    name = postgres.new_database()
    with open_atlas(colour_file) as source:
        copy_atlas(source, postgres.address(name))
    return name


def test_two_daemons_serve_a_primary_and_a_replica_and_the_client_fails_over(
    postgres, database, rng
):
    cell, measured = tiny_cell(rng), colour_of("CLL", rng)
    with (
        cluster(replica_of=postgres) as standby,
        daemon_process(postgres.address(database)) as primary,
        daemon_process(standby.address(database)) as replica,
        connect(server=f"{replica.address},{primary.address}") as client,
        connect(server=replica.address) as reader,
    ):
        client.deadline_s = reader.deadline_s = 120
        assert not client.health().writable
        stored = client.enrol(cell, measured, "CLL", case="P", basis="flow")
        assert client.health().writable
        wait_for(lambda: (status := reader.health()).cells == 145 and status.learned)
        with pytest.raises(IgdsError, match="read-only"):
            reader.remove(cell=stored.id)

        primary.kill()
        assert client.search(make_probe(cell, measured)).matches[0].id == stored.id
        standby.control("restart")
        assert client.search(make_probe(cell, measured)).matches[0].id == stored.id


def test_a_graph_proposes_the_nearest_cells_at_home_and_to_visitors(
    postgres, template, rng, monkeypatch
):
    monkeypatch.setattr(vectors, "GRAPH_FROM_CELLS", 0)
    monkeypatch.setattr(vectors, "PROPOSALS", 60)
    location = postgres.address(postgres.new_database())
    with open_atlas(template) as source:
        copy_atlas(source, location)
    portable = [name for name, attribute in ATTRIBUTES.items() if attribute.portable]
    with open_atlas(location) as atlas:
        add(atlas, [new_cell("MCL", rng, "P", diagnosis=True)])
        for names in (ATTRIBUTES, portable):
            with atlas.reading() as tables:
                tables.query("SET LOCAL enable_sort = off")  # So few rows are quicker to sort.
                model, measured = tables.model(), measurements_of("MCL", rng, rows=2)
                weights = model.weights_for(names)
                query = Query(model.points(measured, weights), weights, 8, 3)
                before = graph_scans(tables)
                found = [match.id for match in nearest(atlas.index, tables, model, query)]
                assert found == [cell for cell, _ in brute_force(tables.sample(), model, query)]
                assert graph_scans(tables) > before


def graph_scans(tables):
    sql = "SELECT sum(pg_stat_get_xact_numscans(oid)) FROM pg_class WHERE relname ~ '_g[0-9]$'"
    return tables.value(sql)


def test_a_removed_record_is_erased_once_no_older_reader_needs_it(postgres, database, monkeypatch):
    def files_that_name_it():
        with atlas.reading() as tables:
            tables.query("ANALYZE cases")
            tables.query("CHECKPOINT")
            number = tables.value("SELECT oid FROM pg_database WHERE datname = ?", database)
        files = Path(postgres.folder, "data", "base", str(number)).iterdir()
        return [file for file in files if b"normal-3" in file.read_bytes()]

    with open_atlas(postgres.address(database)) as atlas:
        with atlas.reading() as old, monkeypatch.context() as patch:
            patch.setattr("igds_server.atlas.store.WAIT_FOR_READERS_S", 0)
            old.facts()
            assert files_that_name_it()
            with changing(atlas) as change:
                change.remove(None, "normal-3")
            with pytest.raises(IgdsError, match="holds up its erasure"):
                atlas.scrub()
        atlas.scrub()
        assert not files_that_name_it()


@pytest.mark.parametrize("slot", [None, "standby"])
def test_a_reader_on_a_replica_holds_up_erasure(postgres, database, monkeypatch, slot):
    def ask_primary(sql):
        with atlas.reading() as tables:
            return tables.value(sql)

    monkeypatch.setattr("igds_server.atlas.store.WAIT_FOR_READERS_S", 0)
    with open_atlas(postgres.address(database)) as atlas:
        with (
            cluster(replica_of=postgres, slot=slot) as standby,
            open_atlas(standby.address(database)) as replica,
            replica.reading() as old,
        ):
            old.facts()
            heard = (
                "xmin FROM pg_replication_slots"
                if slot
                else "backend_xmin FROM pg_stat_replication"
            )
            wait_for(lambda: ask_primary(f"SELECT {heard}"))
            with changing(atlas) as change:
                change.remove(None, "normal-3")
            with pytest.raises(IgdsError) as refusal:
                atlas.scrub()
        wait_for(lambda: not ask_primary("SELECT pid FROM pg_stat_replication"))
        ask_primary("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots")
    assert "holds up its erasure" in str(refusal.value)


def test_a_role_that_may_delete_but_not_vacuum_is_told_that_nothing_was_erased(postgres, database):
    with open_atlas(postgres.address(database)) as atlas, atlas.locked() as tables:
        tables.query("CREATE ROLE clerk LOGIN IN ROLE pg_read_all_data, pg_write_all_data")
    with open_atlas(postgres.address(database).replace("igds@", "clerk@")) as atlas:
        with changing(atlas) as change:
            change.remove(None, "normal-3")
        with pytest.raises(IgdsError, match="not erased"):
            atlas.scrub()


def test_a_database_that_is_down_is_named_without_its_password(postgres, tmp_path):
    with pytest.raises(IgdsError, match="database lab") as refusal:
        open_atlas(f"postgresql://igds:hunter2@/lab?host={tmp_path}")
    assert "hunter2" not in str(refusal.value)
