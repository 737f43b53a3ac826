"""Grade on this machine. Each worker reads and writes its students' files itself."""

import contextlib
import multiprocessing
from collections.abc import Iterable, Iterator
from typing import Any

from clements.cores import keep_to, own_cores
from clements.errors import NeedsAttention
from clements.grading import worker
from clements.grading.folders import Finished, Folders
from clements.parallel import Workers


@contextlib.contextmanager
def grading(
    folders: Folders, grade: worker.Grade, students: list[str], count: int
) -> Iterator[Iterator[Finished]]:
    """Each submission as it is finished. One worker is this process, and more are forks of it."""
    if count == 1:
        try:
            yield _graded(folders, grade, students)
        finally:
            worker.retire()
        return
    taken = multiprocessing.get_context("fork").Value("i", 0)

    def work(cores: list[int]) -> Iterator[Finished]:
        keep_to(cores)
        yield from _graded(folders, grade, _not_yet_taken(students, taken))

    with Workers(work) as workers:  # When they are killed, their sandboxes notice and clean up.
        for cores in _shared_out(own_cores(), count):
            workers.start(cores)
        yield workers.items()


def _shared_out(cores: list[int], count: int) -> list[list[int]]:
    """With a core for each worker, each keeps to its own, or they would often queue for one.

    With cores to spare the system chooses, since it knows which ones others are using.
    """
    return [[core] for core in cores] if len(cores) == count else [cores] * count


def _not_yet_taken(students: list[str], taken: Any) -> Iterator[str]:
    """The workers share the count of those `taken`, so nobody waits behind a slow submission."""
    while True:
        with taken.get_lock():
            number = taken.value
            taken.value += 1
        if number >= len(students):
            return
        yield students[number]


def _graded(folders: Folders, grade: worker.Grade, students: Iterable[str]) -> Iterator[Finished]:
    for student in students:
        try:
            work, submission = folders.read(student)
        except NeedsAttention as cause:
            yield folders.refuse(student, cause)
        else:
            yield folders.write(work, submission.receipts, grade(submission))
