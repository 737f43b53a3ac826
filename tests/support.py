"""Run the real commands, and hand in notebooks, on the starter assignment of `clements new`."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import nbformat
from jupyter_client import AsyncKernelManager
from nbclient import NotebookClient

from clements.course import Course
from clements.gradebook.book import open_gradebook
from clements.gradebook.standings import standings
from clements.grading import job as jobs
from clements.grading.grader import Grader
from clements.submission.files import Submission

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
NAME = "perceptron"
POINTS = {"centered": 3, "margins": 2, "error_rate": 3}  # And 2 for "question-negative".
FULL = sum(POINTS.values())
RIGHT = {
    "centered": "def centered(X):\n    return X - np.mean(X, axis=0)",
    "margins": "def margins(X, y, w):\n    return np.dot(X, w) * y",
    "error_rate": "def error_rate(X, y, w):\n    return (margins(X, y, w) <= 0).sum() / len(y)",
    "question-negative": "It is on the wrong side.",
}


def command_line(program, *args):
    """nbgrader's real script is spared an import of jsonschema's that is most of its start-up."""
    if program == "nbgrader":
        spared = "import runpy, sys; sys.modules['rfc3987_syntax'] = None; "
        script = f"{spared}runpy.run_path({str(BIN / program)!r}, run_name='__main__')"
        return command_line("python", "-P", "-c", script, *args)
    return [BIN / program, *map(str, args)]


def run(program, *args, cwd, check=True, env=None):
    done = subprocess.run(
        command_line(program, *args),
        cwd=cwd,
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=900,
    )
    assert "Traceback" not in done.stdout, done.stdout
    assert (done.returncode == 0) == check, done.stdout
    return done.stdout


def clements(course, *args, check=True):
    """With `check=False`, the command must fail."""
    return run("clements", *args, cwd=course, check=check)


def nbgrader(course, *args, check=True):
    return run("nbgrader", *args, cwd=course, check=check)


def copy_course(source, target):
    return Path(shutil.copytree(source, target, symlinks=True))


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def cell_named(notebook, grade_id):
    cells = notebook["cells"]
    return next(c for c in cells if c["metadata"].get("nbgrader", {}).get("grade_id") == grade_id)


def code(source):
    source = textwrap.dedent(source).strip("\n")
    return {"cell_type": "code", "metadata": {}, "source": source, "outputs": []}


def prose(source):
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def answered(course, answers=RIGHT, name=NAME):
    """The released notebook, with cells replaced by grade id."""
    notebook = json.loads((course / "release" / name / f"{name}.ipynb").read_text())
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
    for grade_id, source in answers.items():
        cell_named(notebook, grade_id)["source"] = textwrap.dedent(source).strip("\n")
    return notebook


def submit(course, student, notebook, timestamp="2027-01-01 12:00:00.000000 UTC", name=NAME):
    """Hand in a notebook, or a dict of file names and contents."""
    folder = course / "submitted" / student / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    files = {f"{name}.ipynb": notebook} if "cells" in notebook else notebook
    for filename, content in ({"timestamp.txt": timestamp} | files).items():
        path = folder / filename
        path.parent.mkdir(exist_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
        else:
            content = json.dumps(content) if isinstance(content, dict) else content
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def gradebook(course):
    return open_gradebook(Course.open(course))


def grader_of(root, name=NAME):
    """The real grader, in this process. Close it."""
    course = Course.open(root)
    with open_gradebook(course) as book:
        job = jobs.without_key(course, book, name, rerun=False)
    return Grader(jobs.with_key(course, name, job))


def grade_now(grader, notebook, others=None):
    """The result of a notebook, handed in beside `others`, without the gradebook."""
    (name,) = grader.job.masters
    files = {f"{name}.ipynb": json.dumps(notebook).encode()} | (others or {})
    return grader(Submission("simulated", files))


def results(course, name=NAME):
    """The standings of those who have something in the gradebook."""
    with gradebook(course) as book:
        everyone = standings(Course.open(course), book, name, verdicts=True)
    return {who: one for who, one in everyone.items() if one.marks or one.attention}


def auto_scores(course, name=NAME):
    """Every automatic score, read through nbgrader's own API."""
    with gradebook(course) as book:
        return {
            submission.student_id: {
                grade.name: grade.auto_score
                for notebook in submission.notebooks
                for grade in notebook.grades
            }
            for submission in book.assignment_submissions(name)
        }


def mark(course, student, score, comment=None, cell="question-negative", name=NAME):
    """Do what formgrader does when a TA marks an answer."""
    with gradebook(course) as book:
        grade = book.find_grade(cell, name, name, student)
        grade.manual_score, grade.needs_manual_grade = score, False
        if comment:
            book.find_comment(cell, name, name, student).manual_comment = comment
        book.db.commit()


def feedback(course, student, name=NAME):
    return (course / "feedback" / student / name / f"{name}.html").read_text()


def execute(notebook, folder, allow_errors=True, python=None, env=None):
    """Run it in a stock kernel, over Unix sockets: a port can be taken before the kernel has it."""
    with tempfile.TemporaryDirectory() as sockets:
        manager = AsyncKernelManager(transport="ipc", ip=f"{sockets}/kernel")
        if python:
            manager.kernel_spec.argv[:1] = python
        client = NotebookClient(notebook, km=manager, allow_errors=allow_errors)
        client.execute(cwd=str(folder), env=env or os.environ, cleanup_kc=True)


def run_in_kernel(notebook, folder):
    """Every output of a notebook that is run in a stock Jupyter kernel."""
    notebook = nbformat.from_dict(notebook)
    execute(notebook, folder)
    return [output for cell in notebook.cells for output in cell.get("outputs", ())]


def start(course, *args):
    """A command that runs on while the test does something to it."""
    pipe = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(command_line(*args), cwd=course, start_new_session=True, **pipe)


def jupyter_server(runtime):
    """The details of the server that writes to this folder, once it takes connections."""
    wait_for(lambda: list(runtime.glob("jpserver-*.html")))
    server = json.loads(next(runtime.glob("jpserver-*.json")).read_text())

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", server["port"])) == 0

    wait_for(listens)
    return server


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return found


def submit_class(course, count):
    """Right, wrong and unfinished work in turn. Return the score that each should get."""
    kinds = [
        ({}, FULL),
        ({"centered": "def centered(X):\n    return X - X.mean()"}, FULL - 3),
        ({"margins": "def margins(X, y, w):\n    return X @ w"}, FULL - 2),
        ({"error_rate": ""}, FULL - 3),
    ]
    expected = {}
    for number in range(count):
        answers, expected[f"s{number:03}"] = kinds[number % len(kinds)]
        submit(course, f"s{number:03}", answered(course, RIGHT | answers))
    return expected


def totals(course, name=NAME):
    scores = auto_scores(course, name)
    return {student: sum(filter(None, cells.values())) for student, cells in scores.items()}
