"""Render feedback in worker processes, so that no notebook can take more than its share."""

import resource
import signal
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from clements.gradebook.standing import Standing
from clements.limits import MB
from clements.pages.feedback import compile_templates, feedback_html, scores_html
from clements.parallel import WorkerDied, Workers

PAGE_SECONDS = 10  # Of CPU time.
PAGE_MEMORY_MB = 1024
PAGE_SIZE_MB = 50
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


Share = Sequence[tuple[int, Request]]  # With the number of each request.


def render_pages(requests: Sequence[Request], workers: int, may_fork: bool) -> Iterator[Rendered]:
    """Each page as it is finished."""
    compile_templates()  # Once, and not in each fork: it takes as long as ten pages.
    count = min(workers, -(-len(requests) // PAGES_PER_WORKER))
    shares = [list(enumerate(requests))[first::count] for first in range(count)]
    for number, html, trouble in _in_workers(shares, may_fork):
        request = requests[number]
        if trouble:
            html = scores_html(request.notebook.stem, request.standing).encode(errors="replace")
        yield Rendered(request, html, trouble)


def _in_workers(shares: Sequence[Share], may_fork: bool) -> Iterator[tuple[int, bytes, str]]:
    """If a worker dies, its first page that has not come is to blame. A new one takes the rest."""
    with Workers(_within_limits, may_fork, large_items=True) as workers:
        for share in shares:
            workers.start(share)
        while True:
            try:
                yield from workers.items()
                return
            except WorkerDied as death:
                left = death.share[death.given :]
                if len(left) > 1:
                    workers.start(left[1:])
                timed_out = death.exit_code == -signal.SIGPROF
                trouble = f"it takes over {PAGE_SECONDS} s" if timed_out else "its worker died"
                yield from ((number, b"", trouble) for number, _ in left[:1])


def _within_limits(share: Share) -> Iterator[tuple[int, bytes, str]]:
    signal.signal(signal.SIGPROF, signal.SIG_DFL)  # It kills, even in the middle of a C function.
    _, ceiling = resource.getrlimit(resource.RLIMIT_AS)
    allowed = psutil.Process().memory_info().vms + PAGE_MEMORY_MB * MB
    if ceiling == resource.RLIM_INFINITY or allowed < ceiling:
        resource.setrlimit(resource.RLIMIT_AS, (allowed, ceiling))
    for number, request in share:
        signal.setitimer(signal.ITIMER_PROF, PAGE_SECONDS)
        yield number, *_page(request)


def _page(request: Request) -> tuple[bytes, str]:
    try:
        html = feedback_html(request.notebook, request.standing).encode(errors="replace")
    except MemoryError:
        return b"", f"it takes over {PAGE_MEMORY_MB} MB of memory"
    except Exception as error:
        return b"", f"{error!r:.200}"
    return (html, "") if len(html) <= PAGE_SIZE_MB * MB else (b"", f"it is over {PAGE_SIZE_MB} MB")
