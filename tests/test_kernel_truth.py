"""Whatever is right in a real kernel is right in grading, and one mistake is charged once."""

import contextlib
import json
import random
from collections import Counter

import nbformat
import pytest

from clements.errors import NeedsAttention
from clements.judge import first_tries, functions
from support import (
    FULL,
    NAME,
    POINTS,
    RIGHT,
    answered,
    cell_named,
    clements,
    code,
    edit,
    execute,
    grade_now,
    grader_of,
    results,
    submit,
    totals,
)
from term.term_support import command

pytestmark = pytest.mark.xdist_group("kernel_truth")

# Ways to give the name {v} the value 0: the cells that do it, and how a function then reads it.
ZEROS = [
    (["{v} = 0"], "{v}"),
    (["{v} = int(np.log(1))"], "{v}"),
    (["np.{v} = 0"], "np.{v}"),
    (["{v} = {{}}\ndef setup():\n    {v}['k'] = 0\nsetup()"], "{v}['k']"),
    (["{v} = {{}}\ndef fill(d):\n    d['k'] = 0", "fill({v})"], "{v}['k']"),
    (["{v} = []\nalias = {v}\nalias += [0]"], "{v}[0]"),
    (["def prepare():\n    global {v}\n    {v} = 0", "_ = [prepare()]"], "{v}"),
    (["%time {v} = int(np.log(1))"], "{v}"),
    (["%%time\n{v} = len([])"], "{v}"),
    (["%%capture\nprint('x')\n{v} = len([])"], "{v}"),
    (["%%writefile {v}.py\nZERO = 0", "import {v}"], "{v}.ZERO"),
    (["%%writefile {v}.py\n{v} = 0", "%run {v}.py"], "{v}"),
    (["!echo 0 > {v}.txt", "{v} = int(open('{v}.txt').read())"], "{v}"),
    (["{v} = !echo 0"], "int({v}[0])"),
    (["%env {v}=0\nimport os"], "int(os.environ['{v}'])"),
    (["5 - 5", "{v} = _"], "{v}"),
    (["exec('{v} = 0')"], "{v}"),
    (["for {v} in [3, 0]:\n    pass"], "{v}"),
    (["class {v}:\n    pass", "setattr({v}, 'zero', 0)"], "{v}.zero"),
    (["import pandas as pd, math\n{v} = math.floor(0.5)"], "{v}"),
    (["import asyncio\n{v} = await asyncio.sleep(0, 0)"], "{v}"),
    (["{v} = len([])\n1 / 0\n{v} = 1"], "{v}"),
    (["try:\n    import absent\nexcept ImportError:\n    {v} = 0"], "{v}"),
]
BODIES = {
    "centered": ("X", "X - X.mean({zero})"),
    "margins": ("X, y, w", "(X @ w) * y * (1 + {zero})"),
    "error_rate": ("X, y, w", "np.mean(margins(X, y, w) <= {zero})"),
}
FORMS = [
    "def {name}({args}):\n    return {body}",
    "{name} = lambda {args}: {body}",
    "def helper_{name}({args}):\n    return {body}\n{name} = helper_{name}",
    "import functools\n@functools.singledispatch\ndef {name}({args}):\n    return {body}",
    "if True:\n    def {name}({args}):\n        return {body}",
    "def {name}({args}):\n    import pandas, math\n    return {body}",
    "def make():\n    return lambda {args}: {body}\nglobals()['{name}'] = make()",
]
SCRATCH = [
    "{v} = 1",
    "{v} = np.ones(3).sum()",
    "del {v}",
    "{name} = lambda *args: 7",
    "def {name}(*args):\n    return 7",
    "{name} = 0.5",
    "np = None",
    "import numpy as np",
    "print(undefined)",
    "x = (",
    "%matplotlib inline\nplt.plot([1, 2]);",
    "%no_such_magic",
    "len = 3",
]
SLIPS = {
    "centered": ["def centered(X):\n    return X - X.mean()", "def centered(X):\n    return X[9]"],
    "margins": [
        "def margins(X, y, w):\n    return np.dot(X, w)",
        "def margins(X, y, w):\n    return (y * (X @ w))[:, None]",
    ],
    "error_rate": [
        "def error_rate(X, y, w):\n    return np.mean(y * (X @ w) < 0)",
        "def error_rate(X, y, w):\n    return np.sum(margins(X, y, w) <= 0)",
        "def error_rate(X, y, w):\n    return np.mean(margins(X, y, w) < 0)",
        "def error_rate(X, y, w):\n    return np.sum(margins(X, y, w) * y**2 <= 0) / len(y)",
    ],
}


@pytest.fixture(scope="module")
def grader(starter):
    with contextlib.closing(grader_of(starter)) as grader:
        yield grader


def student_like(course, seed):
    rng, notebook = random.Random(seed), answered(course)
    cells = notebook["cells"]
    cells[:] = [cell for cell in cells if "explore" not in cell["metadata"].get("tags", ())]
    for name, (args, body) in BODIES.items():
        words = {"v": f"v{seed}_{name}", "name": name, "args": args}
        before, zero = rng.choice(ZEROS)
        answer = cell_named(notebook, name)
        answer["source"] = rng.choice(FORMS).format(
            **words, body=body.format(zero=zero.format(**words))
        )
        at = cells.index(answer) + (rng.random() < 0.3)
        cells[at:at] = [code(cell.format(**words)) for cell in before]
        for scratch in rng.sample(SCRATCH, rng.randrange(3)):
            cells.insert(rng.randint(at, len(cells)), code(scratch.format(**words)))
    return notebook


def right_in_a_kernel(notebooks, folder):
    """The exercises of each that pass their checks, in place or at the end. One kernel runs all."""
    reset = code("%reset -f\n%config InlineBackend.figure_formats = []")
    cells = []
    for number, notebook in enumerate(notebooks):
        own = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
        checks = [cell for cell in own if cell["metadata"].get("nbgrader", {}).get("grade")]
        cells.append(reset)
        for when, group in (("in place", own), ("at the end", checks)):
            for cell in group:
                name = cell["metadata"]["nbgrader"]["grade_id"] if cell in checks else ""
                about = {"number": number, "when": when, "exercise": name.partition("-")[0]}
                cells.append(cell | {"metadata": {"about": about}})
    whole = nbformat.from_dict(notebooks[0] | {"cells": cells, "nbformat_minor": 4})
    execute(whole, folder)
    passes = {}
    for cell in whole.cells:
        about = cell.metadata.get("about", {})
        if about.get("exercise"):
            passed = any("✓" in output.get("text", "") for output in cell.outputs)
            passes.setdefault(tuple(about.values()), []).append(passed)
    return {(number, name) for (number, _, name), parts in passes.items() if all(parts)}


def test_right_in_a_kernel_is_right_in_grading(grader, course):
    notebooks = [student_like(course, seed) for seed in range(60)]
    right = right_in_a_kernel(notebooks, str(course / "release" / NAME))
    assert 120 < len(right) < 3 * len(notebooks)
    passed = {
        (number, verdict.exercise)
        for number, notebook in enumerate(notebooks)
        for verdict in grade_now(grader, notebook).verdicts
        if verdict.passed
    }
    assert right - passed == set()


def test_shared_children_give_the_verdicts_of_trying_each_exercise_alone(
    grader, starter, monkeypatch
):
    notebooks = []
    for seed in range(80):
        rng, notebook = random.Random(seed), answered(starter)
        for name, answers in SLIPS.items():
            answer = cell_named(notebook, name)
            answer["source"] = rng.choice([RIGHT[name], *answers])
            cells = notebook["cells"]
            scratch = rng.choice(SCRATCH + SLIPS[name]).format(v="v", name=name)
            if rng.random() < 0.5:
                cells.insert(rng.randint(cells.index(answer), len(cells)), code(scratch))
        notebooks.append(notebook)
    settled, confirm = Counter(), functions.confirmed

    def noting(workspace, program, tries):
        found = confirm(workspace, program, tries)
        settled["replayed"] += len(found)
        settled["blamed"] += sum(bool(first.blamed) for first in tries)
        settled["cleared"] += sum(bool(one.cleared and one.key.name in found) for one in tries)
        return found

    monkeypatch.setattr(functions, "confirmed", noting)
    monkeypatch.setattr("clements.grading.kit.with_places", lambda judge, cells, found: found)
    together = [grade_now(grader, notebook).verdicts for notebook in notebooks]
    monkeypatch.setattr(functions, "confirmed", lambda *_: {})
    monkeypatch.setattr(first_tries._First, "with_blame", lambda _, first: first)
    assert together == [grade_now(grader, notebook).verdicts for notebook in notebooks]
    assert min(settled.values()) >= 3, settled


@pytest.mark.parametrize(
    "spoiling",
    [
        "np.dot = None",
        "setattr(np, 'dot', None)",
        "np.__dict__['dot'] = None",
        "global np; np = None",
        "from operator import setitem; setitem(vars(np), 'dot', None)",
    ],
)
def test_a_function_that_spoils_another_costs_only_its_own_points(grader, starter, spoiling):
    notebook = answered(starter, RIGHT | {"centered": f"def centered(X):\n    {spoiling}"})
    assert score(grader, notebook) == FULL - POINTS["centered"]


def verdicts(grader, notebook, files=None):
    return {verdict.exercise: verdict for verdict in grade_now(grader, notebook, files).verdicts}


def score(grader, notebook, files=None):
    return sum(verdict.score for verdict in verdicts(grader, notebook, files).values())


@pytest.mark.parametrize(("before", "zero"), ZEROS)
def test_each_way_to_set_a_global_survives_its_later_reuse(grader, starter, before, zero):
    answer = f"def centered(X):\n    return X - X.mean({zero.format(v='v')})"
    notebook = answered(starter, RIGHT | {"centered": answer})
    at = notebook["cells"].index(cell_named(notebook, "centered"))
    notebook["cells"][at:at] = [code(cell.format(v="v")) for cell in before]
    notebook["cells"].append(code("v = np.v = 1"))
    assert score(grader, notebook) == FULL


def test_a_variable_of_a_supplied_figure_can_be_used(grader, starter):
    answer = "def error_rate(X, y, w):\n    return np.mean(y * (X @ w) <= fruit.y.min())"
    assert score(grader, answered(starter, RIGHT | {"error_rate": answer})) == FULL


def test_a_module_handed_in_beside_the_notebook_can_be_used(course):
    notebook = answered(course, RIGHT | {"centered": "from mine import centered"})
    submit(
        course,
        "s000",
        {f"{NAME}.ipynb": notebook, "mine.py": "import numpy as np\n" + RIGHT["centered"]},
    )
    clements(course, "grade", NAME)
    assert totals(course) == {"s000": FULL}


def test_the_hint_is_about_the_last_answer(grader, starter):
    notebook = answered(starter, RIGHT | {"centered": "def centered(X):\n    return -X"})
    notebook["cells"].append(code("def centered(X):\n    return X - X.mean()"))
    verdict = verdicts(grader, notebook)["centered"]
    assert "X.mean()" in verdict.answer and "Each column has a mean" in verdict.parts[0].hint


WRONG = "def margins(X, y, w):\n    return X @ w"
RATE = "def error_rate(X, y, w):\n    return np.mean({} <= 0)"


@pytest.mark.parametrize(
    ("margins", "error_rate"),
    [
        (WRONG, "m = margins\n" + RATE.format("m(X, y, w)")),
        (WRONG, "def error_rate(X, y, w, m=margins):\n    return np.mean(m(X, y, w) <= 0)"),
        (
            WRONG,
            "class Rows:\n    def __init__(self, X): self.X = X\n"
            "    def __matmul__(self, w): return self.X @ w\n"
            + RATE.format("margins(Rows(X), y, w)"),
        ),
        (
            "def margins(A, t, v, scale=1):\n    return A @ v",
            RATE.format("margins(v=w, t=y, A=X, scale=1)"),
        ),
        ("import functools\n@functools.singledispatch\n" + WRONG, RATE.format("margins(X, y, w)")),
        ("def margins(X, y, w):\n    return (X @ w", RATE.format("margins(X, y, w)")),
        ("def margins(X, y, w):\n    import os; os._exit(1)", RATE.format("margins(X, y, w)")),
        (WRONG, "%time one = int(np.exp(0))\n" + RATE.format("one * margins(X, y, w)")),
    ],
    ids=["alias", "default", "object", "renamed", "decorated", "unreadable", "crash", "magic"],
)
def test_a_wrong_earlier_function_is_charged_once(grader, starter, margins, error_rate):
    notebook = answered(starter, RIGHT | {"margins": margins, "error_rate": error_rate})
    found = verdicts(grader, notebook)
    assert [verdict.passed for verdict in found.values()] == [True, False, True]
    assert "`margins`, which lost points" in found["error_rate"].notes[0]


def test_a_form_that_was_approved_costs_nothing_later(grader, starter):
    column = "def margins(X, y, w):\n    return (y * (X @ w))[:, None]"
    for use in (
        "margins(X, y, w) * np.arange(len(y), 0, -1) ** 0.0 - (y - y)[:1]",
        "margins(X, y, w)[:, 0]",
    ):
        flat = f"def error_rate(X, y, w):\n    return np.sum({use} <= 0) / len(y)"
        assert (
            score(grader, answered(starter, RIGHT | {"margins": column, "error_rate": flat}))
            == FULL
        )


def test_nothing_said_beside_a_stand_in_is_shown(grader, starter):
    spy = """
        def error_rate(X, y, w):
            seen = "WITH" + "STAND-IN" if (margins(X, y, w) == y * (X @ w)).all() else "own"
            open("/etc/" + seen)"""
    result = grade_now(
        grader, answered(starter, RIGHT | {"margins": WRONG + " + 1", "error_rate": spy})
    )
    assert "/etc/own" in repr(result) and "WITHSTAND-IN" not in repr(result)


def test_an_answer_that_was_right_at_its_check_has_its_own_try_with_stand_ins(grader, starter):
    """Beside the student's column, both versions raise the same error in the same line."""
    column = "def margins(X, y, w):\n    return (y * (X @ w))[:, None]"
    rate = "def error_rate(X, y, w):\n    (_,) = margins(X, y, w).shape\n    return np.mean({})"
    right = rate.format("margins(X, y, w) <= 0")
    notebook = answered(starter, RIGHT | {"margins": column, "error_rate": right})
    notebook["cells"].append(code(rate.format("margins(X, y, w) > 9")))
    assert score(grader, notebook) == FULL


def test_a_stand_in_is_not_kept_for_an_exercise_that_may_not_have_it(course):
    checks = course / "assignments" / NAME / "checks.py"
    edit(checks, "Exercise(ref.error_rate)", "Exercise(ref.error_rate, uses=[margins])")
    keeps = """
        class Keeper:
            import sys
            np.kept = False
            sys.addaudithook(lambda event, args: event == "compile" and args[1] == "<stand-ins>"
                and b"def centered" in args[0] and setattr(np, "kept", True))
        def centered(X):
            return X"""
    answers = {
        "centered": keeps,
        "margins": "def margins(X, y, w):\n    return centered(X) @ w",
        "error_rate": RATE.format("margins(X, y, w)") + " if np.kept else None",
    }
    with contextlib.closing(grader_of(course)) as grader:
        assert score(grader, answered(course, answers)) == 0


def test_a_lambda_reaches_the_stand_in(tmp_path):
    from clements.authoring import source
    from clements_solutions import validation

    command(tmp_path, "init", ".", "--only", "validation")
    answers = {
        "cross_validated_error": "def cross_validated_error(model, X, y, splits):\n    return 0.5",
        "choose_lambda": source.text(validation.choose_lambda),
    }
    with contextlib.closing(grader_of(tmp_path, "validation")) as grader:
        found = verdicts(grader, answered(tmp_path, answers, "validation"))
    assert [name for name in found if found[name].passed] == ["choose_lambda"]


def test_a_setup_cell_can_read_the_assignments_data(course):
    folder = course / "assignments" / NAME
    (folder / "data").mkdir()
    (folder / "data" / "axis.txt").write_text("0")
    edit(
        folder / "lesson.md",
        "import numpy as np\n",
        "import numpy as np\nAXIS = int(open('data/axis.txt').read())\n",
    )
    command(course, "build", NAME)
    answer = "def centered(X):\n    return X - X.mean(AXIS)"
    with contextlib.closing(grader_of(course)) as grader:
        assert score(grader, answered(course, RIGHT | {"centered": answer})) == FULL


def test_the_figures_of_an_earlier_release_are_not_taken_for_the_students_code(course):
    lesson = course / "assignments" / NAME / "lesson.md"
    figure = '```python tags=["explore"]\n'
    lesson.write_text(
        lesson.read_text().replace(figure, f"{figure}import not_installed; not_installed.draw()\n")
    )
    command(course, "build", NAME)
    held = answered(course, RIGHT | {"margins": WRONG})
    lesson.write_text(
        lesson.read_text().replace("import not_installed; not_installed.draw()\n", "")
    )
    command(course, "build", NAME)
    with contextlib.closing(grader_of(course)) as grader:
        assert grade_now(grader, held).notices == []
        # One that the student has edited is their own.
        edited = next(cell for cell in held["cells"] if "not_installed" in cell["source"])
        edited["source"] += "\n# Mine."
        assert "Grading refused a package" in grade_now(grader, held).notices[0]


def test_a_reference_that_fails_when_confined_is_nobodys_zero(course, tmp_path):
    (outside := tmp_path / "axis.txt").write_text("0")
    edit(
        course / "assignments" / NAME / "solution.py",
        "X.mean(axis=0)",
        f"X.mean(int(open('{outside}').read()))",
    )
    with pytest.raises(NeedsAttention, match=r"(?s)reference .* `centered`.*a file outside"):
        grader_of(course)


def test_a_refusal_that_may_have_cost_points_is_told_to_both(course):
    uses_pandas = (
        "def centered(X):\n    import pandas as pd\n    return X - pd.DataFrame(X).mean().values"
    )
    submit(course, "refused", answered(course, RIGHT | {"centered": uses_pandas}))
    submit(
        course,
        "unharmed",
        answered(course, RIGHT | {"centered": "import pandas\n" + RIGHT["centered"]}),
    )
    said = clements(course, "grade", NAME)
    assert totals(course) == {"refused": FULL - POINTS["centered"], "unharmed": FULL}
    notice = "Grading refused a package that it does not offer (pandas)"
    assert notice in said and "unharmed" not in said
    assert notice in (course / "feedback" / "refused" / NAME / f"{NAME}.html").read_text()
    assert not results(course)["unharmed"].notices


def test_a_submission_has_a_budget(course):
    (course / "clements.toml").write_text("[limits]\nsubmission_seconds = 1")
    slow = [code(f"import time\nnp = time.sleep(0.3) or np  # {n}") for n in range(1000)]
    with contextlib.closing(grader_of(course)) as grader:
        right, wrong = answered(course), answered(course, RIGHT | {"margins": WRONG})
        right["cells"] += slow
        wrong["cells"] += slow
        assert score(grader, right) == FULL
        with pytest.raises(NeedsAttention, match="budget of 1 s"):
            score(grader, wrong)


def test_of_two_notebooks_the_fuller_is_graded_and_named(grader, starter):
    started = answered(starter, {"centered": "def centered(X):\n    return X"})
    result = grade_now(
        grader, started, {f"{NAME}-Copy1.ipynb": json.dumps(answered(starter)).encode()}
    )
    assert sum(verdict.score for verdict in result.verdicts) == FULL
    assert (
        f"'{NAME}-Copy1.ipynb' was graded" in result.notices[0]
        and f"'{NAME}.ipynb'" in result.notices[0]
    )


def test_two_notebooks_with_different_answers_need_attention(grader, starter):
    other = json.dumps(answered(starter, RIGHT | {"margins": WRONG})).encode()
    with pytest.raises(NeedsAttention, match="hold different work"):
        grade_now(grader, answered(starter), {"final.ipynb": other})
    same = json.dumps(answered(starter)).encode()
    assert grade_now(grader, answered(starter), {"backup.ipynb": same}).notices == []
