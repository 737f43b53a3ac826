"""Write feedback as the bulk upload of the platform that the work came from takes it."""

import bisect
import contextlib
import zipfile
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nbgrader.api import Gradebook

from clements.course import Course
from clements.errors import ClementsError
from clements.gradebook.book import open_gradebook
from clements.gradebook.roster import enrolled
from clements.gradebook.standing import Standing, Status
from clements.gradebook.standings import standings
from clements.grading.feedback import BATCH, write_feedback
from clements.lms.canvas_feedback import notebook_parcels
from clements.lms.layouts import Platform
from clements.lms.matching import Roster
from clements.lms.parcel import NO_PLACE, UNREADABLE, Parcel
from clements.lms.record import Record, worksheet_copy
from clements.lms.worksheet import Worksheet


@dataclass
class Returned:
    """Who is in the file, by status, and who is left out, by the reason."""

    platform: Platform
    sent: dict[Status, list[str]] = field(default_factory=lambda: defaultdict(list))
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


def write_return(course: Course, name: str, target: Path, students: Sequence[str]) -> Returned:
    """`target` is a zip, or else a folder. Without `students`, it is for everyone."""
    record = Record.latest(course, name)
    done = Returned(record.platform)
    chosen = _chosen(course, name, students)
    if record.platform == Platform.CANVAS:
        parcels = notebook_parcels(course, name, {who: record.receipts.get(who) for who in chosen})
    else:
        parcels = _page_parcels(course, name, chosen, record)
    with _writer(course, target) as write, contextlib.closing(parcels):
        for parcel in (parcel for parcel in parcels if parcel.status is not Status.MISSING):
            for filename, content in parcel.files.items():
                write(filename, content)
            if reason := parcel.trouble.format(platform=done.platform, name=name):
                bisect.insort(done.left_out[reason], parcel.student)
            else:
                bisect.insort(done.sent[parcel.status], parcel.student)
        if not done.sent:
            causes = "".join(f" {len(who)}: {why}." for why, who in done.left_out.items())
            raise ClementsError(f"Nobody has feedback on {name}. Collect and grade it.{causes}")
    return done


def _chosen(course: Course, name: str, students: Sequence[str]) -> list[str]:
    with open_gradebook(course) as book:
        everyone = {*enrolled(book), *course.submitters(name)}
    for student in sorted(set(students) - everyone):
        raise ClementsError(f"The course has no student {student!r}.")
    return sorted(set(students) or everyone)


def _page_parcels(
    course: Course, name: str, chosen: list[str], record: Record
) -> Generator[Parcel, None, None]:
    """Each page is first brought up to date with today's marks."""
    with open_gradebook(course) as book:
        addresses = _addresses(course, book, name, record)
        for start in range(0, len(chosen), BATCH):
            batch = standings(course, book, name, chosen[start : start + BATCH])
            written = write_feedback(course, book, name, batch.values(), may_fork=True)
            if unwritten := [cause for cause in written.trouble.values() if "written" in cause]:
                raise ClementsError(f"A feedback page is out of date. {unwritten[0]}")
            for who, standing in batch.items():
                yield _page_parcel(course, name, standing, addresses.get(who))


def _page_parcel(course: Course, name: str, standing: Standing, address: str | None) -> Parcel:
    who, status = standing.student, standing.status
    if not (standing.is_current and address):
        return Parcel(who, status, trouble=NO_PLACE if standing.is_current else status)
    folder, titles = course.feedback(name, who), standing.notebook_ids
    try:
        pages = {title: (folder / f"{title}.html").read_bytes() for title in titles}
    except OSError:
        return Parcel(who, status, trouble=UNREADABLE)
    return Parcel(who, status, {f"{address}/{t}_feedback.html": pages[t] for t in titles})


def _addresses(course: Course, book: Gradebook, name: str, record: Record) -> dict[str, str]:
    """Where in the upload each student's feedback goes."""
    receipts, people = record.receipts, enrolled(book)
    known = {who: receipt.address for who, receipt in receipts.items() if receipt.address}
    match record.platform:
        case Platform.BRIGHTSPACE:
            return known
        case Platform.MOODLE:
            if worksheet_copy(course, name).exists():  # It also has those who emailed their work.
                sheet = Worksheet.read(worksheet_copy(course, name))
                numbers = sheet.students(Roster(people.values()), record.matches)
                known = {who: sheet.address(number) for who, number in numbers.items()}
            return {who: f"{address}_assignsubmission_file" for who, address in known.items()}
    return {who: who for who in (*people, *course.submitters(name))}


@contextlib.contextmanager
def _writer(course: Course, target: Path) -> Iterator[Callable[[str, bytes], None]]:
    if target.suffix.lower() != ".zip":
        if target.exists():
            raise ClementsError(f"{target} exists. Give a new folder, or a name that ends in .zip.")
        yield lambda filename, content: course.write(target / filename, content)
        return
    # Not compressed: the bulk is pictures and packed data, which would take long and shrink little.
    with course.creating(target) as file, zipfile.ZipFile(file, "w") as archive:
        yield archive.writestr
