"""The hidden test as it runs in an instructor's own kernel."""

import os
from pathlib import Path
from typing import Any

from clements.authoring.assignment import Assignment
from clements.authoring.declaration import Exercise
from clements.authoring.parts import PartCases
from clements_student.checking import report
from clements_student.explaining import explain
from clements_student.kernel import CheckFailed
from clements_student.trying import try_cases


def hidden_test(assignment: str, exercise: str, part: str, notebook: dict[str, Any]) -> None:
    if os.environ.get("NBGRADER_EXECUTION") == "autograde":
        raise CheckFailed(
            "This score is not valid: a stock nbgrader kernel ran the notebook, so the Clements "
            "configuration did not load. Fix nbgrader_config.py, then autograde again."
        )
    folders = (parent / "assignments" / assignment for parent in Path.cwd().parents)
    folder = next((folder for folder in folders if folder.is_dir()), None)
    if folder is None:
        raise CheckFailed("The hidden tests run only from a notebook inside its course folder.")
    loaded = Assignment.load(folder)
    (declared,) = (item for item in loaded.declared if item.name == exercise)
    if not isinstance(declared, Exercise):
        print("The hidden test of this kind runs only in grading, and in `clements verify`.")
        return
    (inputs,) = (item for item in declared.parts if item.name == part)
    cases = PartCases(declared, inputs).hidden(loaded.course_seed())
    if finding := explain(exercise, try_cases(notebook[exercise], cases)):
        raise CheckFailed(report(f"{exercise}, {part} (hidden)", finding, ""))
    print(f"✓ and on {len(cases)} hidden inputs.")
