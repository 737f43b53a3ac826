"""One run over an assignment: grade what is not current, store it, and update the feedback."""

import functools
import pickle
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from nbgrader.api import Gradebook

from clements.authoring.course_key import EarlyKey
from clements.cores import available_cores
from clements.course import Course
from clements.errors import NeedsAttention
from clements.gradebook import due_dates
from clements.gradebook.backup import back_up
from clements.gradebook.book import find_assignment
from clements.gradebook.digests import Basis, engine_digest
from clements.gradebook.late import stray_settings
from clements.gradebook.penalties import store_penalties
from clements.gradebook.roster import enrolled, staff
from clements.gradebook.rules import Rules
from clements.gradebook.standing import CellAddress, Standing, Status
from clements.gradebook.standings import standings
from clements.gradebook.store import Store
from clements.gradebook.stored import Points
from clements.grading import cluster, local, worker
from clements.grading import job as jobs
from clements.grading.feedback import Written, write_feedback
from clements.grading.folders import Finished, Folders
from clements.grading.job import Job
from clements.sandbox.starting import start_template
from clements.terminal import progress


@dataclass(frozen=True)
class Options:
    """How to grade. The first four are the options of `clements grade`."""

    force: bool = False
    rerun: bool = False
    workers: int | None = None
    scheduler: str | None = None
    in_server: bool = False  # Formgrader's server has threads, which a fork could deadlock.
    new_feedback: bool = True  # Otherwise only students who have feedback get it afresh.
    early_key: Iterable[EarlyKey] = ()


@dataclass(frozen=True)
class Run:
    """What a run did, and where its students stood before and after it.

    `students` are those with work of their own. `before` and `after` have their partners too.
    `added` are those whom a gradebook with other students did not have. `doubts` are reasons
    to read a learner, by student and challenge. `tests` are the cells that the grader scores.
    """

    students: Sequence[str]
    added: list[str]
    graded: list[str]
    before: dict[str, Standing]
    after: dict[str, Standing]
    backup: Path | None
    feedback: Written
    stray_settings: list[str]
    doubts: dict[str, dict[str, str]]
    tests: Collection[CellAddress]

    def held(self, standing: Standing) -> list[str]:
        return [cell for _, cell in standing.held(self.tests)]

    @property
    def attention(self) -> dict[str, str]:
        own = (self.after[who] for who in self.students)
        return {one.student: one.attention for one in own if one.status is Status.ATTENTION}

    @property
    def changed(self) -> list[str]:
        return _changed(self.graded, self.before, self.after)

    @property
    def failures(self) -> int:
        return len(self.attention) + len(self.feedback.trouble)


def grade_class(
    course: Course, book: Gradebook, name: str, students: Sequence[str], options: Options
) -> Run:
    # Before the job is read. If the checks are edited in between, the results count as outdated.
    basis = Basis.of(course, find_assignment(book, name))
    job = jobs.without_key(course, book, name, options.rerun)
    due_dates.reconcile(course, book)
    everyone = Rules(course, book).with_partners(name, students)
    before = standings(course, book, name, everyone)
    students = [who for who, standing in before.items() if not standing.filed_under]
    todo = [who for who in students if _is_due(course, name, job, before[who], options)]
    roster = {*enrolled(book), *staff(book)}
    added = [who for who in todo if roster and who not in roster]

    store, backup = Store(book, name, basis, options.rerun), None
    doubts = {}
    regrading = any(before[who].marks for who in todo)
    with store.in_groups() as save:
        for done in _results(Folders(course, name, job), todo, options):
            if regrading and not backup:
                backup = back_up(course, book)
            entries = {one.exercise: one.entry for one in done.result.verdicts if one.entry}
            student = done.work.student
            doubts[student] = {key: entry.doubt for key, entry in entries.items() if entry.doubt}
            save(done.work, done.result)  # Last: until then, the work counts as not graded.

    after = standings(course, book, name, everyone) if todo else before
    if backup and not _changed(todo, before, after):
        backup.unlink()
        backup = None
    store_penalties(course, book, name, after)
    with_feedback = {who for who in after if course.feedback(name, who).exists()}
    for partner in (one for one in after.values() if one.filed_under):
        course.remove(course.autograded(name, partner.student))  # Of work that no longer counts.
        if not partner.is_current:
            course.remove(course.feedback(name, partner.student))
    wanted = [
        standing
        for who, standing in after.items()
        if options.new_feedback or with_feedback & {who, *standing.partners}
    ]
    may_fork = not (options.in_server or options.scheduler)
    written = write_feedback(course, book, name, wanted, options.workers, may_fork)
    strays = list(stray_settings(course, book, name))
    tests = Points.of(find_assignment(book, name)).tests
    return Run(students, added, todo, before, after, backup, written, strays, doubts, tests)


def _is_due(course: Course, name: str, job: Job, standing: Standing, options: Options) -> bool:
    """Whether to grade it. A result with its figures drawn afresh also serves for a plain run."""
    if options.force or not standing.is_current or not standing.digest:
        return True
    folder = course.autograded(name, standing.student)
    whole = all((folder / f"{title}.ipynb").exists() for title in job.masters)
    return not whole or (options.rerun and not standing.rerun)


def _changed(
    graded: list[str], before: dict[str, Standing], after: dict[str, Standing]
) -> list[str]:
    return [who for who in graded if before[who].marks and before[who].marks != after[who].marks]


def _results(folders: Folders, students: list[str], options: Options) -> Iterator[Finished]:
    """Results as they finish, with their notebooks written. Few are in memory at a time."""
    if not students:
        return
    if not options.scheduler:
        start_template()  # Before the workers are forked, so that they share it.
    try:
        job = jobs.with_key(folders.course, folders.name, folders.job, options.early_key)
    except NeedsAttention as cause:
        yield from (folders.refuse(student, cause) for student in students)
        return
    grade = functools.partial(worker.grade, engine_digest(), pickle.dumps(job))
    if options.scheduler:
        grading = cluster.grading(folders, grade, students, options.scheduler)
    else:
        workers = 1 if options.in_server else options.workers or available_cores()
        grading = local.grading(folders, grade, students, min(workers, len(students)))
    with grading as finished:
        yield from progress(finished, f"Grading {folders.name}", len(students))
