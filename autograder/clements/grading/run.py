"""One run over an assignment: grade what is not current, store it, and update the feedback."""

import functools
import pickle
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass
from pathlib import Path

from nbgrader.api import Gradebook
from tqdm import tqdm

from clements.authoring.course_key import EarlyKey
from clements.course import Course
from clements.errors import ClementsError, NeedsAttention
from clements.gradebook import due_dates
from clements.gradebook.backup import back_up
from clements.gradebook.book import find_assignment
from clements.gradebook.digests import Basis, engine_digest, listing_digest, read_submission
from clements.gradebook.late import store_penalties, stray_settings
from clements.gradebook.result import Result
from clements.gradebook.roster import enrolled, staff
from clements.gradebook.rules import Rules
from clements.gradebook.standing import CellAddress, Standing, Status
from clements.gradebook.standings import standings
from clements.gradebook.store import Store, Work
from clements.gradebook.stored import Points
from clements.grading import executors, worker
from clements.grading import job as jobs
from clements.grading.feedback import Written, write_feedback
from clements.grading.job import Job
from clements.parallel import available_cores
from clements.sandbox.starting import start_template
from clements.submission.files import is_picture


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


@dataclass(frozen=True)
class _Received:
    """What is kept of a submission while a worker grades it."""

    work: Work
    receipts: dict[str, bytes]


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
        for received, result in _results(course, name, job, todo, options):
            if regrading and not backup:
                backup = back_up(course, book)
            student = received.work.student
            try:
                _write(course, name, job, received, result)
            except OSError as error:
                course.remove(course.autograded(name, student))
                result = Result(attention=f"Its files cannot be written: {error}. Grade it again.")
            entries = {one.exercise: one.entry for one in result.verdicts if one.entry}
            doubts[student] = {key: entry.doubt for key, entry in entries.items() if entry.doubt}
            save(received.work, result)  # Last: until then, the work counts as not graded.

    after = standings(course, book, name, everyone) if todo else before
    if backup and not _changed(todo, before, after):
        backup.unlink()
        backup = None
    store_penalties(book, after.values())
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


def _results(
    course: Course, name: str, job: Job, students: list[str], options: Options
) -> Iterator[tuple[_Received, Result]]:
    """Results as they finish. Only a few submissions are in memory at a time."""
    if not students:
        return
    if not options.scheduler:
        start_template()  # Before the workers are forked, so that they share it.
    try:
        parcel = pickle.dumps(jobs.with_key(course, name, job, options.early_key))
    except NeedsAttention as cause:
        yield from ((_Received(Work(who), {}), Result(attention=str(cause))) for who in students)
        return
    count = 1 if options.in_server else options.workers or available_cores()
    grade = functools.partial(worker.grade, engine_digest(), parcel)
    running: dict[Future[Result], _Received] = {}

    def finished() -> Iterable[tuple[_Received, Result]]:
        for future in pool.first_finished(running):
            bar.update()
            yield running.pop(future), _outcome(future)

    with (
        executors.pool(grade, min(count, len(students)), options.scheduler) as pool,
        tqdm(desc=f"Grading {name}", total=len(students), leave=False, disable=None) as bar,
    ):
        for student in students:
            try:
                listing = listing_digest(course, name, student)  # First, so it cannot be newer.
                submission = read_submission(course, name, student)
                work = Work(student, submission.timestamp, submission.digest, listing)
                running[pool.submit(submission)] = _Received(work, submission.receipts)
            except NeedsAttention as cause:
                bar.update()
                yield _Received(Work(student), {}), Result(attention=str(cause))
            if len(running) >= pool.window:
                yield from finished()
        while running:
            yield from finished()


def _outcome(future: Future[Result]) -> Result:
    try:
        return future.result()
    except ClementsError:
        raise
    except CancelledError:
        raise ClementsError(executors.SCHEDULER_LOST) from None
    except Exception as error:
        return Result(attention=f"Its worker failed ({error!r:.300}). Grade it again.")


def _write(course: Course, name: str, job: Job, received: _Received, result: Result) -> None:
    """No file of the student's own is copied, since formgrader would serve it."""
    student = received.work.student
    folder, feedback = course.autograded(name, student), course.feedback(name, student)
    if result.attention:
        course.remove(feedback)
        course.remove(folder)
        return
    # The old pages go, but their folder stays to show that this student is owed new ones.
    for path in feedback.glob("[!.]*"):  # A hidden file is the draft of another TA's run.
        course.remove(path)
    contents = {key: data for key, data in job.files.items() if is_picture(key)}
    contents |= {f"{title}.ipynb": graded.notebook for title, graded in result.notebooks.items()}
    for filename, content in (contents | received.receipts).items():
        course.write(folder / filename, content)
