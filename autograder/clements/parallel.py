"""Do work in forks of this process. One that has threads must not: a fork could deadlock."""

import contextlib
import gc
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from clements.errors import ClementsError, NeedsAttention

T = TypeVar("T")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1


def become_worker() -> None:
    """In a forked process. Ctrl-C is for the parent to handle, and a worker does not outlive it."""

    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    gc.freeze()  # Or the collector would scan, and so copy, all that the parent imported.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


@contextlib.contextmanager
def meanwhile(generator: Iterator[T]) -> Iterator[Iterator[T]]:
    """Run a generator in a worker while the block does something else, and give its items.

    The worker is killed when the block ends, so the block need not ask for them. A process pool
    could not stop a running task, and would need it pickled, which authors' functions cannot be.
    """
    reader, writer = multiprocessing.Pipe(duplex=False)
    fork = multiprocessing.get_context("fork")
    worker = fork.Process(target=_send, args=(generator, writer), daemon=True)
    with writer:
        worker.start()
    try:
        yield _received(reader)
    finally:
        worker.kill()
        worker.join()
        reader.close()


def _send(generator: Iterator[object], writer: Connection) -> None:
    become_worker()
    os.nice(5)  # Where cores are few, the block comes first.
    with ThreadPoolExecutor(1) as sender:  # So that a full pipe does not hold the work up.
        for item in _with_ending(generator):
            sender.submit(writer.send_bytes, pickle.dumps(item))


def _with_ending(generator: Iterator[object]) -> Iterator[object]:
    try:
        yield from generator
        yield StopIteration()
    except (ClementsError, NeedsAttention) as error:
        yield error


def _received(reader: Connection) -> Iterator[Any]:
    while True:
        try:
            item = reader.recv()
        except (EOFError, OSError):
            raise ClementsError("A worker ended early. Run the command again.") from None
        if isinstance(item, StopIteration):
            return
        if isinstance(item, Exception):
            raise item
        yield item
