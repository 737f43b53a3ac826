"""Make feedback notebooks on every core, named as Canvas's re-upload reads them."""

import functools
import io
import zipfile
from collections.abc import Generator, Iterator, Mapping
from pathlib import Path

from pydantic_core import to_json

from clements.building.handout import packed_cell, with_packed_cell
from clements.cores import available_cores
from clements.course import Course
from clements.gradebook.book import open_gradebook
from clements.gradebook.standing import Standing
from clements.gradebook.standings import standings
from clements.lms.layouts import canvas_attachment
from clements.lms.parcel import NO_PLACE, UNREADABLE, Parcel
from clements.lms.record import Receipt
from clements.pages.notebook import feedback_notebook
from clements.parallel import Workers
from clements_student.values import Json

BATCH = 100  # Students whose verdicts a worker reads at a time. Fewer are not worth a process.
Receipts = Mapping[str, Receipt | None]


def notebook_parcels(
    course: Course, name: str, receipts: Receipts
) -> Generator[Parcel, None, None]:
    """Each parcel as it is finished."""
    students = list(receipts)
    count = min(available_cores(), -(-len(students) // BATCH))
    with Workers(functools.partial(_parcels, course, name, receipts), large_items=True) as workers:
        for first in range(count):
            workers.start(students[first::count])
        yield from workers.items()


def _parcels(
    course: Course, name: str, receipts: Receipts, students: list[str]
) -> Iterator[Parcel]:
    packed = packed_cell(course, name)
    with open_gradebook(course) as book:
        for start in range(0, len(students), BATCH):
            batch = standings(course, book, name, students[start : start + BATCH], verdicts=True)
            for who, standing in batch.items():
                yield _parcel(course, name, standing, receipts[who], packed)


def _parcel(
    course: Course, name: str, standing: Standing, receipt: Receipt | None, packed: Json
) -> Parcel:
    who, status = standing.student, standing.status
    if not standing.is_current:
        return Parcel(who, status, trouble=status)
    if not (receipt and receipt.address and receipt.attachments):  # It needs a file to comment on.
        return Parcel(who, status, trouble=NO_PLACE)
    try:
        return Parcel(who, status, _notebooks(course, name, standing, receipt, packed))
    except (OSError, ValueError):
        return Parcel(who, status, trouble=UNREADABLE)


def _notebooks(
    course: Course, name: str, standing: Standing, receipt: Receipt, packed: Json
) -> dict[str, bytes]:
    """Canvas names each file as the attachment that it answers, so a zip must answer a zip."""
    graded, attachments = course.autograded(name, standing.author), receipt.attachments
    made: dict[str, bytes] = {}
    for title in standing.notebook_ids:
        notebook = feedback_notebook(graded / f"{title}.ipynb", standing)
        if packed:
            notebook["cells"] = with_packed_cell(notebook["cells"], packed)
        content = to_json(notebook)
        answered = attachments.get(f"{title}.ipynb") or next(iter(attachments.values()))
        if answered.lower().endswith(".zip"):
            with zipfile.ZipFile(wrapped := io.BytesIO(), "w") as archive:
                archive.writestr(f"{title}.ipynb", content)
            content = wrapped.getvalue()
        made[_canvas_name(answered, receipt.address, title, set(made))] = content
    return made


def _canvas_name(downloaded: str, user: str, title: str, taken: set[str]) -> str:
    """The downloaded name, unless Canvas would misread it.

    It takes the first two numbers between underscores for the user and the attachment, and skips a
    name whose last piece begins with "link". So doe_2_101_900_a and doe_101_900_my_links both fail.
    """
    pieces, attachment = downloaded.split("_"), canvas_attachment(downloaded, user)
    numbers = [piece for piece in pieces if piece.isascii() and piece.isdigit()]
    is_read = numbers[:2] == [user, attachment] and not pieces[-1].startswith("link")
    if is_read and downloaded not in taken:
        return downloaded
    return f"student_{user}_{attachment}_{title}_feedback{Path(downloaded).suffix}"
