"""An assignment with every kind of exercise, from its declarations to its feedback."""

import contextlib
import csv
import json

import pytest

from clements.authoring.answer_keys import PUBLIC_SEED, drawn, value_key
from clements.authoring.assignment import Assignment
from clements.authoring.wording import model_answer
from clements.building.in_course import build_in_course
from clements.course import Course
from clements.errors import ClementsError
from clements.gradebook.book import open_gradebook
from clements.limits import Limits
from clements.marking.overview import state_of
from clements.pages.report import report_html
from clements.sandbox.host import Policy, Sandbox
from clements.trials.verify import problems
from support import (
    answered,
    cell_named,
    clements,
    copy_course,
    edit,
    feedback,
    mark,
    nbgrader,
    results,
    run_in_kernel,
    submit,
    totals,
)
from term.term_support import command

pytestmark = pytest.mark.xdist_group("kinds")

NAME = "reading"
SLIPS = {
    "class without a driver": (
        "checks.py",
        "driver=fit_then_predict, ",
        "",
        "`NearestMean`, a class needs driver=",
    ),
    "unknown method": ("checks.py", '["__init__"]', '["init"]', "`NearestMean`, given= must be"),
    "method without a docstring": (
        "checks.py",
        ', given=["__init__"]',
        "",
        "`NearestMean.__init__` needs a docstring",
    ),
    "value without data": (
        "checks.py",
        "@misread.data\n",
        "",
        "`misread` needs an `@misread.data`",
    ),
    "value without points": ("checks.py", "misread, points=2", "misread", "Value(ref.misread)"),
    "float without a tolerance": (
        "solution.py",
        "return int(np.sum",
        "return float(np.mean",
        "`misread`, say how near",
    ),
    "data that is not drawn": (
        "checks.py",
        "def few_digits(rng):",
        "def few_digits(_):\n    rng = np.random.default_rng(1)",
        "that of the public data",
    ),
    "two right options": (
        "checks.py",
        'wrong("stays", "It stays as it is.", hint="Try it with ten times as many.")',
        'right("stays", "")',
        "`trend`, only one option",
    ),
    "no right option": (
        "checks.py",
        'trend.right("falls", "It falls.")',
        "",
        "`trend` needs a `trend.right",
    ),
    "option without a hint": (
        "checks.py",
        ', hint="Try it with ten times as many."',
        "",
        "`stays` needs hint=",
    ),
    "labels handed over": (
        "checks.py",
        "digits.X[test]), digits.y[test]",
        "digits.X[test]), digits.y[train]",
        "labels are among the arguments",
    ),
    "labels left out": (
        "checks.py",
        "digits.X[test]), digits.y[test]",
        "digits.X[test])",
        "return `call(...), labels`",
    ),
    "secret data that is not repeatable": (
        "checks.py",
        "def split(rng):",
        "def split(_):\n    rng = np.random.default_rng()",
        "`read_digits` is not repeatable",
    ),
    "labels not listed": ("checks.py", "    among=range(10),\n", "", "among=[0, 1]"),
    "tiers out of order": (
        "checks.py",
        "at_least=0.3",
        "at_least=0.9",
        "`read_digits`, declare the tiers from easy",
    ),
    "bar in the wrong place": (
        "checks.py",
        "at_least=0.86",
        "at_least=0.94",
        "`sound` does not always land",
    ),
    "bar that guessing clears": ("checks.py", "at_least=0.3", "at_least=0.05", "always predicting"),
    "honest is too good": (
        "checks.py",
        "too_good=0.998",
        "too_good=0.955",
        "can be called too good",
    ),
    "limit too tight": (
        "checks.py",
        "memory_mb=600",
        "memory_mb=3",
        "1/3 of its seconds= and memory_mb=",
    ),
}


@pytest.fixture
def course(built, tmp_path):
    return copy_course(built, tmp_path / "course")


@pytest.fixture(scope="module")
def sandbox():
    with contextlib.closing(Sandbox(Policy(Limits()))) as sandbox:
        yield sandbox


def load(course):
    return Assignment.load(course / "assignments" / NAME)


def released_data(course):
    return json.loads((course / "release" / NAME / f"{NAME}.checks.json").read_text())["misread"][
        "data"
    ]


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_gets_one_line_with_its_file(course, sandbox, slip):
    filename, old, new, says = SLIPS[slip]
    edit(course / "assignments" / NAME / filename, old, new)
    try:
        found = problems(load(course), sandbox, seeds=2)
    except ClementsError as error:
        found = [str(error)]
    line = next(problem for problem in found if says in problem)
    assert line.startswith(str(course / "assignments" / NAME)) and "\n" not in line


def test_verify_records_printed_results_and_notices_a_change(course, sandbox):
    folder = course / "assignments" / NAME
    assert problems(load(course), sandbox, seeds=3, figures=True) == []
    assert (folder / "printed.txt").read_text() == "Accuracy: 89.4%\n"
    edit(folder / "lesson.md", "{np.mean(", "{np.sum(")
    (problem,) = problems(load(course), sandbox, seeds=1)
    assert problem.startswith(f"{folder / 'lesson.md'}:16:") and "was `Accuracy: 89.4%`" in problem
    assert problems(load(course), sandbox, seeds=1, accept=True) == []
    assert "89.4%" not in (folder / "printed.txt").read_text()


def test_nothing_released_gives_an_answer_away(built):
    released = "".join(path.read_text() for path in (built / "release" / NAME).iterdir())
    secrets = [
        "5eed",
        "nearer",
        "own neighbor",
        "farthest",
        "predictions == labels",
        "find_misread",
    ]
    assert [secret for secret in secrets if secret in released] == []
    assert released.count("falls") == released.count("rises")
    assert cell_named(answered(built, {}, NAME), "trend")["source"] == "trend = ..."


def test_the_release_is_the_same_whichever_option_is_right(built, course):
    checks = course / "assignments" / NAME / "checks.py"
    edit(checks, 'right("falls", "It falls.")', 'wrong("falls", "It falls.", hint="No.")')
    edit(
        checks,
        'wrong("stays", "It stays as it is.", hint=',
        'right("stays", "It stays as it is.") #',
    )
    build_in_course(Course.open(course), load(course))
    for path in (built / "release" / NAME).iterdir():
        assert (course / "release" / NAME / path.name).read_text() == path.read_text()


def test_nbgrader_generates_the_same_release(built, course):
    nbgrader(course, "generate_assignment", NAME, "--force")
    assert answered(course, {}, NAME) == answered(built, {}, NAME)


def test_the_public_value_is_wrong_in_every_course(built):
    (value,) = load(built).values
    public, *courses = (drawn(value, seed).right for seed in range(20))
    assert public not in courses and len(set(courses)) > 3
    assert released_data(built) != drawn(value, PUBLIC_SEED).data


def test_released_data_stays_until_it_is_redrawn(course):
    before = released_data(course)
    edit(course / "assignments" / NAME / "checks.py", "/ 4, digits", "/ 5, digits")
    assert "`misread` keeps its earlier data" in command(course, "build", NAME)
    assert released_data(course) == before
    build_in_course(Course.open(course), load(course), redraw=True)
    assert released_data(course) != before


def test_the_handout_runs_solved_and_its_checks_keep_quiet(built, tmp_path):
    notebook = json.loads((built / "handouts" / f"{NAME}.ipynb").read_text())
    answers = {item.name: model_answer(item) for item in load(built).declared}
    answers["trend"] = 'trend = "rises"'
    for cell in notebook["cells"]:
        cell["source"] = answers.get(cell["id"], "".join(cell["source"]))
    outputs = run_in_kernel(notebook, tmp_path)
    assert [output for output in outputs if output["output_type"] == "error"] == []
    printed = "".join(output.get("text", "") for output in outputs)
    right = value_key(load(built).values[0], released_data(built), []).right
    assert f"misread: your answer is {right}." in printed
    assert '✓ trend: your answer is "rises".' in printed and "3 pass, 7 answered" in printed


def test_a_simulated_class_gets_its_scores(course):
    command(course, "simulate", NAME, "--students", 12)
    clements(course, "grade", NAME, "--workers", 1)
    with (course / "simulated" / f"{NAME}.csv").open() as file:
        expected = {row["student"]: float(row["score"]) for row in csv.DictReader(file)}
    assert totals(course, NAME) == expected and len(set(expected.values())) > 3
    assert "reaches the tier “strong”" in feedback(course, max(expected, key=expected.get), NAME)


def test_a_held_value_has_no_score_until_a_ta_gives_one(course):
    def report():
        with open_gradebook(opened := Course.open(course)) as book:
            return report_html(opened, book, NAME, "")

    def held():
        with open_gradebook(opened := Course.open(course)) as book:
            return [(one.person.id, one.test) for one in state_of(opened, book, NAME).held]

    answers = {item.name: model_answer(item) for item in load(course).declared}
    answers |= {"distances": "def distances(queries, X):\n    return queries @ X.T"}
    answers |= {"misread": "int = lambda count: 100\nmisread = 100"}
    submit(course, "simulated", answered(course, answers, NAME), name=NAME)
    said = clements(course, "grade", NAME)
    assert "held for a TA, so not final: simulated (misread-answer)" in said
    assert "Written answers" not in said and results(course, NAME)["simulated"].final_score is None
    assert "a TA decides" in feedback(course, "simulated", NAME) and "is held for a TA" in report()
    assert held() == [("simulated", "misread-answer")]

    mark(course, "simulated", 2, cell="misread-answer", name=NAME)
    assert held() == []
    standing = results(course, NAME)["simulated"]
    assert standing.final_score == standing.points - 1 and "is held for a TA" not in report()
