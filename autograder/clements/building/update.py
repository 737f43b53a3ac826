"""Bring the kit's changes into a course's copy of an assignment: all of them, or none."""

import ast
import itertools
import json
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import Enum, auto
from pathlib import Path

from clements.authoring.assignment import KIT, Assignment, names_in
from clements.authoring.lesson import source_notebook
from clements.building import kit
from clements.building.handout import write_handout
from clements.building.in_course import build_in_course
from clements.building.merge import Conflict, Side, merge
from clements.course import Course
from clements.errors import ClementsError
from clements.gradebook.assignments import fixed_cells
from clements.gradebook.book import open_gradebook
from clements.submission.master import nbgrader_metadata
from clements.submission.notebook import text
from clements_student.values import Json

NO_PART_OF_CHECKS = {"lesson.md", kit.PRINTED}


class Outcome(Enum):
    """How the update of one assignment ends."""

    OWN = auto()
    CURRENT = auto()
    UPDATED = auto()
    CONFLICT = auto()
    HAS_WORK = auto()  # Students have handed it in, and its points or parts would change.
    BROKEN = auto()


@dataclass
class Update:
    """What updating one assignment did, or would do.

    `merged` are the files that keep the instructor's edits, and `reshaped` the cells that come, go
    or change their points or parameters.
    """

    name: str
    outcome: Outcome
    changed: list[str] = field(default_factory=list)
    merged: list[str] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    reshaped: list[str] = field(default_factory=list)
    has_work: bool = False
    cause: str = ""
    backup: Path | None = None


def update(course: Course, name: str, prefer: Side | None, dry_run: bool) -> Update:
    done = _update(course, name, prefer, dry_run)
    was_built = done.outcome is Outcome.UPDATED
    if not (dry_run or was_built) and (course.release(name) / f"{name}.ipynb").exists():
        write_handout(course, name)  # It holds a copy of the student package, which changes too.
    return done


def _update(course: Course, name: str, prefer: Side | None, dry_run: bool) -> Update:
    folder, base = course.authored(name), kit.taken_files(course, name)
    if not base or name not in names_in(KIT):
        return Update(name, Outcome.OWN)
    mine, new = kit.authored_files(folder), kit.kit_files(name)
    if new == base:
        return Update(name, Outcome.CURRENT)

    merged = merge(base, mine, new, prefer or "mine")
    changed = sorted(_differing(mine, merged.files))
    done = Update(name, Outcome.UPDATED, changed, merged.edited, merged.conflicts)
    if merged.conflicts and not prefer:
        done.outcome = Outcome.CONFLICT
        return done
    try:
        done.reshaped = _reshaped(course, name, merged.files)
        done.has_work = _has_work(course, name)
        if done.reshaped and done.has_work:
            done.outcome = Outcome.HAS_WORK
        elif not dry_run:
            has_kit_checks = _differing(new, merged.files) <= NO_PART_OF_CHECKS
            checks = kit.kit_checks(name) if has_kit_checks else None
            done.backup = _replace(course, name, mine, merged.files, checks)
            kit.record_taken(course, name, new)  # Last, so that a stopped update is done again.
    except ClementsError as error:
        done.outcome, done.cause = Outcome.BROKEN, str(error)
    return done


def _differing(one: Mapping[str, object], other: Mapping[str, object]) -> set[str]:
    return {key for key, _ in one.items() ^ other.items()}


def _has_work(course: Course, name: str) -> bool:
    with open_gradebook(course) as book:
        graded = fixed_cells(book, name) is not None
    return graded or bool(course.submitters(name))


def _reshaped(course: Course, name: str, files: kit.Files) -> list[str]:
    """Try the files in a scratch folder, and compare their cells with those that are built."""
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, name)
        kit.replace_files(course, draft, files)
        try:
            graded = course.settings.assignment(name).written == "graded"
            notebook = source_notebook(Assignment.load(draft), graded)
        except ClementsError as error:
            raise ClementsError(str(error).replace(f"{draft}/", "the merged ")) from None
    built = course.source(name) / f"{name}.ipynb"
    try:
        before = _shape(json.loads(built.read_bytes()))
    except (OSError, ValueError, KeyError, SyntaxError):
        raise ClementsError(f"{built} cannot be read. Run `clements build {name}`.") from None
    return sorted(_differing(before, _shape(notebook)))


def _shape(notebook: Json) -> dict[str, tuple[float, tuple[str, ...]]]:
    """Each cell's points, and the functions that it asks for with their numbers of parameters.

    Work that was written for `f(X)` would fail, through no fault of its own, as `f(X, y)`.
    """
    shape = {}
    for cell in notebook["cells"]:
        if flags := nbgrader_metadata(cell):
            is_stub = flags.get("solution") and cell["cell_type"] == "code"
            body = ast.parse(text(cell["source"])).body if is_stub else []
            asked = (f"{f.name}/{len(f.args.args)}" for f in body if isinstance(f, ast.FunctionDef))
            shape[flags["grade_id"]] = flags.get("points", 0), tuple(asked)
    return shape


def _replace(
    course: Course, name: str, before: kit.Files, after: kit.Files, checks: str | None
) -> Path:
    folder = course.authored(name)
    backup = course.root / "backups" / f"{name}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
    kit.replace_files(course, backup, before)
    try:
        kit.replace_files(course, folder, after)
        build_in_course(course, Assignment.load(folder), checks=checks)
    except BaseException:
        kit.replace_files(course, folder, before)
        course.remove(backup)
        raise
    if dropped := before.keys() - after.keys():  # Building adds data, and removes none.
        for built, file in itertools.product((course.source(name), course.release(name)), dropped):
            (built / file).unlink(missing_ok=True)
        write_handout(course, name)
    return backup
