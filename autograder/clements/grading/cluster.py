"""Grade on a Dask cluster. Its workers have no course folder, so the files are sent to them."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from typing import Any

import click

from clements.errors import ClementsError, NeedsAttention
from clements.gradebook.result import Result
from clements.gradebook.store import Work
from clements.grading.folders import Finished, Folders
from clements.grading.worker import Grade
from clements.submission.files import Submission

WORKER_SECONDS = 30  # To wait for a Dask worker.
REPLY_SECONDS = 60  # To wait for the scheduler's answer.
SCHEDULER_LOST = "The Dask scheduler is gone. Start it, and grade again to finish."


@contextlib.contextmanager
def grading(
    folders: Folders, grade: Grade, students: list[str], address: str
) -> Iterator[Iterator[Finished]]:
    """Each submission as it is finished."""
    with _dask_client(address) as client:
        submit = functools.partial(client.get_executor(pure=False).submit, grade)
        yield _graded(folders, students, submit, functools.partial(_dask_threads, client, address))


def _graded(
    folders: Folders,
    students: list[str],
    submit: Callable[[Submission], Future[Result]],
    count_threads: Callable[[], int],
) -> Iterator[Finished]:
    window = 2 * count_threads()  # So many submissions are in flight.
    running: dict[Future[Result], tuple[Work, dict[str, bytes]]] = {}

    def next_finished() -> Iterator[Finished]:
        while not (done := wait(running, timeout=2, return_when=FIRST_COMPLETED).done):
            count_threads()  # It raises if nothing could ever finish.
        for future in done:
            work, receipts = running.pop(future)
            yield folders.write(work, receipts, _result(future))

    for student in students:
        try:
            work, submission = folders.read(student)
        except NeedsAttention as cause:
            yield folders.refuse(student, cause)
        else:
            running[submit(submission)] = work, submission.receipts
        if len(running) >= window:
            yield from next_finished()
    while running:
        yield from next_finished()


def _result(future: Future[Result]) -> Result:
    try:
        return future.result()
    except ClementsError:
        raise
    except CancelledError:
        raise ClementsError(SCHEDULER_LOST) from None
    except Exception as error:
        return Result(attention=f"Its worker failed ({error!r:.300}). Grade it again.")


@contextlib.contextmanager
def _dask_client(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
        from distributed.comm.addressing import resolve_address
    except ImportError:
        raise ClementsError(
            "--scheduler needs Dask. Install Clements with its `dask` extra."
        ) from None
    try:
        resolve_address(address)  # A client that is given a malformed one hangs as it exits.
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise ClementsError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        yield client


def _dask_threads(client: Any, address: str) -> int:
    """How many submissions the cluster can grade at once. With no worker, wait a while for one."""
    for second in range(WORKER_SECONDS):
        try:
            workers = client.sync(client.scheduler.ncores, callback_timeout=REPLY_SECONDS)
        except (OSError, AttributeError):  # A client that is reconnecting has no `scheduler`.
            raise ClementsError(SCHEDULER_LOST) from None
        if workers:
            return sum(workers.values())
        if second == 0:
            click.echo(f"No Dask worker is connected. Waiting {WORKER_SECONDS} s.", err=True)
        time.sleep(1)
    raise ClementsError(
        f"No Dask worker is connected. Run `dask worker {address}`, and grade again to finish."
    )
