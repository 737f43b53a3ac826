"""What the judge knows of an assignment, and what it finds. All of it is plain data."""

from dataclasses import dataclass, field
from functools import cached_property

from clements.judge.batches import Batch
from clements.judge.kinds import ANSWER, AnswerKey, ChallengeEntry, ChallengeKey
from clements_student.answers import as_typed
from clements_student.cases import Case
from clements_student.explaining import Finding
from clements_student.repairing.places import Place


@dataclass(frozen=True)
class PartKey:
    """One part of an exercise, with its inputs and their known results.

    Only `hidden` cases earn the points. The `public` ones earn nothing, but failing one loses
    the points, whatever the course's seed. They are the author's `examples`, and `published`
    cases, which are drawn alike for every course. `showable` ones are drawn for this course, as
    examples for feedback, and never count.
    """

    name: str
    about: str
    points: float
    examples: list[Case]
    showable: list[Case]
    hidden: list[Case]
    published: list[Case] = field(default_factory=list)

    @property
    def public(self) -> list[Case]:
        """The cases of the check in the student's notebook."""
        return self.examples + self.published

    @cached_property
    def hidden_batch(self) -> Batch:
        return Batch(self.hidden)

    @cached_property
    def public_batch(self) -> Batch:
        return Batch(self.public)

    @cached_property
    def quotable_batch(self) -> Batch:
        return Batch(self.examples + self.showable)


@dataclass(frozen=True, eq=False)
class ExerciseKey:
    """One exercise. `solution` is the reference's answer. `uses` may be given stand-ins.

    `copies` are digests of the reference's body, and of the kit's public one where that differs.
    `also_right` are other answers, from which the search for a repair may borrow.
    """

    name: str
    solution: str
    parts: list[PartKey]
    hints: dict[str, str]
    uses: list[str]
    copies: frozenset[str]
    also_right: tuple[str, ...] = ()


@dataclass(frozen=True)
class Key:
    """All that the judge knows of an assignment. `reference` is the text of its solutions.

    `exercises` are the functions and classes. `order` names every kind, as the lesson has them.
    """

    exercises: list[ExerciseKey]
    reference: str
    answers: list[AnswerKey] = field(default_factory=list)
    challenges: list[ChallengeKey] = field(default_factory=list)
    order: list[str] = field(default_factory=list)

    @property
    def solutions(self) -> list[str]:
        """Code cells that earn full marks."""
        code = [item.solution for item in self.exercises]
        code += [item.solution for item in self.challenges]
        return code + [f"{item.name} = {as_typed(item.right)}" for item in self.answers]

    @property
    def points(self) -> dict[str, float]:
        """By grade id."""
        points = {grade_id(e.name, p.name): p.points for e in self.exercises for p in e.parts}
        points |= {grade_id(c.name, t.name): t.points for c in self.challenges for t in c.tiers}
        return points | {grade_id(item.name, ANSWER): item.points for item in self.answers}


@dataclass(frozen=True)
class PartVerdict:
    """The outcome of one part. It earns its points unless there is a `finding`.

    A part that is `held` has one, but is no zero: a TA decides, and this tells them on what.
    """

    name: str
    about: str
    points: float
    finding: Finding | None = None
    mistake: str = ""
    hint: str = ""
    held: str = ""

    @property
    def score(self) -> float | None:
        return None if self.held else 0 if self.finding else self.points


@dataclass(frozen=True)
class Repair:
    """A small change that makes a wrong answer right. It may quote the reference: staff only.

    `lines` are those removed and added. `likeness` is equal for repairs of the same slip.
    """

    lines: str
    likeness: str


@dataclass(frozen=True)
class Verdict:
    """The outcome of one exercise.

    `behavior` is equal for students whose wrong results are. `answer` is the code that was judged.
    `places` are where the `repair` changes it, and are all that the student is told of that.
    """

    exercise: str
    parts: list[PartVerdict]
    attempted: bool = True
    notes: tuple[str, ...] = ()
    behavior: str = ""
    verbatim: bool = False
    answer: str = ""
    entry: ChallengeEntry | None = None
    places: tuple[Place, ...] = ()
    repair: Repair | None = None

    @property
    def passed(self) -> bool:
        return not any(part.finding for part in self.parts)

    @property
    def score(self) -> float:
        return sum(part.points for part in self.parts if not part.finding)


def grade_id(exercise: str, part: str) -> str:
    return f"{exercise}-{part}"
