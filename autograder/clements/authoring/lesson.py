"""Turn `lesson.md` and the declared exercises into an nbgrader source notebook."""

import hashlib
import itertools
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

import jupytext

from clements.authoring import source
from clements.authoring.assignment import Assignment, blaming
from clements.authoring.kinds import Declaration
from clements.authoring.wording import points_text, wording
from clements.errors import ClementsError
from clements.judge.key import grade_id
from clements.submission.notebook import content_id
from clements_student.values import Json

HOW_IT_WORKS = """\
**How the exercises work.** Replace `raise NotImplementedError()` with your code, using NumPy and \
your earlier functions, and leave the arguments unmodified. Then run the checks below it. They try \
public examples, and name the mistake or its line when they can. The grader tries other inputs of \
the same kind, and each part earns its points separately. Add cells wherever you like. The last \
cell shows where you stand. After a restart, run all the cells from the top."""

BEFORE_HANDING_IN = """\
## Before you hand in

Save the notebook, then run this cell. It lists what passes, what fails and what is still blank."""

QUESTION = re.compile(r"(?ism)(.+?)^#+ Model answer\s*$(.+?)^#+ Marking guide\s*$(.+)")
FOR_STAFF = re.compile(r"(?im)^#+ *(Model answer|Marking guide).*")
REGION = re.compile(r"(?m)^<!--\s*#(end)?region\b")
OPTIONS = {"exercise", "question", "points", "given", "tags", "lines_to_next_cell"}
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def _cell(kind: str, text: str, name: str = "", **flags: Any) -> Json:
    cell: Json = {"cell_type": kind, "id": name, "metadata": {}, "source": text}
    if name:
        off = dict.fromkeys(("grade", "solution", "locked", "task"), False)
        cell["metadata"]["nbgrader"] = {"schema_version": 3, "grade_id": name, **off, **flags}
    return cell | ({"execution_count": None, "outputs": []} if kind == "code" else {})


def _explore_cell(code: str) -> Json:
    return _cell("code", code) | {"metadata": {"tags": ["explore"]}}


def _exercise_cells(assignment: Assignment, exercise: Declaration) -> Iterator[Json]:
    number, name = assignment.declared.index(exercise) + 1, exercise.name
    if number == 1:
        yield _cell("markdown", HOW_IT_WORKS)
    words = wording(exercise)
    total = points_text(sum(part.points for part in words.checks))
    heading = f"### Exercise {number}: `{name}` ({total})"
    yield _cell("markdown", f"{heading}\n\n{words.introduction}".strip())
    if words.data:
        yield _explore_cell(words.data)
    answer = _cell("code", words.solution, name, solution=True)
    if words.stub:
        answer["metadata"]["clements"] = {"stub": words.stub}
    yield answer
    for part in words.checks:
        test = (
            f"# {points_text(part.points)}. {part.about}\n"
            f'check("{name}", "{part.part}")  # Needs the cells above to have run.\n'
            "### BEGIN HIDDEN TESTS\n"
            "import clements.authoring; clements.authoring.hidden_test("
            f'"{assignment.name}", "{name}", "{part.part}", globals())\n'
            "### END HIDDEN TESTS"
        )
        yield _cell(
            "code", test, grade_id(name, part.part), grade=True, locked=True, points=part.points
        )


def _question_cells(cell: Json, number: int, graded: bool) -> Iterator[Json]:
    name, points = cell.metadata["question"], cell.metadata.get("points")
    sections = QUESTION.fullmatch(cell.source)
    if not re.fullmatch(r"[\w-]+", str(name)):
        raise ValueError("a question's id is made of letters, digits, _ and -")
    if not isinstance(points, int | float) or points < 0:
        raise ValueError("a question needs points=N")
    if not sections:
        raise ValueError("a question's text needs `### Model answer`, then `### Marking guide`")
    question, answer, guide = (section.strip() for section in sections.groups())
    worth = points_text(points) if graded else "not graded"
    yield _cell("markdown", f"### Question {number} ({worth})\n\n{question}")
    text = (
        f"### BEGIN SOLUTION\n**Model answer.** {answer}\n\n"
        f"**Marking guide**\n\n{guide}\n### END SOLUTION"
    )
    yield _cell(
        "markdown", text, f"question-{name}", grade=True, solution=True, points=points * graded
    )


def _read(path: Path) -> tuple[str, list[Json]]:
    """Jupytext accepts any typo, and one in a question's marker would release its model answer."""
    if not path.is_file():
        raise ClementsError(f"{path} is missing. It holds the assignment's text.")
    with blaming(path):
        text = path.read_text(encoding="utf-8-sig")
        cells = jupytext.reads(text, fmt="md").cells

    def refuse(at: int, cause: str) -> NoReturn:
        raise ClementsError(f"{path}:{line_of(text, at)}: {cause}.")

    markers = list(REGION.finditer(text))
    for opening, closing in itertools.zip_longest(markers[::2], markers[1::2]):
        if opening[1] or not (closing and closing[1]):
            refuse(opening.start(), "a `#region` and its `<!-- #endregion -->` do not pair up")
    for cell in cells:
        options = cell.metadata
        if malformed := options.get("incorrectly_encoded_metadata"):
            refuse(text.find(malformed), f'write `{malformed}` as name="value", with the quotes')
        for word in sorted(set(options) - OPTIONS | set(options.get("tags", ())) - {"explore"}):
            known = 'exercise=, given=, question=, points= and tags=["explore"]'
            refuse(text.find(word), f"`{word}` is unknown. A cell can have {known}")
        if "question" not in options and (heading := FOR_STAFF.search(cell.source)):
            at = text.find(cell.source) + heading.start()
            refuse(at, f"`{heading[0]}` is outside a question's #region, so students would see it")
    return text, cells


def line_of(text: str, at: int) -> int:
    return text.count("\n", 0, max(at, 0)) + 1


def source_notebook(assignment: Assignment, written_graded: bool = True) -> Json:
    path = assignment.folder / "lesson.md"
    text, written = _read(path)
    waiting = list(assignment.declared)
    reference = assignment.reference
    cells: list[Json] = []
    setups = questions = 0
    for cell in written:
        options = cell.metadata
        try:
            if "exercise" in options:
                if not waiting or waiting[0].name != options["exercise"]:
                    expected = f"`{waiting[0].name}`" if waiting else "no more exercises"
                    found = options["exercise"]
                    raise ValueError(f"found `{found}` where checks.py has {expected}")
                cells += _exercise_cells(assignment, waiting.pop(0))
            elif "question" in options:
                questions += 1
                cells += _question_cells(cell, questions, written_graded)
            elif cell.cell_type != "code":
                cells.append(_cell("markdown", cell.source))
            elif "explore" in options.get("tags", ()):
                cells.append(_explore_cell(cell.source))
            else:
                given = options.get("given")
                if given and given not in reference:
                    raise ValueError(f"the reference has no function `{given}`")
                code = source.text(reference[given]) if given else cell.source
                if not setups:
                    code += "\n\nfrom clements_student import Checks\n\n"
                    code += f'check = Checks("{assignment.name}", globals())'
                setups += 1
                cells.append(_cell("code", code, f"setup-{setups}", locked=True))
        except ValueError as error:
            kind = next(key for key in ("exercise", "question", "given") if key in options)
            line = line_of(text, text.rfind(f'{kind}="{options[kind]}"'))
            raise ClementsError(f"{path}:{line}: {error}.") from None
    if waiting:
        raise ClementsError(f'{path}: add an empty ```python exercise="{waiting[0].name}" cell.')
    if not setups:
        raise ClementsError(f"{path}: begin with a plain ```python cell that has the imports.")
    cells.append(_cell("markdown", BEFORE_HANDING_IN))
    cells.append(_explore_cell("check.summary()"))
    for cell in cells:
        if cell["cell_type"] == "code" and cell["id"] != "setup-1":
            # JupyterLab's Run All carries on past an error in a cell with this tag.
            cell["metadata"].setdefault("tags", []).append("raises-exception")
    _name_cells(cells, path)
    metadata = {"kernelspec": KERNEL, "clements": {"digest": digest(cells)}}
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def _name_cells(cells: list[Json], path: Path) -> None:
    """Ids come from content, so that they survive edits elsewhere in the lesson."""
    taken: set[str] = set()
    for cell in cells:
        if cell["id"] in taken:
            raise ClementsError(f"{path}: `{cell['id']}` is used twice. Rename one.")
        seed = cell["source"]
        while not cell["id"] or cell["id"] in taken:
            cell["id"] = seed = content_id(seed)
        cell["id"] = cell["id"][:64]
        taken.add(cell["id"])


def digest(cells: list[Json]) -> str:
    """Tells whether a built notebook has been edited by hand. Running it is no edit."""
    content = [
        ("".join(cell["source"]), float(cell["metadata"].get("nbgrader", {}).get("points", 0)))
        for cell in cells
        if cell["source"]
    ]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]
