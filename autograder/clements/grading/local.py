"""Grade on this machine. Each worker reads and writes its students' files itself."""

import contextlib
import functools
import multiprocessing
from collections.abc import Iterable, Iterator
from typing import Any

from clements.errors import NeedsAttention
from clements.grading import worker
from clements.grading.folders import Folders, Outcome
from clements.parallel import Workers


@contextlib.contextmanager
def grading(
    folders: Folders, grade: worker.Grade, students: list[str], count: int
) -> Iterator[Iterator[Outcome]]:
    """Outcomes as they finish. One worker is this process, and more are forks of it."""
    work = functools.partial(_graded, folders, grade)
    if count == 1:
        try:
            yield work(students)
        finally:
            worker.retire()
        return
    taken = multiprocessing.get_context("fork").Value("i", 0)
    with Workers(work) as workers:  # When they are killed, their sandboxes notice and clean up.
        for _ in range(count):
            workers.start(_not_yet_taken(students, taken))
        yield workers.items()


def _not_yet_taken(students: list[str], taken: Any) -> Iterator[str]:
    """The workers share the count of those `taken`, so nobody waits behind a slow submission."""
    while True:
        with taken.get_lock():
            number = taken.value
            taken.value += 1
        if number >= len(students):
            return
        yield students[number]


def _graded(folders: Folders, grade: worker.Grade, students: Iterable[str]) -> Iterator[Outcome]:
    for student in students:
        try:
            work, submission = folders.read(student)
        except NeedsAttention as cause:
            yield folders.refuse(student, cause)
        else:
            yield folders.write(work, submission.receipts, grade(submission))
