"""Ranking an index's candidates by the exact distance."""

import time
from collections import Counter
from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

from igds.protocol import Match, RefusedError
from igds_server.atlas.tables import Tables
from igds_server.judge.metric import shares
from igds_server.judge.model import Model
from igds_server.judge.sample import Sample
from igds_server.search.query import Index, Query

Item = TypeVar("Item")


def nearest(index: Index, tables: Tables, model: Model, query: Query) -> list[Match]:
    matches: list[Match] = []
    for sample in tables.samples(index.candidates(tables, model, query)):
        if time.monotonic() > query.deadline:
            raise RefusedError("late", "the search ran past its deadline")
        both = sorted(matches + rank(sample, model, query), key=lambda m: (m.distance, m.id))
        matches = first_few(both, lambda match: match.case, query)
    return matches


def rank(sample: Sample, model: Model, query: Query) -> list[Match]:
    """The sample's best matches, by brute force."""
    parts = shares(query.points, model.points(sample.values, query.weights), query.weights).T
    totals = parts.sum(axis=1)
    order = np.lexsort((sample.ids, totals))
    return [
        Match(
            int(sample.ids[row]),
            str(sample.labels[row]),
            int(sample.cases[row]),
            float(totals[row]),
            dict(zip(query.weights, parts[row].tolist(), strict=True)),
        )
        for row in first_few(order.tolist(), sample.cases.item, query)
    ]


def first_few(ordered: Iterable[Item], case_of: Callable[[Item], int], query: Query) -> list[Item]:
    """The first `count`, passing over those of a case that has had its share."""
    seen: Counter[int] = Counter()
    chosen: list[Item] = []
    for item in ordered:
        seen[case := case_of(item)] += 1
        if seen[case] <= query.per_case:
            chosen.append(item)
            if len(chosen) == query.count:
                break
    return chosen
