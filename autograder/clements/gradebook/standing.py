"""Where one student stands on one assignment. It is plain data, which `standings` fills in."""

from collections.abc import Container
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from clements.judge.key import Verdict

CellAddress = tuple[str, str]  # A notebook's name, and a cell's grade id.
UNTIMED_REMEDY = "Put a timestamp.txt beside each notebook, or set `waive_late` in clements.toml."


class Status(StrEnum):
    """Whether there is a final grade, or else why not. Exports show these words."""

    GRADED = "graded"
    AWAITING = "awaiting a manual mark"
    UNTIMED = "awaiting its submission time"
    ATTENTION = "needs attention"
    UNGRADED = "not graded yet"
    MISSING = "not submitted"


class Outdated(StrEnum):
    """Why a stored result is not current."""

    WORK = "the submission has changed"
    CHECKS = "the assignment or its limits have changed"
    SOFTWARE = "Python, a package or Clements has changed"
    SCORES = "another program has written the scores"


@dataclass(frozen=True)
class Mark:
    """One cell's score, out of its `points`. It is None while it awaits a manual mark.

    `score` includes the `extra` credit. `by_hand` says that a TA set the rest of it.
    """

    points: float
    score: float | None
    by_hand: bool = False
    extra: float = 0


@dataclass(frozen=True)
class Penalty:
    """What lateness costs, and why. nbgrader stores it by notebook, as in `shares`.

    Work that `is_refused` came after the last day. It loses every point, marked or not.
    """

    points: float
    reason: str
    shares: dict[str, float] = field(default_factory=dict)
    is_refused: bool = False


@dataclass(frozen=True)
class Withdrawn:
    """What a TA had given for an answer that the student has since replaced."""

    notebook: str
    cell: str
    score: float | None
    extra: float | None

    @property
    def given(self) -> str:
        """As in "marked 1.5 and given 1 extra"."""
        marked = [f"marked {self.score:g}"] if self.score is not None else []
        return " and ".join(marked + ([f"given {self.extra:g} extra"] if self.extra else []))


@dataclass(frozen=True)
class Standing:
    """A student's work on an assignment: its marks, its deadline, and whether they are final."""

    student: str
    timestamp: datetime | None = None  # In UTC without a zone, as nbgrader has it. None if unknown.
    status: Status = Status.MISSING
    outdated: Outdated | None = None
    due: datetime | None = None
    penalty: Penalty | None = None
    needs_time: bool = False  # The penalty depends on `timestamp`, which is unknown.
    partners: tuple[str, ...] = ()
    filed_under: str = ""  # The partner whose work and marks these are, unless they are their own.

    notebook_ids: dict[str, str] = field(default_factory=dict)  # Formgrader's, by notebook name.
    marks: dict[CellAddress, Mark] = field(default_factory=dict)
    comments: dict[CellAddress, str] = field(default_factory=dict)
    answers: dict[CellAddress, str] = field(
        default_factory=dict
    )  # Digests; see `submission.answers`.
    withdrawn: list[Withdrawn] = field(default_factory=list)

    # The stored `Result`. `digest` is of all that it depends on, and "" if we did not grade it.
    digest: str = ""
    rerun: bool = False
    attention: str = ""
    repairs: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)

    @property
    def is_current(self) -> bool:
        """Whether the marks are those of today's work, checks and software. Else show none."""
        return self.status in (Status.GRADED, Status.AWAITING, Status.UNTIMED)

    @property
    def author(self) -> str:
        """Whose folders hold the work: the student's own, or a partner's."""
        return self.filed_under or self.student

    @property
    def score(self) -> float:
        """What is marked so far, before any late penalty."""
        return sum(mark.score or 0 for mark in self.marks.values())

    @property
    def points(self) -> float:
        return sum(mark.points for mark in self.marks.values())

    @property
    def awaiting(self) -> list[CellAddress]:
        return [place for place, mark in self.marks.items() if mark.score is None]

    @property
    def is_refused(self) -> bool:
        return bool(self.penalty and self.penalty.is_refused)

    def held(self, tests: Container[CellAddress]) -> list[CellAddress]:
        """Those of the assignment's `tests` that the grader left to a TA, until they are marked."""
        return [cell for cell in self.awaiting if cell in tests] if self.is_for_marking else []

    @property
    def is_for_marking(self) -> bool:
        """Partners' work is marked once, under its author. Refused work earns nothing anyway."""
        return not (self.attention or self.filed_under or self.is_refused)

    @property
    def penalty_points(self) -> float:
        return self.penalty.points if self.penalty else 0

    @property
    def final_score(self) -> float | None:
        return max(0.0, self.score - self.penalty_points) if self.status is Status.GRADED else None
