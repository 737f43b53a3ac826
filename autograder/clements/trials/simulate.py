"""A seeded class of simulated students, and the scores that they should get."""

import ast
import copy
import csv
import datetime
import io
import random
from collections.abc import Iterator
from dataclasses import dataclass, replace

from clements.authoring import source
from clements.authoring.assignment import Assignment
from clements.authoring.build import notebook_text
from clements.course import SETTINGS, Course
from clements.errors import ClementsError
from clements.gradebook.book import open_gradebook
from clements.grading import job as jobs
from clements.grading.job import Job
from clements.judge.cells import run_cells
from clements.judge.key import ExerciseKey
from clements.sandbox.host import Sandbox
from clements.submission.files import SECRET, TIMESTAMP
from clements.submission.master import nbgrader_metadata
from clements.submission.sanitize import Sanitizer
from clements.submission.timestamps import timestamp_text
from clements.trials.simulate_kinds import OtherKinds
from clements_student.values import Json

PREFIX = "simulated-"
SUBMITTED_BY = datetime.datetime(2027, 1, 1, 12)
SCRATCH = (
    "print('scratch', {n})",
    "trial_{n} = np.arange({n})\ntrial_{n}.sum()",
    "not_defined_{n}",
)


@dataclass(frozen=True)
class Simulated:
    """A simulated student's notebook, with its mistakes and the score that it should get."""

    student: str
    score: float
    mistakes: list[str]
    notebook: Json


def simulate(course: Course, name: str, count: int, seed: int) -> Iterator[Simulated]:
    """Write the submissions, and `simulated/NAME.csv` with the automatic score each should get."""
    assignment = Assignment.load(course.authored(name))
    with open_gradebook(course) as book:
        known = [student.id for student in book.students] + course.submitters("*")
        job = jobs.without_key(course, book, name, rerun=False)
    if real := [student for student in known if not student.startswith(PREFIX)]:
        raise ClementsError(
            f"This course has real students, such as {real[0]}. Simulate in a copy: make one with "
            f"`clements init`, and copy assignments/{name} and {SETTINGS} into it."
        )
    job = jobs.with_key(course, name, job)
    with_outputs = _with_saved_outputs(assignment, job)
    assert job.key
    others = OtherKinds(assignment, job.key)
    table = io.StringIO()
    rows = csv.writer(table)
    rows.writerow(["student", "score", "mistakes"])
    for number in range(1, count + 1):
        rng = random.Random(f"{name} {seed} {number}")
        made = _student(f"{PREFIX}{number:04}", assignment, job, others, with_outputs, rng)
        folder = course.submitted(name, made.student)
        time = SUBMITTED_BY - datetime.timedelta(seconds=rng.randrange(3 * 86400))
        course.write(folder / f"{name}.ipynb", notebook_text(made.notebook).encode())
        course.write(folder / TIMESTAMP, timestamp_text(time).encode())
        course.write(folder / SECRET, rng.randbytes(16).hex().encode())
        rows.writerow([made.student, f"{made.score:g}", " ".join(made.mistakes)])
        yield made
    course.write(course.root / "simulated" / f"{name}.csv", table.getvalue().encode())


def _with_saved_outputs(assignment: Assignment, job: Job) -> Json:
    """The released notebook, with the outputs of one solved run, which everyone will share."""
    notebook = copy.deepcopy(job.masters[assignment.name].released)
    cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    code = assignment.solved(notebook)
    sandbox, sanitizer = Sandbox(replace(job.policy, confine=False)), Sanitizer(20_000)
    try:
        for count, (cell, raw) in enumerate(
            zip(cells, run_cells(sandbox, code, job.files), strict=True)
        ):
            cell.update(outputs=sanitizer.outputs(raw), execution_count=count + 1)
    finally:
        sandbox.close()
    return notebook


def _student(
    student: str,
    assignment: Assignment,
    job: Job,
    others: OtherKinds,
    with_outputs: Json,
    rng: random.Random,
) -> Simulated:
    assert job.key
    slips, exercises = rng.betavariate(1.2, 4), assignment.exercises
    finished = len(exercises) if rng.random() < 0.85 else rng.randrange(len(exercises) or 1)
    answers: dict[str, str] = {}
    sound: set[str] = set()  # Behaves exactly as the reference, so anything may call it.
    wrong: set[str] = set()
    score, mistakes = 0.0, []
    for exercise, key in list(zip(exercises, job.key.exercises, strict=True))[:finished]:
        name, callable_ = exercise.name, set(sound)
        if exercise.mistakes and rng.random() < slips:
            names = list(exercise.mistakes)
            (mistake,) = rng.choices(names, [1 / rank for rank in range(1, len(names) + 1)])
            variant = exercise.mistakes[mistake]
            score += _score_of(key, mistake)
            mistakes.append(f"{name}:{mistake}")
            wrong.add(name)
        else:
            variant = rng.choice([exercise.function, *exercise.alternatives.values()])
            score += sum(part.points for part in key.parts)
            if variant is exercise.function and _passes_only_data(source.text(variant)):
                callable_ |= wrong & set(key.uses)  # A stand-in saves its points.
        code = source.as_answer(variant, exercise.function, frozenset(callable_))
        if variant is exercise.function and not any(f"{other}(" in code for other in wrong):
            sound.add(name)
        answers[name] = _restyled(code, rng)

    for made in others.answers(rng, slips, wrong) if finished == len(exercises) else ():
        answers[made.exercise] = made.code
        score += made.points
        mistakes += [f"{made.exercise}:{made.mistake}"] * bool(made.mistake)

    cells = []
    for cell in with_outputs["cells"]:
        name = nbgrader_metadata(cell).get("grade_id")
        if name in answers:
            cell = cell | {"source": answers[name]}
        elif (
            cell["cell_type"] == "markdown"
            and nbgrader_metadata(cell).get("solution")
            and rng.random() < 0.9
        ):
            cell = cell | {"source": f"The answer of {student}, with a formula: $w \\cdot x + b$."}
        cells.append(cell)
        if name in answers and rng.random() < 0.2:
            scratch = rng.choice(SCRATCH).format(n=rng.randrange(2, 99))
            cells.append(cell | {"id": f"scratch-{len(cells)}", "metadata": {}, "source": scratch})
    return Simulated(student, score, mistakes, with_outputs | {"cells": cells})


def _score_of(key: ExerciseKey, mistake: str) -> float:
    return sum(
        part.points
        for part in key.parts
        if not any(case.fault(case.mistakes[mistake]) for case in part.hidden + part.public)
    )


def _passes_only_data(code: str) -> bool:
    return "lambda" not in code and code.count("def ") == 1


def _restyled(code: str, rng: random.Random) -> str:
    """Name the result, as many students do, so that no two notebooks are alike."""
    function = ast.parse(code).body[-1]
    if not isinstance(function, ast.FunctionDef):
        return code
    if isinstance(last := function.body[-1], ast.Return) and last.value and rng.random() < 0.97:
        name = f"{rng.choice(['result', 'answer', 'out'])}_{rng.randrange(100)}"
        function.body[-1:] = ast.parse(f"{name} = {ast.unparse(last.value)}\nreturn {name}").body
    return ast.unparse(function)
