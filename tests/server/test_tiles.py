"""The exact index, on what its rounding and pruning could get wrong."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from igds.attributes import ATTRIBUTES
from igds_server.atlas import open_atlas
from igds_server.atlas.changes import changing
from igds_server.search import exact, tiles
from igds_server.search.query import Query
from igds_server.search.ranking import nearest
from tests.server.atlases import CLASSES, add, brute_force, measurements_of, new_cell


@pytest.fixture
def awkward(atlas_file, tiled, rng, monkeypatch):
    """Many blocks, with absent attributes, twins closer than the rounding, and a wild outlier."""
    monkeypatch.setattr(tiles, "BLOCK_CELLS", 300)
    twin = measurements_of("CLL", rng)
    cells = []
    for n in range(1500):
        label = CLASSES[n % 3]
        measured = measurements_of(label, rng)
        if n % 10 == 0:
            measured = {k: v + np.float32(1e-4) * measured[k] for k, v in twin.items()}
        elif n % 10 == 1:
            measured = {k: v for k, v in measured.items() if rng.random() < 0.5}
        elif n == 702:
            measured = {k: v * 300 for k, v in measured.items()}
        cells.append(new_cell(label, rng, f"{label} {n % 60}", measured, diagnosis=True))
    with open_atlas(atlas_file) as atlas:
        for start in range(0, len(cells), 700):
            add(atlas, cells[start : start + 700])
        with changing(atlas) as change:
            change.remove(None, "MCL 1")
        yield atlas, twin


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    seed=st.integers(0, 1000),
    weights=st.dictionaries(st.sampled_from(list(ATTRIBUTES)), st.floats(0.01, 1), min_size=1),
    rows=st.sampled_from([1, 2, 8]),
    count=st.sampled_from([1, 8, 50]),
    per_case=st.sampled_from([1, 3, 1000]),
    label=st.sampled_from([None, None, "MCL"]),
)
def test_any_query_finds_the_distances_of_brute_force(
    awkward, seed, weights, rows, count, per_case, label
):
    atlas, twin = awkward
    measured = measurements_of("CLL", np.random.default_rng(seed), rows)
    if seed % 2:
        measured = {name: twin[name] + values / 100 for name, values in measured.items()}
    with atlas.reading() as tables:
        model = tables.model()
        points = model.points(measured, weights)
        query = Query(points, weights, count, per_case, label)
        expected = [distance for _, distance in brute_force(tables.sample(), model, query)]
        found = [match.distance for match in nearest(atlas.index, tables, model, query)]
    # Each attribute's projection rounds differently in a batch of another size.
    assert found == pytest.approx(expected, rel=2e-6, abs=2e-6 * len(weights))


def test_tiles_come_and_go_with_the_atlas_s_size_and_leave_few_cells_to_rank(
    atlas_file, rng, monkeypatch
):
    def blocks_after_a_search():
        with atlas.reading() as tables:
            model, measured = tables.model(), measurements_of("MCL", rng)
            points = model.points(measured, measured)
            query = Query(points, dict.fromkeys(points, 0.1), 8, 1000)
            candidates = atlas.index.candidates(tables, model, query)
            assert {cell for cell, _ in brute_force(tables.sample(), model, query)} <= {*candidates}
            assert len(candidates) <= 10
            return tables.value("SELECT count(*) FROM blocks")

    monkeypatch.setattr(exact, "TILES_FROM_CELLS", 145)
    with open_atlas(atlas_file) as atlas:
        for _ in range(2):
            assert not blocks_after_a_search()
            (new,) = add(atlas, [new_cell("MCL", rng, "P", diagnosis=True)])
            assert blocks_after_a_search()
            with changing(atlas) as change:
                change.remove(new.id, None)
