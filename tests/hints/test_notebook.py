"""A student's notebook in a real kernel."""

import json

import nbformat
import pytest

from support import NAME, RIGHT, answered, code, copy_course, execute, nbgrader

pytestmark = pytest.mark.xdist_group("notebook")

HANGS = "def margins(X, y, w):\n    row = 0\n    while row < len(X):\n        row * 1\n    return y"
ANSWERS = {"margins": HANGS, "error_rate": "def error_rate(X, y, w):\n    return 0.25"}


def run_all(notebook, folder):
    """Stop at a failed cell, as a front end does that knows no tags. Return what each cell says."""
    notebook = nbformat.from_dict(notebook)
    for cell in notebook.cells:
        cell.metadata.pop("tags", None)
    execute(notebook, folder, allow_errors=False)
    return {
        cell.source: "".join(o.get("text") or "".join(o.get("traceback", ())) for o in cell.outputs)
        for cell in notebook.cells
        if cell.cell_type == "code"
    }


def said_by(outputs, text):
    (said,) = (said for source, said in outputs.items() if text in source)
    return " ".join(said.split())


@pytest.fixture(scope="module")
def unfinished(starter, tmp_path_factory):
    course = copy_course(starter, tmp_path_factory.mktemp("unfinished") / "course")
    folder = course / "release" / NAME
    checks = json.loads((folder / f"{NAME}.checks.json").read_text())
    quick = {name: entry | {"seconds": 0.1} for name, entry in checks.items()}
    (folder / f"{NAME}.checks.json").write_text(json.dumps(quick))
    notebook = answered(course, ANSWERS | {"question-negative": "It is on the wrong side."})
    (folder / f"{NAME}.ipynb").write_text(json.dumps(notebook))
    slow = """
    import clements_student.kernel; clements_student.kernel.FIGURE_SECONDS = 0.2
    check.stop_if_slow()
    drawn = margins(np.eye(2), 1, 1)
    """
    moved = "np.loadtxt('data/scores.txt')"
    for source in ("print('second hand', X)", slow, "print('after the slow one', drawn)", moved):
        notebook["cells"].insert(-1, code(source) | {"id": str(len(notebook["cells"]))})
    return run_all(notebook, folder)


def test_a_figure_names_the_exercise_that_it_needs(unfinished):
    needs = "This cell needs `centered`. Write that, then run the cells from there."
    assert said_by(unfinished, "scatter_classes(X") == said_by(unfinished, "second hand") == needs


def test_a_check_that_hangs_names_the_input_and_the_line(unfinished):
    said = said_by(unfinished, 'check("margins"')
    assert "the check stopped it" in said and "Called: margins(np.array([[1.0, 0.0]" in said


def test_a_slow_figure_stops_itself(unfinished):
    assert "stopped after 0.2 seconds, in your `margins`" in said_by(unfinished, "stop_if_slow")
    assert "figure above, which was stopped" in said_by(unfinished, "after the slow one")


def test_a_notebook_that_left_its_data_behind_says_so(unfinished):
    assert said_by(unfinished, "np.loadtxt").startswith("This cell needs the `data` folder")


def test_the_last_cell_sums_up(unfinished):
    said = said_by(unfinished, "check.summary()")
    assert "· centered, ordinary blank 3 ✗ margins, ordinary fails 2" in said
    assert "✎ Question 1, as last saved answered 2" in said
    assert "Of 10 points: 5 fail, 2 answered, 3 blank." in said


def test_any_error_in_an_answer_or_a_figure_lets_run_all_go_on(course):
    answers = RIGHT | {"centered": "def centered(X):\n    return None", "margins": "def margins(:"}
    notebook = nbformat.from_dict(answered(course, answers))
    execute(notebook, course / "release" / NAME, allow_errors=False)
    assert "Of 10 points" in notebook.cells[-1].outputs[0].text


@pytest.mark.parametrize(
    ("answers", "says"),
    [
        (RIGHT, "Success! Your notebook passes all the tests."),
        (RIGHT | {"centered": "def centered(X):\n    return X"}, "VALIDATION FAILED ON 1 CELL"),
    ],
)
def test_validate_tells_the_truth(course, answers, says):
    path = course / "release" / NAME / f"{NAME}.ipynb"
    path.write_text(json.dumps(answered(course, answers)))
    assert says in nbgrader(course, "validate", path)
