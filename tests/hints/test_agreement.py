"""The public checks and the hidden inputs agree, and `verify` notices when they do not."""

import functools

import pytest
from hints_support import LEARNERS, graded, judge_of, solved_notebook, told

from clements.authoring.assignment import KIT, Assignment, names_in
from clements.authoring.source import text
from clements.judge.notebook import Judge
from clements.trials.verify import problems
from clements_student import checks_file
from clements_student.cases import failures
from clements_student.checks_file import PublicExercise
from clements_student.trying import try_cases
from clements_student.values import decode
from support import NAME, edit

pytestmark = pytest.mark.xdist_group("agreement")


def changed(assignment, exercise, old, new):
    (declared,) = (e for e in Assignment.load(KIT / assignment).exercises if e.name == exercise)
    assert old in text(declared.function)
    return assignment, exercise, text(declared.function).replace(old, new)


VOTE = """
def knn_classify(X_train, y_train, X, k):
    nearest = np.argsort(euclidean_distances(X, X_train), axis=1, kind="stable")[:, :k]
    return [max(set(labels), key=list(labels).count) for labels in y_train[nearest]]
"""
SLIPS = {
    "best score of 1": lambda: changed("decision_trees", "best_split", "None, np.inf", "None, 1"),
    "vote by a set": lambda: ("nearest_neighbors", "knn_classify", VOTE),
    "leaf by a set": lambda: changed(
        "decision_trees", "grow_tree", "labels[np.argmax(counts)]", "max(set(y), key=list(y).count)"
    ),
    "ties left to rounding": lambda: changed("decision_trees", "best_split", " - 1e-12:", ":"),
    "one constant column spares all": lambda: changed(
        "nearest_neighbors", "standardize", "np.where(constant,", "np.where(constant.any(),"
    ),
    "no negative targets": lambda: changed(
        "nearest_neighbors", "knn_regress", "y_train[nearest]", "abs(y_train[nearest])"
    ),
    "only too high": lambda: changed("bias_variance", "empirical_risk", "!= y", "> y"),
} | {
    name: lambda row=LEARNERS[name]: (row["assignment"], row["function"], row["code"])
    for name in ("B21", "B43", "B70", "A44", "B32")
}


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_fails_in_public_and_loses_points(sandbox, slip):
    answer = SLIPS[slip]()
    assert told(*answer)
    assert not graded(sandbox, *answer).passed


@pytest.mark.parametrize(
    ("assignment", "header", "answer"),
    [
        ("validation", "holdout_split(n, n_val, rng)", "[], rng.random(1)"),
        ("validation", "holdout_split(n, n_val, rng)", "rng.permutation(n), rng.permutation(n)"),
        ("validation", "k_fold(n, k, rng)", "[([], rng.integers(999, size=1))]"),
        ("validation", "group_k_fold(groups, k, rng)", "[([0], rng.integers(9, size=5))]"),
        ("bayes_classifier", "sample_gaussian(m, c, n, rng)", "rng.random((n, len(m)))"),
    ],
)
def test_nonsense_earns_nothing(sandbox, assignment, header, answer):
    code = f"def {header}:\n    return {answer}"
    assert graded(sandbox, assignment, header.partition("(")[0], code).score == 0


GAPS = {
    "fails a public check": [
        ("        X[:2] = 0\n", "        X[:2] = 1e-3\n"),
        ("@error_rate.mistake\ndef zero_is_right", "def zero_is_right"),
    ],
    "passes every public check": [
        ("np.array([1.0, 0.0]))", "np.array([1.0, -1.0]))"),
        ("for n in (7, 13):", "for n in (300, 301):"),  # Too large to be published.
        ("@error_rate.mistake\ndef zero_is_right", "def zero_is_right"),
    ],
    "for `return 1`": [
        ("X[:2] = 0", "X[:] = 0"),
    ],
}


@pytest.mark.parametrize("says", GAPS)
def test_verify_finds_a_gap_that_no_named_mistake_shows(course, sandbox, says):
    folder = course / "assignments" / NAME
    for old, new in GAPS[says]:
        edit(folder / "checks.py", old, new)
    found = problems(Assignment.load(folder), sandbox, seeds=1)
    assert any(says in problem and "`error_rate`" in problem for problem in found), found


def test_verify_lists_the_survivors(starter, sandbox):
    remarks, assignment = [], Assignment.load(starter / "assignments" / NAME)
    assert problems(assignment, sandbox, 1, remarks=remarks, list_mutants=True) == []
    assert any(line.startswith("`margins` passes with `return ((X @ w) * y)`") for line in remarks)


# Each is wrong on few inputs, so that some seeds draw no hidden input that shows it.
RARELY_WRONG = [
    ("fast_neighbors", "kd_query", "gap <= 0", "gap <= 2"),
    ("decision_trees", "best_split", "float(threshold)", "int(threshold)"),
    ("bias_variance", "decompose", "predictions.mean(axis=0)", "abs(predictions.mean(axis=0))"),
]


def judged_under(sandbox, seed, assignment, exercise, code):
    usual = judge_of(sandbox, assignment)
    whole = kit_assignment(assignment).key(seed)
    cells = [code if key.name == exercise else key.solution for key in whole.exercises]
    return next(v for v in Judge(sandbox, whole, usual.given)(cells) if v.exercise == exercise)


@functools.cache
def kit_assignment(name):
    return Assignment.load(KIT / name)


def seed_that_misses(assignment, exercise, code):
    function = solved_notebook(assignment, code)[exercise]
    for seed in range(100):
        hidden = [
            c for part in kit_assignment(assignment).parts[exercise] for c in part.hidden(seed)
        ]
        if not failures(try_cases(function, hidden)):
            return seed
    raise AssertionError("Every seed shows this slip. Choose a rarer one.")


@pytest.mark.parametrize("slip", RARELY_WRONG, ids=lambda slip: slip[1])
def test_a_failed_public_check_costs_its_points_under_a_seed_that_misses_the_slip(sandbox, slip):
    answer = changed(*slip)
    verdict = judged_under(sandbox, seed_that_misses(*answer), *answer)
    assert {part.name for part in verdict.parts if part.finding} == set(told(*answer)) != set()


@pytest.mark.parametrize("name", names_in(KIT))
def test_the_judge_holds_the_very_checks_that_students_do(name):
    entries = checks_file.read(KIT / name / f"{name}.checks.json")
    for key in kit_assignment(name).key(7).exercises:
        held = PublicExercise.from_json(key.name, entries[key.name])
        for ours, theirs in zip(key.parts, held.parts, strict=True):
            assert repr([c.call for c in ours.public]) == repr([c.call for c in theirs.cases])


def test_feedback_quotes_no_public_input_on_which_the_points_turn(sandbox):
    slip = "assert rows != [30, 12, 7]\n    distance, row ="
    answer = changed("fast_neighbors", "closest", "distance, row =", slip)
    verdict = judged_under(sandbox, 0, *answer)
    (finding,) = (part.finding for part in verdict.parts if part.finding)
    assert not finding.example and "Run this part's check in your notebook." in finding.detail


def test_a_table_of_the_public_answers_earns_nothing(sandbox):
    parts = kit_assignment("decision_trees").parts["gini"]
    cases = [case for part in parts for case in part.examples + part.published]
    table = {repr(decode(case.call)): float(case.expected.returned) for case in cases}
    answer = "decision_trees", "gini", f"def gini(y):\n    return {table}[repr([y])]"
    assert not told(*answer)
    assert graded(sandbox, *answer).score == 0
