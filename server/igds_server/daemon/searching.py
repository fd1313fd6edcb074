"""Answering a search, or a whole case."""

import numpy as np

from igds.attributes import ATTRIBUTES, VERSION
from igds.attributes.attribute import MAX_ROWS, Measurements
from igds.errors import IgdsError
from igds.protocol import Case, CaseSuggestion, Found, Probe, RefusedError, Search, Suggestion
from igds_server.atlas.tables import Tables
from igds_server.judge.decision import decide, decide_case
from igds_server.judge.model import MAX_PER_CASE, VOTERS
from igds_server.judge.visitors import weigh
from igds_server.search.query import Index, Query
from igds_server.search.ranking import nearest

LARGEST_VALUE = 60_000
"""Far past any measurement. It fits the half precision of a copy of the starter atlas."""

UNLEARNED = "the atlas has not learned from any cells yet"
UNMEASURED = "the chosen attributes can't be measured on this cell"
RESTRICTED = "the search was restricted to one class"
OF_A_MATCH = "the search was for more like a reference cell"


def unpack(probe: Probe) -> Measurements:
    if probe.version != VERSION:
        raise IgdsError(
            f"the client measures by version {probe.version} and the daemon by {VERSION}; "
            "install the same release on both"
        )
    _check_names(list(probe.measurements))
    measurements = {}
    for name, data in probe.measurements.items():
        size = ATTRIBUTES[name].size
        rows, rest = divmod(len(data), 4 * size)
        if rest or not 1 <= rows <= MAX_ROWS:
            raise IgdsError(f"{name} must be 1 to {MAX_ROWS} rows of {size} float32 values")
        measurements[name] = np.frombuffer(data, "<f4").reshape(rows, size)
    everything = np.frombuffer(b"".join(probe.measurements.values()), "<f4")
    if not (np.abs(everything) <= LARGEST_VALUE).all():
        raise IgdsError(f"measurements must be finite, and within ±{LARGEST_VALUE:,}")
    return measurements


def search(index: Index, tables: Tables, request: Search, deadline: float) -> Found:
    facts, model = tables.facts(), tables.model()
    probe = request.query if isinstance(request.query, Probe) else None
    synthetic = facts.synthetic or bool(probe and probe.synthetic)

    def undecided(reason: str) -> Suggestion:
        return Suggestion(None, reason, facts.scope, synthetic=synthetic)

    measurements = (
        unpack(request.query)
        if isinstance(request.query, Probe)
        else _reference(tables, request.query)
    )
    _check_names(request.attributes or [])
    if request.label is not None and request.label not in facts.classes:
        raise RefusedError("missing", f"the atlas has no class {request.label}")
    if model is None:
        return Found([], undecided(UNLEARNED), facts.revision)
    weighing = weigh(model, measurements, request.attributes)
    if not (weights := weighing.weights):
        return Found([], undecided(UNMEASURED), facts.revision)
    points = model.points(measurements, weights)
    count = max(request.count, VOTERS) if probe else request.count + 1
    filters = request.label, request.exclude_case
    query = Query(points, weights, count, MAX_PER_CASE, *filters, deadline)
    matches = nearest(index, tables, model, query)
    if probe is None:
        matches = [match for match in matches if match.id != request.query]
        suggestion = undecided(OF_A_MATCH)
    elif request.label is not None:
        suggestion = undecided(RESTRICTED)
    else:
        suggestion = decide(
            model, probe, measurements, weighing, matches, facts.scope, facts.synthetic
        )
    return Found(matches[: request.count], suggestion, facts.revision)


def judge_case(tables: Tables, request: Case) -> CaseSuggestion:
    facts, model = tables.facts(), tables.model()
    measurements = [unpack(probe) for probe in request.probes]
    if model is None:
        return CaseSuggestion(None, UNLEARNED, facts.scope, synthetic=facts.synthetic)
    return decide_case(model, request.probes, measurements, facts.scope, facts.synthetic)


def _reference(tables: Tables, cell: int) -> Measurements:
    sample = tables.sample([cell])
    if not sample:
        raise RefusedError("missing", f"the atlas has no labelled cell {cell}")
    return sample.measurements(0)


def _check_names(names: list[str]) -> None:
    if unknown := [name for name in names if name not in ATTRIBUTES]:
        raise IgdsError(f"there is no attribute {unknown[0]}; choose from {', '.join(ATTRIBUTES)}")
