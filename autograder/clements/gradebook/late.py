"""Late penalties, by the course's policy or else by nbgrader's late-submission plug-in."""

import functools
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sql
from nbgrader.api import Gradebook
from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties

from clements.course import SETTINGS, Course
from clements.errors import ClementsError
from clements.gradebook.deadlines import written
from clements.gradebook.roster import enrolled
from clements.gradebook.rules import Rules
from clements.gradebook.standing import Penalty, Standing
from clements.gradebook.tables import ASSIGNMENTS, STUDENTS
from clements.plurals import count_text
from clements.settings import LatePolicy


@dataclass(frozen=True)
class LateRules:
    """What missing the deadline of one assignment costs."""

    course: Course
    name: str
    rules: Rules

    def needs_time(self, standing: Standing) -> bool:
        """Whether the grade depends on a submission time that nobody knows."""
        deadline = self.rules.deadline(self.name, standing.student)
        waived = self.course.settings.assignment(self.name).waive_untimed
        if standing.timestamp or waived or not deadline or deadline.is_waived:
            return False
        if deadline.closes:
            return True
        if policy := self.course.settings.late:
            return policy.percent_per_day > 0
        is_nbgraders = type(self._plugin) is LateSubmissionPlugin
        return not is_nbgraders or self._plugin.penalty_method != "none"

    def penalty(self, standing: Standing) -> Penalty | None:
        """For work that came after the class's deadline, whether or not that costs anything."""
        deadline = self.rules.deadline(self.name, standing.student)
        if standing.attention or not standing.timestamp or not deadline:
            return None
        policy, zone = self.course.settings.late, self.course.settings.zone
        due, came = deadline.due, standing.timestamp.replace(tzinfo=UTC)
        if came <= min(due, self.rules.dues.get(self.name) or due):
            return None
        facts = (
            f"Submitted on {written(came, zone)}. {deadline.with_reasons} was {written(due, zone)}."
        )
        shares: dict[str, float] = {}
        if came <= due:
            rule = "That is on time."
        elif deadline.is_waived:
            rule = "No late penalty is charged here."
        elif deadline.closes and came > deadline.closes:
            shares = dict(_scores(standing))
            rule = f"No work is accepted after {written(deadline.closes, zone)}, so it scores 0."
        elif not policy:
            shares = _by_plugin(self._plugin, standing, due, came)
            rule = "That is late." if any(shares.values()) else "That is late, at no cost."
        elif days := self.rules.days_late(deadline, came):
            slip_days = self.rules.slip_days_left(self.name, standing.student)
            shares, rule = _by_policy(policy, standing, days, slip_days)
        else:
            rule = f"That is within the {policy.grace_minutes:g} minutes of grace."
        return Penalty(sum(shares.values()), f"{facts} {rule}", shares, not deadline.accepts(came))

    @functools.cached_property
    def _plugin(self) -> Any:
        return _load_plugin(self.course)


def _scores(standing: Standing) -> Iterator[tuple[str, float]]:
    for title in sorted(standing.notebook_ids):
        own = (
            mark.score or 0 for (notebook, _), mark in standing.marks.items() if notebook == title
        )
        yield title, max(0, sum(own))


def _by_policy(
    policy: LatePolicy, standing: Standing, days: int, slip_days: int
) -> tuple[dict[str, float], str]:
    """`slip_days` are those that earlier assignments have left."""
    covered = min(days, slip_days)
    owed = round(standing.points * policy.percent_per_day * (days - covered) / 100, 2)
    shares = {}
    for title, score in _scores(standing):
        shares[title] = min(owed, score)
        owed -= shares[title]
    said = [f"That is {count_text(days, 'day')} late, counting a part of a day as a day."]
    if covered:
        left = f"{slip_days - covered} of {policy.slip_days}"
        said.append(f"It uses {count_text(covered, 'slip day')}, which leaves you {left}.")
    elif policy.slip_days:
        said.append("Earlier assignments have used all your slip days.")
    if days > covered:
        each = "Each further day" if covered else "Each day" if policy.slip_days else "Each"
        limit = ", but never more than you earned" * (owed > 0)
        cost = f"{policy.percent_per_day:g}% of the {standing.points:g} points"
        said.append(f"{each} costs {cost}{limit}.")
    return shares, " ".join(said)


def _load_plugin(course: Course) -> Any:
    sys.path.append(str(course.root))  # nbgrader's manual has the plug-in's file kept there.
    try:
        step = AssignLatePenalties(config=course.config)
        return step.plugin_class(parent=step)
    except Exception as error:
        raise ClementsError(f"The late plug-in does not load: {error!r}. Correct it.") from None
    finally:
        sys.path.pop()


def _by_plugin(plugin: Any, standing: Standing, due: datetime, came: datetime) -> dict[str, float]:
    who, seconds = standing.student, (came - due).total_seconds()
    try:
        return {
            title: min(score, max(0.0, plugin.late_submission_penalty(who, score, seconds) or 0))
            for title, score in _scores(standing)
        }
    except Exception as error:
        raise ClementsError(f"The late plug-in fails on {who}: {error!r}. Correct it.") from None


def stray_settings(course: Course, book: Gradebook, name: str) -> Iterator[str]:
    """Likely slips, but no errors: a student or an assignment may be still to come."""
    settings, assignment = course.settings, course.settings.assignment(name)
    waived = () if isinstance(assignment.waive_late, bool) else assignment.waive_late
    partners = (who for team in assignment.partners for who in team)
    students = [*assignment.extensions, *settings.extensions, *waived, *partners]
    for kind, column, wanted in (
        ("assignment", ASSIGNMENTS.c.name, settings.assignments),
        ("student", STUDENTS.c.id, students),
    ):
        known = book.db.scalars(sql.select(column).where(column.in_(wanted)))
        for stray in sorted(set(wanted) - set(known)):
            yield f"{SETTINGS} names the {kind} {stray}, but the gradebook does not. Is it a slip?"
    if assignment.sections:
        people = enrolled(book).values()
        sections = {person.section.casefold() for person in people}
        for stray in (key for key in assignment.sections if key.casefold() not in sections):
            yield f"{SETTINGS} names the section {stray}, but the roster does not. Is it a slip?"
        rules = Rules(course, book)
        if none := [person.id for person in people if not rules.deadline(name, person.id)]:
            yield f"{name} has no deadline for {none[0]}, whose section is not listed. Set `due`."
