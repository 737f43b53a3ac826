"""What an instructor is told when an assignment of their own is wrong, and what is never lost."""

import contextlib
import json

import pytest
from nbgrader.api import Gradebook

from clements.authoring.assignment import Assignment
from clements.building.in_course import build_in_course
from clements.course import Course
from clements.errors import ClementsError
from clements.limits import Limits
from clements.sandbox.host import Policy, Sandbox
from clements.trials.verify import problems
from support import NAME, answered, clements, edit, gradebook, nbgrader, submit
from term.term_support import command

SLIPS = {
    "syntax": ("checks.py", "def with_loops(X, y, w):", "def with_loops(X, y, w)", "expected ':'"),
    "typo": ("checks.py", "Exercise(ref.margins)", "Exercise(ref.margin)", "margin"),
    "unknown keyword": ("checks.py", "part(points=3,", "part(points=3, tol=1,", "tol"),
    "not a call": ("checks.py", "yield call(X, y, w)", "yield X, y, w", "call(...)"),
    "out of order": ("lesson.md", 'exercise="centered"', 'exercise="margin"', "`centered`"),
    "no guide": ("lesson.md", "### Marking guide", "Marking", "### Marking guide"),
    "question misspelled": ("lesson.md", "question=", "questoin=", "`questoin` is unknown"),
    "question unmarked": ("lesson.md", ' question="negative" points=2', "", "students would see"),
    "question not closed": ("lesson.md", "<!-- #endregion -->", "", "do not pair up"),
    "tag misspelled": ("lesson.md", '["explore"]', '["explor"]', "`explor` is unknown"),
    "quotes missing": ("lesson.md", '="margins"', "=margins", "with the quotes"),
    "figure fails": ("lesson.md", "plt.axline", "plt.axlin", "this cell fails"),
    "reference fails": ("solution.py", "return y *", "return z *", "solution.py:"),
    "wrong docstring": ("solution.py", "array([-5.])", "array([5.])", "docstring is wrong"),
    "calls a later one": ("solution.py", "return y *", "return error_rate and y *", "that first"),
    "typo in a mistake": ("checks.py", "return X @ w", "return X @ v", "typo of its own"),
    "mistake is right": ("checks.py", "return X @ w", "return y * (X @ w)", "can pass all"),
    "twin mistakes": (
        "checks.py",
        "np.sum(ref.margins(X, y, w) <= 0)",
        "np.mean(ref.margins(X, y, w) < 0)",
        "behaves like",
    ),
    "alternative is wrong": ("checks.py", "label * sum", "-label * sum", "should be right"),
    "alternative is slow": (
        "checks.py",
        "    return 1 - sum(",
        "    'In' in globals() and sum(range(10**10))\n    return 1 - sum(",
        "too slow",
    ),
    "no mistake": ("checks.py", "@centered.mistake\n", "", "needs an @centered.mistake"),
    "example scores": (
        "checks.py",
        "yield call(rng.normal(5, 2, size=shape))",
        "yield call(np.array([[0.0, 10.0], [2.0, 30.0]]))",
        "public example",
    ),
    "solution given away": (
        "lesson.md",
        "fruit = load_oranges_lemons()",
        "def f(X, y, w):\n    return y * (X @ w)",
        "given the body of `margins`",
    ),
}


@pytest.fixture(scope="module")
def sandbox():
    with contextlib.closing(Sandbox(Policy(Limits(check_seconds=0.25)))) as sandbox:
        yield sandbox


def test_the_starter_passes(starter, sandbox):
    assert problems(Assignment.load(starter / "assignments" / NAME), sandbox, seeds=20) == []


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_is_named_with_its_file_and_line(course, sandbox, slip):
    filename, old, new, says = SLIPS[slip]
    folder = course / "assignments" / NAME
    edit(folder / filename, old, new)
    try:
        found = problems(Assignment.load(folder), sandbox, seeds=2, figures=slip == "figure fails")
    except ClementsError as error:
        found = [str(error)]
    place = next(problem for problem in found if says in problem).partition(": ")[0]
    path, line = place.split(":")
    assert path.startswith(str(folder)) and int(line) > 0


def test_new_verify_and_build(course):
    command(course, "new", "second")
    assert "exists already" in command(course, "new", "second", check=False)
    assert "ok second" in clements(course, "verify", "second")
    command(course, "build", "second")
    released = "".join(path.read_text() for path in (course / "release" / "second").iterdir())
    assert "def margins" in released
    seed = (course / "assignments" / "second" / "seed.txt").read_text()
    for secret in ("y * (X @ w)", "Model answer", "hidden_test", "return X @ w", seed):
        assert secret not in released


def test_a_build_that_stops_leaves_the_gradebook_s_cells_as_they_were(course, monkeypatch):
    def cells():
        with gradebook(course) as book:
            notebook = book.find_notebook(NAME, NAME)
            return {cell.name for cell in notebook.source_cells}, notebook.max_score

    before = cells()
    edit(course / "assignments" / NAME / "lesson.md", "points=2", "points=5")
    monkeypatch.setattr(Gradebook, "add_source_cell", lambda *_, **__: 1 / 0)
    with pytest.raises(ClementsError, match="could not generate"):
        build_in_course(Course.open(course), Assignment.load(course / "assignments" / NAME))
    assert cells() == before


def test_init_keeps_an_instructors_work(tmp_path):
    (tmp_path / "nbgrader_config.py").write_text("c.CourseDirectory.course_id = 'mine'")
    command(tmp_path, "init", ".", "--only", "metrics")
    lesson = tmp_path / "assignments" / "metrics" / "lesson.md"
    lesson.write_text(lesson.read_text() + "\nA remark of my own.\n")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert "kept your metrics" in command(tmp_path, "init", ".", "--only", "metrics")
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
    assert "'mine'" in (tmp_path / "nbgrader_config.py").read_text()
    command(tmp_path, "build", "metrics")
    assert "A remark of my own." in (tmp_path / "release/metrics/metrics.ipynb").read_text()


def test_a_source_notebook_edited_by_hand_is_not_overwritten(course):
    source = course / "source" / NAME / f"{NAME}.ipynb"
    edit(source, "oranges are round", "oranges are quite round")
    assert "edited by hand" in command(course, "build", NAME, check=False)
    assert "quite round" in source.read_text()


def test_a_part_cannot_be_renamed_once_there_are_grades(course):
    submit(course, "s000", answered(course))
    nbgrader(course, "autograde", NAME)
    edit(course / "assignments" / NAME / "checks.py", "def on_the_line", "def boundary")
    assert "set points=0" in command(course, "build", NAME, check=False)
    released = json.loads((course / "release" / NAME / f"{NAME}.ipynb").read_text())
    assert "error_rate-on_the_line" in [cell["id"] for cell in released["cells"]]


def test_simulated_students_stay_out_of_a_real_class(course):
    submit(course, "s000", answered(course))
    assert "has real students" in command(course, "simulate", NAME, check=False)
    assert [path.name for path in (course / "submitted").iterdir()] == ["s000"]


def test_the_demo_leaves_a_used_folder_alone(course):
    assert "is not empty" in command(course, "demo", ".", check=False)
    assert not (course / "submitted").exists()
