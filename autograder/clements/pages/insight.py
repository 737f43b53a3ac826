"""What a class's scores and the judge's verdicts say, taken together."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from clements.gradebook.standing import CellAddress, Mark, Standing
from clements.judge.key import PartVerdict, Repair, Verdict, grade_id


@dataclass(frozen=True)
class Group:
    """Students who went wrong alike in an exercise, with the first one's failed part and code."""

    exercise: str
    part: PartVerdict
    code: str
    repair: Repair | None = None
    students: list[str] = field(default_factory=list)


def histogram(scores: Sequence[float], points: float) -> list[int]:
    """Counts for each tenth of the points, and last for full marks."""
    bins = Counter(min(10, max(0, int(10 * score / points + 1e-9))) for score in scores if points)
    return [bins[tenth] for tenth in range(11)]


def pass_rates(graded: Sequence[Standing], tests: Sequence[CellAddress]) -> dict[str, Counter[str]]:
    """By exercise, as TAs have left the scores. An ordinary assignment goes by its test cells."""
    rates: dict[str, Counter[str]] = defaultdict(Counter)
    for standing in graded:
        marks = {cell: mark for (_, cell), mark in standing.marks.items()}
        for verdict in standing.verdicts:
            rates[verdict.exercise][_exercise_outcome(verdict, marks)] += 1
        for place in () if standing.verdicts else tests:
            if (mark := standing.marks.get(place)) and mark.score is not None:
                label = ": ".join(place) if len(standing.notebook_ids) > 1 else place[1]
                rates[label][_outcome(mark.score >= mark.points, mark.score > 0)] += 1
    return dict(rates)


def _exercise_outcome(verdict: Verdict, marks: dict[str, Mark]) -> str:
    own = [marks[grade_id(verdict.exercise, part.name)] for part in verdict.parts]
    score, points = sum(mark.score or 0 for mark in own), sum(mark.points for mark in own)
    if not verdict.attempted and not score:
        return "blank"
    if points:
        return _outcome(score >= points, score > 0)
    return _outcome(verdict.passed, not all(part.finding for part in verdict.parts))


def _outcome(whole: bool, some: bool) -> str:
    return "right" if whole else "partly" if some else "wrong"


def mistakes(graded: Sequence[Standing], named: bool) -> list[Group]:
    """Commonest first. Answers with no named mistake are alike if their results or repairs are."""
    groups: dict[tuple[str, str], Group] = {}
    by_results: dict[tuple[str, str], tuple[str, str]] = {}
    answers = ((s.student, v) for s in graded for v in s.verdicts if v.attempted)
    for student, verdict in answers:
        for part in verdict.parts:
            if not part.finding or part.held or bool(part.mistake) != named:
                continue
            if not named and verdict.entry and verdict.entry.score is not None:
                continue  # A tier that was missed is no wrong answer.
            repair = None if named else verdict.repair
            results = verdict.behavior or part.finding.problem
            likeness = verdict.exercise, part.mistake or (repair.likeness if repair else results)
            if verdict.behavior and not named:
                likeness = by_results.setdefault((verdict.exercise, results), likeness)
            first = Group(verdict.exercise, part, verdict.answer, repair)
            group = groups.setdefault(likeness, first)
            if group.students[-1:] != [student]:
                group.students.append(student)
    return sorted(groups.values(), key=lambda group: -len(group.students))


def verbatim(graded: Sequence[Standing]) -> list[tuple[str, list[str]]]:
    """Students and the exercises in which their code is the reference's, those with most first."""
    copied = ((s.student, [v.exercise for v in s.verdicts if v.verbatim]) for s in graded)
    return sorted((pair for pair in copied if pair[1]), key=lambda pair: -len(pair[1]))
