"""Score a learner's predictions. This is the only code that sees a challenge's labels."""

import contextlib
import copy
import hashlib
import itertools
import json

import numpy as np

from clements.judge.kinds import ChallengeKey
from clements_student.values import decode

SWAPS = 200


def score_of(key: ChallengeKey, predictions: np.ndarray) -> float:
    with np.errstate(all="ignore"):
        return float(key.scorer(predictions.copy(), decode(key.labels)))


def lead(key: ChallengeKey, first: np.ndarray, second: np.ndarray) -> float:
    """By how many standard errors the first predictions score better than the second, or 0.

    If neither is better, each query's two predictions could as well be swapped. Swapping them at
    random shows how far apart chance alone puts the scores, whatever the scorer.
    """
    labels, rng = decode(key.labels), np.random.default_rng(0)

    def gap(swapped: np.ndarray) -> float:
        one, other = np.where(swapped, second.T, first.T).T, np.where(swapped, first.T, second.T).T
        return key.scorer(one, copy.copy(labels)) - key.scorer(other, copy.copy(labels))

    # A scorer may refuse a mixture, as of two rankings. That is no evidence against the learner.
    with np.errstate(all="ignore"), contextlib.suppress(Exception):
        found = gap(np.zeros(len(first), bool)) * (1 if key.too_good.higher else -1)
        if found > 0:
            return float(found / np.std([gap(rng.random(len(first)) < 0.5) for _ in range(SWAPS)]))
    return 0.0


def tiers_reached(key: ChallengeKey, score: float | None) -> int:
    """How many. They rise, so these are the first ones."""
    return 0 if score is None else sum(tier.bar.cleared_by(score) for tier in key.tiers)


def digest_of_predictions(predictions: np.ndarray) -> str:
    """Equal for predictions that differ only by rounding."""
    rounded = predictions.round(6) + 0.0 if predictions.dtype.kind == "f" else predictions
    return hashlib.sha256(json.dumps(rounded.tolist()).encode()).hexdigest()[:16]


def written_score(key: ChallengeKey, score: float) -> str:
    """Four digits, or as many as keep it on its side of each bar: 0.97996 is not "0.98"."""
    texts = (f"{score:.{digits}g}" for digits in itertools.count(4))
    bars = [tier.bar for tier in key.tiers]
    return next(
        t for t in texts if all(b.cleared_by(float(t)) == b.cleared_by(score) for b in bars)
    )
