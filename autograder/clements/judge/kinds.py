"""What the judge knows of a value, a choice and a challenge. All of it is plain data."""

from dataclasses import dataclass
from typing import Any

from clements_student.answers import AnswerForm
from clements_student.predictions import Task
from clements_student.values import Fixture, Json

ANSWER = "answer"  # The one part of a value or a choice.


@dataclass(frozen=True)
class WrongAnswer:
    """An answer, or a digest of predictions, for which the author has a hint."""

    mistake: str
    answer: Any
    hint: str


@dataclass(frozen=True)
class AnswerKey:
    """A value or a choice. Only a value has `data`, by variable, and an `experiment` to run on it.

    `uses` are the earlier exercises that the experiment calls.
    """

    name: str
    points: float
    form: AnswerForm
    right: Any
    wrong: list[WrongAnswer]
    data: dict[str, Json]
    experiment: str
    uses: list[str]


@dataclass(frozen=True)
class Bar:
    """A score to reach: from below if `higher` is better, and otherwise from above."""

    score: float
    higher: bool

    def cleared_by(self, score: float) -> bool:
        """A score on the bar clears it, though rounding may have moved it: 0.1 + 0.2 is 0.3."""
        margin = score - self.score if self.higher else self.score - score
        return margin >= -1e-12 * abs(self.score)

    def __str__(self) -> str:
        return f"at {'least' if self.higher else 'most'} {self.score:g}"


@dataclass(frozen=True)
class TierKey:
    """One step of a challenge's points, and the bar that earns it."""

    name: str
    about: str
    points: float
    bar: Bar


@dataclass(frozen=True)
class Controls:
    """Tasks that show whether a learner brought its answers along. See `authoring.controls`.

    One is None where it cannot be made, or where the reference would be suspected on it. `honest`
    are digests of what the author's own learners predict, which need no control.
    """

    twins: tuple[Task, Task] | None
    shuffled: Task | None
    honest: frozenset[str]


@dataclass(frozen=True)
class ChallengeKey:
    """A challenge. `secret.call` goes to a confined learner; `labels` and `scorer` go nowhere.

    `copies` are digests of the author's learners and the kit's, as `sandbox.likeness` makes them.
    """

    name: str
    solution: str
    measure: str
    tiers: list[TierKey]
    too_good: Bar
    seconds: float
    memory_mb: int
    example: Task
    secret: Task
    labels: Json
    scorer: Fixture
    wrong: list[WrongAnswer]
    uses: list[str]
    copies: frozenset[str]
    controls: Controls


@dataclass(frozen=True)
class ChallengeEntry:
    """What the class report needs to know of one student's learner.

    `score` is None if it gave no predictions. Learners are alike when their digests are: `code`
    ignores comments and the choice of names. `doubt` is a reason for a TA to read the learner.
    """

    measure: str
    bars: list[Bar]
    score: float | None = None
    code: str = ""
    predictions: str = ""
    doubt: str = ""
