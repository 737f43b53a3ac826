"""The class report on one assignment: what to reteach, and what is left to do."""

import statistics
from collections.abc import Container, Sequence
from datetime import UTC, datetime
from pathlib import Path

from nbgrader.api import Gradebook

from clements.course import Course
from clements.gradebook.book import find_assignment, open_gradebook
from clements.gradebook.deadlines import written
from clements.gradebook.late import stray_settings
from clements.gradebook.manual_cells import ManualCell, cells_in_order
from clements.gradebook.roster import enrolled
from clements.gradebook.standing import UNTIMED_REMEDY, CellAddress, Standing, Status
from clements.gradebook.standings import standings
from clements.gradebook.stored import Points
from clements.judge.key import grade_id
from clements.pages import insight
from clements.pages.challenges import challenges
from clements.pages.html import render
from clements.pages.links import marking_url, question_path

EXAMPLES = 40  # Smaller groups show a result, but no code.


def write_report(course: Course, name: str) -> Path:
    with open_gradebook(course) as book:
        page = report_html(course, book, name, marking_url(course))
    path = course.root / "reports" / f"{name}.html"
    course.write(path, page.encode(errors="replace"))
    return path


def report_html(course: Course, book: Gradebook, name: str, marking: str) -> str:
    """`marking` is the address of the marking page."""
    people = enrolled(book)
    found = standings(course, book, name, verdicts=True).values()
    strays = list(stray_settings(course, book, name))
    cells = Points.of(find_assignment(book, name))
    tests, by_hand = cells.tests, cells.by_hand
    having = {status: [one for one in found if one.status is status] for status in Status}
    current = [one for one in found if one.is_current]
    graded = [one for one in current if not one.filed_under]  # Partners' work counts once.
    # An unmarked answer is not a zero, so written answers count only once they are all marked.
    counted = tests if having[Status.AWAITING] else tests | by_hand
    scores = [sum(m.score or 0 for at, m in one.marks.items() if at in counted) for one in graded]
    unnamed = insight.mistakes(graded, named=False)
    return render(
        "report.html",
        name=name,
        made=written(datetime.now(UTC).replace(second=0), course.settings.zone),
        people=people,
        graded=graded,
        code_only=bool(having[Status.AWAITING]),
        points=sum(counted.values()),
        median=statistics.median(scores or [0]),
        histogram=insight.histogram(scores, sum(counted.values())),
        rates=insight.pass_rates(graded, list(tests)),
        named=insight.mistakes(graded, named=True),
        unnamed=unnamed,
        examples=EXAMPLES,
        troubled=having[Status.ATTENTION],
        held=[(one.student, *reason) for one in graded for reason in _held(one, tests)],
        strays=strays,
        outdated=sorted({one.outdated for one in found if one.outdated}),
        ungraded=[standing.student for standing in having[Status.UNGRADED]],
        missing=[standing.student for standing in having[Status.MISSING]],
        penalized=[one.student for one in current if one.penalty_points],
        untimed=[one.student for one in graded if one.needs_time],
        untimed_remedy=UNTIMED_REMEDY,
        withdrawn=[(one.student, mark) for one in graded for mark in one.withdrawn],
        challenges=challenges(graded),
        questions=[
            {"cell": cell, "left": _unmarked(cell, graded), "link": marking + question_path(cell)}
            for cell in cells_in_order(course, book, name)
        ],
        verbatim=insight.verbatim(graded),
    )


def _held(standing: Standing, tests: Container[CellAddress]) -> list[tuple[str, str]]:
    """Each exercise that the grader has left to a TA, and why, until it is marked."""
    unmarked = {cell for _, cell in standing.held(tests)}
    reasons = {
        verdict.exercise: part.held
        for verdict in standing.verdicts
        for part in verdict.parts
        if part.held and grade_id(verdict.exercise, part.name) in unmarked
    }
    return list(reasons.items())


def _unmarked(cell: ManualCell, graded: Sequence[Standing]) -> int:
    place = cell.notebook, cell.name
    return sum(place in one.awaiting and one.is_for_marking for one in graded)
