"""Write one attempt into a folder of its own, opening any zip that the student made."""

import hashlib
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from clements.course import Course
from clements.lms.archive import Allowance, ArchiveEntry, BadArchive, entries, unwrapped
from clements.lms.layouts import Attempt
from clements.lms.record import Receipt
from clements.lms.times import in_utc
from clements.submission.files import MAX_FILES, RECEIPTS, digest_of, digest_of_text, is_notebook
from clements.submission.timestamps import timestamp_text

MAX_NAME = 200  # Bytes. File systems allow 255.


@dataclass
class Unpacked:
    """An attempt on disk, with the digests and `attachments` of its `Receipt`.

    One that `is_filed` came just so in the last download. It is not unpacked again.
    """

    attempt: Attempt
    folder: Path
    packed_digest: str
    digest: str = ""
    attachments: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    is_filed: bool = False

    def receipt(self, course: Course) -> Receipt:
        time = in_utc(self.attempt.time, course.settings.timezone)
        return Receipt(
            key=self.attempt.sender.key,
            digest=self.digest,
            time=timestamp_text(time) if time else "",
            order=self.attempt.order,
            marked_late=self.attempt.marked_late,
            address=self.attempt.address,
            attachments=self.attachments,
            # A zip that stayed shut is tried, and named, at each download.
            packed_digest="" if self.problems else self.packed_digest,
        )


def packed_digest(attempt: Attempt) -> str:
    files = [(name, str(entry.path), entry.packed_digest()) for name, entry in attempt.files]
    return digest_of_text(ascii(files))


def unpack(course: Course, unpacked: Unpacked, allowance: Allowance) -> None:
    """Damage in the download raises. A student's bad zip is theirs alone, and stays shut."""
    folder, names, sums = unpacked.folder, _Names(), {}

    def write(wanted: str, chunks: Iterable[bytes], size: int, origin: ArchiveEntry) -> None:
        allowance.spend(size)
        name, running = names.take(wanted), hashlib.sha256()
        with course.creating(folder / name) as file:
            for chunk in chunks:
                file.write(chunk)
                running.update(chunk)
        sums[name] = running.digest()
        if is_notebook(name):
            unpacked.attachments[name] = origin.path.name

    for filename, entry in unpacked.attempt.files:
        inner = _opened(course, entry, filename, unpacked.problems)
        if inner is None:
            write(filename, entry.chunks(), entry.size, entry)
        for name, content in inner or ():
            write(name, [content], len(content), entry)
    course.make_folder(folder)
    unpacked.digest = digest_of(sums)


def _opened(
    course: Course, entry: ArchiveEntry, filename: str, problems: list[str]
) -> list[tuple[str, bytes]] | None:
    if not filename.lower().endswith(".zip"):
        return None
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "own.zip")
        with path.open("wb") as file:
            file.writelines(entry.chunks())
        try:
            with entries(path, course.settings.limits.submission_mb, MAX_FILES) as found:
                return [(str(own.path), b"".join(own.chunks())) for own in unwrapped(found)]
        except BadArchive as cause:
            problems.append(f"their {filename!r} {cause}, so it was not opened. Ask for it again")
            return None


class _Names:
    """Gives each file a path that is free on any file system.

    A student's own timestamp.txt becomes 1-timestamp.txt, so nobody can set their own time.
    """

    def __init__(self) -> None:
        self.files: set[str] = set(RECEIPTS)
        self.folders: set[str] = set()
        self.clashes = 0

    def take(self, wanted: str) -> str:
        name = first = "/".join(map(_fitting, wanted.split("/")))
        while True:
            path = PurePosixPath(name.casefold())
            parents = set(map(str, path.parents))
            if str(path) not in self.folders and self.files.isdisjoint({str(path), *parents}):
                self.files.add(str(path))
                self.folders |= parents
                return name
            self.clashes += 1
            name = f"{self.clashes}-{first}"


def _fitting(part: str) -> str:
    """The end of a name is kept, since it says what kind of file it is."""
    part = part.encode(errors="replace")[-MAX_NAME:].decode(errors="ignore").replace(":", "_")
    return part if part.strip(". ") else "_"
