"""Bring students' feedback pages up to date with the gradebook."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nbgrader.api import Gradebook

from clements.cores import available_cores
from clements.course import Course
from clements.gradebook.book import open_gradebook
from clements.gradebook.penalties import store_penalties
from clements.gradebook.standing import Standing
from clements.gradebook.standings import MAX_ROUNDS, changed_since, standings
from clements.pages.feedback import is_up_to_date, pending_html
from clements.pages.workers import Rendered, Request, render_pages
from clements.parallel import has_threads
from clements.submission.files import RECEIPTS

BATCH = 250  # Students whose verdicts are in memory at a time.

Pages = dict[tuple[str, str], Rendered]  # By student and notebook.


@dataclass(frozen=True)
class Written:
    """The students who got new feedback, and what went wrong for those whose page is not whole."""

    students: set[str] = field(default_factory=set)
    trouble: dict[str, str] = field(default_factory=dict)


def write_feedback(
    course: Course,
    book: Gradebook,
    name: str,
    wanted: Iterable[Standing],
    workers: int | None = None,
    may_fork: bool = False,
) -> Written:
    """Write the pages that are missing or out of date, for those whose result is current.

    Another TA may be marking meanwhile, so a page is made again if its standing has changed.
    """
    due = [one.student for one in wanted if one.is_current and not _is_done(course, name, one)]
    written = Written()
    for start in range(0, len(due), BATCH):
        students = due[start : start + BATCH]
        for _ in range(MAX_ROUNDS):
            batch = standings(course, book, name, students, verdicts=True).values()
            requests = list(_requests(course, name, batch))
            for page in render_pages(requests, workers or available_cores(), may_fork):
                _deliver(course, name, page, written)
            if not (students := list(_overtaken(course, book, name, batch))):
                break
    return written


def correct_pages(course: Course, name: str, shown: Collection[Standing]) -> None:
    """Once nbgrader has written the pages of these standings, redo those that have changed."""
    with open_gradebook(course) as book:
        write_feedback(course, book, name, _overtaken(course, book, name, shown).values())


def _overtaken(
    course: Course, book: Gradebook, name: str, shown: Collection[Standing]
) -> dict[str, Standing]:
    """Those whose new pages are already out of date. Work that is not current keeps none."""
    changed = changed_since(course, book, name, shown)
    for standing in changed.values():
        if not standing.is_current:
            remove_pages(course, name, standing.student)
    return changed


def remove_pages(course: Course, name: str, student: str) -> None:
    """Their folder stays, to show that this student is owed new ones."""
    for path in course.feedback(name, student).glob("[!.]*"):  # A hidden one is another's draft.
        course.remove(path)


def pages_of(course: Course, name: str, notebooks: Sequence[tuple[str, str]]) -> Pages:
    """For nbgrader to write. `notebooks` are students with titles, and need not be current."""
    with open_gradebook(course) as book:
        found = standings(course, book, name, {who for who, _ in notebooks}, verdicts=True)
        store_penalties(course, book, name, found)
    requests = [_request(course, name, found[who], title) for who, title in notebooks]
    current = [request for request in requests if request.standing.is_current]
    pages = list(render_pages(current, available_cores(), may_fork=not has_threads()))
    pages += [
        Rendered(request, pending_html(request.notebook.stem, request.standing).encode())
        for request in requests
        if not request.standing.is_current
    ]
    return {(page.request.standing.student, page.request.notebook.stem): page for page in pages}


def write_for_partners(course: Course, name: str, standing: Standing) -> None:
    if standing.partners:
        with open_gradebook(course) as book:
            partners = standings(course, book, name, standing.partners)
            write_feedback(course, book, name, partners.values())


def _is_done(course: Course, name: str, standing: Standing) -> bool:
    folder = course.feedback(name, standing.student)
    return all(is_up_to_date(folder / f"{title}.html", standing) for title in standing.notebook_ids)


def _requests(course: Course, name: str, batch: Iterable[Standing]) -> Iterator[Request]:
    for standing in batch:
        for title in standing.notebook_ids if standing.is_current else ():
            yield _request(course, name, standing, title)


def _request(course: Course, name: str, standing: Standing, title: str) -> Request:
    return Request(course.autograded(name, standing.author) / f"{title}.ipynb", standing)


def _deliver(course: Course, name: str, page: Rendered, written: Written) -> None:
    who = page.request.standing.student
    try:
        _write(course, course.feedback(name, who), page.request, page.html)
    except OSError as error:
        written.trouble[who] = f"It cannot be written: {error}."
        return
    written.students.add(who)
    if page.trouble:
        written.trouble[who] = f"The notebook cannot be shown: {page.trouble}."


def _write(course: Course, folder: Path, request: Request, html: bytes) -> None:
    notebook = request.notebook
    for receipt in map(notebook.with_name, RECEIPTS):
        if request.standing.filed_under:  # With it, their partner could fetch this page.
            course.remove(folder / receipt.name)
        elif receipt.exists():
            course.write(folder / receipt.name, receipt.read_bytes())
    course.write(folder / f"{notebook.stem}.html", html)
