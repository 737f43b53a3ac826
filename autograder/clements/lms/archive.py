"""List and read the files of a zip or a folder, refusing one that is not safe to unpack."""

import contextlib
import copy
import functools
import stat
import threading
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath, PureWindowsPath

from blake3 import blake3
from isal import isal_zlib

from clements.limits import MB

MAX_FILES = 100_000
MAX_MB = 10_000
MAX_PATH = 600
CHUNK = 2**20  # Bytes.
LITTER = {"__MACOSX", ".DS_Store", "Thumbs.db", ".ipynb_checkpoints"}
ENCRYPTED, UTF8 = 0x1, 0x800  # Flags of a zip's entry.
DAMAGE = (zipfile.BadZipFile, EOFError, ValueError, NotImplementedError)


class BadArchive(Exception):
    """Why an archive is refused, worded to follow its name: "is encrypted"."""


@dataclass(frozen=True)
class ArchiveEntry:
    """One file of an archive. Its `path` is relative, and stays inside.

    `packed` reads its bytes as the archive stores them. A file of a folder has no `crc`.
    """

    path: PurePosixPath
    size: int
    packed: Callable[[], Iterator[bytes]]
    crc: int | None = None
    is_deflated: bool = False

    def chunks(self) -> Iterator[bytes]:
        """A zip gives no more than the size that it declared, and checks the sum at the end."""
        size = crc = 0
        with self._naming_damage():
            for chunk in _inflated(self.packed()) if self.is_deflated else self.packed():
                size, crc = size + len(chunk), isal_zlib.crc32(chunk, crc)
                if self.crc is not None and size >= self.size:
                    self._require_whole(size, crc)
                yield chunk
            if self.crc is not None:
                self._require_whole(size, crc)

    def _require_whole(self, size: int, crc: int) -> None:
        if (size, crc) != (self.size, self.crc):
            raise ValueError("its size or checksum is not as the zip says")

    def packed_digest(self) -> bytes:
        """While this is the same, so are the chunks, and it takes far less time than they do.

        The zip's own checksum would not do: two files can be made to share one. SHA-256 would
        take four times as long.
        """
        running = blake3(ascii((self.size, self.crc, self.is_deflated)).encode())
        with self._naming_damage():
            for chunk in self.packed():
                running.update(chunk)
        return running.digest()

    @contextlib.contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except (*DAMAGE, OSError) as error:
            raise BadArchive(f"is damaged at {str(self.path)!r} ({error})") from None


def _inflated(packed: Iterator[bytes]) -> Iterator[bytes]:
    """ISA-L takes two thirds of the time of zlib, which `zipfile` uses."""
    stream = isal_zlib.decompressobj(-isal_zlib.MAX_WBITS)
    try:
        for chunk in packed:
            yield stream.decompress(chunk, CHUNK)
            while not stream.eof and (more := stream.decompress(stream.unconsumed_tail, CHUNK)):
                yield more
            if stream.eof:
                return
    except isal_zlib.error as error:  # type: ignore[misc]  # Its stub says that it is no class.
        raise ValueError(error) from None


@dataclass
class Allowance:
    """Counts files and bytes against their limits."""

    max_mb: float = MAX_MB
    max_files: int = MAX_FILES
    size: int = 0
    files: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)

    def spend(self, size: int) -> None:
        with self.lock:
            self.size, self.files = self.size + size, self.files + 1
        if self.files > self.max_files:
            raise BadArchive(f"holds over {self.max_files:,} files")
        if self.size > self.max_mb * MB:
            raise BadArchive(f"is over {self.max_mb:,g} MB when unpacked")


@contextlib.contextmanager
def entries(
    path: Path, max_mb: float = MAX_MB, max_files: int = MAX_FILES
) -> Iterator[list[ArchiveEntry]]:
    """They can be read until the context ends."""
    if path.is_dir():
        yield _checked(_in_folder(path), Allowance(max_mb, max_files))
        return
    try:
        archive = zipfile.ZipFile(path)
    except DAMAGE:
        raise BadArchive("is damaged, cut short, or not a zip") from None
    with archive:
        yield _checked(_in_zip(archive), Allowance(max_mb, max_files))


def _in_folder(folder: Path) -> Iterator[ArchiveEntry]:
    for path in sorted(folder.rglob("*")):
        name, status = path.relative_to(folder).as_posix(), path.lstat()
        if stat.S_ISLNK(status.st_mode):
            raise BadArchive(f"holds a link, {name!r}")
        if stat.S_ISREG(status.st_mode):
            yield ArchiveEntry(_inside(name), status.st_size, functools.partial(_read, path))


def _read(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(CHUNK):
            yield chunk


def _in_zip(archive: zipfile.ZipFile) -> Iterator[ArchiveEntry]:
    for info in archive.infolist():
        name = info.filename.replace("\\", "/")
        if not info.flag_bits & UTF8:  # Many programs write UTF-8 and do not say so.
            with contextlib.suppress(UnicodeError):
                name = name.encode("cp437").decode()
        if info.flag_bits & ENCRYPTED:
            raise BadArchive("is encrypted")
        if stat.S_ISLNK(info.external_attr >> 16):
            raise BadArchive(f"holds a link, {name!r}")
        # Python unpacks the other methods with no bound on memory.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadArchive(f"packs {name!r} by a method other than the usual one, Deflate")
        if name.strip("/") and (path := _inside(name)).parts and not name.endswith("/"):
            packed = functools.partial(_read_packed, archive, info)
            is_deflated = info.compress_type == zipfile.ZIP_DEFLATED
            yield ArchiveEntry(path, info.file_size, packed, info.CRC, is_deflated)


def _read_packed(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[bytes]:
    """Told that an entry is stored and has no checksum, `zipfile` gives its bytes as they are."""
    as_stored = copy.copy(info)
    as_stored.compress_type, as_stored.file_size = zipfile.ZIP_STORED, info.compress_size
    del as_stored.CRC
    with archive.open(as_stored) as file:
        while chunk := file.read(CHUNK):
            yield chunk


def _inside(name: str) -> PurePosixPath:
    path = PurePosixPath(unicodedata.normalize("NFC", name))
    if path.is_absolute() or PureWindowsPath(name).is_absolute() or ".." in path.parts:
        raise BadArchive(f"holds a path that leaves it, {name!r}")
    if len(name.encode(errors="replace")) > MAX_PATH:
        raise BadArchive(f"holds a path of over {MAX_PATH} bytes, {name[:60]!r}")
    return path


def _checked(found: Iterator[ArchiveEntry], allowance: Allowance) -> list[ArchiveEntry]:
    kept = []
    for entry in found:
        allowance.spend(entry.size)
        if LITTER.isdisjoint(entry.path.parts) and not entry.path.name.startswith("._"):
            kept.append(entry)
    return kept


def unwrapped(
    found: list[ArchiveEntry], own: Callable[[str], bool] = lambda _: False
) -> list[ArchiveEntry]:
    """Without the folders that hold everything, down to one that is a student's `own`."""
    while True:
        tops = {entry.path.parts[0] for entry in found}
        if len(tops) != 1 or any(map(own, tops)) or any(len(e.path.parts) < 2 for e in found):
            return found
        found = [replace(e, path=PurePosixPath(*e.path.parts[1:])) for e in found]
