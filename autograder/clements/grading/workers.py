"""Where submissions are graded: in this process, in forked ones, or on a Dask cluster."""

import contextlib
import functools
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from pathlib import Path
from typing import Any, NoReturn

import clements_student
from clements.errors import ClementsError, NeedsAttention
from clements.submission.files import Submission, digest_of
from clements.submission.grader import Grader, Result

JUDGE_SECONDS = 30
ENGINE = ("judge", "sandbox", "submission", "authoring")

_local = threading.local()


@functools.cache
def engine_digest() -> str:
    """Changes with any of our code that a result depends on."""
    package = Path(__file__).parents[1]
    folders = [*(package / name for name in ENGINE), Path(clements_student.__file__).parent]
    return digest_of(
        {f"{f.name}/{p.name}": p.read_bytes() for f in folders for p in f.glob("*.py")}
    )


def grade(engine: str, job: bytes, submission: Submission) -> Result:
    """`job` is a pickled `Job`, from the TA's own process. Each thread keeps its grader warm."""
    if engine != engine_digest():
        raise ClementsError("A worker has another version of Clements. Install yours on each.")
    if getattr(_local, "job", None) != job:
        retire()
        try:
            _local.grader = Grader(pickle.loads(job))
        except NeedsAttention as cause:
            _local.grader = Result(attention=str(cause))
        _local.job = job
    if isinstance(_local.grader, Result):
        return _local.grader
    try:
        with _judge_time_limit():
            return _local.grader(submission)
    except NeedsAttention as cause:
        return Result(attention=str(cause))
    except Exception as error:
        retire()
        return Result(attention=f"The grader failed on it ({error!r:.300}). Grade it again.")


def retire() -> None:
    grader, _local.grader, _local.job = getattr(_local, "grader", None), None, None
    if isinstance(grader, Grader):
        grader.close()


@contextlib.contextmanager
def _judge_time_limit() -> Iterator[None]:
    """An author's view runs in the judge, and a student's result could send it into a loop."""

    def stop(*_: object) -> NoReturn:
        raise NeedsAttention("Comparing its results took too long. Look at what it returns.")

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, JUDGE_SECONDS, 1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


class _Here(Executor):
    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(*args, **kwargs))
        return future


def _end_with_parent() -> None:
    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1


@contextlib.contextmanager
def executor(workers: int, scheduler: str | None) -> Iterator[tuple[Executor, int]]:
    """An executor, and how many submissions to keep in flight on it."""
    if scheduler:
        with _dask_client(scheduler) as client:
            yield client.get_executor(pure=False), 2 * sum(client.nthreads().values())
    elif workers == 1:
        try:
            yield _Here(), 1
        finally:
            retire()
    else:
        before = set(multiprocessing.active_children())
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _end_with_parent)
        try:
            pool.submit(int).result()  # Fork now, before the progress bar starts a thread.
            yield pool, 3 * workers
        finally:
            for process in set(multiprocessing.active_children()) - before:
                process.kill()  # Its sandbox notices, and cleans up.
            pool.shutdown(cancel_futures=True)


@contextlib.contextmanager
def _dask_client(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
        from distributed.comm import resolve_address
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
        try:
            client.wait_for_workers(1, timeout=30)
        except TimeoutError:
            raise ClementsError(f"No worker is connected. Run `dask worker {address}`.") from None
        yield client
