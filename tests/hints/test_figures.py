"""No answer that passes its checks crashes a figure."""

import ast
import re

import numpy as np
import pytest
from hints_support import solved_notebook

from clements.authoring.assignment import KIT, Assignment, names_in
from clements.sandbox.packing import pack, unpack
from clements_student import Checks
from clements_student.baggage import baggage
from clements_student.cases import failures
from clements_student.comparing import NUMBER
from clements_student.trying import try_cases
from clements_student.yours import Yours, tidier


def awkward(value):
    """The same numbers as floats in nested lists, with each flat array or number as a column."""
    if isinstance(value, tuple | list):
        return [awkward(item) for item in value]
    if isinstance(value, np.ndarray | float):
        array = np.asarray(value, dtype=float)
        return (array.reshape(-1, 1) if array.ndim <= 1 else array).tolist()
    return value


def as_lists(value):
    if isinstance(value, tuple | list):
        return [as_lists(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


def in_form(form, function):
    return lambda *args, **keywords: form(function(*args, **keywords))


def functions_of(assignment):
    return [item for item in assignment.exercises if not isinstance(item.function, type)]


@pytest.mark.parametrize("name", names_in(KIT))
def test_a_lesson_calls_answers_only_through_yours(name):
    assignment = Assignment.load(KIT / name)
    lesson = (assignment.folder / "lesson.md").read_text(encoding="utf-8")
    code = ast.parse("\n".join(re.findall(r"^```python.*?\n(.*?)^```", lesson, re.M | re.S)))
    names = {node.id for node in ast.walk(code) if isinstance(node, ast.Name)}
    assert not names & {exercise.name for exercise in functions_of(assignment)}


@pytest.mark.parametrize("name", names_in(KIT))
def test_every_accepted_form_reaches_a_figure_as_the_reference_has_it(name, monkeypatch):
    assignment, notebook = Assignment.load(KIT / name), {}
    monkeypatch.chdir(assignment.folder)
    notebook["check"], yours = Checks(name, notebook), Yours(notebook)
    for exercise in functions_of(assignment):
        cases = [case for part in assignment.parts[exercise.name] for case in part.examples]
        if all(case.rule.driver for case in cases) or exercise.name == "sample_gaussian":
            continue  # The checks record no result of its own: a sample is too long.
        # A sigmoid may be given a column, so a column from it stays one.
        for form in (as_lists,) if exercise.name == "sigmoid" else (awkward, as_lists):
            notebook[exercise.name] = answer = in_form(form, exercise.function)
            if failures(try_cases(answer, cases)):
                continue
            for case in cases:
                tidy, right = (
                    results_of(function, case)
                    for function in (getattr(yours, exercise.name), exercise.function)
                )
                assert tidy == right, exercise.name


def results_of(function, case):
    """The form of each result on the way, since a driver's own may hide it."""
    found = []

    def noting(*args, **keywords):
        result = function(*args, **keywords)
        found.append(form_of(result))
        return result

    try_cases(noting, [case])
    return found


def form_of(value):
    if isinstance(value, tuple | list):
        return type(value), [form_of(item) for item in value]
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype.kind
    return "number" if isinstance(value, NUMBER) else type(value)


@pytest.mark.parametrize(
    ("examples", "result", "tidy"),
    [
        ([(np.ones(2), 0.5)], [[[3], [4]], [7]], (np.array([3.0, 4.0]), 7.0)),
        ([np.arange(2)], [1.0, 0.0], np.array([1, 0])),
        ([np.arange(2)], [0.5, np.nan], np.array([0.5, np.nan])),
        ([np.ones(2), np.ones((2, 2))], [[1], [2]], np.array([[1.0], [2.0]])),
        ([np.ones(2)], np.eye(2), np.eye(2)),
        ([[3, 5], []], np.array([4.0]), [4]),
        ([(0, 0.5)], None, None),
        ([], [1], [1]),
    ],
)
def test_tidying_changes_the_form_and_never_a_number(examples, result, tidy):
    assert repr(tidier(examples)(result)) == repr(tidy)


def test_a_learner_may_call_an_answer_as_the_figures_do(monkeypatch):
    monkeypatch.chdir(KIT / "metrics")
    learner = "def learner(y): return yours.recall(y, y)"
    notebook = solved_notebook("metrics", "large = np.zeros(10**4)", learner)
    notebook |= {"check": Checks("metrics", notebook), "yours": Yours(notebook)}
    assert baggage("learner", notebook).fault() == ""
    assert unpack(pack(notebook["learner"]))(np.array([0, 1])) == 1


def test_an_answer_that_hands_lists_to_another_crashes_no_figure(monkeypatch):
    monkeypatch.chdir(KIT / "decision_trees")
    notebook = solved_notebook("decision_trees", "def gini(y): return y.size")
    notebook["check"] = Checks("decision_trees", notebook)
    assert Yours(notebook).gini([0, 1, 1]) == 3
