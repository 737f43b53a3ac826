"""The floor: each student's code on the inputs that count, in a fork of this warm process.

Nothing is confined, compared, stored or explained. Prints the seconds, on all cores.
"""

import contextlib
import json
import multiprocessing
import os
import sys
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

from clements.authoring.assignment import Assignment
from clements.submission.master import nbgrader_metadata, setup_cells
from clements_student.calling import invoke
from clements_student.values import Json, encode

name = sys.argv[1]
assignment = Assignment.load(Path("assignments", name).resolve())
key = assignment.whole_key(assignment.course_seed())
notebooks = [json.loads(p.read_bytes()) for p in Path("submitted").glob(f"*/{name}/*.ipynb")]
os.chdir(Path("source", name))
names: dict[str, Json] = {}
exec("\n".join(setup_cells(notebooks[0])), names)


def run(number: int) -> None:
    answers = {
        nbgrader_metadata(cell).get("grade_id"): cell["source"]
        for cell in notebooks[number]["cells"]
    }
    for exercise in key.exercises:
        exec(answers[exercise.name], names)
        for case in (case for part in exercise.parts for case in part.hidden + part.public):
            invoke(names[exercise.name], case.call, encode(case.rule.driver))
    for challenge in key.challenges:
        exec(answers[challenge.name], names)
        invoke(names[challenge.name], challenge.secret.call, encode(challenge.secret.driver))


began = time.perf_counter()
with (
    contextlib.redirect_stdout(None),
    multiprocessing.get_context("fork").Pool(maxtasksperchild=1) as pool,
):
    pool.map(run, range(len(notebooks)), chunksize=1)
Path(sys.argv[2]).write_text(str(time.perf_counter() - began))
