"""A value whose experiment reaches a wrong function only through another one."""

import contextlib

import pytest

from clements.authoring.assignment import KIT, Assignment
from clements.authoring.wording import model_answer
from support import answered, grade_now, grader_of
from term.term_support import command

pytestmark = pytest.mark.xdist_group("value_through_functions")

NAME = "logistic_regression"
UPHILL = """
def gradient(X, y, w, b):
    miss = y - probabilities(X, w, b)
    return X.T @ miss / len(y), miss.mean()
"""
UNCALLED = "def margin_loss(X, t, w, b):\n    return 1.0"


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    command(root, "init", ".", "--only", NAME)
    right = {item.name: model_answer(item) for item in Assignment.load(KIT / NAME).declared}
    with contextlib.closing(grader_of(root, NAME)) as grader:

        def of(**answers):
            result = grade_now(grader, answered(root, right | answers, NAME))
            return {one.exercise: one for one in result.verdicts}

        yield of


def test_only_the_wrong_functions_lose_points(verdicts):
    found = verdicts(gradient=UPHILL, margin_loss=UNCALLED)
    assert {name for name, one in found.items() if not one.passed} == {"gradient", "margin_loss"}
    (note,) = found["workload"].notes
    assert "due to your `gradient`, which" in note


def test_a_value_that_does_not_follow_from_them_is_wrong(verdicts):
    assert not verdicts(gradient=UPHILL, workload="workload = [301, 301]")["workload"].passed


def test_equal_numbers_of_a_typed_value_are_traced_to_their_own_places(verdicts):
    """With every digit misread at even odds, all 300 are wrong and all 300 are handed over."""
    (experiment,) = (model_answer(item) for item in Assignment.load(KIT / NAME).values)
    found = verdicts(
        probabilities="def probabilities(X, w, b):\n    return np.full(len(X), 0.5)",
        predict="def predict(X, w, b, threshold=0.5):\n    return np.full(len(X), -1)",
        workload=f"{experiment}\nprint(workload)\nworkload = [300, 300]",
    )
    assert found["workload"].passed
