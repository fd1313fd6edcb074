"""The index of a PostgreSQL atlas: a table of pgvector columns for each model.

A graph over a mixture of attributes proposes cells, and the weighted sum, worked out in SQL, thins
them. There is a graph for the default weights, and one for those of visitors from another
laboratory. Any other query goes through every row.
"""

import math
import time
from collections.abc import Callable

import msgspec
import numpy as np

from igds.attributes import ATTRIBUTES
from igds.attributes.attribute import Measurements, Values
from igds_server.atlas.tables import Ids, Tables, sql_list
from igds_server.judge.metric import ABSENT_DISTANCE, coefficients, distances, flattened, monomials
from igds_server.judge.model import Model, means_of
from igds_server.search.query import Query

GRAPH_FROM_CELLS = 10_000
"""Below this, going through every row is as quick."""

PROPOSALS = 1000
"""The most that pgvector's `hnsw.ef_search` allows."""

SPARE = 16
"""Candidates beyond those asked for, since SQL's float32 sums may misorder near ties."""

FAR_OUT = 3
"""In class radii."""

BUILD_MEMORY_KB = 512 << 10


class VectorIndex:
    def clear(self, tables: Tables) -> None:
        _drop_all(tables, but=None)

    def draft(self, tables: Tables, model: Model, ids: Ids) -> Callable[[Tables], None]:
        table = f"vectors_{tables.facts().generation + 1}"
        widths = [sum(map(model.dimensions, weights)) for weights in _graphs(model)]
        columns = {f"g{n}": f"halfvec({width})" for n, width in enumerate(widths)}
        columns |= {f"a{n}": "vector" for n in range(len(model.spaces))}
        tables.query(f"DROP TABLE IF EXISTS {table}")
        tables.query(
            f"CREATE TABLE {table} (id BIGINT PRIMARY KEY, case_id BIGINT, label TEXT, "
            f"{', '.join(map(' '.join, columns.items()))})"
        )
        for column in columns:
            tables.query(f"ALTER TABLE {table} ALTER {column} SET STORAGE PLAIN")
        _insert(tables, table, model, ids)
        if len(ids) >= GRAPH_FROM_CELLS:
            # A graph is built many times faster while it fits. The operator may have allowed more.
            tables.query(
                "SELECT set_config(name, greatest(setting::bigint, ?)::text, true) "
                "FROM pg_settings WHERE name = 'maintenance_work_mem'",
                BUILD_MEMORY_KB,
            )
            for n in range(len(widths)):
                tables.query(
                    f"CREATE INDEX {table}_g{n} ON {table} USING hnsw (g{n} halfvec_l2_ops)"
                )
        tables.query(f"ANALYZE {table}")
        return lambda tables: _drop_all(tables, but=table)

    def update(self, tables: Tables, model: Model, ids: list[int]) -> None:
        tables.query(f"DELETE FROM {_table(tables)} WHERE id IN {sql_list(ids)}")
        _insert(tables, _table(tables), model, np.array(ids, np.int64))

    def candidates(self, tables: Tables, model: Model, query: Query) -> Ids:
        table, graphs = _table(tables), _graphs(model)
        if math.isfinite(left_s := query.deadline - time.monotonic()):
            tables.query(f"SET LOCAL statement_timeout = {max(1, round(1000 * left_s))}")
        if (
            query.label is None
            and query.weights in graphs
            and tables.facts().cells >= GRAPH_FROM_CELLS
        ):
            tables.query(f"SET LOCAL hnsw.ef_search = {PROPOSALS}")
            graph = f"g{graphs.index(query.weights)}"
            proposals = " UNION ".join(
                f"(SELECT id FROM {table} ORDER BY {graph} <-> '{_text(probe)}' LIMIT {PROPOSALS})"
                for probe in _probes(model, query)
            )
            near = f"(SELECT * FROM {table} WHERE id = ANY(ARRAY({proposals}))) near"
            ids = _nearest(tables, near, model, query)
            if len(ids) >= query.count:  # Unless a few large cases took all the proposals.
                return ids
        return _nearest(tables, table, model, query)


def _table(tables: Tables) -> str:
    return f"vectors_{tables.facts().generation}"


def _drop_all(tables: Tables, but: str | None) -> None:
    for (table,) in tables.query(
        "SELECT tablename::text FROM pg_tables "
        "WHERE schemaname = current_schema() AND tablename ~ '^vectors_[0-9]+$'"
    ):
        if table != but:
            tables.query(f"DROP TABLE {table}")


def _insert(tables: Tables, table: str, model: Model, ids: Ids) -> None:
    for sample in tables.samples(ids):
        points = model.points(sample.values, model.spaces)
        wholes = [_whole(model, weights, points) for weights in _graphs(model)]
        vectors = [*wholes, *(_stored(name, rows) for name, rows in points.items())]
        columns = [[None if np.isnan(row[0]) else _text(row) for row in rows] for rows in vectors]
        tables.query(
            f"INSERT INTO {table} SELECT * FROM unnest(?::bigint[], ?::bigint[], ?::text[]"
            f"{', ?::text[]::vector[]' * len(columns)})",
            *(sample.ids.tolist(), sample.cases.tolist(), sample.labels.tolist(), *columns),
        )


def _nearest(tables: Tables, source: str, model: Model, query: Query) -> Ids:
    terms = []
    for column, name in enumerate(model.spaces):
        if name in query.weights:
            each = ", ".join(_distance(name, f"a{column}", row) for row in query.points[name])
            absent = f"WHEN a{column} IS NULL THEN {ABSENT_DISTANCE}"
            terms.append(f"{query.weights[name]} * CASE {absent} ELSE least({each}) END")
    filters = {"label = ?": query.label, "case_id <> ?": query.exclude_case}
    filters = {sql: value for sql, value in filters.items() if value is not None}
    rows = tables.query(
        "SELECT id FROM (SELECT id, distance, "
        "row_number() OVER (PARTITION BY case_id ORDER BY distance, id) AS turn "
        f"FROM (SELECT id, case_id, {' + '.join(terms)} AS distance FROM {source} "
        f"WHERE {' AND '.join(filters) or 'TRUE'} OFFSET 0) measured) turns "
        f"WHERE turn <= {query.per_case} ORDER BY distance, id LIMIT {query.count + SPARE}",
        *filters.values(),
    )
    return np.array([cell for (cell,) in rows], np.int64)


def _graphs(model: Model) -> list[dict[str, float]]:
    """The weights of each."""
    default = model.weights_for(model.spaces)
    visitors = model.weights_for(name for name in model.spaces if ATTRIBUTES[name].portable)
    return [default, visitors] if visitors and visitors != default else [default]


def _whole(model: Model, weights: dict[str, float], points: Measurements) -> Values:
    """The attributes side by side. For terms of like size, Σw·d² orders much as Σw·d."""
    parts = [flattened(model, name, points[name]) * math.sqrt(w) for name, w in weights.items()]
    largest = float(np.finfo(np.float16).max)
    return np.nan_to_num(np.hstack(parts)).clip(-largest, largest)


def _probes(model: Model, query: Query) -> Values:
    """Where to look in the graph: at each of the query's representations.

    The square of an attribute that lies far out would drown the rest, so such a query also looks
    from nearer its class.
    """
    rows = np.arange(max(map(len, query.points.values())))
    points = {name: own[rows % len(own)] for name, own in query.points.items()}
    centres = {name: np.nan_to_num(model.centres[name].array()) for name in points}
    apart = {name: distances(name, points[name], centres[name]).min(axis=0) for name in points}
    nearest = np.argmin(sum(weight * apart[name] for name, weight in query.weights.items()))
    drawn_in = {
        name: centres[name][nearest] + (own - centres[name][nearest]) / apart[name][nearest]
        for name, own in points.items()
        if apart[name][nearest] > FAR_OUT
    }
    both = [_whole(model, query.weights, each) for each in (points, points | drawn_in)]
    return np.unique(np.vstack(both), axis=0)


def _stored(name: str, rows: Values) -> Values:
    return coefficients(name, rows).astype(np.float32) if means_of(name) else rows


def _distance(name: str, column: str, point: Values) -> str:
    if not means_of(name):
        return f"{column} <-> {_literal(point)}"
    terms = monomials(name, point[None])[0].astype(np.float32)
    return f"sqrt(greatest(0, inner_product({column}, {_literal(terms)})))"


def _text(row: Values) -> str:
    return msgspec.json.encode(row.tolist()).decode()


def _literal(row: Values) -> str:
    return f"'{_text(row)}'::vector"
