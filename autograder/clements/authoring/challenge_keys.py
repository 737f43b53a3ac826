"""The key of a challenge: its secret data, and what the author's learners make of it."""

import contextlib
import io
from dataclasses import replace
from typing import Any

import numpy as np

from clements.authoring import source
from clements.authoring.answer_keys import secret_rng
from clements.authoring.controls import with_shuffled_labels, with_twins
from clements.authoring.declaration import Call, Function, summary, where
from clements.authoring.inputs import encoded
from clements.authoring.kinds import Challenge
from clements.errors import ClementsError
from clements.judge.kinds import Bar, ChallengeKey, Controls, TierKey, WrongAnswer
from clements.judge.outside_knowledge import on_twins
from clements.judge.scoring import digest_of_predictions, score_of, tiers_reached
from clements_student.cases import Outcome
from clements_student.comparing import Difference
from clements_student.predictions import Task
from clements_student.values import decode, encode

MAX_DRAWS = 5


def secret_data(challenge: Challenge, seed: int, attempt: int = 0) -> tuple[Task, Any, np.ndarray]:
    """The secret task, its labels, and the reference's predictions."""
    assert challenge.draw
    place = f"{where(challenge.draw)}: in the data of `{challenge.name}`"
    match challenge.draw(secret_rng(seed, challenge.name, attempt)):
        case (Call() as call, labels):
            task, predicted = _task(challenge, call, place)
        case _:
            raise ClementsError(f"{place}, return `call(...), labels`.")
    if encode(labels) in task.call:
        raise ClementsError(f"{place}, the labels are among the arguments. Leave them out.")
    return task, labels, predicted


def challenge_key(
    challenge: Challenge, seed: int, earlier: list[str], copies: frozenset[str]
) -> ChallengeKey:
    """A rare draw on which the reference misses the top tier is unfair, and is made again."""
    for attempt in range(MAX_DRAWS):
        secret, labels, predicted = secret_data(challenge, seed, attempt)
        if challenge.tiers[-1].bar.cleared_by(challenge.score(predicted, labels)):
            break

    def wrong(name: str, mistake: Function) -> WrongAnswer:
        digest = digest_of_predictions(predictions(challenge, mistake, secret))
        return WrongAnswer(name, digest, summary(mistake))

    key = ChallengeKey(
        challenge.name,
        source.text(challenge.function),
        challenge.measure,
        [TierKey(t.name, summary(t.learner), t.points, t.bar) for t in challenge.tiers],
        Bar(challenge.too_good, challenge.tiers[0].bar.higher),
        challenge.seconds,
        challenge.memory_mb,
        example_task(challenge),
        secret,
        encode(labels),
        source.fixture(challenge.score),
        [wrong(name, mistake) for name, mistake in challenge.mistakes.items()],
        earlier,
        copies,
        Controls(None, None, frozenset()),
    )
    return replace(key, controls=_controls(challenge, key, predicted, secret_rng(seed, "controls")))


def _controls(
    challenge: Challenge, key: ChallengeKey, predicted: np.ndarray, rng: np.random.Generator
) -> Controls:
    """The reference is honest, so a control that it fails does not suit this challenge."""
    twins = with_twins(key.secret, decode(key.labels), rng)
    with_them = replace(key, controls=replace(key.controls, twins=twins))
    if on_twins(with_them, predicted, 0, lambda control: _tried(challenge, control)).holds:
        twins = None
    shuffled = with_shuffled_labels(key.secret, rng)
    found = _tried(challenge, shuffled)
    if found is None or tiers_reached(key, score_of(key, found)) == len(key.tiers):
        shuffled = None
    honest = [predicted, *(predictions(challenge, t.learner, key.secret) for t in challenge.tiers)]
    digests = [*map(digest_of_predictions, honest), *(item.answer for item in key.wrong)]
    return Controls(twins, shuffled, frozenset(digests))


def _tried(challenge: Challenge, control: Task | None) -> np.ndarray | None:
    """The reference's predictions. It was not written for a control, so it may fail on one."""
    with contextlib.suppress(Exception):
        return predictions(challenge, challenge.function, control) if control else None
    return None


def example_task(challenge: Challenge) -> Task:
    place = f"{where(challenge.function)}: in the example of `{challenge.name}`"
    return _task(challenge, challenge.example, place)[0]


def predictions(challenge: Challenge, learner: Function, task: Task) -> np.ndarray:
    """Run an author's own learner, here in this process."""
    return _read(challenge, learner, task, _run(challenge, learner, task))


def _run(challenge: Challenge, learner: Function, task: Task) -> Any:
    """As `invoke` does, but an exception comes with the author's line."""
    arguments = decode(task.call)
    np.random.seed(0)
    with contextlib.redirect_stdout(io.StringIO()), np.errstate(all="ignore"):
        return challenge.driver(learner, *arguments) if challenge.driver else learner(*arguments)


def _task(challenge: Challenge, call: Call, place: str) -> tuple[Task, np.ndarray]:
    """The reference's predictions come with it, and set its shape."""
    arguments = encoded(call, challenge.function, challenge.driver, place)
    driver = challenge.driver and source.fixture(challenge.driver)
    task = Task(arguments, driver, (), challenge.among)
    result = _run(challenge, challenge.function, task)
    if not challenge.among and np.asarray(result).dtype.kind != "f":
        raise ClementsError(
            f"{where(challenge.function)}: `{challenge.name}` must return an array of floats, or "
            "of labels that you list, as in Challenge(..., among=[0, 1])."
        )
    task = replace(task, shape=np.shape(result))
    return task, _read(challenge, challenge.function, task, result)


def _read(challenge: Challenge, learner: Function, task: Task, result: Any) -> np.ndarray:
    found = task.read(Outcome(result))
    if isinstance(found, Difference):
        raise ClementsError(
            f"{where(learner)}: in `{challenge.name}`, correct the result of "
            f"`{learner.__name__}`. {found.kind} {found.detail}"
        )
    return found
