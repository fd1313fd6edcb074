"""Cross-validation (section 8): everything is learned inside the fold, and no case is split."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from igds.attributes import ATTRIBUTES, VERSION
from igds.attributes.attribute import Measurements
from igds.errors import IgdsError
from igds.protocol import Probe, Suggestion
from igds_server.judge.decision import decide, decide_case
from igds_server.judge.learning import learn
from igds_server.judge.model import MAX_PER_CASE, VOTERS, Model
from igds_server.judge.sample import Sample, folds
from igds_server.judge.visitors import weigh
from igds_server.search.exact import searcher
from igds_server.search.query import Query
from igds_server.search.ranking import rank

FOLDS = 10
NO_DECISION = "no decision"

_PROBE = Probe(VERSION, {}, "unknown")  # A reference cell has no defect to report.


@dataclass(frozen=True)
class Outcome:
    """What was suggested for one cell, or for one case."""

    id: int
    truth: str
    label: str | None
    scores: dict[str, float]
    nearest: int | None = None

    @property
    def leader(self) -> str | None:
        """The likeliest class, even where it was not suggested."""
        return self.label or next(iter(self.scores), None)

    @property
    def score(self) -> float:
        return self.scores[self.leader] if self.leader else 0.0


@dataclass(frozen=True)
class Fold:
    cells: list[Outcome]
    cases: list[Outcome]
    """Empty unless the labels are diagnoses."""


def cross_validate(
    sample: Sample, attributes: list[str], diagnoses: bool, count: int = FOLDS, seed: int = 0
) -> Iterator[Fold]:
    if len(np.unique(sample.labels)) < 2 or len(np.unique(sample.cases)) < 3:
        raise IgdsError("Cross-validation needs at least two classes and three cases.")
    if all(name not in sample.values or np.isnan(sample.values[name]).all() for name in attributes):
        raise IgdsError(f"No cell of this atlas has {' or '.join(attributes)}.")
    fold_of = folds(sample, count, seed)
    for fold in np.unique(fold_of):
        known, asked = sample.take(fold_of != fold), sample.take(fold_of == fold)
        model = learn(known, diagnoses, attributes)
        cells = judge_cells(model, known, asked, attributes)
        yield Fold(cells, judge_cases(model, asked) if diagnoses else [])


def judge_cells(model: Model, known: Sample, asked: Sample, attributes: list[str]) -> list[Outcome]:
    """By the daemon's own search and decision."""
    chosen = None if set(attributes) == set(ATTRIBUTES) else attributes
    search, outcomes = searcher(known, model), []
    for row, cell in enumerate(asked.ids.tolist()):
        measurements = asked.measurements(row)
        matches, suggestion = [], Suggestion(None, None, "")
        weighing = weigh(model, measurements, chosen)
        if weights := weighing.weights:
            query = Query(model.points(measurements, weights), weights, VOTERS, MAX_PER_CASE)
            matches = rank(known.take(np.searchsorted(known.ids, search(query))), model, query)
            suggestion = decide(model, _PROBE, measurements, weighing, matches, "", False)
        truth, nearest = str(asked.labels[row]), matches[0].id if matches else None
        outcomes.append(Outcome(cell, truth, suggestion.label, suggestion.scores, nearest))
    return outcomes


def judge_cases(model: Model, asked: Sample) -> list[Outcome]:
    outcomes = []
    for case in np.unique(asked.cases).tolist():
        rows = np.flatnonzero(asked.cases == case)
        cells: list[Measurements] = [asked.measurements(row) for row in rows.tolist()]
        suggestion = decide_case(model, [_PROBE] * len(cells), cells, "", False)
        truth = str(asked.labels[rows[0]])
        outcomes.append(Outcome(case, truth, suggestion.label, suggestion.scores))
    return outcomes


def confusion(outcomes: list[Outcome]) -> dict[str, dict[str, int]]:
    """True class, then suggested class or NO_DECISION, to a count."""
    truths = sorted({outcome.truth for outcome in outcomes})
    classes = sorted({*truths, *(outcome.label for outcome in outcomes if outcome.label)})
    counts = Counter((outcome.truth, outcome.label or NO_DECISION) for outcome in outcomes)
    return {truth: {c: counts[truth, c] for c in [*classes, NO_DECISION]} for truth in truths}


def rates(outcomes: list[Outcome]) -> dict[str, dict[str, float]]:
    """The paper's Table 2: each row of the confusion matrix as chances."""
    return {
        truth: {label: count / sum(row.values()) for label, count in row.items()}
        for truth, row in confusion(outcomes).items()
    }


def balanced_accuracy(outcomes: list[Outcome]) -> float:
    """The mean over classes. No decision counts as not right."""
    return float(np.mean([row[truth] for truth, row in rates(outcomes).items()]))


def undecided(outcomes: list[Outcome]) -> float:
    return sum(outcome.label is None for outcome in outcomes) / len(outcomes)


def false_negatives(outcomes: list[Outcome], benign: set[str]) -> float | None:
    """The share of all that is not benign that was called benign; None without both kinds."""
    sick = [outcome for outcome in outcomes if outcome.truth not in benign]
    if not 0 < len(sick) < len(outcomes):
        return None
    return sum(outcome.label in benign for outcome in sick) / len(sick)
