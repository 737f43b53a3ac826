"""A kit assignment as its peers would have it: the same comparisons, made inside the notebook."""

import json
import shutil
import zipfile
from pathlib import Path

from benchmarks.timing import seconds
from clements.authoring.assignment import Assignment
from clements.judge.key import grade_id
from clements.judge.kinds import ANSWER
from clements.submission.master import nbgrader_metadata
from clements_student.checks_file import cases_to_json
from clements_student.values import Json

STOCK_CONFIG = "c.CourseDirectory.course_id = 'stock'\n"
HELPER = """
def passes(function, part, _parts=__import__("json").load(open("hidden.json"))):
    from clements_student.cases import failures
    from clements_student.checks_file import cases_from_json
    from clements_student.trying import try_cases
    return not failures(try_cases(function, cases_from_json(_parts[part])))
"""
OTTER_TEST = """
from otter.test_files import test_case
OK_FORMAT = False
name = "{part}"
@test_case(points={points}, hidden=True)
def test(env):
    assert env["passes"](env["{exercise}"], "{part}")
"""


def _hidden_cases(course: Path, name: str) -> dict[str, Json]:
    assignment = Assignment.load(course / "assignments" / name)
    parts = {
        grade_id(exercise.name, part.name): cases_to_json(part.hidden + part.public)
        for exercise in assignment.key(assignment.course_seed()).exercises
        for part in exercise.parts
    }
    for part in parts.values():
        for case in part["cases"]:
            case["mistakes"] = {}
    return parts


def _rewrite(source: Path, target: Path, tests: bool = True) -> None:
    notebook, cells = json.loads(source.read_bytes()), []
    for cell in notebook["cells"]:
        flags = nbgrader_metadata(cell)
        name, is_test = (
            flags.get("grade_id", ""),
            cell["cell_type"] == "code" and flags.get("grade"),
        )
        exercise, _, part = name.partition("-")
        if is_test:
            cell["source"] = "" if part == ANSWER else f'assert passes({exercise}, "{name}")'
        elif name == "setup-1":
            imports = "".join(cell["source"]).partition("\nfrom clements_student import C")[0]
            cell["source"] = imports + HELPER
        if "explore" not in cell["metadata"].get("tags", ()) and (tests or not is_test):
            cells.append(cell)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(json.dumps(notebook | {"cells": cells}))


def stock_course(course: Path, name: str, label: str, students: int) -> Path:
    twin, notebook = course.with_name(f"{course.name}-{label}"), Path(name, f"{name}.ipynb")
    shutil.copytree(course / "source" / name, twin / "source" / name)
    (twin / "source" / name / f"{name}.checks.json").unlink()
    (twin / "source" / name / "hidden.json").write_text(json.dumps(_hidden_cases(course, name)))
    (twin / "nbgrader_config.py").write_text(STOCK_CONFIG)
    _rewrite(course / "source" / notebook, twin / "source" / notebook)
    seconds(twin, "nbgrader", "generate_assignment", name)
    for student in sorted((course / "submitted").iterdir())[:students]:
        shutil.copytree(student, twin / "submitted" / student.name)
        _rewrite(student / notebook, twin / "submitted" / student.name / notebook)
    return twin


def otter_folder(course: Path, name: str, students: int) -> Path:
    """`autograder.zip`, and a notebook named after each student."""
    folder, source = course.with_name(f"{course.name}-otter"), course / "source" / name
    for student in sorted((course / "submitted").iterdir())[:students]:
        _rewrite(student / name / f"{name}.ipynb", folder / f"{student.name}.ipynb", tests=False)
    with zipfile.ZipFile(folder / "autograder.zip", "w") as bundle:
        bundle.writestr("otter_config.json", "{}")
        bundle.writestr("files/hidden.json", json.dumps(_hidden_cases(course, name)))
        for path in source.glob("data/*"):
            bundle.write(path, f"files/data/{path.name}")
        for flags in map(
            nbgrader_metadata, json.loads((source / f"{name}.ipynb").read_bytes())["cells"]
        ):
            part = flags.get("grade_id", "")
            if flags.get("grade") and not flags.get("solution") and not part.endswith(f"-{ANSWER}"):
                test = OTTER_TEST.format(
                    part=part, exercise=part.partition("-")[0], points=flags["points"]
                )
                bundle.writestr(f"tests/{part}.py", test)
    return folder
