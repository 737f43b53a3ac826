"""Build an assignment in a course: its source notebook, release, handout and gradebook entry."""

import json
import secrets
from dataclasses import dataclass
from pathlib import Path

from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.preprocessors import SaveCells

from clements.authoring.assignment import Assignment
from clements.authoring.build import notebook_text
from clements.authoring.lesson import digest, source_notebook
from clements.authoring.public import (
    public_checks,
    require_packages,
    with_course_data,
    with_settings,
)
from clements.building.handout import write_handout
from clements.course import Course
from clements.errors import ClementsError
from clements.gradebook.assignments import fixed_cells
from clements.gradebook.book import open_gradebook
from clements.gradebook.due_dates import reconcile
from clements.gradebook.saving_cells import SaveCellsAtOnce
from clements.submission.master import nbgrader_metadata
from clements_student.values import Json


@dataclass(frozen=True)
class Draw:
    """A new seed for an assignment, and its public checks with the data that the seed gives.

    Making one takes as long as the rest of a build, and needs no course, so it can be done ahead.
    """

    seed: str
    checks: str

    @classmethod
    def new(cls, assignment: Assignment, public: str) -> "Draw":
        seed = _new_seed()
        return cls(seed, with_course_data(public, assignment, int(seed, 16), None))


def build_in_course(
    course: Course,
    assignment: Assignment,
    force: bool = False,
    draw: Draw | None = None,
    redraw: bool = False,
    checks: str | None = None,
) -> Path:
    """A `draw` is for an assignment that has no seed yet. `checks` are its public ones, if known.

    With `redraw`, each value gets new data in place of what was released.
    """
    name, drawn = assignment.name, draw.checks if draw else None
    notebook = source_notebook(assignment, course.settings.assignment(name).written == "graded")
    packages, limits = course.settings.assignment(name).packages, course.settings.limits
    public = drawn or checks or public_checks(assignment)
    public = with_settings(public, packages, limits.check_seconds)
    require_packages(public, assignment, packages)
    folder = course.source(name)
    path = folder / f"{name}.ipynb"
    if path.exists() and not force and _edited_by_hand(path):
        raise ClementsError(
            f"{path} was edited by hand, and building would overwrite it. Move your changes to "
            f"{assignment.folder}, then build with --force."
        )
    _keep_graded_cells(course, name, notebook)
    if not (assignment.folder / "seed.txt").exists():
        course.write(assignment.folder / "seed.txt", (draw.seed if draw else _new_seed()).encode())
    held = folder / f"{name}.checks.json"
    released = held.read_text(encoding="utf-8") if held.exists() and not redraw else drawn
    public = with_course_data(public, assignment, assignment.course_seed(), released)
    course.write(path, notebook_text(notebook).encode())
    course.write(held, public.encode())
    if (assignment.folder / "data").is_dir():
        course.copy(assignment.folder / "data", folder / "data")

    generate(course, name)
    with open_gradebook(course) as book:
        reconcile(course, book)
    write_handout(course, name)
    return course.release(name)


def _new_seed() -> str:
    return secrets.token_hex(16)


def generate(course: Course, name: str) -> None:
    """Have nbgrader make the release, and enter its cells in the gradebook."""
    course.directory.assignment_id = name
    converter = GenerateAssignment(coursedir=course.directory, config=course.config, force=True)
    steps = converter.preprocessors
    converter.preprocessors = [SaveCellsAtOnce if step is SaveCells else step for step in steps]
    try:
        converter.start()
    except NbGraderException as error:
        raise ClementsError(f"nbgrader could not generate {name}: {error}") from None


def _edited_by_hand(path: Path) -> bool:
    try:
        notebook = json.loads(path.read_bytes())
        return notebook["metadata"]["clements"]["digest"] != digest(notebook["cells"])
    except (ValueError, KeyError):
        return True


def _keep_graded_cells(course: Course, name: str, notebook: Json) -> None:
    """nbgrader would refuse too, but only after it has deleted the release."""
    with open_gradebook(course) as book:
        before = fixed_cells(book, name)
    flags = map(nbgrader_metadata, notebook["cells"])
    if before is not None and (changed := before ^ {cell["grade_id"] for cell in flags if cell}):
        raise ClementsError(
            f"{name} has grades, so nbgrader cannot add or remove "
            f"{', '.join(sorted(changed))}. Undo that; to void a part, set points=0."
        )
