"""Read and change the course folder as the account that owns it.

Its `nbgrader_config.py` is code that any TA can edit, so root must never load it. This module
runs itself under the owner's account, and only JSON passes between the two.
"""

import json
import logging
import pwd
import shutil
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from clements.errors import ClementsError
from clements.gradebook.class_list import Person
from clements.hub.config import exchange_settings
from clements.hub.layout import Hub
from clements.hub.system import run_as
from clements.slow_imports import skip_slow_imports

KEPT_CURRENT = "  # `clements hub setup` keeps this current.\n"
COLLECTOR = "clements.hub.collect.Collect"
PLUGINS = f"""\
c.ExchangeFactory.collect = "{COLLECTOR}"
c.ExchangeFactory.release_feedback = "clements.hub.release.ReleaseFeedback"
"""


@dataclass(frozen=True)
class CourseFacts:
    """What nbgrader makes of a course folder."""

    course_id: str
    root: str
    exchange: str
    safe_collector: bool
    students: list[str]


def describe(course: Path) -> CourseFacts:
    if not (course / "nbgrader_config.py").is_file():
        raise ClementsError(f"{course} has no nbgrader_config.py. Run this in the course folder.")
    return CourseFacts(**_ask(course, "describe", None))


def connection(hub: Hub) -> str:
    """The lines that tie a course to its hub, also for staff who work over SSH."""
    return (
        "\n# Added by `clements hub setup`: staff share this folder and the hub's exchange.\n"
        f"import os\nos.umask(0o007)\n{exchange_settings(hub)}{PLUGINS}"
    )


def marking_address(hub: Hub) -> str:
    """The line that leads the report's links to the hub's marking page."""
    return f"c.Marking.url = {f'{hub.url}/services/{hub.course_id}/marking'!r}{KEPT_CURRENT}"


def connect(hub: Hub) -> None:
    _ask(hub.course, "connect", [connection(hub), marking_address(hub)])


def enroll(course: Path, people: list[Person], dry_run: bool = False) -> dict[str, list[str]]:
    """Import the roster. Returns the ids that this changes, by the kind of change."""
    return _ask(course, "enroll", {"people": list(map(asdict, people)), "dry_run": dry_run})


def _ask(course: Path, action: str, argument: Any) -> Any:
    try:
        owner = pwd.getpwuid(course.stat().st_uid)
        request = json.dumps([action, argument])
        answer = run_as(owner, sys.executable, "-I", "-m", __name__, cwd=course, input=request)
    except (ClementsError, KeyError) as error:
        raise ClementsError(f"Could not use the course {course} as its owner. {error}") from error
    return json.loads(answer.splitlines()[-1])


def _describe(_: None) -> dict[str, Any]:
    from nbgrader.api import Gradebook
    from nbgrader.apps import NbGrader
    from nbgrader.coursedir import CourseDirectory
    from nbgrader.exchange import ExchangeFactory, default

    from clements.hub.collect import Collect

    app = NbGrader(log_level=logging.CRITICAL, raise_config_file_errors=True)
    app.load_config_file(suppress_errors=False)
    course, students = CourseDirectory(config=app.config), []
    database = course.db_url.removeprefix("sqlite:///")
    if database == course.db_url or Path(database).exists():  # Opening one would create it.
        with Gradebook(course.db_url, course.course_id) as gradebook:
            students = [student.id for student in gradebook.students]
    return {
        "course_id": course.course_id,
        "root": str(Path(course.root).resolve()),
        "exchange": default.Exchange(config=app.config).root,
        "safe_collector": issubclass(ExchangeFactory(config=app.config).collect, Collect),
        "students": students,
    }


def _connect(wanted: list[str]) -> None:
    from clements.course import CONFIG, replacing

    (block, address), path = wanted, Path(CONFIG)
    lines = path.read_text().splitlines(keepends=True)
    text = "".join(address if line.endswith(KEPT_CURRENT) else line for line in lines)
    text += "".join(part for part in (block, f"\n{address}") if part.strip() not in text)
    with replacing(path.resolve()) as draft:
        draft.write_text(text)
        shutil.copymode(path, draft)


def _enroll(request: dict[str, Any]) -> dict[str, list[str]]:
    from clements.course import Course
    from clements.gradebook.roster import import_roster

    people = [Person(**person) for person in request["people"]]
    changes = import_roster(Course.open(Path.cwd()), people, request["dry_run"])
    return {
        "add": [person.id for person in changes.added],
        "update": [person.id for _, person in changes.changed],
        "note as staff": changes.new_staff,
    }


if __name__ == "__main__":
    skip_slow_imports()
    action, argument = json.load(sys.stdin)
    actions: dict[str, Any] = {"describe": _describe, "connect": _connect, "enroll": _enroll}
    print("\n" + json.dumps(actions[action](argument)))
