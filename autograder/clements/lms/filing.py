"""Move the attempt that counts to submitted/, and keep every other one in collected/."""

import secrets
import shutil
from datetime import UTC
from pathlib import Path

from clements.course import Course
from clements.gradebook.deadlines import Deadline
from clements.lms.collection import Collection
from clements.lms.record import Receipt, Record, collected
from clements.lms.unpacking import Unpacked
from clements.submission.files import TIMESTAMP
from clements.submission.timestamps import parse_timestamp


def file_attempts(
    course: Course,
    name: str,
    student: str,
    own: list[Unpacked],
    record: Record,
    done: Collection,
    deadline: Deadline | None,
) -> None:
    """Compares with the last download, so a correction made by hand in submitted/ stays."""

    def is_accepted(receipt: Receipt) -> bool:
        if not deadline or not receipt.time:
            return True
        return deadline.accepts(parse_timestamp(receipt.time).replace(tzinfo=UTC))

    # Work after the last day would score 0, so it replaces none that was accepted.
    *earlier, latest = sorted(
        own, key=lambda one: (bool(one.attachments), is_accepted(one.receipt(course)))
    )
    target, before = course.submitted(name, student), record.receipts.get(student)
    receipt = latest.receipt(course)
    held = before if target.is_dir() else None
    is_refused = held and is_accepted(held) and not is_accepted(receipt)
    if is_refused or latest is not own[-1]:
        done.problems.append(f"{student}: handed in again after the last day. The earlier counts.")
    if is_refused:
        earlier.append(latest)
    elif held and is_accepted(held) == is_accepted(receipt) and 0 < receipt.order < held.order:
        earlier.append(latest)
        done.older.append(student)
    elif before and target.is_dir() and before.digest == receipt.digest:
        if receipt.time not in ("", before.time):
            set_time(course, target, receipt.time)
        if receipt.time or not before.time:
            record.receipts[student] = receipt
        done.unchanged.append(student)
    else:
        (done.replaced if target.exists() else done.new).append(student)
        set_time(course, latest.folder, receipt.time)
        _set_aside(course, name, student, before)
        _move(course, latest.folder, target)
        record.receipts[student] = receipt
    for item in earlier:
        receipt = item.receipt(course)
        if not (kept := _earlier(course, name, student, receipt)).exists():
            set_time(course, item.folder, receipt.time)
            _move(course, item.folder, kept)


def take_back_mismatches(course: Course, name: str, record: Record) -> None:
    """After a corrected --match, work no longer counts for the student it was first filed under."""
    for student, receipt in list(record.receipts.items()):
        if record.matches.get(receipt.key, student) != student:
            _set_aside(course, name, student, record.receipts.pop(student))


def set_time(course: Course, folder: Path, time: str) -> None:
    if time:
        course.write(folder / TIMESTAMP, time.encode())


def _earlier(course: Course, name: str, student: str, receipt: Receipt | None) -> Path:
    label = f"{receipt.time[:10]} {receipt.digest[:8]}".strip() if receipt else "before"
    return collected(course, name) / "earlier" / student / label.replace(" ", "-")


def _set_aside(course: Course, name: str, student: str, receipt: Receipt | None) -> None:
    if (current := course.submitted(name, student)).exists():
        kept = _earlier(course, name, student, receipt)
        if kept.exists():
            kept = kept.with_name(f"{kept.name}-{secrets.token_hex(4)}")
        _move(course, current, kept)


def _move(course: Course, folder: Path, target: Path) -> None:
    course.make_folder(target.parent)
    shutil.move(folder, target)
