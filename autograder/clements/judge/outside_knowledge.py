"""Find out whether a learner owes its score to what it brought along, and not to its training rows.

The learner is run again on the controls of `authoring.controls`. They never set a score: they can
only have a TA decide on its points, or read it.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from clements.judge.kinds import ChallengeKey
from clements.judge.scoring import lead, score_of, tiers_reached, written_score
from clements_student.predictions import Task

# In standard errors. Chance gives an honest learner a lead of 4 about once in 30,000 times. One
# that is seen to carry much data is suspect already, and less will do.
HELD_LEAD, DOUBTED_LEAD, HELD_LEAD_IF_HEAVY = 4, 3, 2
SECOND_LOOK_LEAD = 0.5  # Below this, as most honest learners are, the opposite twins are spared.
HEAVY_BYTES = 1000
MODEL_BYTES = 150  # A dozen weights. Less is a rule of thumb, or a grid to search.

Learn = Callable[[Task], np.ndarray | None]  # None if it gives no predictions that can be scored.


@dataclass(frozen=True)
class Suspicion:
    """What a TA is told about a learner. If it `holds`, the tiers reached await their mark."""

    reason: str = ""
    holds: bool = False


def suspicion(key: ChallengeKey, predicted: np.ndarray, carried: int, learn: Learn) -> Suspicion:
    """`predicted` reaches a tier on the secret data. `carried` is the learner's bytes of data."""
    found = on_twins(key, predicted, carried, learn)
    return found if found.holds else _without_labels(key, predicted, carried, learn) or found


def on_twins(key: ChallengeKey, predicted: np.ndarray, carried: int, learn: Learn) -> Suspicion:
    if not key.controls.twins:
        return Suspicion()
    first, opposite = key.controls.twins
    moved = "when each query is moved a little, so that it is no row of the public data"
    ask = "Does it look answers up?"
    fails = Suspicion(f"It fails {moved}. {ask}", holds=True)
    if (found := learn(first)) is None:
        return fails
    ahead = lead(key, predicted, found)
    enough = HELD_LEAD_IF_HEAVY if carried > HEAVY_BYTES else HELD_LEAD
    if SECOND_LOOK_LEAD < ahead < enough:
        if (other := learn(opposite)) is None:
            return fails
        voted = _vote(predicted, found, other, are_labels=bool(first.among))
        if (ahead_of_vote := lead(key, predicted, voted)) > ahead:
            ahead, found = ahead_of_vote, voted
    if not ahead >= min(enough, DOUBTED_LEAD):
        return Suspicion()
    scores = " to ".join(written_score(key, score_of(key, item)) for item in (predicted, found))
    return Suspicion(f"Its {key.measure} goes from {scores} {moved}. {ask}", ahead >= enough)


def _vote(own: np.ndarray, twin: np.ndarray, opposite: np.ndarray, are_labels: bool) -> np.ndarray:
    """Each query's prediction, unless both of its twins overrule it.

    Most twins that differ have only crossed the learner's boundary, which is noise that hides a
    small table. A query there agrees with its other twin. One that was looked up agrees with none.
    """
    if are_labels:
        return np.where(twin == opposite, twin, own)
    return np.median([own, twin, opposite], axis=0)


def _without_labels(
    key: ChallengeKey, predicted: np.ndarray, carried: int, learn: Learn
) -> Suspicion | None:
    """A rule of thumb needs no labels either, and may earn any tier but the top one."""
    reached = tiers_reached(key, score_of(key, predicted))
    may_be_a_model = carried > (MODEL_BYTES if reached == len(key.tiers) else HEAVY_BYTES)
    if not (key.controls.shuffled and may_be_a_model):
        return None
    found = learn(key.controls.shuffled)
    if found is None or tiers_reached(key, score := score_of(key, found)) < reached:
        return None
    return Suspicion(
        f"With its training labels shuffled, its {key.measure} is still "
        f"{written_score(key, score)}. Was it trained on other data?",
        holds=True,
    )
