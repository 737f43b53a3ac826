"""How a class did on each challenge: scores against the tiers, and learners to look at."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from clements.gradebook.standing import Standing
from clements.judge.key import Verdict
from clements.judge.kinds import ChallengeEntry

BINS = 48


@dataclass(frozen=True)
class Level:
    """A tier, or the lack of one, with the students who got that far and no farther.

    `position` is where its bar stands on the chart, from 0 to 1.
    """

    name: str
    needs: str
    students: list[str]
    position: float | None = None


@dataclass(frozen=True)
class ChallengeReport:
    """One challenge in the report. `bins` count the scores from `low` to `high`."""

    name: str
    measure: str
    levels: list[Level]
    low: float
    high: float
    bins: list[int]
    doubts: list[tuple[str, str]]
    public: list[str]
    same_code: list[list[str]]
    same_predictions: list[list[str]]


Entered = list[tuple[str, Verdict, ChallengeEntry]]


def challenges(graded: Sequence[Standing]) -> list[ChallengeReport]:
    entered: dict[str, Entered] = defaultdict(list)
    for standing in graded:
        for verdict in standing.verdicts:
            if verdict.entry:
                entered[verdict.exercise].append((standing.student, verdict, verdict.entry))
    return [_challenge(name, learners) for name, learners in entered.items()]


def _challenge(name: str, learners: Entered) -> ChallengeReport:
    _, first, entry = learners[0]
    scores = [one.score for _, _, one in learners if one.score is not None]
    low, high = _range([bar.score for bar in entry.bars], scores)
    bins = Counter(min(max(int(BINS * (s - low) / (high - low)), 0), BINS - 1) for s in scores)

    reached: dict[int | None, list[str]] = defaultdict(list)
    for student, verdict, one in learners:
        tiers = sum(bool(part.held) or not part.finding for part in verdict.parts)
        reached[None if one.score is None else tiers].append(student)
    levels = [Level("no predictions", "", reached[None]), Level("no tier", "", reached[0])]
    for number, (part, bar) in enumerate(zip(first.parts, entry.bars, strict=True), 1):
        position = (bar.score - low) / (high - low)
        levels.append(Level(part.name.replace("_", " "), str(bar), reached[number], position))

    same_code = _groups([(student, one.code) for student, _, one in learners])
    same_predictions = _groups([(student, one.predictions) for student, _, one in learners])
    return ChallengeReport(
        name,
        entry.measure,
        levels[::-1],
        low,
        high,
        [bins[number] for number in range(BINS)],
        [(student, one.doubt) for student, _, one in learners if one.doubt],
        [student for student, verdict, _ in learners if verdict.verbatim],
        same_code,
        [group for group in same_predictions if group not in same_code],
    )


def _range(bars: Sequence[float], scores: Sequence[float]) -> tuple[float, float]:
    """All the bars, and the scores near them. One wild score must not squeeze the rest."""
    span = (max(bars) - min(bars)) or abs(bars[0]) / 4 or 1
    near = [*bars, *(s for s in scores if min(bars) - span <= s <= max(bars) + span)]
    return min(near), max(near) if max(near) > min(near) else min(near) + span


def _groups(digests: Sequence[tuple[str, str]]) -> list[list[str]]:
    """Students who share a digest. Small groups come first, as the least likely to be chance."""
    by_digest = defaultdict(list)
    for student, digest in digests:
        by_digest[digest].append(student)
    return sorted((ids for digest, ids in by_digest.items() if digest and len(ids) > 1), key=len)
