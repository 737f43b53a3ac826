"""A number is final only while it is current, and every command agrees on that."""

import os
import shutil
import subprocess
import sys
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from gradebook_support import MEDIAN, QUESTION, give, grade, page, picture

from benchmarks import ordinary
from clements.gradebook import digests
from clements.gradebook.standing import Outdated
from clements.plugins import PAGES_AHEAD
from clements.submission.timestamps import parse_timestamp
from support import (
    NAME,
    RIGHT,
    answered,
    cell_named,
    code,
    copy_course,
    edit,
    feedback,
    gradebook,
    mark,
    nbgrader,
    prose,
    results,
    submit,
    submit_class,
)
from term.term_support import command, configure, exported, reported, told, words

pytestmark = pytest.mark.xdist_group("current")

CHECKS = f"assignments/{NAME}/checks.py"
TEST = "centered-ordinary"
DUE = f'[assignments.{NAME}]\ndue = "2027-01-01 12:30Z"\n'
LATE = f"[late]\npercent_per_day = 10\n{DUE}"


@pytest.fixture(scope="module")
def marked_once(starter, tmp_path_factory):
    root = copy_course(starter, tmp_path_factory.mktemp("current") / "course")
    submit(root, "ann", answered(root))
    submit(root, "bob", answered(root, RIGHT | MEDIAN))
    grade(root)
    mark(root, "ann", 2)
    mark(root, "bob", 1)
    grade(root)
    assert exported(root) == {"ann": 10, "bob": 6}
    return root


@pytest.fixture
def marked(marked_once, tmp_path):
    return copy_course(marked_once, tmp_path / "course")


def void_a_part(course):
    edit(course / CHECKS, "centered.part(points=3", "centered.part(points=0")
    command(course, "build", NAME)


CHANGES = {
    "voided": void_a_part,
    "check": lambda course: edit(course / CHECKS, "for n in (4, 9)", "for n in (4, 9, 11)"),
    "seed": lambda course: (course / "assignments" / NAME / "seed.txt").write_text("beef"),
    "data": lambda course: (course / "source" / NAME / "more.txt").write_text("1"),
    "limit": lambda course: configure(course, "[limits]\ncheck_seconds = 3"),
    "timeout": lambda course: edit(
        course / "nbgrader_config.py", "# nbgrader only", "c.Execute.timeout = 99\n# nbgrader only"
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_changed_checks_outdate_every_number(marked, change):
    CHANGES[change](marked)
    assert set(exported(marked).values()) == {"not graded yet"}
    assert "the assignment or its limits have changed" in command(marked, "export")
    assert words(reported(marked).select_one(".tiles a")) == "0 autograded"
    assert "2 graded" in grade(marked)
    assert exported(marked) == {"ann": 7 if change == "voided" else 10, "bob": 6}


def test_what_changes_no_result_outdates_nothing(marked):
    command(marked, "build", NAME)
    configure(marked, LATE)
    edit(marked / "nbgrader_config.py", "# nbgrader only", "# A remark.\n# nbgrader only")
    (marked / "submitted" / "ann" / NAME / f"{NAME}.ipynb").touch()
    assert exported(marked) == {"ann": 10, "bob": 6}
    assert "0 graded, 2 unchanged" in grade(marked)


def test_a_notebook_replaced_under_the_same_size_and_times(marked, monkeypatch):
    monkeypatch.setattr(digests, "CLOCK_TICK_NS", 0)
    grade(marked, "--force")
    with monkeypatch.context() as patched:
        patched.delattr(digests, "work_digest")  # Untouched files are not read again.
        assert exported(marked) == {"ann": 10, "bob": 6}
    path = marked / "submitted" / "ann" / NAME / f"{NAME}.ipynb"
    before = path.stat()
    edit(path, "X - np.mean", "X + np.mean")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert exported(marked) == {"ann": "not graded yet", "bob": 6}

    nbgrader(marked, "generate_feedback", NAME, "--force")
    assert told(marked, "ann").endswith("will take the place of this page.")
    assert "6 / 10" in told(marked, "bob")
    assert "1 graded, 1 unchanged" in grade(marked)
    assert "7 / 10" in told(marked, "ann")


def test_nbgrader_writes_each_student_the_page_that_we_would(course):
    """It asks for pages one by one, and they are made in batches. It skips those that exist."""
    students = list(submit_class(course, 2 * PAGES_AHEAD + 5))
    (course / "clements.toml").write_text(f'[assignments.{NAME}]\npartners = [["s030", "mate"]]')
    with gradebook(course) as book:
        book.add_student("mate")
    grade(course)
    pages = {who: feedback(course, who) for who in (*students, "mate")}
    for who in (*students[1:5], *students[PAGES_AHEAD:], "mate"):
        shutil.rmtree(course / "feedback" / who)
    submit(course, "s003", answered(course))

    assert "s003: not graded yet" in nbgrader(course, "generate_feedback", NAME)
    assert told(course, "s003").endswith("will take the place of this page.")
    assert [who for who, page in pages.items() if feedback(course, who) != page] == ["s003"]


def test_scores_that_another_program_wrote_are_not_final(marked):
    give(marked, "ann", TEST, auto_score=0)
    assert results(marked)["ann"].outdated is Outdated.SCORES
    grade(marked)
    assert exported(marked)["ann"] == 10


@pytest.mark.parametrize("upgrade", ["python", "numpy", "matplotlib", "allowed"])
def test_an_upgrade_regrades(marked, tmp_path, monkeypatch, upgrade):
    site = tmp_path / "site"
    (site / "click-1.0.dist-info").mkdir(parents=True)
    monkeypatch.setenv("PYTHONPATH", str(site))
    assert "2 unchanged" in grade(marked)  # No answer may import it.
    if upgrade == "allowed":
        configure(marked, f'[assignments.{NAME}]\npackages = ["click"]')
        grade(marked)
        (site / "click-1.0.dist-info").rename(site / "click-1.1.dist-info")
    elif upgrade == "matplotlib":
        (site / "matplotlib-99.0.dist-info").mkdir()
    elif upgrade == "numpy":
        monkeypatch.setattr(np, "__version__", f"{np.__version__}.post1")
    else:
        later = (*sys.version_info[:2], 99, "final", 0)
        monkeypatch.setattr(digests, "sys", type("sys", (), {"version_info": later}))
    assert exported(marked)["ann"] == "not graded yet"
    assert "2 graded" in grade(marked)
    assert exported(marked) == {"ann": 10, "bob": 6}


def test_a_rerun_serves_for_a_plain_run(marked):
    assert "1 graded" in grade(marked, "--rerun", "--student", "ann")
    assert "0 graded, 2 unchanged" in grade(marked)
    assert "0 graded" in grade(marked, "--rerun", "--student", "ann")
    assert page(marked, "ann").select("img") and "as the grader drew them" in told(marked, "ann")


def test_autograding_again_updates_the_feedback_that_exists(marked):
    shutil.rmtree(marked / "feedback" / "bob")
    mark(marked, "ann", 0.5)
    nbgrader(marked, "autograde", NAME, "--force")
    assert "8.5 / 10" in told(marked, "ann")
    assert not (marked / "feedback" / "bob").exists()


def test_formgrader_s_button_updates_the_feedback(marked):
    """The button calls this, in a server that has threads."""
    submit(marked, "ann", answered(marked, RIGHT | MEDIAN))
    program = (
        "import threading; threading.Thread(target=threading.Event().wait, daemon=True).start()\n"
        "from nbgrader.apps import NbGrader, NbGraderAPI\n"
        "app = NbGrader(); app.load_config_file()\n"
        f"done = NbGraderAPI(config=app.config).autograde({NAME!r}, 'ann')\n"
        "assert done['success'], done"
    )
    subprocess.run([sys.executable, "-c", program], cwd=marked, check=True)
    assert "7 / 10" in told(marked, "ann")


@pytest.mark.parametrize(
    ("student", "cell", "given", "answers", "score"),
    [
        ("bob", TEST, {"manual_score": 1.5}, {}, 9),
        ("ann", "error_rate-ordinary", {"manual_score": 2}, {"error_rate": "pass"}, 7),
        ("ann", TEST, {"extra_credit": 2}, MEDIAN, 7),
        ("ann", "error_rate-ordinary", {"manual_score": 1}, {"margins": "margins = None"}, 8),
    ],
    ids=["corrected", "emptied", "extra", "what it calls"],
)
def test_other_code_withdraws_an_override(marked, student, cell, given, answers, score):
    give(marked, student, cell, **given)
    submit(marked, student, answered(marked, RIGHT | answers))
    said = grade(marked)
    assert f"withdrawn {student}: {cell} was" in said and "as it was before is in" in said
    assert exported(marked)[student] == score
    assert "withdrawn" not in grade(marked, "--force")
    assert cell in words(reported(marked).select_one(".withdrawn"))


def test_an_override_outlasts_changes_to_anything_else(marked):
    give(marked, "bob", TEST, manual_score=1.5)
    other = {"margins": "def margins(X, y, w):\n    return y * (X @ w)"}
    submit(marked, "bob", answered(marked, RIGHT | MEDIAN | other), "2027-01-02 12:00:00 UTC")
    CHANGES["seed"](marked)
    assert "withdrawn" not in grade(marked)
    assert exported(marked)["bob"] == 7.5


def test_a_failed_run_in_between_does_not_save_an_override(marked):
    give(marked, "bob", TEST, manual_score=1.5)
    submit(marked, "bob", {f"{NAME}.ipynb": ""})
    grade(marked, check=False)
    submit(marked, "bob", answered(marked))
    assert exported(marked)["bob"] == "not graded yet"
    assert "withdrawn bob" in grade(marked)
    assert exported(marked)["bob"] == 9


def test_another_picture_is_another_answer(marked):
    def hand_in(seed, timestamp):
        notebook = answered(marked, RIGHT | {QUESTION: "![image.png](attachment:image.png)"})
        attached = {"image.png": {"image/png": picture(8, seed)}}
        cell_named(notebook, QUESTION)["attachments"] = attached
        submit(marked, "ann", notebook, timestamp)
        grade(marked)
        return exported(marked)["ann"]

    hand_in(0, "2027-01-01")
    mark(marked, "ann", 2)
    assert hand_in(0, "2027-01-02") == 10
    assert hand_in(1, "2027-01-03") == "awaiting a manual mark"


def test_marks_on_an_ordinary_assignment_follow_what_they_were_given_for(course):
    name = ordinary.NAME
    flags = ordinary.cell("", "task", task=True, locked=True, points=3)["metadata"]
    task = prose("Discuss.") | {"metadata": flags}
    ordinary.write_course(course, [*ordinary.source_cells(), task], students=0)
    notebook = answered(course, {"mean": "def mean(x): return 0"}, name)
    submit(course, "ann", notebook, name=name)
    grade(course, name=name)
    for cell in ("mean-0", "peak-0", "task"):
        give(course, "ann", cell, name, manual_score=0.5)

    cell_named(notebook, "peak")["source"] = "def peak(x): return 0"
    notebook["cells"].append(code("1"))
    submit(course, "ann", notebook, name=name)
    grade(course, name=name)
    standing = results(course, name)["ann"]
    assert {mark.cell for mark in standing.withdrawn} == {"peak-0", "task"}
    assert standing.score == 0.5

    edit(course / "source" / name / f"{name}.ipynb", "reshape(10, -1)", "reshape(5, -1)")
    grade(course, name=name)
    nbgrader(course, "generate_assignment", name, "--force")  # Only now is the hidden test new.
    assert results(course, name)["ann"].outdated is Outdated.CHECKS


def test_work_with_no_time_is_not_final_under_a_late_policy(marked):
    timestamp = marked / "submitted" / "ann" / NAME / "timestamp.txt"
    timestamp.unlink()
    configure(marked, LATE)
    assert "no submission time, so not final: ann." in grade(marked)
    assert exported(marked) == {"ann": "awaiting its submission time", "bob": 6}
    assert "Not final" in told(marked, "ann")
    assert words(reported(marked).select_one(".untimed .names")) == "ann"

    for settings in (DUE, LATE + 'waive_late = ["ann"]', LATE + "waive_late = true"):
        configure(marked, settings)
        assert exported(marked)["ann"] == 10
    grade(marked)
    assert "Not final" not in feedback(marked, "ann")

    configure(marked, DUE)
    with (marked / "nbgrader_config.py").open("a") as file:
        file.write("c.LateSubmissionPlugin.penalty_method = 'zero'\n")
    assert exported(marked)["ann"] == "awaiting its submission time"

    configure(marked, LATE)
    timestamp.write_text("2027-01-01 08:00:00 -0500")
    grade(marked)
    assert exported(marked)["ann"] == 9
    with gradebook(marked) as book:
        assert book.find_submission(NAME, "ann").timestamp == datetime(2027, 1, 1, 13)
    configure(marked, LATE + 'waive_late = ["ann"]')
    assert exported(marked)["ann"] == 10


@pytest.mark.parametrize(
    "text",
    [
        "2027-01-01 08:00:00 -0500",
        "2027-01-01 08:00:00 -05:00",
        "2027-01-01T08:00:00-05",
        "2027-01-01 18:30:00.000000 +0530",
        "2027-01-01 08:00:00 UTC-5",
        "2027-01-01 08:00:00 EST",
        "2027-01-01 05:00:00 PST",
        "2027-01-01 07:00:00 CST",
        "2027-01-01 08:00:00 America/New_York",
        "2027-01-01T13:00Z",
        "2027-01-01 13:00",
        "Fri, 01 Jan 2027 08:00:00 -0500",
        "Fri Jan  1 14:00:00 CET 2027",
    ],
)
def test_one_moment_however_it_is_written(text):
    assert parse_timestamp(text, ZoneInfo("America/Chicago")) == datetime(2027, 1, 1, 13)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("03/04/2027 12:00", "day first or month first"),
        ("2027-01-01 08:00:00 CST", "is in CST"),
        ("2027-01-01 08:00:00 Mars/Olympus", "not a date"),
        ("08:00", "not a date"),
        ("yesterday", "not a date"),
    ],
)
def test_a_time_that_could_be_misread_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_timestamp(text)


def test_extra_credit_and_overrides_are_named_and_counted(marked):
    give(marked, "ann", TEST, extra_credit=2)
    give(marked, "bob", TEST, manual_score=3)
    grade(marked)
    assert "12 / 10 That includes 2 of extra credit" in told(marked, "ann")
    assert "5 / 3 It includes 2 of extra credit from your TA" in told(marked, "ann")
    assert "3 / 3 Your TA set this mark" in told(marked, "bob")

    def rate():
        return words(reported(marked).select_one(".rates tr"))

    assert rate() == "centered 100%"
    give(marked, "ann", TEST, extra_credit=None, manual_score=0)
    assert rate() == "centered 50%"
