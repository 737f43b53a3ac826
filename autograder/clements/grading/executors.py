"""Where submissions are graded: in this process, in forked ones, or on a Dask cluster."""

import contextlib
import multiprocessing
import os
import queue
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from multiprocessing.connection import Connection
from typing import Any

from clements.errors import ClementsError
from clements.grading import worker


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1


@contextlib.contextmanager
def executor(workers: int, scheduler: str | None) -> Iterator[tuple[Executor, int]]:
    """An executor, and how many submissions to keep in flight on it."""
    if scheduler:
        with _dask_client(scheduler) as client:
            yield client.get_executor(pure=False), 2 * sum(client.nthreads().values())
    else:
        with _Here() if workers == 1 else _Forked(workers) as local:
            yield local, 1 if workers == 1 else 3 * workers


class _Here(Executor):
    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(*args, **kwargs))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        worker.retire()


class _Forked(ThreadPoolExecutor):
    """A pipe to each process. ProcessPoolExecutor shares one, and can hang when a worker dies."""

    def __init__(self, count: int) -> None:
        super().__init__(count)
        self.idle: queue.SimpleQueue[Connection] = queue.SimpleQueue()
        self.processes = []
        for _ in range(count):
            ours, theirs = multiprocessing.Pipe()
            fork = multiprocessing.get_context("fork")
            self.processes.append(fork.Process(target=_serve, args=[theirs], daemon=True))
            with theirs:
                self.processes[-1].start()
            self.idle.put(ours)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return super().submit(self._call, function, args)

    def _call(self, *task: object) -> Any:
        pipe = self.idle.get()
        try:
            pipe.send(task)
            result = pipe.recv()
        except (EOFError, OSError):
            result = ClementsError("A worker was killed. Grade again to finish the rest.")
        finally:
            self.idle.put(pipe)
        if isinstance(result, ClementsError):
            raise result
        return result

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        for process in self.processes:
            process.kill()  # Its sandbox notices, and cleans up.
        super().shutdown(cancel_futures=True)


def _serve(pipe: Connection) -> None:
    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    while True:
        function, args = pipe.recv()
        try:
            pipe.send(function(*args))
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
        try:
            client.wait_for_workers(1, timeout=30)
        except TimeoutError:
            raise ClementsError(f"No worker is connected. Run `dask worker {address}`.") from None
        yield client
