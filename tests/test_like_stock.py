"""Ordinary assignments get stock nbgrader's scores and outputs, cell by cell."""

import json
import random

import pytest

from benchmarks.ordinary import cell
from support import auto_scores, cell_named, clements, copy_course, feedback, nbgrader, results, run
from term.term_support import command

pytestmark = pytest.mark.xdist_group("like_stock")

SQUARE = "def square(x):\n    return x * x\n"
STOCK = "c = get_config()\nc.CourseDirectory.course_id = 'course'\n"
# What a student's `act` may do. Each test cell calls one, and the last line is its result.
ACTS = [
    "pass",
    "return 1.5",
    "return np.float64(1)",
    "return False",
    "return 'text'",
    "return list(range(50))",
    "assert False, 'no'",
    "print('out'); print('more', flush=True); return 1",
    "print('err', file=sys.stderr)",
    "print('ignore me', file=sys.stderr)",
    "warnings.warn('ignore me ' + str(next(count)))",
    "print('line\\n' * 2000, flush=True); print('late', file=sys.stderr)",
    "logging.warning('logged')",
    "sys.stdout.write(b'bytes')",
    "display({'a': 1}); return 1",
    "display('old', display_id=True).update('new')",
    "print('gone', file=sys.stderr); clear_output(); print('kept')",
    "print('kept', flush=True); clear_output(wait=True)",
    "plt.plot([1, 2])",
    "plt.plot([1, 2]); plt.show(); print('after')",
    "return pd.DataFrame({'a': [1, 2]})",
    "return input()",
    "get_ipython().system('echo shell; echo err >&2; exit 3')",
    "return get_ipython().getoutput('echo 1')",
    "get_ipython().run_line_magic('absent', '')",
    "try:\n        1 / 0\n    except ZeroDivisionError:\n        get_ipython().showtraceback()",
    "return type(get_ipython()).__name__",
    "return os.environ['NBGRADER_EXECUTION'], __name__",
    "return mp.get_context('fork').Pool(1).map(abs, [-1])[0]",
    "return asyncio.get_running_loop().is_running()",
    "print(len(json.load(open('hw.ipynb'))['cells']))",
    "raise KeyboardInterrupt",
]
IMPORTS = """\
import asyncio, itertools, json, logging, multiprocessing as mp, os, sys, warnings
import matplotlib.pyplot as plt, numpy as np, pandas as pd
from IPython.display import clear_output
count = itertools.count()"""
CALLS = ["{}()", "{}();", "x = {}()\nx", "await asyncio.sleep(0)\n{}()", "%%capture\n{}()"]


def answer(source, name="answer"):
    return cell(source, name, solution=True)


def graded(source, name="test"):
    return cell(source, name, grade=True, locked=True, points=2)


def assign(course, name, notebooks, files=None):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    frame = {"metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 4}
    texts = {f"{title}.ipynb": json.dumps(frame | {"cells": c}) for title, c in notebooks.items()}
    for filename, text in (texts | (files or {})).items():
        path = course / "source" / name / filename
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def hand_in(course, name, student, change=None, **answers):
    folder = copy_course(course / "release" / name, course / "submitted" / student / name)
    for path in folder.glob("*.ipynb"):
        notebook = json.loads(path.read_text())
        for one in notebook["cells"]:
            grade_id = one["metadata"].get("nbgrader", {}).get("grade_id")
            one["source"] = answers.get(grade_id, "".join(one["source"]))
        if change:
            change(notebook["cells"])
        path.write_text(json.dumps(notebook))
    return folder


def add_config(course, text):
    with (course / "nbgrader_config.py").open("a") as file:
        file.write(f"\n{text}\n")


def outputs(course, student):
    """What a marker sees in each cell. A kernel cuts a stream into pieces as it pleases."""
    notebook = json.loads((course / "autograded" / student / "hw" / "hw.ipynb").read_text())
    found = {}
    for one in notebook["cells"]:
        if name := one["metadata"].get("nbgrader", {}).get("grade_id"):
            streams, others = {"stdout": "", "stderr": ""}, []
            for output in one["outputs"]:
                data = output.get("data", {})
                if output["output_type"] == "stream":
                    streams[output["name"]] += "".join(output["text"]).replace("\r", "")
                else:
                    text = "".join(data.get("text/plain", "")).partition(" at 0x")[0]
                    others.append(
                        (output["output_type"], output.get("ename"), text, "image/png" in data)
                    )
            found[name] = streams["stdout"].split(), bool(streams["stderr"]), others
    return found


def test_generated_notebooks_match_cell_by_cell(course, tmp_path):
    rng, names = random.Random(0), [f"act{n}" for n in range(len(ACTS))]
    cells = [cell(IMPORTS, "imports", locked=True)]
    for name, call in zip(names, CALLS * len(names), strict=False):
        cells += [answer(f"def {name}(): pass", name), graded(call.format(name), f"test-{name}")]
    assign(course, "hw", {"hw": cells})
    settings = "c.IgnorePattern.enabled = True\nc.IgnorePattern.pattern = 'ignore me'"
    add_config(course, settings)
    nbgrader(course, "generate_assignment", "hw")
    students = ["s0", "s1", "s2"]
    for student in students:
        acts = zip(names, rng.sample(ACTS, len(ACTS)), strict=True)
        hand_in(course, "hw", student, **{name: f"def {name}():\n    {act}" for name, act in acts})
    stock = copy_course(course, tmp_path / "stock")
    (stock / "nbgrader_config.py").write_text(STOCK + settings)
    nbgrader(stock, "autograde", "hw")
    clements(course, "grade", "hw")
    assert auto_scores(course, "hw") == auto_scores(stock, "hw")
    assert set(auto_scores(course, "hw")["s0"].values()) >= {0, 2}
    for student in students:
        assert outputs(course, student) == outputs(stock, student)


@pytest.fixture(
    scope="module", params=[("clements", "grade"), ("nbgrader", "autograde")], ids=" ".join
)
def graded_course(request, starter, tmp_path_factory):
    """One assignment with the habits of real courses, graded once by each command."""
    course = copy_course(starter, tmp_path_factory.mktemp("habits") / "course")
    shown = (
        "try:\n    assert square(3) == 9\nexcept AssertionError:\n    get_ipython().showtraceback()"
    )
    plain = cell("import math")
    plain["metadata"]["nbgrader"] = {
        "grade": False,
        "solution": False,
        "locked": False,
        "schema_version": 3,
    }
    first = [
        plain,
        cell("pair = (1, 2)\npair[0] = 5  # Tuples cannot change.", "demo", locked=True),
        cell("import no_longer_installed"),
        cell("import sys\nsys.path.append('lib')\nimport helper"),
        cell("%config InlineBackend.figure_format = 'svg'"),
        cell("NAME = 'Staff'  # Fill in."),
        answer(SQUARE),
        graded("assert square(helper.N) == 9", "square"),
        graded(shown, "shown"),
        graded("import work\nassert work.cube(2) == 8", "work"),
        graded("assert NAME == 'Staff'", "name"),
        cell("open('passed-on.txt', 'w').close()"),
        cell(
            "import matplotlib.pyplot as plt\nplt.plot([1, 2]);",
            "plot",
            grade=True,
            solution=True,
            points=2,
        ),
    ]
    second = [cell("%run sibling.ipynb"), graded("assert twice(2) == 4", "run")]
    notebooks = {
        "first": first,
        "second": [*second, graded("open('passed-on.txt')", "file")],
        "sibling": [answer("def twice(x):\n    return 2 * x", "twice")],
    }
    assign(course, "hw", notebooks, {"lib/helper.py": "N = 3", "work.py": "cube = lambda x: x**3"})
    add_config(
        course, "c.Autograde.exclude_overwriting = {'hw': ['work.py']}\nc.Execute.timeout = 3"
    )
    (course / "clements.toml").write_text("[limits]\ncell_seconds = 0.5")
    nbgrader(course, "generate_assignment", "hw")

    def student(name, square=SQUARE, change=None):
        plot = "import matplotlib.pyplot as plt\nplt.plot([1, 2]);"
        return hand_in(
            course, "hw", name, change, answer=square, plot=plot, twice="twice = lambda x: 2 * x"
        )

    def rename(cells):
        for one in cells:
            one["source"] = one["source"].replace("NAME = 'Staff'", "NAME = 'Other'")

    def move_answer_last(cells):
        cells.sort(key=lambda one: one["source"] == SQUARE)

    student("right")
    student("wrong", "square = abs")
    student("slow", "import time; time.sleep(1.5)\n" + SQUARE)
    student("too_slow", "import time; time.sleep(9)\n" + SQUARE)
    student("runaway", SQUARE + "while True:\n    square(1)")
    student("shell_line", "!echo ready\n" + SQUARE)
    student("edited_plain_cell", change=rename)
    student("reordered", change=move_answer_last)
    (student("wrong_file") / "work.py").write_text("cube = abs")
    (student("no_file") / "work.py").unlink()
    said = run(*request.param, "hw", cwd=course)
    return course, said


@pytest.mark.parametrize(
    ("student", "lost"),
    [
        *[(name, "") for name in ("right", "slow", "runaway", "shell_line", "reordered")],
        ("wrong", "shown square"),
        ("too_slow", "shown square"),
        ("edited_plain_cell", "name"),
        ("wrong_file", "work"),
        ("no_file", "work"),
    ],
)
def test_the_habits_of_real_courses(graded_course, student, lost):
    scores = auto_scores(graded_course[0], "hw")[student]
    assert scores.pop("plot") is None and len(scores) == 6
    assert sorted(name for name in scores if scores[name] != 2) == lost.split()


def test_what_staff_see_of_them(graded_course):
    course, said = graded_course
    assert "repaired right" not in said and "repaired edited_plain_cell" not in said
    assert any("too_slow" in line and "stopped after 3 s" in line for line in said.splitlines())
    notebook = json.loads((course / "autograded/right/hw/first.ipynb").read_text())
    assert "image/png" in cell_named(notebook, "plot")["outputs"][0]["data"]


def test_a_test_that_the_source_fails(course, tmp_path):
    """For want of something refused, it needs attention. Otherwise it is scored as stock would."""
    (outside := tmp_path / "word.txt").write_text("hi")
    reads = f"word = open('{outside}').read()"
    stale = graded("assert word == 'old'", "stale")
    assign(
        course,
        "hw",
        {"hw": [cell("not_defined_yet"), answer(reads), graded("assert word == 'hi'")]},
    )
    assign(course, "old", {"old": [answer("word = 'hi'"), stale]})
    for name in ("hw", "old"):
        nbgrader(course, "generate_assignment", name)
        hand_in(course, name, "same", answer=reads if name == "hw" else "word = 'hi'")
    hand_in(course, "hw", "other", answer="word = 'hi'")
    assert "itself fails when confined" in command(course, "grade", "hw", check=False)
    assert results(course, "hw")["same"].attention
    assert auto_scores(course, "hw") == {"other": {"test": 2}}
    assert "fails the test stale too" in command(course, "grade", "old")
    assert "fails the test stale too" in feedback(course, "same", "old")
    assert auto_scores(course, "old") == {"same": {"stale": 0}}
