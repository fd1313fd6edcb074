import tracemalloc

import pytest

from igds.errors import IgdsError
from igds_server.judge import evaluation
from igds_server.judge.evaluation import Outcome, cross_validate, judge_cells
from igds_server.judge.learning import learn
from igds_server.judge.report import coverage_curve, interval, render_report
from tests.server.judge.samples import sample


def cells_of(known, attributes):
    return [cell for fold in cross_validate(known, attributes, False) for cell in fold.cells]


def test_every_cell_is_judged_once_and_clear_classes_are_right():
    cells = cells_of(sample({"area": 10}), ["area"])
    assert sorted(cell.id for cell in cells) == list(range(120))
    assert evaluation.balanced_accuracy(cells) > 0.95


def test_recognising_the_patient_earns_nothing():
    lookalikes = sample({"morphology": 0}, cells=8, case_spread=5)
    assert evaluation.balanced_accuracy(cells_of(lookalikes, ["morphology"])) < 0.5


def test_a_large_fold_is_judged_through_tiles_to_the_same_outcomes(request):
    known, asked = (sample({"area": 2, "colour": 1}, seed=seed) for seed in (0, 1))
    model = learn(known)
    plainly = judge_cells(model, known, asked, ["area", "colour"])
    request.getfixturevalue("tiled")
    assert judge_cells(model, known, asked, ["area", "colour"]) == plainly


def test_a_fold_never_holds_every_pair_of_cells_in_memory():
    known, asked = sample({"area": 2}, cases=750), sample({"area": 2}, cases=25, seed=1)
    model = learn(asked)
    tracemalloc.start()
    judge_cells(model, known, asked, ["area"])
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < len(known) * len(asked)


def test_no_decision_is_not_right_and_not_a_false_negative():
    outcomes = [
        Outcome(0, "CLL", "CLL", {}),
        Outcome(1, "CLL", None, {}),
        Outcome(2, "CLL", "normal", {}),
        Outcome(3, "CLL", "CLL", {}),
        Outcome(4, "normal", "normal", {}),
    ]
    assert evaluation.rates(outcomes)["CLL"] == {"CLL": 0.5, "normal": 0.25, "no decision": 0.25}
    assert evaluation.balanced_accuracy(outcomes) == 0.75
    assert evaluation.false_negatives(outcomes, {"normal"}) == 0.25


def test_an_attribute_that_the_atlas_lacks_is_named():
    with pytest.raises(IgdsError, match="has size"):
        cells_of(sample({"area": 1}), ["size"])


def test_limits_are_clopper_pearsons():
    assert interval(0, 10) == pytest.approx((0, 1 - 0.025**0.1))


def test_coverage_takes_the_surest_first():
    outcomes = [Outcome(0, "a", "b", {"b": 0.6}), Outcome(1, "a", "a", {"a": 0.9})]
    assert coverage_curve(outcomes) == [(0.5, 1.0), (1.0, 0.5)]


def test_a_class_name_stays_text_in_the_report():
    names = ["area", "colour", "ratio"]
    known = sample(dict.fromkeys(names, 1), ("<script>", "b"), cases=5)
    outcomes = {"cell": cells_of(known, names)}
    page = render_report("atlas", "tests", names, known, outcomes, set(), lambda ids: [])
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "weight of colour" in page
