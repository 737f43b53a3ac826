"""Gather from a course what a worker needs to grade one assignment."""

import ast
import contextlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import nbformat
from nbgrader.api import Gradebook
from traitlets.config import Config

from clements.authoring.assignment import KIT, PACKAGE
from clements.authoring.course_key import EarlyKey, course_key
from clements.course import Course
from clements.errors import ClementsError, NeedsAttention
from clements.gradebook.book import find_assignment
from clements.judge.key import Key
from clements.limits import Limits
from clements.sandbox.policy import STAFF_PACKAGES, Policy
from clements.submission.files import is_notebook, walk
from clements.submission.master import Master, code_cells, nbgrader_metadata
from clements_student.values import Json

UNLIMITED_SECONDS = 3600
SLOW_CELLS_IN_BUDGET = 10
OUTPUT_FILTERS = ("IgnorePattern", "LimitOutput")


@dataclass(frozen=True)
class Job:
    """All that a worker needs to grade one assignment. An ordinary nbgrader one has no `key`.

    `config` has the course's settings for nbgrader's filters on outputs.
    """

    masters: dict[str, Master]
    key: Key | None
    files: dict[str, bytes]
    student_may_replace: tuple[str, ...]
    policy: Policy
    rerun: bool
    config: Config


def without_key(course: Course, book: Gradebook, name: str, rerun: bool) -> Job:
    notebooks = find_assignment(book, name).notebooks
    ours = course.is_ours(name)
    masters = {}
    for notebook in notebooks:
        released = _read(course.release(name) / f"{notebook.name}.ipynb", name, ours)
        sources = {cell.name: cell.source for cell in notebook.source_cells}
        flags = {
            nbgrader_metadata(cell).get("grade_id"): nbgrader_metadata(cell)
            for cell in released["cells"]
        }
        locked = {key: sources[key] for key in sources if not flags.get(key, {}).get("solution")}
        solved = _read(course.source(name) / f"{notebook.name}.ipynb", name, ours)
        written = (c for c in solved["cells"] if c["cell_type"] == "markdown" and ours)
        guides = {
            nbgrader_metadata(c)["grade_id"]: c["source"]
            for c in written
            if nbgrader_metadata(c).get("solution")
        }
        masters[notebook.name] = Master(released, locked, guides, solved)
    if not masters:
        raise ClementsError(f"{name} has no notebook. Run `nbgrader generate_assignment {name}`.")

    files = _files(course.source(name), course)
    files = {key: content for key, content in files.items() if not is_notebook(key)}
    imported = [module for master in masters.values() for module in _imports(master, files)]
    exchange = course.config.Exchange.get("root")
    # Installed from a wheel, the kit is inside this package, whose files are always withheld.
    checkout = () if KIT.parent == PACKAGE else (str(KIT.parent),)
    policy = Policy(
        _limits(course),
        course.settings.assignment(name).packages,
        all_packages=not ours,
        secrets=(str(course.root), *checkout, *([exchange] if exchange else [])),
        confine=course.settings.confine,
        preload=() if ours else tuple(dict.fromkeys(imported)),
    )
    replaceable = course.config.Autograde.get("exclude_overwriting", {}).get(name, ())
    config = Config({section: course.config[section] for section in OUTPUT_FILTERS})
    return Job(masters, None, files, tuple(replaceable), policy, rerun, config)


def _limits(course: Course) -> Limits:
    """A cell gets nbgrader's `Execute.timeout`, unless clements.toml asks for longer."""
    limits = course.settings.limits
    timeout = (course.config.ExecutePreprocessor | course.config.Execute).get("timeout", "unset")
    if timeout == "unset":
        return limits
    seconds = float(timeout) if timeout and float(timeout) > 0 else UNLIMITED_SECONDS
    if limits.cell_seconds != Limits.cell_seconds:
        seconds = max(seconds, limits.cell_seconds)
    budget = limits.submission_seconds
    if budget == Limits.submission_seconds:
        budget = max(budget, min(SLOW_CELLS_IN_BUDGET * seconds, seconds + UNLIMITED_SECONDS))
    return replace(limits, cell_seconds=seconds, submission_seconds=budget)


def _read(path: Path, name: str, ours: bool) -> Json:
    try:
        notebook = nbformat.v4.nbjson.JSONReader().reads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError, AttributeError) as error:
        remedy = "clements build" if ours else "nbgrader generate_assignment"
        raise ClementsError(f"{path} cannot be read ({error}). Run `{remedy} {name}`.") from None
    language = notebook.metadata.get("kernelspec", {}).get("language", "python")
    if language.lower() != "python":
        raise ClementsError(f"{path} is in {language}. Clements grades Python only.")
    for cell in notebook.cells:  # Saved outputs would travel to every worker.
        cell.get("outputs", []).clear()
    return json.loads(json.dumps(notebook))  # Plain dicts are quicker to read and to write.


def _files(folder: Path, course: Course) -> dict[str, bytes]:
    found = walk(folder, course.directory.ignore)
    return {name: path.read_bytes() for name, path in found if path.is_file()}


def _imports(master: Master, files: dict[str, bytes]) -> list[str]:
    """What the source notebook imports is loaded once, rather than once per student."""
    local = {name.partition("/")[0].removesuffix(".py") for name in files}
    modules = []
    for line in "\n".join(code_cells(master.source)).splitlines():
        with contextlib.suppress(SyntaxError):
            match line.startswith(("import ", "from ")) and ast.parse(line).body[0]:
                case ast.Import(names=names):
                    modules += [alias.name for alias in names]
                case ast.ImportFrom(module=str(module), level=0):
                    modules.append(module)
    unsafe = local | set(STAFF_PACKAGES)
    return [module for module in modules if module.partition(".")[0] not in unsafe]


def with_key(course: Course, name: str, job: Job, early: Iterable[EarlyKey] = ()) -> Job:
    """Run the checks and the reference. A fault in them leaves the work needing attention."""
    if not course.is_ours(name):
        return job
    try:
        key = course_key(course.authored(name), job.files.get(f"{name}.checks.json"), early)
    except ClementsError as error:
        raise NeedsAttention(str(error)) from None
    _require_built(name, key, job)
    return replace(job, key=key)


def _require_built(name: str, key: Key, job: Job) -> None:
    cells = [
        nbgrader_metadata(cell)
        for master in job.masters.values()
        for cell in master.released["cells"]
    ]
    built = {c["grade_id"]: c["points"] for c in cells if c.get("grade") and not c.get("solution")}
    if differing := sorted({cell for cell, _ in key.points.items() ^ built.items()}):
        raise ClementsError(
            f"checks.py and the released notebook disagree on {', '.join(differing)}. "
            f"Run `clements build {name}`."
        )
