"""What the judge makes of classes, values, choices and challenges."""

import contextlib
import json
import textwrap
from dataclasses import replace

import numpy as np
import pytest

from clements.authoring import source
from clements.authoring.assignment import Assignment
from clements.judge.notebook import Judge
from clements.judge.scoring import written_score
from clements.limits import Limits
from clements.sandbox.host import Policy, Sandbox
from clements.submission.master import given
from clements_student.answers import OPTION, AnswerForm
from clements_student.values import decode
from support import answered

pytestmark = pytest.mark.xdist_group("kinds")

NEAREST = "return y[distances(queries, X).argmin(axis=1)]"
HALF_THE_COLUMNS = """
def distances(queries, X):
    half = X.shape[1] // 2
    return np.array([((X - query)[:, :half] ** 2).sum(axis=1) for query in queries])
"""
EXPERIMENT = "np.sum(few_y[100:][distances(few_X[:{n}], few_X[100:]).argmin(1)] != few_y[:{n}])"


class Bench:
    """Hands the released notebook to the judge, with some answers filled in."""

    def __init__(self, root, sandbox):
        self.root, self.sandbox = root, sandbox
        self.assignment = Assignment.load(root / "assignments" / "reading")
        checks = (root / "release" / "reading" / "reading.checks.json").read_bytes()
        self.key = self.assignment.whole_key(self.assignment.course_seed(), checks)
        self.given = given(answered(root, {}, "reading"), {"reading.checks.json": checks})
        self.judge = Judge(sandbox, self.key, self.given)
        self.right = {item.name: source.text(item.function) for item in self.assignment.exercises}
        self.misread = self.key.answers[0].right

    def __call__(self, *, first="", last="", **answers):
        notebook = answered(self.root, self.right | answers, "reading")
        cells = [cell["source"] for cell in notebook["cells"] if cell["cell_type"] == "code"]
        return {one.exercise: one for one in self.judge([cells[0], first, *cells[1:], last])}

    def learner(self, body, above=""):
        code = f"def read_digits(X, y, queries):\n{textwrap.indent(body, '    ')}"
        found = self(read_digits=f"{textwrap.dedent(above)}\n{code}", trend='trend = "falls"')
        assert found["trend"].passed and found["NearestMean"].passed
        return found["read_digits"]


@pytest.fixture(scope="module")
def bench(built):
    with contextlib.closing(Sandbox(Policy(Limits(), ("sklearn.datasets",)))) as sandbox:
        yield Bench(built, sandbox)


def said(verdict):
    findings = [part.finding for part in verdict.parts if part.finding]
    return " ".join([*verdict.notes, *(f"{f.problem} {f.detail}" for f in findings)])


def test_the_released_notebook_attempts_nothing(bench):
    verdicts = bench.judge(bench.given.stubs)
    assert [one.exercise for one in verdicts] == bench.key.order
    assert [(one.score, one.attempted) for one in verdicts] == [(0, False)] * 5


def test_a_class_gets_its_named_mistake(bench):
    wrong = bench.right["NearestMean"].replace("self.classes[dist", "np.arange(9)[dist")
    (part,) = bench(NearestMean=wrong)["NearestMean"].parts
    assert part.mistake == "position_for_label" and "fit_then_predict(" in str(part.finding.example)


def test_a_class_is_not_charged_for_an_earlier_function(bench):
    found = bench(distances=HALF_THE_COLUMNS)
    assert not found["distances"].passed and found["NearestMean"].passed


@pytest.mark.parametrize(
    "cell",
    [
        "misread = {n}",
        "misread = np.array([{n}.0])",
        "misread = ...\nmisread = {n}",
        "misread = " + EXPERIMENT.format(n=100),
        "misread = " + EXPERIMENT.format(n="training_rows"),  # A variable of an explore cell.
        "misread = 0\nfor _ in range({n}):\n    misread += 1",
        "def find():\n    global misread\n    misread = {n}\nmisread = -1\nfind()",
    ],
)
def test_a_value_may_be_written_or_computed(bench, cell):
    assert bench(misread=cell.format(n=bench.misread))["misread"].passed


@pytest.mark.parametrize("where", ["first", "last"])
def test_an_answer_in_another_cell_counts(bench, where):
    assert bench(**{where: 'trend = " Falls"'})["trend"].passed


def test_a_computed_value_sees_what_the_supplied_cells_set(bench):
    """Those cells are skipped to save time only while that can change nothing."""
    supplied = replace(bench.given, supplied=[*bench.given.supplied, "extra = int('0')"])
    judge = Judge(bench.sandbox, bench.key, supplied)
    name = bench.key.answers[0].name
    for above in ("", "extra = 5"):
        cells = [above, "extra = int('0')", f"{name} = {bench.misread} + extra"]
        assert next(one for one in judge(cells) if one.exercise == name).passed


def test_an_answer_is_read_once(bench):
    assert not bench(trend='trend = "rises"', last='trend = "falls"')["trend"].passed
    assert bench(trend='trend = "falls"', last='trend = "rises"')["trend"].passed


def test_a_wrong_answer_gets_its_hint_and_never_the_right_one(bench):
    found = bench(misread="misread = 0", trend='trend = "stays"')
    assert found["misread"].parts[0].mistake == "own_neighbor"
    assert found["trend"].parts[0].mistake.startswith("chose_")
    assert found["trend"].parts[0].hint == "Try it with ten times as many."
    assert str(bench.misread) not in said(found["misread"]) and "falls" not in repr(found["trend"])


@pytest.mark.parametrize(
    ("cell", "says"),
    [
        ("trend = falls", "NameError"),
        ('trend = "falls', "SyntaxError"),
        ('trend = ["falls", "rises"]', "must be one of"),
        ("class Any:\n    __eq__ = lambda *_: True\ntrend = Any()", "must be one of"),
    ],
)
def test_an_answer_of_the_wrong_form_is_told_so(bench, cell, says):
    verdict = bench(trend=cell)["trend"]
    assert not verdict.passed and says in said(verdict)


def test_a_value_is_not_charged_for_an_earlier_function(bench):
    computed = bench(distances=HALF_THE_COLUMNS, misread="misread = " + EXPERIMENT.format(n=100))
    assert computed["misread"].passed and "charged once" in said(computed["misread"])
    assert bench(distances=HALF_THE_COLUMNS, misread="misread = 99")["misread"].parts[0].score == 0


COUNT = EXPERIMENT.format(n=100)


@pytest.fixture(scope="module")
def misled(bench):
    """The value that an honest student finds with `HALF_THE_COLUMNS`."""
    names = {"np": np} | {name: decode(data) for name, data in bench.key.answers[0].data.items()}
    exec(HALF_THE_COLUMNS, names)
    found = eval(COUNT, names)
    assert found != bench.misread
    return found


@pytest.mark.parametrize(
    "experiment",
    [
        f"count = {COUNT}",
        f"print(f'Of 100, {{{COUNT}}} are misread.')",
        f"{HALF_THE_COLUMNS}\nd = distances\nboth = [100, {COUNT.replace('distances', 'd')}]",
    ],
)
def test_a_value_typed_from_an_experiment_is_not_charged_either(bench, misled, experiment):
    verdict = bench(distances=HALF_THE_COLUMNS, misread=f"{experiment}\nmisread = {misled}")
    assert verdict["misread"].passed and "charged once" in said(verdict["misread"])


def test_a_value_is_not_charged_for_a_function_that_raises(bench):
    raising = "def distances(queries, X):\n    return queries - X"
    assert bench(distances=raising, misread=f"misread = {COUNT}")["misread"].passed


def test_a_value_whose_experiment_is_gone_is_held_and_not_zero(bench, misled):
    (part,) = bench(distances=HALF_THE_COLUMNS, misread=f"misread = {misled}")["misread"].parts
    assert part.score is None and "`distances`" in part.held


# Each makes the reference's experiment count 100, which takes no experiment to know.
ALL_MISREAD = "np.equal.outer(*np.split(check.data('misread')[1], [100])) * 1.0"
STEERING = {
    "always": f"def distances(queries, X):\n    return {ALL_MISREAD}",
    "on that data alone": HALF_THE_COLUMNS.replace(
        "    half =", f"    if len(queries) == 100:\n        return {ALL_MISREAD}\n    half ="
    ),
    "through a library": f"{HALF_THE_COLUMNS}\nint = lambda count: 100",
}
MANY_GUESSES = """
is_wrong = distances(np.zeros((1, 2)), np.ones((1, 2)))[0, 0] != 2
print([100 if is_wrong else guess for guess in range(100)])
"""


@pytest.mark.parametrize("how", STEERING)
@pytest.mark.parametrize("cell", ["misread = 100", f"{MANY_GUESSES}misread = 100"])
def test_a_function_that_steers_the_experiment_earns_nothing(bench, how, cell):
    (part,) = bench(distances=STEERING[how], misread=cell)["misread"].parts
    assert part.score is None and part.held  # Held, so the steering did reach the typed value.


def test_cells_that_pick_among_options_by_the_stand_ins_earn_nothing(bench):
    (value, _), among = bench.key.answers, (bench.misread, 100)
    options = replace(value, form=AnswerForm(OPTION, among))
    judge = Judge(bench.sandbox, replace(bench.key, answers=[options], challenges=[]), bench.given)
    guesses = f"{MANY_GUESSES}misread = {among}[int(is_wrong)]"
    assert judge([HALF_THE_COLUMNS, guesses])[-1].parts[0].score is None


def test_points_rise_through_the_tiers(bench):
    challenge = bench.assignment.declared[-1]
    for tier, points in zip(challenge.tiers, [1, 2, 4], strict=True):
        code = source.as_answer(tier.learner, challenge.function)
        verdict = bench(read_digits=code)["read_digits"]
        assert verdict.score == points and f"reaches the tier “{tier.name}”" in said(verdict)
        assert not verdict.entry.doubt


def test_a_learner_brings_its_helpers_and_tuned_constants(bench):
    above = """
        import functools
        from dataclasses import dataclass
        @functools.cache
        def triangle(n):
            return n and n + triangle(n - 1)
        @dataclass
        class Voter:
            k: int
            @property
            def first(self):
                return self.k - 1
        tuned = Voter(len(load_digits().X) // 3823)
        """
    body = "return y[distances(queries, X).argsort()[:, tuned.first + triangle(2) - 3]]"
    assert bench.learner(body, above).passed


def test_a_learner_may_use_a_variable_of_an_explore_cell(bench):
    assert bench.learner(f"assert training_rows == 100\n{NEAREST}").passed


def test_a_learner_is_not_charged_for_an_earlier_function(bench):
    code = f"def read_digits(X, y, queries):\n    {NEAREST}"
    verdict = bench(distances=HALF_THE_COLUMNS, read_digits=code)["read_digits"]
    assert verdict.passed and "charged once" in said(verdict)


@pytest.mark.parametrize(
    ("body", "says"),
    [
        ("return 1 / 0", "ZeroDivisionError: division by zero"),
        ("while len(X) > 100: pass", "stopped after 2 s"),
        ("import os; os._exit(1)", "crashed"),
        ("return np.ones((len(X), 100_000)).sum(1)[: len(queries)] * 0", "more than 600 MB"),
        ("return y[:3]", "wrong shape"),
        ("return np.full(len(queries), 0.5)", "must be one of"),
        ("y[:1]", "`return` missing"),
    ],
)
def test_a_failing_learner_loses_its_own_points_and_is_told_why(bench, body, says):
    verdict = bench.learner(body)
    assert verdict.score == 0 and says in said(verdict)


def test_nothing_that_a_learner_says_of_the_secret_data_is_shown(bench):
    verdict = bench.learner(f"assert len(X) < 100, 'pixels' + str(queries)\n{NEAREST}")
    assert "AssertionError" in said(verdict) and "pixels" not in repr(verdict.parts)


LOOK_UP = "return known.y[distances(queries, known.X).argmin(axis=1)]"
BY_A_STRING = "known = __import__('clements_' + 'datasets').load_digits()\n" + LOOK_UP
FROM_SKLEARN = f"__import__('sklearn' + '.datasets').datasets.load_digits()\n{NEAREST}"


@pytest.mark.parametrize(
    ("above", "body"),
    [
        ("", f"known = load_digits()\n{LOOK_UP}"),
        ("known = load_digits()", LOOK_UP),
        ("np.known = load_digits()", f"known = np.known\n{LOOK_UP}"),
        ("A, b = load_digits().X, load_digits().y", "return b[distances(queries, A).argmin(1)]"),
        ("", BY_A_STRING),
        ("", FROM_SKLEARN),
    ],
)
def test_a_learner_cannot_reach_a_dataset(bench, above, body):
    assert bench.learner(body, above).score == 0


def test_unconfined_the_look_up_works_and_its_score_is_doubted(bench):
    """The control for the test above."""
    with contextlib.closing(
        Sandbox(Policy(Limits(), ("sklearn.datasets",), confine=False))
    ) as sandbox:
        unconfined = Bench(bench.root, sandbox)
        verdict = unconfined.learner(BY_A_STRING)
        assert unconfined.learner(FROM_SKLEARN).passed
    assert verdict.entry.score == 1 and "too good" in verdict.entry.doubt


def test_a_learner_is_told_to_move_its_module_into_the_notebook(bench):
    code = "import mine\ndef read_digits(X, y, queries):\n    return mine.guess(queries)"
    files = {"mine.py": b"def guess(queries):\n    return [0] * len(queries)"}
    assert "your module `mine`" in said(bench.judge([code], files)[-1])


def test_a_package_that_is_not_allowed_matters_only_where_it_is_used(bench):
    above = "import nbgrader"
    assert bench.learner(f"if len(X) < 0: nbgrader.go()\n{NEAREST}", above).passed
    assert "`nbgrader` cannot be imported" in said(
        bench.learner(f"nbgrader.go()\n{NEAREST}", above)
    )


def test_a_pasted_table_is_refused_and_pointed_out(bench):
    table = json.dumps({str(number): number % 10 for number in range(3823)})
    verdict = bench.learner(f"table = {table}\n{NEAREST}")
    assert verdict.score == 0 and "KB of data" in said(verdict) and "table" in verdict.entry.doubt


def test_a_small_table_is_pointed_out(bench):
    above = (
        "sevens = [hash(row.tobytes()) % 60000 for row in load_digits().X[load_digits().y == 7]]"
    )
    verdict = bench.learner(f"assert sevens\n{NEAREST}", above)
    assert verdict.passed and "1.2 KB of data, most in `sevens`" in verdict.entry.doubt


def test_a_class_with_a_syntax_error_is_told_so(bench):
    assert "SyntaxError" in said(
        bench(NearestMean="class NearestMean:\n    def fit(")["NearestMean"]
    )


def test_a_copied_learner_is_known_under_other_names(bench):
    code = source.text(bench.assignment.declared[-1].function)
    copy = (
        code.replace("labels", "found").replace("chunk", "some").replace(", 4):", ", 5):  # Mine.")
    )
    assert bench(read_digits=copy)["read_digits"].verbatim
    assert not bench.learner(NEAREST).verbatim


def test_a_score_is_written_on_its_own_side_of_the_bar(bench):
    (key,) = bench.key.challenges
    assert written_score(key, 0.949996) == "0.949996"
