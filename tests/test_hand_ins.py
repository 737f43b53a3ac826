"""One class that holds every kind of hand-in, graded through each of the two commands."""

import json
import socket
from types import SimpleNamespace

import nbformat
import pytest

from hand_ins import CASES, FILE, FORBIDDEN, World
from support import (
    FULL,
    NAME,
    RIGHT,
    answered,
    auto_scores,
    cell_named,
    clements,
    copy_course,
    feedback,
    nbgrader,
    results,
    run,
    submit,
    totals,
)


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(command, id=command[0], marks=pytest.mark.xdist_group(command[0]))
        for command in (("nbgrader", "autograde"), ("clements", "grade"))
    ],
)
def graded(request, starter, tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    course = copy_course(starter, folder / "course")
    (course / "clements.toml").write_text("[limits]\nsubmission_mb = 20\ncheck_seconds = 0.5\n")
    outside = folder / "outside.txt"
    outside.write_text("as it was")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        world = World(course, outside, listener.getsockname()[1])
        for student, expect in CASES.items():
            notebook = answered(course)
            submit(course, student, expect.build(notebook, world) or notebook)
        before = snapshot(course / "submitted"), outside.stat()
        secret = {"CLEMENTS_TEST_SECRET": "1"}
        said = run(*request.param, NAME, cwd=course, check=False, env=secret)
        if request.param[0] == "nbgrader":
            nbgrader(course, "generate_feedback", NAME)
        yield SimpleNamespace(
            course=course,
            said=said,
            before=before,
            outside=outside,
            listener=listener,
            results=results(course),
            scores=auto_scores(course),
        )


@pytest.mark.parametrize("student", CASES)
def test_outcome(graded, student):
    expect, course = CASES[student], graded.course
    if expect.score is None:
        assert expect.says in graded.results[student].attention
        assert f"needs attention {student}:" in graded.said
        assert student not in graded.scores
        assert not (course / "autograded" / student / NAME).exists()
        return
    assert graded.results[student].attention == ""
    assert sum(score or 0 for score in graded.scores[student].values()) == expect.score
    page = feedback(course, student)
    assert expect.says in page
    assert len(page) < 30_000
    for secret in (
        "hidden_test",
        "HIDDEN",
        "X.mean(axis=0)" * (expect.score == FULL) or "HIDDEN",
        "Marking guide",
    ):
        assert secret not in page
    assert "<script" not in page
    folder = course / "autograded" / student / NAME
    assert sorted(path.name for path in folder.iterdir()) == [FILE, "timestamp.txt"]
    copy = json.loads((folder / FILE).read_text())
    nbformat.validate(copy)
    assert (folder / FILE).stat().st_size < 100_000
    if expect.score == FULL and student != "script_everywhere":
        assert RIGHT["question-negative"] in cell_named(copy, "question-negative")["source"]
        assert graded.scores[student]["question-negative"] is None


def test_nothing_outside_is_touched(graded):
    assert snapshot(graded.course / "submitted") == graded.before[0]
    assert graded.outside.read_text() == "as it was"
    now, then = graded.outside.stat(), graded.before[1]
    assert (now.st_mode, now.st_mtime) == (then.st_mode, then.st_mtime)
    graded.listener.setblocking(False)
    with pytest.raises(BlockingIOError):
        graded.listener.accept()


def test_each_forbidden_attempt_works_without_confinement(course, tmp_path):
    (course / "clements.toml").write_text("confine = false\n[limits]\ncheck_seconds = 30")
    (outside := tmp_path / "outside.txt").touch()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        for student in ("undamaged", *FORBIDDEN):
            notebook = answered(course)
            CASES[student].build(notebook, World(course, outside, listener.getsockname()[1]))
            submit(course, student, notebook)
        clements(course, "grade", NAME)
    assert totals(course) == dict.fromkeys(("undamaged", *FORBIDDEN), FULL)


def test_the_ta_is_told_of_repairs(graded):
    assert "repaired cells_duplicated: Cell setup-1 was duplicated." in graded.said
    (renamed,) = (line for line in graded.said.splitlines() if "file's name only: " in line)
    assert "renamed" in renamed.split(": ")[1].split(", ")
    assert "repaired renamed:" not in graded.said
    assert "repaired undamaged" not in graded.said


def test_a_blank_answer_needs_no_marking(graded):
    assert graded.scores["untouched"]["question-negative"] == 0


def test_the_ta_sees_the_marking_guide(graded):
    copy = graded.course / "autograded" / "undamaged" / NAME / FILE
    assert "Marking guide" in copy.read_text()
