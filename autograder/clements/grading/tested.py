"""What running one notebook gives, whether the judge or its own test cells score it."""

from dataclasses import dataclass, field

from clements.judge.key import Verdict
from clements_student.values import Json


@dataclass(frozen=True)
class Tested:
    """One notebook after its run.

    `outputs` are by slot, and still to be sanitized. `scores` are by grade id, and None for a test
    that is held for a TA. `failed` lists the tests that lost points. `notices` are for both the TA
    and the student.
    """

    outputs: dict[int, list[Json]]
    scores: dict[str, float | None]
    failed: list[str]
    verdicts: list[Verdict] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
