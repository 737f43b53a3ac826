"""Where submissions are graded: in this process, in forked ones, or on a Dask cluster."""

import contextlib
import functools
import multiprocessing
import queue
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any

import click

from clements.errors import ClementsError
from clements.gradebook.result import Result
from clements.grading import worker
from clements.parallel import become_worker
from clements.submission.files import Submission

WORKER_SECONDS = 30  # To wait for a Dask worker.
REPLY_SECONDS = 60  # To wait for the scheduler's answer.
SCHEDULER_LOST = "The Dask scheduler is gone. Start it, and grade again to finish."

Grade = Callable[[Submission], Result]


@dataclass(frozen=True)
class Pool:
    """Workers, and the `window` of submissions to keep in flight on them.

    `require_workers` is called during a long wait, and raises if nothing could ever finish.
    """

    submit: Callable[[Submission], Future[Result]]
    window: int
    require_workers: Callable[[], object] = lambda: None

    def first_finished(self, futures: Collection[Future[Any]]) -> set[Future[Any]]:
        while not (done := wait(futures, timeout=2, return_when=FIRST_COMPLETED).done):
            self.require_workers()
        return done


@contextlib.contextmanager
def pool(grade: Grade, workers: int, scheduler: str | None) -> Iterator[Pool]:
    if scheduler:
        with _dask_client(scheduler) as client:
            require_workers = functools.partial(_dask_threads, client, scheduler)
            submit = functools.partial(client.get_executor(pure=False).submit, grade)
            yield Pool(submit, 2 * require_workers(), require_workers)
    elif workers == 1:
        try:
            yield Pool(functools.partial(_at_once, grade), 1)
        finally:
            worker.retire()
    else:
        with contextlib.closing(_Forked(grade, workers)) as forked:
            yield Pool(forked.submit, 3 * workers)


def _at_once(grade: Grade, submission: Submission) -> Future[Result]:
    future: Future[Result] = Future()
    future.set_result(grade(submission))
    return future


class _Forked:
    """Forked workers, with a pipe each. ProcessPoolExecutor shares one, and hangs if one dies.

    They inherit `grade`, which holds the whole job, so only submissions and results are sent.
    """

    def __init__(self, grade: Grade, count: int) -> None:
        self.threads = ThreadPoolExecutor(count)
        self.idle: queue.SimpleQueue[Connection] = queue.SimpleQueue()
        self.processes = []
        for _ in range(count):
            ours, theirs = multiprocessing.Pipe()
            fork = multiprocessing.get_context("fork")
            self.processes.append(fork.Process(target=_serve, args=[grade, theirs], daemon=True))
            with theirs:
                self.processes[-1].start()
            self.idle.put(ours)

    def submit(self, submission: Submission) -> Future[Result]:
        return self.threads.submit(self._call, submission)

    def _call(self, submission: Submission) -> Result:
        pipe = self.idle.get()
        try:
            pipe.send(submission)
            result = pipe.recv()
        except (EOFError, OSError):
            result = ClementsError("A worker was killed. Grade again to finish the rest.")
        finally:
            self.idle.put(pipe)
        if isinstance(result, ClementsError):
            raise result
        return result

    def close(self) -> None:
        for process in self.processes:
            process.kill()  # Its sandbox notices, and cleans up.
        self.threads.shutdown(cancel_futures=True)


def _serve(grade: Grade, pipe: Connection) -> None:
    become_worker()
    while True:
        try:
            pipe.send(grade(pipe.recv()))
        except ClementsError as error:
            pipe.send(error)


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
