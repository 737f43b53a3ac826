"""What a TA is told after a run."""

import statistics
from collections import defaultdict
from collections.abc import Iterator

from clements.course import SETTINGS, Course
from clements.gradebook.standing import UNTIMED_REMEDY, Standing
from clements.grading.grader import only_renamed
from clements.grading.run import Run
from clements.terminal import printable, some


def score_text(standing: Standing) -> str:
    if standing.attention:
        return "needs attention"
    return f"{standing.score:g}" + (
        f" ({len(standing.awaiting)} to mark)" if standing.awaiting else ""
    )


def summary(course: Course, name: str, run: Run) -> Iterator[str]:
    yield from run.stray_settings
    if not course.settings.confine:
        yield "Confinement is off: the submitted code ran with all your rights."
    if {"autograde_preprocessors", "sanitize_preprocessors"} & course.config.Autograde.keys():
        yield "The Autograde preprocessors in nbgrader_config.py are not used by Clements."
    yield from map(printable, _about_students(run))
    if run.backup:
        yield f"The gradebook as it was before is in {run.backup}."
    if run.added:
        yield f"not on the roster, now added: {some(run.added)}"
    current = [one for one in run.after.values() if one.is_current]
    if late := [
        f"{one.student} (-{one.penalty_points:g})"
        for one in current
        if one.penalty_points and not one.is_refused
    ]:
        yield f"late: {some(late)}"
    if refused := [one.student for one in current if one.is_refused]:
        yield f"after the last day, so 0: {some(refused)}"
    if shared := [f"{one.student} (of {one.filed_under})" for one in current if one.filed_under]:
        yield f"given a partner's marks: {some(shared)}"
    if untimed := [one.student for one in current if one.needs_time]:
        yield f"no submission time, so not final: {some(untimed)}. {UNTIMED_REMEDY}"
    if overtaken := [one.student for one in run.after.values() if one.outdated]:
        yield f"changed while it was graded, so grade again: {some(overtaken)}"
    if held := [f"{one.student} ({', '.join(run.held(one))})" for one in current if run.held(one)]:
        yield (
            f"held for a TA, so not final: {some(held)}. `clements report {name}` says why. "
            "`clements mark` links to each, in formgrader."
        )
    fresh = len(set(run.graded) - set(run.attention))
    same = len(run.students) - len(run.graded)
    yield f"{name}: {fresh} graded, {same} unchanged, {len(run.attention)} need attention."
    if own := [one for one in current if not one.filed_under]:
        yield _what_is_left(course, name, run, own)


def _about_students(run: Run) -> Iterator[str]:
    # A whole class may name its files by their ids. A line for each would bury the real repairs.
    if renamed := [who for who in run.graded if only_renamed(run.after[who].repairs)]:
        yield f"repaired in the file's name only: {some(renamed)}"
    for who in run.graded:
        before, after = run.before[who], run.after[who]
        if (repairs := after.repairs) and not only_renamed(repairs):
            more = f" And {len(repairs) - 3} more." if len(repairs) > 3 else ""
            yield f"repaired {who}: {' '.join(repairs[:3])}{more}"
        for notice in after.notices:
            yield f"notice {who}: {notice}"
        for exercise, doubt in run.doubts.get(who, {}).items():
            yield f"look at {exercise} of {who}: {doubt}"
        for mark in after.withdrawn:
            place = mark.notebook, mark.cell
            if before.marks.get(place) != after.marks.get(place):
                yield f"withdrawn {who}: {mark.cell} was {mark.given}, for work since replaced."
    for who in run.changed:
        yield f"changed {who}: {score_text(run.before[who])} -> {score_text(run.after[who])}"


def _what_is_left(course: Course, name: str, run: Run, current: list[Standing]) -> str:
    waiting = sum(len(one.awaiting) - len(run.held(one)) for one in current if not one.is_refused)
    if waiting and course.settings.assignment(name).written == "ungraded":
        return (
            f"{SETTINGS} makes the written questions ungraded, but they still have points. "
            f"Run `clements build {name}`, and grade again."
        )
    if waiting:
        return f"Written answers to mark: {waiting}. Run `clements mark {name}`."
    median = statistics.median(standing.score for standing in current)
    return f"The median is {median:g} of {current[0].points:g}, before late penalties."


def attention_lines(run: Run) -> Iterator[str]:
    for label, causes in (("needs attention", run.attention), ("feedback", run.feedback.trouble)):
        by_cause = defaultdict(list)
        for who, cause in sorted(causes.items()):
            by_cause[cause].append(who)
        for cause, students in by_cause.items():
            yield printable(f"{label} {', '.join(students)}: {cause}")
