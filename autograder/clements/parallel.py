"""Do work in other processes, each of which runs one generator.

A library's pool would need the work pickled, which an author's functions cannot be. It could not
stop a running task, nor say at which item a worker died.
"""

import contextlib
import fcntl
import gc
import itertools
import multiprocessing
import os
import pickle
import signal
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, Generic, Self, TypeVar

from clements.errors import ClementsError, NeedsAttention

Share = TypeVar("Share")
Item = TypeVar("Item")

LARGE_PIPE = 2**20  # Bytes. Room for a usual page, so that its worker can go on to the next.


class WorkerDied(ClementsError):
    """A worker ended when it had `given` only so many items of its `share`."""

    def __init__(self, share: Any, given: int, exit_code: int | None) -> None:
        super().__init__("A worker was killed. Run the command again to finish.")
        self.share, self.given, self.exit_code = share, given, exit_code


class Workers(Generic[Share, Item]):
    """Processes that each run `work` on a share. They are killed when the `with` block ends.

    A process that has threads may not fork, since the fork could deadlock. Its `work` and shares
    are pickled. A worker waits until there is room in its pipe, unless it `runs_ahead`.
    """

    def __init__(
        self,
        work: Callable[[Share], Iterator[Item]],
        may_fork: bool = True,
        large_items: bool = False,
        runs_ahead: bool = False,
    ) -> None:
        self._work, self._large_items, self._runs_ahead = work, large_items, runs_ahead
        self._context: Any = multiprocessing.get_context("fork" if may_fork else "forkserver")
        if not may_fork:
            self._context.set_forkserver_preload(["clements.fork_server", work.__module__])
        self._running: dict[Any, tuple[BaseProcess, Share]] = {}  # By our end of its pipe.
        self._given: Counter[Any] = Counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for reader in list(self._running):
            self._stop(reader)

    def start(self, share: Share) -> None:
        reader, writer = self._context.Pipe(duplex=False)
        if self._large_items:
            with contextlib.suppress(AttributeError, OSError):  # Only Linux can, up to a quota.
                fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, LARGE_PIPE)
        arguments = self._work, share, writer, self._runs_ahead
        process = self._context.Process(target=_send_items, args=arguments, daemon=True)
        with writer:
            process.start()
        self._running[reader] = process, share

    def items(self) -> Iterator[Item]:
        """As they come. After `WorkerDied` the other workers go on, so it can be called again."""
        while self._running:
            for reader in wait(self._running):
                item = self._receive(reader)
                if isinstance(item, StopIteration):
                    self._stop(reader)
                elif isinstance(item, Exception):
                    raise item
                else:
                    self._given[reader] += 1
                    yield item

    def _receive(self, reader: Any) -> Any:
        try:
            return reader.recv()
        except (EOFError, OSError):
            _, share = self._running[reader]
            raise WorkerDied(share, self._given[reader], self._stop(reader)) from None

    def _stop(self, reader: Any) -> int | None:
        process, _ = self._running.pop(reader)
        process.kill()
        process.join()
        reader.close()
        return process.exitcode


def has_threads() -> bool:
    """A server has, and so may not fork."""
    return threading.active_count() > 1


@contextlib.contextmanager
def meanwhile(generator: Iterator[Item]) -> Iterator[Iterator[Item]]:
    """Run a generator in a worker while the block does something else, and give its items.

    The block need not ask for them.
    """
    workers: Workers[Iterator[Item], Item] = Workers(_politely, runs_ahead=True)
    with workers:
        workers.start(generator)
        yield workers.items()


@contextlib.contextmanager
def made_ahead(make: Callable[[Share], Item], shares: Sequence[Share]) -> Iterator[Iterator[Item]]:
    """`map(make, shares)`, by a worker. The first is made here, in place of waiting for it."""
    with meanwhile(map(make, shares[1:])) as later:
        yield itertools.chain(map(make, shares[:1]), later)


def _politely(generator: Iterator[Item]) -> Iterator[Item]:
    os.nice(5)  # Where cores are few, the block comes first.
    yield from generator


def _send_items(
    work: Callable[[Share], Iterator[Item]], share: Share, writer: Connection, runs_ahead: bool
) -> None:
    gc.freeze()  # Or the collector would scan, and so copy, all that the parent imported.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with ThreadPoolExecutor(1) as sender, contextlib.suppress(BrokenPipeError):
        for message in map(pickle.dumps, _with_ending(work(share))):
            if runs_ahead:
                sender.submit(writer.send_bytes, message)
            else:
                writer.send_bytes(message)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _with_ending(generator: Iterator[object]) -> Iterator[object]:
    """An error that the command would put in one line goes to the parent, which raises it."""
    try:
        yield from generator
        yield StopIteration()
    except (ClementsError, NeedsAttention, OSError) as error:
        yield error
