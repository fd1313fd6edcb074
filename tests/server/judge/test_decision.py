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


def test_a_cell_given_twice_counts_once(model):
    assert case_of(model, [1, 2, 5]).scores == case_of(model, [1, 2, 5] * 30).scores != {}
    assert case_of(model, [12] * 30).reason == "too few cells: 1 usable, and this atlas needs 2"


@pytest.mark.parametrize(("centre", "label"), [(0, "reactive"), (3, "malignant")])
def test_fewer_cells_soften_either_diagnosis_and_more_add_nothing(centre, label):
    model = learn(sample({"area": 3}, ("reactive", "malignant"), cells=20), diagnoses=True)

    def of(count):
        """The same mean and SD, whatever the count."""
        steps = np.linspace(-1, 1, count)
        return case_of(model, centre + steps / steps.std(ddof=1))

    assert [of(count).label for count in (9, 10, 20, 200)] == [None, label, label, label]
    assert of(9).scores == {}
    assert of(10).scores[label] < of(15).scores[label] < of(20).scores[label]
    assert of(200).scores == pytest.approx(of(20).scores, abs=1e-4)


def test_twenty_patients_support_no_score_over_21_in_22():
    model = learn(sample({"area": 20}, ("a", "b")), diagnoses=True)
    assert 0.94 < case_of(model, [19, 20, 21, 22]).scores["b"] <= 21 / 22


def test_a_shift_too_slight_to_see_in_a_cell_is_seen_in_a_patient():
    cells = sample({"morphology": 4}, ("a", "b"), cases=30, cells=20, case_spread=0.2)
    model = learn(cells.take(cells.cases % 3 > 0), diagnoses=True, only=[])

    def of(case, shift):
        rows = cells.values["morphology"][cells.cases == case] + np.float32(shift)
        return decide_case(model, [PROBE] * 20, [{"morphology": r[None]} for r in rows], "", False)

    held_out = range(0, 60, 3)
    assert all(of(case, 0).label for case in held_out)
    for shifted in (of(case, 0.5) for case in held_out):
        assert (shifted.label, shifted.reason, shifted.scores) == (None, decision.OUTSIDER, {})


def test_a_case_of_blurred_cells_gets_no_decision(model):
    assert case_of(model, [12, 12], replace(PROBE, defect="out of focus")).reason == "out of focus"


def test_kinds_of_cell_give_no_diagnosis():
    assert case_of(learn(sample({"area": 6})), [0, 1]).label is None


def test_a_diagnosis_needs_five_patients():
    cells = sample({"area": 6}, ("a", "b"))
    model = learn(cells.take(cells.cases < 14), diagnoses=True)
    assert case_of(model, [-1, 0, 1]).label == "a"
    assert "fewer than 5 patients" in case_of(model, [5, 6, 7]).reason


def test_a_class_reassures_by_its_first_word_however_that_is_set_apart():
    assert all(map(is_benign, ["Normal", "reactive_lymphocytosis", "Benign, viral", "0-healthy"]))
    assert not any(map(is_benign, ["normoblast", "non-reactive", "abnormal", "CLL"]))
