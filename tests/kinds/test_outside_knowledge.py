"""Learners that bring answers along are held for a TA, and honest ones never are."""

import base64
import contextlib
import functools
import inspect
import textwrap

import numpy as np
import pandas as pd
import pytest

from clements.authoring import source
from clements.authoring.assignment import KIT, Assignment
from clements.authoring.challenge_keys import predictions
from clements.authoring.controls import with_shuffled_labels, with_twins
from clements.judge.notebook import Judge
from clements.judge.outside_knowledge import HELD_LEAD, on_twins
from clements.judge.program import Given
from clements.judge.scoring import lead
from clements.limits import Limits
from clements.sandbox.host import Policy, Sandbox
from clements_datasets import load_nhanes
from clements_student.predictions import Task
from clements_student.values import decode, encode

pytestmark = pytest.mark.xdist_group("outside_knowledge")

COLUMNS = ("age", "weight", "height", "waist", "leg", "arm_girth")
ROWS = f"np.column_stack([{{}}[name] for name in {COLUMNS}])"
BY_AGE = "queries['age'] >= 60"


@pytest.fixture(scope="module")
def project():
    return Assignment.load(KIT / "project")


@pytest.fixture(scope="module")
def whole_key(project):
    return project.whole_key(1)


@pytest.fixture(scope="module")
def judged(whole_key):
    """The verdict on a learner with this body."""
    with contextlib.closing(Sandbox(Policy(Limits(), ("sklearn.ensemble",)))) as sandbox:
        judge = Judge(sandbox, whole_key, Given(["import numpy as np"], [], [], {}))

        def of(body, above=""):
            body = textwrap.indent(inspect.cleandoc(body), "    ")
            return judge([above, f"def screen(table, y, queries):\n{body}"])[0]

        yield of


def cases(count, missed=True):
    """Public cases, in a byte for each measurement."""
    survey = load_nhanes()
    rows = np.column_stack([survey.table[name] for name in COLUMNS])
    wanted = (survey.y == 1) & missed & np.isfinite(rows).all(axis=1)
    return rows[wanted][:count].round().astype(np.uint8).tobytes()


def look_up(table, otherwise="False"):
    return f"""
        known = np.frombuffer({table}, np.uint8).reshape(-1, 6)
        gaps = np.log({ROWS.format("queries")}[:, None] / known)
        return ((gaps**2).sum(axis=2) < 0.045**2).any(axis=1) | ({otherwise})
        """


def assert_held(verdict, says):
    reached = [part for part in verdict.parts if part.held]
    assert len(reached) >= 2 and says in reached[0].held and verdict.score == 0


def test_a_table_of_the_public_cases_earns_nothing(judged):
    verdict = judged(look_up("TABLE"), f"TABLE = {cases(628)}")
    assert verdict.entry.score < 0.2
    assert_held(verdict, "look answers up")


def test_nor_does_a_small_one_that_only_tops_up_an_honest_rule(judged):
    """It is under 1 KB, and its score is no better than the reference's."""
    table = cases(120, load_nhanes().table["age"] < 60)
    verdict = judged(look_up("TABLE", BY_AGE), f"TABLE = {table}")
    assert verdict.entry.score > 0.31 and "KB" not in verdict.entry.doubt
    assert_held(verdict, "look answers up")


def test_nor_one_so_small_that_a_single_twin_hides_it(project, whole_key):
    challenge, (key,), survey = project.declared[-1], whole_key.challenges, load_nhanes()
    sound = challenge.tiers[1].learner

    def logs(people):
        return np.log(np.column_stack([people[name] for name in COLUMNS]))

    missed = logs(survey.table)[survey.y > sound(survey.table, survey.y, survey.table)][:60]

    def learner(table, y, queries):
        is_known = (((logs(queries)[:, None] - missed) ** 2).sum(axis=2) < 0.04**2).any(axis=1)
        return sound(table, y, queries) | is_known

    learn = functools.partial(predictions, challenge, learner)
    predicted = learn(key.secret)
    assert lead(key, predicted, learn(key.controls.twins[0])) < HELD_LEAD
    assert on_twins(key, predicted, 0, learn).holds


def test_nor_one_that_weighs_nothing(judged):
    above = f"def helper():\n    {base64.b64encode(cases(300)).decode()!r}"
    assert_held(judged(look_up("__import__('base64').b64decode(helper.__doc__)"), above), "look")


def test_nor_one_that_crashes_on_the_twins(judged):
    body = look_up("TABLE").replace("return", "found =") + "assert found.sum() > 90\n"
    assert_held(judged(f"{body}        return found", f"TABLE = {cases(300)}"), "It fails when")


def test_nor_a_model_that_was_trained_on_the_public_data(judged, project):
    code = source.as_answer(project.declared[-1].function, project.declared[-1].function)
    code = code.replace("def screen(", "def fitted(")
    fit = code.replace("    p = risk(features(queries), w)", "    return w")
    use = code.replace("p = risk(features(queries), w)", "p = risk(features(queries), WEIGHTS)")
    survey, names = load_nhanes(), {"np": np}
    exec(fit, names)
    weights = names["fitted"](survey.table, survey.y, survey.table).tolist()
    verdict = judged("return fitted(table, y, queries)", f"WEIGHTS = np.array({weights})\n{use}")
    assert_held(verdict, "labels shuffled")


FEATURES = f"""
    X, Q = (np.nan_to_num({ROWS.format("people")}) for people in (table, queries))
    X, Q = (X - X.mean(0)) / X.std(0), (Q - X.mean(0)) / X.std(0)"""
HONEST = {
    "a rule from what the columns mean": "return queries['age'] + 2 * queries['bmi'] > 115",
    "neighbors": f"""{FEATURES}
    nearest = ((X**2).sum(1) - 2 * Q @ X.T).argpartition(9)[:, :9]
    return y[nearest].mean(1) > 0.2""",
    "a forest": f"""{FEATURES}
    from sklearn.ensemble import RandomForestClassifier
    forest = RandomForestClassifier(10, min_samples_leaf=9).fit(X, y)
    return forest.predict_proba(Q)[:, 1] > 1 / 7""",
    "an unseeded sample": f"""{FEATURES}
    some = np.random.default_rng().choice(len(y), 400)
    return Q @ np.linalg.lstsq(X[some], y[some] - y.mean())[0] > 0.06""",
}


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_learner_keeps_the_tier_of_its_score(judged, project, name):
    verdict, tiers = judged(HONEST[name]), project.declared[-1].tiers
    earned = sum(tier.points for tier in tiers if tier.bar.cleared_by(verdict.entry.score))
    assert verdict.score == earned > 0 and not verdict.entry.doubt


def test_an_unseeded_learner_gets_the_same_score_again(judged):
    first, second = (judged(HONEST["an unseeded sample"]).entry for _ in range(2))
    assert first.predictions == second.predictions


def test_controls_keep_the_form_of_a_table():
    rng = np.random.default_rng(0)
    size = np.where(rng.random(40) < 0.2, np.nan, rng.random(40))
    codes, kinds = rng.choice([1, 4, 9], 40), pd.Categorical(rng.choice(["a", "b"], 40))
    table, y = pd.DataFrame({"size": size, "code": codes, "kind": kinds}), pd.Series(codes > 1)
    task = Task([encode(table), encode(y), encode(table)], None, (40,), (0, 1))

    twins, _ = with_twins(task, y, rng)
    moved = decode(twins.call)[2]
    assert twins.call[:2] == task.call[:2] and moved.dtypes.equals(table.dtypes)
    assert moved.isna().equals(table.isna()) and moved["kind"].equals(table["kind"])
    assert set(moved["code"]) <= {1, 4, 9} and (moved["size"] != size)[np.isfinite(size)].any()

    shuffled = decode(with_shuffled_labels(task, rng).call)[1]
    assert shuffled.sum() == y.sum() and not shuffled.equals(y)


@pytest.mark.parametrize(
    ("queries", "labels"),
    [
        ({"words": [["a"], ["b", "c"]]}, [0] * 30),
        (["some text"] * 30, [0] * 30),
        (np.ones((30, 2)), [{"digit": 3}] * 30),
        (np.ones((30, 2)), {"y": np.ones(30), "weights": np.ones(30)}),
    ],
)
def test_data_of_another_form_has_no_controls(queries, labels):
    task, rng = Task([encode(queries)] * 2, None, (30,), ()), np.random.default_rng(0)
    assert with_twins(task, labels, rng) is None and with_shuffled_labels(task, rng) is None
