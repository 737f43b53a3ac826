"""Make feedback notebooks on every core, named as Canvas's re-upload reads them."""

import io
import multiprocessing
import shutil
import tempfile
import zipfile
from collections import deque
from collections.abc import Generator, Iterator, Mapping
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from pydantic_core import to_json

from clements.building.handout import packed_cell, with_packed_cell
from clements.course import Course
from clements.errors import ClementsError
from clements.gradebook.book import open_gradebook
from clements.gradebook.standing import Standing
from clements.gradebook.standings import standings
from clements.lms.layouts import canvas_attachment
from clements.lms.parcel import NO_PLACE, UNREADABLE, Parcel
from clements.lms.record import Receipt
from clements.pages.notebook import feedback_notebook
from clements.parallel import available_cores, become_worker
from clements_student.values import Json

BATCH = 100  # Students in one task. Each task opens the gradebook.
Receipts = Mapping[str, Receipt | None]


def notebook_parcels(
    course: Course, name: str, receipts: Receipts
) -> Generator[Parcel, None, None]:
    """In the order of `receipts`. A parcel's files last until the next parcel is asked for.

    Workers hand the notebooks over as temporary files, which is quicker than through a pipe.
    """
    students = list(receipts)
    batches = [students[start : start + BATCH] for start in range(0, len(students), BATCH)]
    workers = min(available_cores(), len(batches)) or 1
    running: deque[tuple[Future[list[Parcel]], Path]] = deque()

    def oldest() -> Iterator[Parcel]:
        task, folder = running.popleft()
        yield from task.result()
        shutil.rmtree(folder)

    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), become_worker)
    try:
        with tempfile.TemporaryDirectory() as scratch, pool:
            for batch in batches:
                folder = Path(tempfile.mkdtemp(dir=scratch))
                own = {who: receipts[who] for who in batch}
                running.append((pool.submit(_batch, course.root, name, own, folder), folder))
                if len(running) > workers:
                    yield from oldest()
            while running:
                yield from oldest()
    except BrokenProcessPool:
        raise ClementsError("A worker was killed. Return the feedback again.") from None


def _batch(root: Path, name: str, receipts: Receipts, folder: Path) -> list[Parcel]:
    course = Course.open(root)
    with open_gradebook(course) as book:
        found = standings(course, book, name, receipts, verdicts=True)
    packed = packed_cell(course, name)
    return [_parcel(course, name, one, receipts[who], packed, folder) for who, one in found.items()]


def _parcel(
    course: Course,
    name: str,
    standing: Standing,
    receipt: Receipt | None,
    packed: Json,
    folder: Path,
) -> Parcel:
    who, status = standing.student, standing.status
    if not standing.is_current:
        return Parcel(who, status, trouble=status)
    if not (receipt and receipt.address and receipt.attachments):  # It needs a file to comment on.
        return Parcel(who, status, trouble=NO_PLACE)
    try:
        notebooks = _notebooks(course, name, standing, receipt, packed)
    except (OSError, ValueError):
        return Parcel(who, status, trouble=UNREADABLE)
    files = {filename: folder / f"{who}-{number}" for number, filename in enumerate(notebooks)}
    for filename, path in files.items():
        path.write_bytes(notebooks[filename])
    return Parcel(who, status, files)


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
