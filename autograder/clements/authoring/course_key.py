"""The key by which a course grades an assignment. It can be made early, without nbgrader."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from clements.authoring.assignment import Assignment
from clements.judge.key import Key
from clements.submission.files import digest_of, walk


@dataclass(frozen=True)
class EarlyKey:
    """A key that was made before the course was opened, with a digest of what it was made from."""

    digest: str
    key: Key


def course_key(folder: Path, checks: bytes | None, early: Iterable[EarlyKey] = ()) -> Key:
    """`checks` are the released ones. An `early` key serves only if it is of these very files."""
    for made in early:
        if made.digest == _digest(folder, checks):
            return made.key
    assignment = Assignment.load(folder)
    return assignment.whole_key(assignment.course_seed(), checks)


def early_key(root: Path, name: str) -> Iterator[EarlyKey]:
    """One, if the course has the usual folders and all is well. `course_key` says what is not."""
    folder = root / "assignments" / name
    with contextlib.suppress(Exception):
        checks = (root / "source" / name / f"{name}.checks.json").read_bytes()
        digest = _digest(folder, checks)
        yield EarlyKey(digest, course_key(folder, checks))


def _digest(folder: Path, checks: bytes | None) -> str:
    """The environment counts too, since nbgrader_config.py may set what checks.py reads."""
    paths = (path for _, path in walk(folder, ignore=["__pycache__"]) if path.is_file())
    others = {"released": checks or b"", "environment": ascii(sorted(os.environ.items())).encode()}
    return digest_of({str(path): path.read_bytes() for path in paths} | others)
