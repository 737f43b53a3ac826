"""Start a course from last term's: its assignments and rules, with no student, date or seed."""

import re
import shutil
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from clements.authoring.assignment import Assignment, names_in
from clements.authoring.public import public_checks
from clements.building.gitignore import write_gitignore
from clements.building.in_course import Draw, build_in_course, generate
from clements.building.scaffold import TEMPLATES, course_id_of
from clements.course import CONFIG, SETTINGS, Course
from clements.errors import ClementsError
from clements.parallel import made_ahead

# A setting is carried over only if it is known to name no student, date or LMS column.
LASTING = {"confine", "limits", "timezone", "late"}
LASTING_OF_ASSIGNMENT = {"written", "packages", "lms_points"}
COURSE_ID = re.compile(r"(?m)^c\.CourseDirectory\.course_id *=.*$")
OWN_PLACES = """
# Added by `clements init --from`: this term has a folder and a gradebook of its own.
from pathlib import Path

c.CourseDirectory.root = str(Path(__file__).resolve().parent)
c.CourseDirectory.db_url = f"sqlite:///{c.CourseDirectory.root}/gradebook.db"
"""


@dataclass(frozen=True)
class NextTerm:
    """A course that is copied and not yet built. `left_out` names last term's settings."""

    course: Course
    names: list[str]
    left_out: list[str]

    def build(self) -> Iterator[str]:
        """Each with a new seed."""
        folders = {name: self.course.authored(name) for name in self.names}
        with made_ahead(_draw, [one for one in folders.values() if one.is_dir()]) as draws:
            for name, folder in folders.items():
                if folder.is_dir():
                    build_in_course(self.course, Assignment.load(folder), draw=next(draws))
                else:
                    generate(self.course, name)
                yield name


def _draw(folder: Path) -> Draw:
    assignment = Assignment.load(folder)
    return Draw.new(assignment, public_checks(assignment))


def copy_course(earlier: Course, root: Path) -> NextTerm:
    if root.exists() and any(root.iterdir()):
        raise ClementsError(f"{root} is not empty. Give a new folder for the new term.")
    root.mkdir(parents=True, exist_ok=True, mode=0o770)  # It will hold the solutions.
    left_out = _copy_settings(earlier, root)
    course = _copy_config(earlier, root)
    if (earlier.root / ".gitignore").exists():
        shutil.copyfile(earlier.root / ".gitignore", root / ".gitignore")
    write_gitignore(course)

    ours = names_in(earlier.authored(""))
    if ours:
        course.copy(earlier.authored(""), course.authored(""), skip=("seed.txt", "__pycache__"))
    sources = earlier.source("")
    ordinary = sorted({path.parent.name for path in sources.glob("[!.]*/*.ipynb")} - set(ours))
    for name in ordinary:
        course.copy(earlier.source(name), course.source(name), skip=(".ipynb_checkpoints",))
    for header in sources.glob("*.ipynb"):  # nbgrader's headers and footers.
        course.write(course.source("") / header.name, header.read_bytes())
    return NextTerm(course, [*ours, *ordinary], left_out)


def _copy_config(earlier: Course, root: Path) -> Course:
    line = f'c.CourseDirectory.course_id = "{course_id_of(root)}"'
    config, count = COURSE_ID.subn(line, (earlier.root / CONFIG).read_text(encoding="utf-8"))
    (root / CONFIG).write_text(config if count else f"{config}\n{line}\n", encoding="utf-8")
    course = Course.open(root)
    if course.root != root.resolve() or course.directory.db_url == earlier.directory.db_url:
        with (root / CONFIG).open("a", encoding="utf-8") as file:
            file.write(OWN_PLACES)
    return Course.open(root)


def _copy_settings(earlier: Course, root: Path) -> list[str]:
    path = earlier.root / SETTINGS
    found = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
    left_out: set[str] = set()

    def lasting(section: dict[str, Any], keys: set[str]) -> dict[str, Any]:
        left_out.update(section.keys() - keys)
        return {key: value for key, value in section.items() if key in keys}

    sections = found.pop("assignments", {})
    kept = lasting(found, LASTING)
    for name, section in sections.items():
        if own := lasting(section, LASTING_OF_ASSIGNMENT):
            kept.setdefault("assignments", {})[name] = own
    tables = {key: kept.pop(key) for key in list(kept) if isinstance(kept[key], dict)}
    examples = (TEMPLATES / "course" / SETTINGS).read_text(encoding="utf-8")
    text = "\n".join(filter(None, [tomlkit.dumps(kept), examples, tomlkit.dumps(tables)]))
    (root / SETTINGS).write_text(text, encoding="utf-8")
    return sorted(left_out)
