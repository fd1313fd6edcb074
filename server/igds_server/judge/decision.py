"""From matches to a suggestion, or to no decision and the reason."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from igds.attributes import ATTRIBUTES
from igds.attributes.attribute import Measurements
from igds.protocol import CaseSuggestion, Match, Probe, Suggestion
from igds_server.judge.cohort import is_outsider
from igds_server.judge.evidence import explain
from igds_server.judge.metric import to_centres
from igds_server.judge.model import MAX_PER_CASE, VOTERS, Model
from igds_server.judge.pooling import FEWEST_PATIENTS, case_logits, case_scores, fewest_cells
from igds_server.judge.scores import Floats, log_odds, softmax
from igds_server.judge.visitors import Weighing, is_visitor


class Standard(NamedTuple):
    least_score: float
    temperature: float
    """Divides the log odds, which were calibrated on the atlas's own cells."""
    reach: float
    """Multiplies the distance past which a cell is unlike the atlas."""


AT_HOME = Standard(0.5, 1.0, 1.0)
# Set on the tuning halves of two other laboratories' pictures (docs/accuracy.md).
VISITOR = Standard(0.65, 2.0, 1.5)
UNSIZED_VISITOR = Standard(0.82, 2.0, 1.5)
"""Under a strange stain, little but size may part a lymphocyte from a monocyte."""

TIED = "tied vote"
UNLIKE = "unlike anything in the atlas"
UNSURE = "too near another class"
FOREIGN = "stained or photographed unlike the atlas"
OUTSIDER = "unlike the atlas's patients: another stain, camera or disease"
UNLEARNED_CLASS = "the atlas is still learning the nearest class"
NOT_PRACTICE = "the practice atlas judges only practice pictures"
TOO_SMALL = "the atlas has too few cases or classes"

_WEIGHTIEST = 5


def decide(
    model: Model,
    probe: Probe,
    measurements: Measurements,
    weighing: Weighing,
    matches: Sequence[Match],
    scope: str,
    synthetic: bool,
) -> Suggestion:
    """The vote of the nearest VOTERS matches (equation 14). `synthetic` is the atlas's."""
    weights, visitor = weighing
    voters = matches[:VOTERS]
    votes = dict(Counter(match.label for match in voters).most_common())
    # It has no scores, which would lend weight to a cell that the atlas can't judge.
    silent = Suggestion(None, None, scope, votes=votes, synthetic=synthetic or probe.synthetic)
    if reason := _unfit(probe, synthetic):
        return replace(silent, reason=reason)
    if len(model.classes) < 2 or len(voters) <= MAX_PER_CASE:
        return replace(silent, reason=TOO_SMALL)
    leader, *others = votes
    if leader not in model.classes:
        return replace(silent, reason=UNLEARNED_CLASS)
    if visitor and not all(ATTRIBUTES[name].portable for name in weights):
        return replace(silent, reason=FOREIGN)
    plan, standard = model.plan_of(weights), _standard(visitor, measurements)
    if np.mean([match.distance for match in voters]) > standard.reach * plan.farthest:
        return replace(silent, reason=UNLIKE)

    tally = np.array([votes.get(label, 0) for label in model.classes])
    odds = log_odds(plan, tally, to_centres(model, measurements, weights))
    scores = _ranked(model.classes, softmax(odds / standard.temperature))
    likeliest, rival = list(scores)[:2]
    why = explain(model, measurements, likeliest, rival)
    caveat = FOREIGN if visitor else None
    scored = replace(silent, scores=scores, runner_up=rival, why=why, caveat=caveat)
    if others and votes[others[0]] == votes[leader]:
        return replace(scored, reason=TIED)
    if scores[leader] <= standard.least_score:
        return replace(scored, reason=caveat or UNSURE, caveat=None)
    return replace(scored, label=leader)


def decide_case(
    model: Model,
    probes: Sequence[Probe],
    measurements: Sequence[Measurements],
    scope: str,
    synthetic: bool,
) -> CaseSuggestion:
    marked = synthetic or any(probe.synthetic for probe in probes)

    def refused(reason: str) -> CaseSuggestion:
        return CaseSuggestion(None, reason, scope, synthetic=marked)

    if (pooling := model.pooling) is None:
        return refused(f"this atlas has no diagnosis with {FEWEST_PATIENTS} patients")
    fit = [i for i, probe in enumerate(probes) if not _unfit(probe, synthetic)]
    if not fit:
        return refused(next((_unfit(p, synthetic) for p in probes), None) or "no cell found")
    fit = _distinct(fit, measurements)
    cells = [measurements[i] for i in fit]
    if np.mean([is_visitor(model, cell) for cell in cells]) > 0.5:
        return refused(FOREIGN)
    if len(cells) < (fewest := fewest_cells(pooling)):
        return refused(f"too few cells: {len(cells)} usable, and this atlas needs {fewest}")
    if is_outsider(pooling.cohorts, cells):
        return refused(OUTSIDER)
    scores = _ranked(pooling.diagnoses, case_scores(pooling, cells))
    leader, rival = (pooling.diagnoses.index(label) for label in list(scores)[:2])
    label = pooling.diagnoses[leader]
    if pooling.patients[leader] < FEWEST_PATIENTS:
        return refused(f"the nearest diagnosis has fewer than {FEWEST_PATIENTS} patients")
    if scores[label] <= AT_HOME.least_score:
        return CaseSuggestion(None, "the cells disagree", scope, scores, synthetic=marked)
    alone = np.array([case_logits(pooling, [cell]) for cell in cells])
    weightiest = np.argsort(alone[:, rival] - alone[:, leader], kind="stable")[:_WEIGHTIEST]
    return CaseSuggestion(label, None, scope, scores, [fit[i] for i in weightiest], marked)


def _distinct(positions: list[int], measurements: Sequence[Measurements]) -> list[int]:
    """A cell that is given twice counts once."""
    first: dict[bytes, int] = {}
    for i in positions:
        first.setdefault(b"".join(rows.tobytes() for rows in measurements[i].values()), i)
    return list(first.values())


def _standard(visitor: bool, measurements: Measurements) -> Standard:
    if not visitor:
        return AT_HOME
    return VISITOR if any(ATTRIBUTES[name].sized for name in measurements) else UNSIZED_VISITOR


def _unfit(probe: Probe, synthetic_atlas: bool) -> str | None:
    return NOT_PRACTICE if synthetic_atlas and not probe.synthetic else probe.defect


def _ranked(labels: list[str], scores: Floats) -> dict[str, float]:
    return {labels[i]: round(float(scores[i]), 4) for i in np.argsort(-scores, kind="stable")}
