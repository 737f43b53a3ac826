"""The one answer to "where does this student stand, and is it current?"

Grading, feedback, the report and exports all ask here, so they cannot disagree.
"""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime

import sqlalchemy as sql
from nbgrader.api import Gradebook

from clements.course import Course
from clements.errors import NeedsAttention
from clements.gradebook import digests
from clements.gradebook.book import find_assignment
from clements.gradebook.digests import Basis
from clements.gradebook.late import LateRules
from clements.gradebook.roster import enrolled, staff
from clements.gradebook.rules import Rules
from clements.gradebook.standing import Outdated, Standing, Status
from clements.gradebook.stored import Provenance, read_stored
from clements.gradebook.tables import ASSIGNMENTS, RESULTS, SUBMISSIONS

# How often something is written because it has `changed_since`. A TA who is still changing that
# mark then writes it last anyway.
MAX_ROUNDS = 5


def standings(
    course: Course,
    book: Gradebook,
    name: str,
    students: Collection[str] | None = None,
    verdicts: bool = False,
) -> dict[str, Standing]:
    """Of `students`, or else of everyone but staff who is enrolled or has submitted.

    Partners share one piece of work and its marks, and each has their own deadline. Penalties
    follow today's settings and marks. `verdicts` are large, so they are read on request.
    """
    assignment = find_assignment(book, name)
    rules = Rules(course, book)
    teams = None if students is None else rules.with_partners(name, students)
    stored, provenance = read_stored(book, assignment, teams, verdicts)
    basis, late = Basis.of(course, assignment), LateRules(course, name, rules)
    if students is None:
        involved = {*enrolled(book), *stored, *course.submitters(name)}
        students = rules.with_partners(name, involved) - staff(book)

    found = {}
    for who in sorted(students):
        author, deadline = rules.author(name, who), rules.deadline(name, who)
        work = stored.get(author) or Standing(author)
        submitted = course.has_submitted(name, author)
        if author in provenance:
            outdated = _outdated(course, name, work, provenance[author], basis, submitted)
        else:
            outdated = _outdated_stock_result(course, name, work, submitted)
        own = replace(
            work,
            student=who,
            partners=tuple(other for other in rules.team(name, who) if other != who),
            filed_under="" if author == who else author,
            outdated=outdated,
            due=deadline.due if deadline else None,
        )
        needs_time = _was_graded(own) and late.needs_time(own)
        own = replace(own, penalty=late.penalty(own), needs_time=needs_time)
        found[who] = replace(own, status=_status(own, submitted))
    book.db.commit()
    return found


def changed_since(
    course: Course, book: Gradebook, name: str, earlier: Collection[Standing]
) -> dict[str, Standing]:
    """Those that are no longer as they were, as they are now.

    Ask after writing something from a standing. Another TA may have changed a mark meanwhile and
    finished first, and then what is newer has been overwritten.
    """
    now = standings(course, book, name, [one.student for one in earlier]) if earlier else {}
    changed = (one.student for one in earlier if _facts(one) != _facts(now[one.student]))
    return {who: now[who] for who in changed}


def _facts(standing: Standing) -> Standing:
    """The digest answers for the verdicts. A course's late plug-in need not give the same twice."""
    return replace(standing, verdicts=[], penalty=None)


def work_has_changed(course: Course, book: Gradebook, name: str, who: str) -> bool:
    """Whether a graded student is `Outdated.WORK`. This is quick enough to ask at each mark."""
    if not course.has_submitted(name, who):
        return False
    ours = sql.select(RESULTS.c.work_digest, RESULTS.c.listing_digest)
    if row := book.db.execute(ours.filter_by(assignment=name, student=who)).first():
        return _is_other_work(course, name, who, *row)
    stock = sql.select(SUBMISSIONS.c.timestamp).filter_by(student_id=who).join(ASSIGNMENTS)
    return _has_other_time(course, name, who, book.db.scalar(stock.filter_by(name=name)))


def _was_graded(standing: Standing) -> bool:
    """To grant an extension, nbgrader needs a submission in the gradebook, which may be empty."""
    return bool(standing.digest) or len(standing.awaiting) < len(standing.marks)


def _status(standing: Standing, submitted: bool) -> Status:
    if standing.outdated:
        return Status.UNGRADED
    if standing.attention:
        return Status.ATTENTION
    if not _was_graded(standing):
        return Status.UNGRADED if submitted else Status.MISSING
    if standing.awaiting and not standing.is_refused:
        return Status.AWAITING
    return Status.UNTIMED if standing.needs_time else Status.GRADED


def _outdated(
    course: Course, name: str, standing: Standing, then: Provenance, now: Basis, submitted: bool
) -> Outdated | None:
    who = standing.student
    if submitted and _is_other_work(course, name, who, then.work_digest, then.listing_digest):
        return Outdated.WORK
    if standing.attention:
        return None
    if then.basis.checks_digest not in ("", now.checks_digest):
        return Outdated.CHECKS
    # Work that has been moved to an archive cannot be graded again, so an upgrade leaves it be.
    if submitted and then.basis.software_digest != now.software_digest:
        return Outdated.SOFTWARE
    return None if then.scores_intact else Outdated.SCORES


def _outdated_stock_result(
    course: Course, name: str, standing: Standing, submitted: bool
) -> Outdated | None:
    """Stock nbgrader records only the time of the work that it graded."""
    if not submitted or not _was_graded(standing):
        return None
    above_points = any((m.score or 0) - m.extra > m.points + 1e-6 for m in standing.marks.values())
    if above_points:
        return Outdated.CHECKS
    if course.is_ours(name):
        return Outdated.SCORES  # In a stock kernel, every hidden test fails.
    resubmitted = _has_other_time(course, name, standing.student, standing.timestamp)
    return Outdated.WORK if resubmitted else None


def _is_other_work(course: Course, name: str, who: str, work: str, listing: str) -> bool:
    if not work or (listing and listing == digests.listing_digest(course, name, who)):
        return False
    return digests.work_digest(course, name, who) != work


def _has_other_time(course: Course, name: str, who: str, then: datetime | None) -> bool:
    try:
        return digests.read_submission(course, name, who).timestamp != then
    except NeedsAttention:
        return True
