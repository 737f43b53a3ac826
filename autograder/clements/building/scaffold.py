"""Start a course, or an assignment in one. Nothing that exists is overwritten."""

import datetime
import json
import re
import shutil
import string
from collections.abc import Iterator, Sequence
from pathlib import Path

from clements.authoring.assignment import KIT, PACKAGE, Assignment, names_in
from clements.building import kit
from clements.building.gitignore import write_gitignore
from clements.building.handout import handout_path, write_handout
from clements.building.in_course import Draw, build_in_course
from clements.course import CONFIG, SETTINGS, Course, replacing
from clements.errors import ClementsError
from clements.gradebook.assignments import built_names
from clements.gradebook.book import open_gradebook
from clements.parallel import made_ahead

TEMPLATES = PACKAGE / "templates"


def kit_names(only: Sequence[str]) -> list[str]:
    known = names_in(KIT)
    for name in only:
        if name not in known:
            raise ClementsError(f"The kit has no assignment {name}. It has: {', '.join(known)}.")
    return list(dict.fromkeys(only)) or known


def init(root: Path, names: Sequence[str]) -> Iterator[str]:
    """Add kit assignments to a new or existing course, and finish what an earlier run did not.

    Yield a line on what was done for each.
    """
    root.mkdir(parents=True, exist_ok=True, mode=0o770)  # It will hold the solutions.
    _write_configuration(root)
    course = Course.open(root)
    write_gitignore(course)
    with open_gradebook(course) as book:
        recorded = built_names(book)
    absent = [name for name in names if _is_absent(course, name)]
    with made_ahead(_draw, absent) as draws:
        for name in names:
            if name in absent:
                yield _add(course, name, next(draws))
            else:
                yield _complete(course, name, name in recorded)


def course_id_of(root: Path) -> str:
    return re.sub(r"[^\w.-]+", "-", root.resolve().name, flags=re.ASCII)


def _write_configuration(root: Path) -> None:
    config = root / CONFIG
    template = (TEMPLATES / "course" / f"{CONFIG}.txt").read_text()
    if not config.exists():
        with replacing(config) as draft:
            draft.write_text(string.Template(template).substitute(course_id=course_id_of(root)))
    elif "clements.plugins" not in config.read_text(encoding="utf-8"):
        with config.open("a", encoding="utf-8") as file:
            file.write("\n\n" + template[template.index("# nbgrader only logs") :])
    if not (root / SETTINGS).exists():
        with replacing(root / SETTINGS) as draft:
            shutil.copyfile(TEMPLATES / "course" / SETTINGS, draft)


def _is_absent(course: Course, name: str) -> bool:
    is_ordinary = course.source(name).exists() and not course.is_ours(name)  # Of the same name.
    return not (course.authored(name).exists() or is_ordinary)


def _complete(course: Course, name: str, is_recorded: bool) -> str:
    folder = course.authored(name)
    if folder.exists() and not (is_recorded and _is_built(course, name)):
        build_in_course(course, Assignment.load(folder))
    elif folder.exists() and not handout_path(course, name).exists():
        write_handout(course, name)
    else:
        return f"kept your {name}"
    return f"completed {name}"


def _draw(name: str) -> Draw:
    return Draw.new(Assignment.load(KIT / name), kit.kit_checks(name))


def _add(course: Course, name: str, draw: Draw) -> str:
    folder, source = course.authored(name), course.source(name)
    said = f"added {name}"
    if source.exists():  # The built notebook is all that is left of any changes to the lesson.
        now = datetime.datetime.now(datetime.UTC)
        backup = course.root / "backups" / f"{name}-{now:%Y%m%d-%H%M%S}"
        course.copy(source, backup)
        said = f"restored {name} from the kit, with a new seed. Its old source is in {backup}"
    _copy_from_kit(course, name)
    build_in_course(course, Assignment.load(folder), force=True, draw=draw)
    return said


def _copy_from_kit(course: Course, name: str) -> None:
    draft, files = course.authored(f".{name}"), kit.kit_files(name)
    course.remove(draft)
    kit.replace_files(course, draft, files)
    kit.record_taken(course, name, files)
    draft.rename(course.authored(name))


def _is_built(course: Course, name: str) -> bool:
    """Whether each step of a build left its file. nbgrader writes the release's notebook last."""
    source, release = course.source(name), course.release(name)
    made = [course.authored(name) / "seed.txt", source / f"{name}.ipynb"]
    made += [folder / f"{name}.checks.json" for folder in (source, release)]
    try:
        json.loads((release / f"{name}.ipynb").read_bytes())
    except (OSError, ValueError):
        return False
    return all(path.exists() for path in made)


def new(course: Course, name: str) -> Path:
    if not re.fullmatch(r"[A-Za-z][\w-]*", name, flags=re.ASCII):
        raise ClementsError(f"`{name}` cannot name an assignment. Use letters, digits, _ and -.")
    for taken in (course.authored(name), course.source(name)):
        if taken.exists():
            raise ClementsError(f"{taken} exists already. Edit it, or choose another name.")
    for path in (TEMPLATES / "assignment").glob("*.txt"):
        course.write(course.authored(name) / path.stem, path.read_bytes())
    return course.authored(name)
