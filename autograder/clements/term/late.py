"""Late penalties."""

from dataclasses import dataclass

from nbgrader.api import Gradebook

from clements.course import Course
from clements.grading.standings import Standing


@dataclass(frozen=True)
class Penalty:
    points: float
    reason: str


def apply_penalties(
    course: Course, book: Gradebook, name: str, standings: dict[str, Standing]
) -> dict[str, Penalty]:
    """Store the penalties of these students in the gradebook, and return them."""
    return {}
