"""The kit's files of an assignment: as they are now, and as they were when a course took them."""

import zipfile
from pathlib import Path

from clements.authoring.assignment import KIT
from clements.authoring.declaration import reference_path
from clements.course import Course
from clements.submission.files import walk

Files = dict[str, bytes]  # By their paths within an assignment's folder.

PRINTED = "printed.txt"  # What the solved lesson prints. `verify` writes it.
NOT_AUTHORED = ("*.ipynb", "*.checks.json", "seed.txt", "__pycache__", ".*")
# Version 0.1.0 recorded nothing of what it copied into a course. This is what it copied.
FIRST_RELEASE = Path(__file__).with_name("kit-0.1.0.zip")


def authored_files(folder: Path) -> Files:
    return {name: path.read_bytes() for name, path in walk(folder, NOT_AUTHORED) if path.is_file()}


def kit_files(name: str) -> Files:
    return authored_files(KIT / name) | {"solution.py": reference_path(KIT / name).read_bytes()}


def kit_checks(name: str) -> str:
    """The public checks that the kit has built. Making them again would run every mistake."""
    return (KIT / name / f"{name}.checks.json").read_text(encoding="utf-8")


def taken_files(course: Course, name: str) -> Files:
    """What the instructor's edits began from. It is empty for an assignment of their own."""
    if _record(course, name).is_dir():
        return authored_files(_record(course, name))
    with zipfile.ZipFile(FIRST_RELEASE) as release:
        paths = (path for path in release.namelist() if path.startswith(f"{name}/"))
        return {path.partition("/")[2]: release.read(path) for path in paths}


def record_taken(course: Course, name: str, files: Files) -> None:
    replace_files(course, _record(course, name), files)


def replace_files(course: Course, folder: Path, files: Files) -> None:
    before = authored_files(folder)
    for name, content in files.items():
        if before.get(name) != content:
            course.write(folder / name, content)
    for name in before.keys() - files.keys():
        (folder / name).unlink()


def _record(course: Course, name: str) -> Path:
    return course.authored(".kit") / name
