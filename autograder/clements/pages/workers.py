"""Render feedback in worker processes, so that no notebook can take more than its share."""

import contextlib
import fcntl
import multiprocessing
import resource
import signal
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import psutil

from clements.gradebook.standing import Standing
from clements.limits import MB
from clements.pages.feedback import feedback_html, scores_html

PAGE_SECONDS = 10  # Of CPU time.
PAGE_MEMORY_MB = 1024
PAGE_SIZE_MB = 50
PIPE_BYTES = 2**20  # Room for a usual page, so that its worker can go on to the next.
PAGES_PER_WORKER = 10  # Fewer are not worth a process.


@dataclass(frozen=True)
class Request:
    """A page to make: on this autograded notebook, for this student."""

    notebook: Path
    standing: Standing


@dataclass(frozen=True)
class Rendered:
    """A finished page. If there was `trouble` with the notebook, the page has only the marks."""

    request: Request
    html: bytes
    trouble: str = ""


def render_pages(requests: Sequence[Request], workers: int, may_fork: bool) -> Iterator[Rendered]:
    """Each page as it is finished. A process with threads must not fork: it could deadlock.

    A worker sends its share of the pages in order. So if it dies, the first one that has not come
    is to blame, and a new worker takes the rest.
    """
    context: Any = multiprocessing.get_context("fork" if may_fork else "forkserver")
    context.set_forkserver_preload([__name__])
    running: dict[Any, tuple[BaseProcess, deque[Request]]] = {}

    def start(share: deque[Request]) -> None:
        reader, writer = context.Pipe(duplex=False)
        with contextlib.suppress(AttributeError, OSError):  # Only Linux can, up to a quota.
            fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        process = context.Process(target=_work, args=(share, reader, writer), daemon=True)
        with writer:
            process.start()
        running[reader] = process, share

    def stop(reader: Any) -> int | None:
        process, _ = running.pop(reader)
        process.kill()
        process.join()
        reader.close()
        return process.exitcode

    count = min(workers, -(-len(requests) // PAGES_PER_WORKER))
    try:
        for number in range(count):
            start(deque(requests[number::count]))
        while running:
            reader: Any = wait(running)[0]
            _, share = running[reader]
            request = share.popleft()
            try:
                html, trouble = reader.recv()
            except (EOFError, OSError):
                timed_out = stop(reader) == -signal.SIGPROF
                trouble = f"it takes over {PAGE_SECONDS} s" if timed_out else "its worker died"
                if share:
                    start(share)
            else:
                if not share:
                    stop(reader)
            if trouble:
                html = scores_html(request.notebook.stem, request.standing).encode(errors="replace")
            yield Rendered(request, html, trouble)
    finally:
        for reader in list(running):
            stop(reader)


def _work(share: Sequence[Request], reader: Connection, writer: Connection) -> None:
    reader.close()  # So that writing fails, and ends this process, when its parent is gone.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPROF, signal.SIG_DFL)  # It kills, even in the middle of a C function.
    _, ceiling = resource.getrlimit(resource.RLIMIT_AS)
    allowed = psutil.Process().memory_info().vms + PAGE_MEMORY_MB * MB
    if ceiling == resource.RLIM_INFINITY or allowed < ceiling:
        resource.setrlimit(resource.RLIMIT_AS, (allowed, ceiling))
    with contextlib.suppress(BrokenPipeError):
        for request in share:
            signal.setitimer(signal.ITIMER_PROF, PAGE_SECONDS)
            writer.send(_page(request))


def _page(request: Request) -> tuple[bytes, str]:
    try:
        html = feedback_html(request.notebook, request.standing).encode(errors="replace")
    except MemoryError:
        return b"", f"it takes over {PAGE_MEMORY_MB} MB of memory"
    except Exception as error:
        return b"", f"{error!r:.200}"
    return (html, "") if len(html) <= PAGE_SIZE_MB * MB else (b"", f"it is over {PAGE_SIZE_MB} MB")
