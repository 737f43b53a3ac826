"""What the judge knows of an assignment, and what it finds. All of it is plain data."""

from dataclasses import dataclass

from clements_student.cases import Case
from clements_student.explaining import Finding
from clements_student.values import Fixture


@dataclass(frozen=True)
class PartKey:
    """Only `hidden` cases score. `spares` are drawn like them, so that a failure can be shown."""

    name: str
    about: str
    points: float
    examples: list[Case]
    spares: list[Case]
    hidden: list[Case]


@dataclass(frozen=True)
class ExerciseKey:
    name: str
    parameters: list[str]
    parts: list[PartKey]
    hints: dict[str, str]
    uses: list[str]
    body_digest: str


@dataclass(frozen=True)
class Key:
    exercises: list[ExerciseKey]
    reference: str
    fixtures: frozenset[Fixture]


@dataclass(frozen=True)
class PartVerdict:
    name: str
    about: str
    points: float
    finding: Finding | None = None
    mistake: str = ""
    hint: str = ""


@dataclass(frozen=True)
class Verdict:
    """`behavior` is equal for students whose wrong results are. `answer` is the code judged."""

    exercise: str
    parts: list[PartVerdict]
    attempted: bool = True
    notes: tuple[str, ...] = ()
    behavior: str = ""
    verbatim: bool = False
    answer: str = ""

    @property
    def passed(self) -> bool:
        return not any(part.finding for part in self.parts)

    @property
    def score(self) -> float:
        return sum(part.points for part in self.parts if not part.finding)


def grade_id(exercise: str, part: str) -> str:
    return f"{exercise}-{part}"
