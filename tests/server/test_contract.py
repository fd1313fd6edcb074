"""What both kinds of store must do, mostly as a client sees it."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from igds.attributes import ATTRIBUTES, PAPER_ATTRIBUTES
from igds.errors import IgdsError
from igds.packing import decode_png, make_probe
from igds.protocol import Clip, RefusedError
from igds_server.atlas import open_atlas
from igds_server.atlas.changes import changing
from igds_server.atlas.copying import copy_atlas
from igds_server.atlas.relearning import install, relearn
from igds_server.judge.model import MAX_PER_CASE
from igds_server.search.query import Query
from igds_server.search.ranking import nearest
from tests.server.atlases import add, brute_force, measurements_of, new_cell, probe_of, tiny_cell

FLOW = "flow cytometry"


def assert_exact(atlas, rng, names=ATTRIBUTES, **filters):
    with atlas.reading() as tables:
        model, sample = tables.model(), tables.sample()
        weights = model.weights_for(names)
        for label in ("CLL", "MCL"):
            measured = measurements_of(label, rng, rows=2)
            points = model.points(measured, weights)
            query = Query(points, weights, **{"count": 8, "per_case": 3, **filters})
            ids, distances = zip(*brute_force(sample, model, query), strict=True)
            matches = nearest(atlas.index, tables, model, query)
            assert [match.id for match in matches] == list(ids)
            assert [match.distance for match in matches] == pytest.approx(distances, rel=1e-4)


def test_search_gives_the_answers_of_brute_force(atlas, rng):
    lacking = measurements_of("CLL", rng)
    add(
        atlas,
        [
            new_cell(
                "CLL", rng, "CLL-9", {k: v for k, v in lacking.items() if k != name}, diagnosis=True
            )
            for name in ATTRIBUTES
        ],
    )
    for names in (ATTRIBUTES, PAPER_ATTRIBUTES):
        assert_exact(atlas, rng, names)
    assert_exact(atlas, rng, label="normal")
    assert_exact(atlas, rng, exclude_case=2, per_case=1)
    assert_exact(atlas, rng, count=200)


def test_a_search_suggests_and_no_case_supplies_the_whole_vote(client, rng):
    found = client.search(probe_of("MCL", rng), count=40)
    assert found.suggestion.label == "MCL"
    assert np.unique([m.case for m in found.matches], return_counts=True)[1].max() == MAX_PER_CASE
    assert found.matches[0].distance == pytest.approx(sum(found.matches[0].shares.values()))
    assert client.search(probe_of("MCL", rng), count=1).suggestion.label == "MCL"
    assert client.case([probe_of("CLL", rng) for _ in range(8)]).label == "CLL"

    restricted = client.search(probe_of("MCL", rng), label="CLL")
    assert {m.label for m in restricted.matches} == {"CLL"}
    alike = client.search(found.matches[0].id)
    assert len(alike.matches) == 8
    assert found.matches[0].id not in [m.id for m in alike.matches]
    assert restricted.suggestion.label is alike.suggestion.label is None


def test_a_visitor_is_matched_by_the_portable_attributes(client, rng):
    portable = {name for name, attribute in ATTRIBUTES.items() if attribute.portable}
    measured = {k: v + 9 * (k not in portable) for k, v in measurements_of("MCL", rng).items()}
    found = client.search(make_probe(tiny_cell(rng), measured))
    assert len(found.matches) == 8
    assert all(match.shares.keys() <= portable for match in found.matches)


def test_a_search_gives_up_at_its_deadline(atlas, rng):
    with pytest.raises(RefusedError, match="deadline") as refusal:
        assert_exact(atlas, rng, deadline=time.monotonic())
    assert refusal.value.code == "late"
    assert_exact(atlas, rng)


def test_an_enrolled_cell_is_stored_once_found_at_once_and_kept_without_loss(client, rng):
    cell, measured = tiny_cell(rng), measurements_of("CLL", rng)
    with ThreadPoolExecutor(3) as pool:
        copies = list(
            pool.map(
                lambda _: client.enrol(
                    cell, measured, "cll", case="P 1", basis=FLOW, record={"sex": "F"}
                ),
                range(3),
            )
        )
    assert sorted(copy.new for copy in copies) == [False, False, True]
    match = client.search(make_probe(cell, measured)).matches[0]
    assert {(copy.id, copy.case) for copy in copies} == {(match.id, match.case)}
    assert client.info().classes == {"CLL": 49, "MCL": 48, "normal": 48}
    assert client.record(match.case) == {"case": "P 1", "basis of diagnosis": FLOW, "sex": "F"}
    (picture,) = client.pictures([match.id, 10**9])
    assert np.array_equal(decode_png(picture.png), cell.pixels)


def test_a_pending_cell_is_not_searched_until_its_case_is_diagnosed(client, rng):
    cell, measured = tiny_cell(rng), measurements_of("CLL", rng)
    stored = client.enrol(cell, measured, None, case="P 1")
    assert client.search(make_probe(cell, measured)).matches[0].id != stored.id
    assert client.relabel("FCC", case="P 1", basis=FLOW) == 1
    match = client.search(make_probe(cell, measured)).matches[0]
    assert (match.id, match.label) == (stored.id, "FCC")


def test_changes_that_would_make_labels_unsound_are_refused(client, rng):
    cell, measured, before = tiny_cell(rng), measurements_of("CLL", rng), client.info()
    for attempt, cause in [
        (lambda: client.enrol(cell, measured, "CLL"), "basis"),
        (lambda: client.enrol(cell, measured, "CLL", basis=FLOW), "needs a case"),
        (lambda: client.enrol(cell, measured, "CLL", case="MCL-0", basis=FLOW), "is MCL"),
        (
            lambda: client.enrol(replace(cell, synthetic=True), measured, None, case="P"),
            "synthetic",
        ),
        (lambda: client.enrol(cell, measured, "MCL", case="mcl-0", basis=FLOW), "spell them alike"),
        (lambda: client.relabel("MCL", cell=1, basis=FLOW), "whole case"),
        (lambda: client.relabel("MCL", case="nobody", basis=FLOW), "no such"),
        (lambda: client.remove(), "either"),
    ]:
        with pytest.raises(IgdsError, match=cause):
            attempt()
    assert client.info() == before


def test_a_removed_case_takes_its_record_and_clips_with_it(client, atlas, rng):
    more = {"diagnosis": True, "record": {"note": "x"}, "clip": Clip(".mp4", b"film")}
    first, second = add(atlas, [new_cell("CLL", rng, "P 1", **more) for _ in range(2)])
    assert client.remove(cell=first.id) == 1
    assert client.clip(second.id) == more["clip"]
    assert client.remove(case=second.case) == 1
    assert client.remove(case=second.case) == 0
    assert client.record(second.case) == {}
    with atlas.reading() as tables:
        assert not tables.query("SELECT * FROM clips")
    assert_exact(atlas, rng, count=200)


def test_a_search_that_has_begun_sees_none_of_a_change(atlas, rng):
    with atlas.reading() as old:
        model = old.model()
        weights = model.weights_for(ATTRIBUTES)
        points = model.points(old.sample([1]).values, weights)
        query = Query(points, weights, 8, 3)
        before = nearest(atlas.index, old, model, query)
        with changing(atlas) as change:
            change.remove(None, before[0].case)
        with atlas.reading() as new:
            assert before[0].id not in [m.id for m in nearest(atlas.index, new, model, query)]
        assert nearest(atlas.index, old, model, query) == before


def test_changes_made_while_a_new_index_is_built_are_in_it(atlas, rng, monkeypatch):
    draft = atlas.index.draft

    def draft_and_interfere(*arguments):
        adopt = draft(*arguments)
        add(atlas, [new_cell("CLL", rng, f"late {n}", diagnosis=True) for n in range(20)])
        with changing(atlas) as change:
            change.remove(None, "CLL-0")
            change.relabel("normal", None, "MCL-0", FLOW)
        return adopt

    monkeypatch.setattr(atlas.index, "draft", draft_and_interfere)
    with atlas.reading() as tables:
        model, revision = tables.model(), tables.facts().revision
    install(atlas, model, revision)
    with atlas.reading() as tables:
        assert tables.facts().learned == revision < tables.facts().changed
    assert_exact(atlas, rng, count=200)
    assert_exact(atlas, rng, label="normal")


def test_an_atlas_grows_from_nothing_and_shrinks_back(blank_location, rng):
    with open_atlas(blank_location, create=True) as atlas:
        for _ in range(2):
            (only,) = add(atlas, [new_cell("CLL", rng)])
            relearn(atlas)
            assert_exact(atlas, rng)
            with changing(atlas) as change:
                change.remove(only.id, None)
            with atlas.reading() as tables:
                assert tables.model() is None


def test_a_copy_back_to_a_file_has_every_row_and_never_overwrites(atlas, template, tmp_path, rng):
    target = str(tmp_path / "back.sqlite")
    assert copy_atlas(atlas, target) == 144
    with pytest.raises(IgdsError, match="already holds"):
        copy_atlas(atlas, target)
    with open_atlas(target) as back, open_atlas(template) as first:
        assert_exact(back, rng)
        with back.reading() as ours, first.reading() as theirs:
            for table in ("model", "cells", "measurements", "pictures", "cases", "clips"):
                assert ours.query(f"SELECT * FROM {table}") == theirs.query(
                    f"SELECT * FROM {table}"
                )
