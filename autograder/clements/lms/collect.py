"""File a platform's download in submitted/. Nothing there changes until all of it is read."""

import tempfile
from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from clements.course import Course
from clements.errors import ClementsError
from clements.gradebook.book import open_gradebook
from clements.gradebook.roster import enrolled
from clements.gradebook.rules import Rules
from clements.lms.archive import Allowance, BadArchive, entries
from clements.lms.belonging import released, require_this_assignment
from clements.lms.collection import Collection
from clements.lms.filing import file_attempts, set_time, take_back_mismatches
from clements.lms.layouts import Attempt, Download, Platform, recognize
from clements.lms.matching import Roster
from clements.lms.record import Record, worksheet_copy
from clements.lms.times import read_times
from clements.lms.unpacking import Unpacked, packed_digest, unpack
from clements.lms.worksheet import Worksheet
from clements.submission.files import TIMESTAMP
from clements.submission.timestamps import timestamp_text

THREADS = 3  # Inflating and hashing, which take the time, run outside Python's lock.


def collect(
    course: Course,
    name: str,
    path: Path,
    matches: Mapping[str, str],
    worksheet: Path | None = None,
    times: Path | None = None,
) -> Collection:
    if not released(course, name):
        raise ClementsError(f"{course.release(name)} has no notebook. Check the name, or build it.")
    with open_gradebook(course) as book:
        roster, rules = Roster(enrolled(book).values()), Rules(course, book)
        deadlines = {student: rules.deadline(name, student) for student in roster.people}
    if not roster.people:
        raise ClementsError("The course has no students. Run `clements roster FILE` first.")
    for student in sorted(set(matches.values()) - {*roster.people, ""}):
        raise ClementsError(f"--match names {student!r}, who is not on the roster.")
    sheet = Worksheet.read(worksheet) if worksheet else None
    given = read_times(times, roster, course.settings.timezone) if times else {}

    with tempfile.TemporaryDirectory(prefix=".draft-", dir=course.root) as staging:
        try:
            with entries(path) as found:
                download = recognize(found, name, roster, sheet)
                if sheet and download.platform != Platform.MOODLE:
                    raise BadArchive("is not from Moodle, so it takes no --worksheet")
                record = Record.read(course, name, download.platform)
                record.matches |= matches
                done = Collection(download.platform)
                attempts = _by_student(download, roster, record.matches, done)
                unpacked = _unpack_all(course, name, attempts, record, Path(staging), done)
            require_this_assignment(course, name, [own[-1] for own in unpacked.values()])
        except BadArchive as cause:
            raise ClementsError(
                f"{path} {cause}. Nothing was changed. Download the submissions of {name} again, "
                "or unpack those that you trust and collect the folder."
            ) from None
        if not unpacked:
            raise ClementsError(_nobody(path, done, sheet))
        try:
            take_back_mismatches(course, name, record)
            for student, own in unpacked.items():
                file_attempts(course, name, student, own, record, done, deadlines.get(student))
        finally:
            record.write(course, name)

    for student, time in given.items():
        if course.submitted(name, student).is_dir():
            set_time(course, course.submitted(name, student), timestamp_text(time))
        else:
            done.problems.append(f"{student}: has a time in {times}, but no work.")
    if worksheet:
        course.write(worksheet_copy(course, name), worksheet.read_bytes())
    done.untimed = [s for s in unpacked if not (course.submitted(name, s) / TIMESTAMP).exists()]
    done.marked_late = [s for s in done.untimed if record.receipts[s].marked_late]
    if done.marked_late and course.settings.assignment(name).waive_untimed:
        done.problems.append("Until they have a time, those marked LATE count as on time.")
    return done


def _by_student(
    download: Download, roster: Roster, matches: Mapping[str, str], done: Collection
) -> dict[str, list[Attempt]]:
    """Each student's attempts, the latest last."""
    senders = dict.fromkeys(attempt.sender for attempt in download.attempts)
    students = roster.match(senders, matches)
    found: dict[str, list[Attempt]] = defaultdict(list)
    for attempt in download.attempts:
        if student := students.get(attempt.sender):  # It is "" for one who is to be left out.
            found[student].append(attempt)

    done.unmatched = [sender for sender in senders if sender not in students]
    done.problems += [f"{path!r} is no part of anyone's submission." for path in download.strays]
    for student, own in list(found.items()):
        own.sort(key=lambda attempt: attempt.order)
        ordered = len(own) == 1 or all(attempt.order for attempt in own)
        if not ordered or len({attempt.sender.key for attempt in own}) > 1:
            which = " and ".join(dict.fromkeys(repr(a.address or a.sender.key) for a in own))
            done.problems.append(
                f"{student}: has several submissions, and nothing says which counts ({which}). "
                "Unpack the download, keep one, and collect the folder."
            )
            del found[student]
    return dict(sorted(found.items()))


def _unpack_all(
    course: Course,
    name: str,
    attempts: dict[str, list[Attempt]],
    record: Record,
    staging: Path,
    done: Collection,
) -> dict[str, list[Unpacked]]:
    """The one that counts is last: the latest attempt that holds a notebook."""
    allowance, unpacked = Allowance(), {}

    def unpack_own(student: str) -> list[Unpacked]:
        own = [
            Unpacked(attempt, staging / f"{student}-{number}", packed_digest(attempt))
            for number, attempt in enumerate(attempts[student])
        ]
        if len(own) == 1 and (before := record.receipts.get(student)):
            same = replace(own[0], digest=before.digest, attachments=before.attachments)
            if same.receipt(course) == before and course.submitted(name, student).is_dir():
                return [replace(same, is_filed=True)]
        for one in own:
            unpack(course, one, allowance)
        return own

    with ThreadPoolExecutor(THREADS) as pool:
        everyone = dict(zip(attempts, pool.map(unpack_own, attempts), strict=True))
    for student, found in everyone.items():
        unpacked[student] = sorted(found, key=lambda item: bool(item.attachments))
        done.problems += [f"{student}: {problem}." for problem in found[-1].problems]
        if unpacked[student][-1] is not found[-1]:
            done.problems.append(f"{student}: the last attempt has no notebook. An earlier counts.")
    return unpacked


def _nobody(path: Path, done: Collection, sheet: Worksheet | None) -> str:
    if not done.unmatched:
        return " ".join([f"{path} holds no submission to file.", *done.problems[:3]])
    remedy = {
        Platform.CANVAS: "Import this course's Canvas gradebook with `clements roster`",
        Platform.MOODLE: f"Give {'the same' if sheet else 'the'} assignment's --worksheet",
        Platform.FOLDER: "Name each notebook or folder by its student's id",
    }.get(done.platform, "Check the roster")
    return (
        f"{path} reads as {done.platform}, and nobody in it is on the roster: "
        f"{', '.join(map(str, done.unmatched[:3]))}. {remedy}, or use --match KEY=ID."
    )
