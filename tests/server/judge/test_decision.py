import numpy as np
import pytest
from msgspec.structs import replace

from igds.protocol import Match, Probe
from igds_server.judge import decision
from igds_server.judge.decision import decide, decide_case
from igds_server.judge.learning import learn
from igds_server.judge.pooling import is_benign
from igds_server.judge.visitors import Weighing
from tests.server.judge.samples import sample

PROBE = Probe(1, {}, "option")


@pytest.fixture(scope="module")
def model():
    return learn(sample({"area": 6}), diagnoses=True)


def area(value):
    return {"area": np.array([[value]], np.float32)}


def judged(model, labels, value=0.0, distance=0.3, probe=PROBE, synthetic=False):
    matches = [Match(i, label, i, distance, {}) for i, label in enumerate(labels)]
    return decide(
        model, probe, area(value), Weighing({"area": 1.0}, False), matches, "tests", synthetic
    )


def test_seven_vote_and_the_eighth_does_not(model):
    suggestion = judged(model, "aaaabbbb")
    assert (suggestion.label, suggestion.votes, suggestion.scope) == (
        "a",
        {"a": 4, "b": 3},
        "tests",
    )
    assert sum(suggestion.scores.values()) == pytest.approx(1, abs=1e-3)


def test_a_unanimous_vote_still_names_the_runner_up_and_why(model):
    suggestion = judged(model, "ccccccc", value=11.5)
    (evidence,) = suggestion.why
    assert (suggestion.runner_up, evidence.favours) == ("b", "c")
    assert (evidence.name, evidence.value, evidence.unit) == ("nuclear area", 11.5, "µm²")
    assert evidence.ranges["c"] == pytest.approx((10.7, 13.3), abs=0.6)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"labels": "aaabbbc"}, decision.TIED),
        ({"labels": "aaaaaaa", "distance": 9}, decision.UNLIKE),
        ({"labels": "aaaabbb", "value": 6}, decision.UNSURE),
        ({"labels": "aaa"}, decision.TOO_SMALL),
        ({"labels": "zzzzzzz"}, decision.UNLEARNED_CLASS),
        ({"labels": "aaaaaaa", "synthetic": True}, decision.NOT_PRACTICE),
        ({"labels": "aaaaaaa", "probe": replace(PROBE, defect="out of focus")}, "out of focus"),
    ],
)
def test_no_decision_has_its_reason(model, arguments, reason):
    suggestion = judged(model, **arguments)
    assert (suggestion.label, suggestion.reason) == (None, reason)


def case_of(model, values, probe=PROBE):
    return decide_case(model, [probe] * len(values), [area(v) for v in values], "tests", False)


def test_a_case_names_the_cells_that_weighed_most(model):
    suggestion = case_of(model, [11, 13.2, 11.8, 12.5])
    assert (suggestion.label, suggestion.weightiest) == ("c", [1, 3, 2, 0])


def test_the_number_of_cells_does_not_enter_a_case(model):
    assert case_of(model, [1, 2, 5]).scores == case_of(model, [1, 2, 5] * 30).scores


def test_a_case_of_blurred_cells_gets_no_decision(model):
    assert case_of(model, [12, 12], replace(PROBE, defect="out of focus")).reason == "out of focus"


def test_kinds_of_cell_give_no_diagnosis():
    assert case_of(learn(sample({"area": 6})), [0, 0]).label is None


def test_a_diagnosis_needs_five_patients():
    cells = sample({"area": 6}, ("a", "b"))
    model = learn(cells.take(cells.cases < 14), diagnoses=True)
    assert case_of(model, [0, 0]).label == "a"
    assert "fewer than 5 patients" in case_of(model, [6, 6]).reason


def test_a_class_reassures_by_its_first_word_however_that_is_set_apart():
    assert all(map(is_benign, ["Normal", "reactive_lymphocytosis", "Benign, viral", "0-healthy"]))
    assert not any(map(is_benign, ["normoblast", "non-reactive", "abnormal", "CLL"]))
