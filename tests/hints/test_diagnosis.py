"""Finding the line in grading: what it finds, what it keeps from the student, and the report."""

import dataclasses

import numpy as np
import pytest
from hints_support import LEARNERS, graded, judge_of, told

from clements.diagnosis import locating
from clements.sandbox.channel import Child
from clements_student.repairing.bench import Bench
from clements_student.repairing.places import places
from clements_student.repairing.program import read
from clements_student.repairing.search import find_repair
from clements_student.repairing.sheltering import sheltered
from support import NAME, RIGHT, answered, clements, feedback, submit, totals

pytestmark = pytest.mark.xdist_group("diagnosis")


def graded_learner(sandbox, name):
    row = LEARNERS[name]
    return graded(sandbox, row["assignment"], row["function"], row["code"])


def searched(sandbox, name):
    """The lines that a search in this process names, and the work that it takes."""
    row = LEARNERS[name]
    keys = judge_of(sandbox, row["assignment"]).key.exercises
    key, listing = next(key for key in keys if key.name == row["function"]), read(row["code"])
    cases = [case for part in key.parts for case in part.examples + part.showable]
    bench = Bench(key.name, listing.program, {"sigmoid": lambda z: 1 / (1 + np.exp(-z))}, cases)
    solutions = [read(text).program for text in (key.solution, *key.also_right)]
    with sheltered():
        repaired = find_repair(bench, listing.program, solutions)
    return [place.number for place in places(listing, repaired)] if repaired else [], bench.work


NEEDS_A_FRAGMENT = """
def entropy(y):
    counts = np.unique(y, return_counts=True)[1]
    shares = counts / counts.sum()
    return shares.max() - shares.min()
"""


def test_a_fragment_of_the_reference_finds_a_line_and_stays_with_staff(sandbox):
    assert "Line" not in str(told("decision_trees", "entropy", NEEDS_A_FRAGMENT))
    verdict = graded(sandbox, "decision_trees", "entropy", NEEDS_A_FRAGMENT)
    assert [(place.number, place.look_at) for place in verdict.places] == [(4, "what it returns")]
    assert "log2" in verdict.repair.lines
    assert "log2" not in repr(dataclasses.replace(verdict, repair=None))


@pytest.mark.parametrize(
    ("name", "right_lines"),
    [("A07", {2}), ("A28", {4, 5}), ("A43", {5, 8}), ("A48", {2, 3, 5}), ("C09", {3, 4, 5, 6, 7})],
)
def test_a_right_line_is_not_blamed_to_make_room_for_the_reference(sandbox, name, right_lines):
    assert not right_lines & {place.number for place in graded_learner(sandbox, name).places}


@pytest.mark.parametrize("name", ["A20", "A33", "C20"])
def test_a_last_line_that_works_everything_out_anew_is_no_repair(sandbox, name):
    assert searched(sandbox, name)[0] == []


def test_results_in_another_order_are_one_place(sandbox):
    found = graded_learner(sandbox, "C09").places
    assert [(place.number, place.look_at) for place in found] == [(8, "the order of things")]


def test_a_search_on_arrays_ends_soon_after_its_leads_stop_gaining(sandbox):
    lines, work = searched(sandbox, "A07")
    assert lines == [] and 1000 < work < 8000


def test_the_reference_in_place_of_the_students_work_is_no_repair(sandbox):
    code = "def scores(X, w, b):\n    total = np.sort(X).cumsum(1)[:, 0]\n    return total"
    assert graded(sandbox, "linear_classifiers", "scores", code).repair is None


@pytest.mark.parametrize("body", ["return", "return 0", "pass"])
def test_a_function_that_is_hardly_begun_gets_no_place(sandbox, body):
    code = f"def recall(y, y_pred):\n    {body}"
    assert graded(sandbox, "metrics", "recall", code).places == ()


@pytest.fixture
def searches(monkeypatch):
    """Each request for a search, with all that its child had been sent by then."""
    sent, found, ask = {}, [], Child.ask

    def noting(child, verb, args, *more, **options):
        sent.setdefault(child, []).append(args)
        found.extend([repr(sent[child])] * (verb == "repair"))
        return ask(child, verb, args, *more, **options)

    monkeypatch.setattr(Child, "ask", noting)
    return found


@pytest.mark.parametrize("name", ["A04", "A02"])
def test_there_is_no_search_for_a_known_mistake_or_a_right_answer(sandbox, searches, name):
    graded_learner(sandbox, name)
    assert searches == []


def test_the_search_sees_no_hidden_input_and_no_other_cell(sandbox, searches):
    code = f"scratch = 'not needed'\n{NEEDS_A_FRAGMENT}"
    graded(sandbox, "decision_trees", "entropy", code)
    (seen,) = searches
    key = next(k for k in judge_of(sandbox, "decision_trees").key.exercises if k.name == "entropy")
    assert repr(key.parts[0].showable[0].call) in seen and "not needed" not in seen
    assert not any(repr(case.call) in seen for part in key.parts for case in part.hidden)


@pytest.mark.parametrize(
    "looks", ["import sys", "entropy.__code__", "globals()", "getattr(y, 'size')", "peek"]
)
def test_code_that_could_look_around_is_not_searched(sandbox, searches, looks):
    code = NEEDS_A_FRAGMENT.replace("    shares = ", f"    {looks}\n    shares = ")
    verdict = graded(sandbox, "decision_trees", "entropy", f"peek = open\n{code}")
    assert searches == [] and not verdict.passed and not verdict.places


@pytest.mark.parametrize(
    ("reply", "lines"),
    [
        ("return 'the reference'", []),  # It does not pass.
        ("return shares @ np.log2(1 / shares) + 0 * len('the reference')", [4]),
    ],
)
def test_whatever_the_search_replies_only_own_lines_are_shown(sandbox, monkeypatch, reply, lines):
    forged = NEEDS_A_FRAGMENT.replace("return shares.max() - shares.min()", reply)
    monkeypatch.setattr(locating, "_search", lambda *_: locating.read(forged))
    verdict = graded(sandbox, "decision_trees", "entropy", NEEDS_A_FRAGMENT)
    assert [place.number for place in verdict.places] == lines
    assert "reference" not in repr(dataclasses.replace(verdict, repair=None))


def test_a_search_that_runs_out_of_time_changes_nothing_but_the_places(sandbox, monkeypatch):
    found = graded_learner(sandbox, "A15")
    monkeypatch.setattr(locating, "SECONDS_PER_SUBMISSION", 1e-9)
    assert found.places
    assert graded_learner(sandbox, "A15") == dataclasses.replace(found, places=(), repair=None)


def test_feedback_has_the_line_and_the_report_has_the_repair(course):
    answers = {
        "ann": "def centered(X):\n    middle = np.max(X, axis=0)\n    return X - middle",
        "bob": "def centered(X):\n    m = np.mean(X, axis=0)\n    return X + m",
        "cy": "def centered(table):\n    out = table + table.mean(0)\n    return out",
    }
    for student, code in answers.items():
        submit(course, student, answered(course, RIGHT | {"centered": code}))
    clements(course, "grade", NAME, "--workers", 1)
    assert set(totals(course).values()) == {5}
    page = feedback(course, "bob")
    assert "Line 3 of <code>centered</code>: look at an operator" in page
    handed_back = page + (course / "autograded" / "bob" / NAME / f"{NAME}.ipynb").read_text()
    assert "X - m" not in handed_back

    clements(course, "report", NAME)
    report = next(course.rglob(f"reports/{NAME}.html")).read_text()
    (together,) = (card for card in report.split('"card unnamed"') if "2 students" in card[:300])
    assert "bob, cy" in together and "+     return X - m" in together
