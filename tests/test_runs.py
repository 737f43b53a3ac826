"""The run itself: interruptions, colleagues, regrades and faults of the grader."""

import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time

import psutil
import pytest

from clements.course import Course
from clements.grading.command import grade
from clements.grading.run import Options
from hand_ins import CASES, World
from support import (
    FULL,
    NAME,
    RIGHT,
    answered,
    auto_scores,
    clements,
    command_line,
    copy_course,
    edit,
    feedback,
    gradebook,
    mark,
    nbgrader,
    results,
    run,
    start,
    submit,
    submit_class,
    totals,
    wait_for,
)
from term.term_support import command

COMMANDS = [("clements", "grade"), ("nbgrader", "autograde")]
both_commands = pytest.mark.parametrize("words", COMMANDS, ids=" ".join)


def outcome(course):
    return {who: (s.marks, s.verdicts, s.attention) for who, s in results(course).items()}


def copies(course):
    return len(list(course.glob(f"autograded/*/{NAME}/*.ipynb")))


def test_bad_submissions_leave_the_rest_of_the_class_alone(course, tmp_path):
    (course / "clements.toml").write_text("[limits]\ncheck_seconds = 0.25")
    expected = submit_class(course, 80)
    alone = copy_course(course, tmp_path / "alone")
    bad = [name for name, case in CASES.items() if case.score != FULL and name != "too_large"]
    world = World(course, tmp_path / "outside", 0)
    chosen = random.Random(0).sample(sorted(set(bad) - {"opens_socket", "endless"}), 19)
    for number, name in enumerate(["endless", *chosen]):
        notebook = answered(course)
        submit(course, f"s{4 * number:03}-{name}", CASES[name].build(notebook, world) or notebook)
    clements(course, "grade", NAME, "--workers", 2, check=False)
    clements(alone, "grade", NAME, "--workers", 1)
    assert totals(alone) == expected
    mixed = outcome(course)
    assert len(mixed) == 100
    assert {who: mixed[who] for who in expected} == outcome(alone)


def test_twenty_kills_change_no_grade(course, tmp_path):
    calm = copy_course(course, tmp_path / "calm")
    rng, interrupted = random.Random(0), 0
    for turn in range(20):
        expected = submit_class(course, copies(course) + 50)
        target = copies(course) + rng.randrange(4)
        grader = start(course, *COMMANDS[turn % 5 == 4], NAME)
        wait_for(lambda: copies(course) >= target or grader.poll() is not None)  # noqa: B023
        time.sleep(rng.uniform(0, 0.03))
        family = (
            psutil.Process(grader.pid).children(recursive=True) if grader.poll() is None else []
        )
        if turn % 3:
            grader.kill()
        else:
            os.killpg(grader.pid, signal.SIGINT)
        grader.communicate(timeout=120)
        interrupted += grader.returncode != 0
        wait_for(lambda: not any(map(is_alive, family)))  # noqa: B023
        with sqlite3.connect(course / "gradebook.db") as db:
            assert db.execute("pragma integrity_check").fetchall() == [("ok",)]
        assert totals(course).items() <= expected.items()
    assert interrupted == 20
    submit_class(calm, len(expected))
    clements(calm, "grade", NAME)
    clements(course, "grade", NAME)
    assert outcome(course) == outcome(calm)
    assert all(feedback(course, who) == feedback(calm, who) for who in expected)


def test_a_killed_worker_ends_the_run_and_loses_nothing(course):
    expected = submit_class(course, 60)
    grader = start(course, "clements", "grade", NAME, "--workers", 2)
    wait_for(lambda: copies(course))
    parent = psutil.Process(grader.pid)
    next(fork for fork in parent.children() if fork.cmdline() == parent.cmdline()).kill()
    assert "A worker was killed" in grader.communicate(timeout=120)[0]
    command(course, "grade", NAME)
    assert totals(course) == expected


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_two_tas_grade_while_a_third_marks(course):
    expected = submit_class(course, 40)
    command(course, "grade", NAME, "--student", "s000")
    graders = [start(course, *words, NAME, "--force") for words in COMMANDS]
    marks = 0
    while any(grader.poll() is None for grader in graders):
        marks += 1
        mark(course, "s000", 1.5, f"Remark {marks}")
        time.sleep(0.2)
    for grader in graders:
        assert grader.returncode == 0, grader.communicate()[0]
    assert totals(course) == expected
    standing = results(course)["s000"]
    assert standing.score == FULL + 1.5
    assert list(standing.comments.values()) == [f"Remark {marks}"]


def test_only_what_changed_is_graded_again(course):
    submit_class(course, 4)
    assert "4 graded, 0 unchanged" in command(course, "grade", NAME)
    assert "not marked yet" in feedback(course, "s000")

    mark(course, "s000", 1.5, "Which <side>?")
    submit(course, "s001", answered(course))
    said = command(course, "grade", NAME)
    assert "1 graded, 3 unchanged" in said and "Wrote feedback for 2" in said
    assert "changed s001: 5 (1 to mark) -> 8 (1 to mark)" in said
    assert "9.5 / 10" in feedback(course, "s000")
    assert "Which &lt;side&gt;?" in feedback(course, "s000")

    for path, line in (
        (f"assignments/{NAME}/checks.py", "# corrected"),
        (f"assignments/{NAME}/solution.py", "# corrected"),
        ("clements.toml", "[limits]\ncheck_seconds = 2"),
    ):
        (course / path).write_text(f"{(course / path).read_text()}\n{line}\n")
        assert "4 graded" in command(course, "grade", NAME)
    assert results(course)["s000"].score == 9.5


@both_commands
def test_a_resubmission_returns_only_a_changed_answer_for_marking(course, words):
    submit_class(course, 2)
    run(*words, NAME, cwd=course)
    for student in ("s000", "s001"):
        mark(course, student, 2, "Good.")
    submit(course, "s000", answered(course, RIGHT | {"question-negative": "I changed my mind."}))
    submit(course, "s001", answered(course))
    run(*words, NAME, cwd=course)
    changed, same = results(course).values()
    assert (changed.score, len(changed.awaiting)) == (FULL, 1)
    assert (same.score, same.awaiting) == (FULL + 2, [])
    assert list(changed.comments.values()) == list(same.comments.values()) == ["Good."]
    with gradebook(course) as book:
        assert book.find_submission(NAME, "s000").needs_manual_grade


@both_commands
def test_work_that_needs_attention_shows_no_earlier_score(course, words):
    submit_class(course, 2)
    command(course, "grade", NAME)
    mark(course, "s000", 2)
    submit(course, "s000", {f"{NAME}.ipynb": ""})
    assert "needs attention s000" in run(*words, NAME, cwd=course, check=False)
    assert set(auto_scores(course)["s000"].values()) == {None}
    assert not (course / "feedback" / "s000" / NAME).exists()
    assert not (course / "autograded" / "s000" / NAME).exists()

    submit(course, "s000", answered(course))
    run(*words, NAME, cwd=course)
    assert results(course)["s000"].score == FULL + 2


@both_commands
@pytest.mark.parametrize(
    ("path", "old", "new", "says"),
    [
        (f"assignments/{NAME}/checks.py", "for n in (4, 9)", "for n in 1 / 0", "checks.py:"),
        (f"assignments/{NAME}/solution.py", "return y *", "return oops *", "solution.py:"),
        ("clements.toml", "# Settings", f"assignments.{NAME}.packages = ['absent']\n#", "absent"),
    ],
    ids=["check", "reference", "package"],
)
def test_a_fault_of_the_grader_is_nobodys_zero(course, words, path, old, new, says):
    submit_class(course, 2)
    edit(course / path, old, new)
    said = run(*words, NAME, cwd=course, check=False)
    assert "needs attention s000, s001:" in said and says in said
    assert auto_scores(course) == {}


def test_files_that_cannot_be_written_need_attention(course, monkeypatch):
    expected = submit_class(course, 2)
    write = Course.write

    def full_for_one(self, path, content):
        if "s000" in path.parts:
            with open("/dev/full", "wb", buffering=0) as device:  # noqa: PTH123
                device.write(content)
        write(self, path, content)

    monkeypatch.setattr(Course, "write", full_for_one)
    attention = grade(Course.open(course), NAME, (), Options(workers=1)).attention
    assert list(attention) == ["s000"] and "No space left" in attention["s000"]
    assert totals(course) == {"s001": expected["s001"]}
    monkeypatch.undo()
    command(course, "grade", NAME)
    assert totals(course) == expected


def test_a_corrected_check_regrades_with_a_backup_and_keeps_marks(course):
    submit_class(course, 4)
    command(course, "grade", NAME)
    mark(course, "s001", 2)
    checks = course / "assignments" / NAME / "checks.py"
    edit(checks, "centered.part(points=3", "centered.part(points=0")
    edit(checks, "margins.part(points=2", "margins.part(points=4")
    assert f"clements build {NAME}" in command(course, "grade", NAME, check=False)
    command(course, "build", NAME)
    said = command(course, "grade", NAME)
    assert totals(course) == {"s000": 7, "s001": 7, "s002": 3, "s003": 4}
    assert "changed s001: 7 -> 9" in said and "repaired" not in said
    assert results(course)["s001"].score == 9
    with sqlite3.connect(min((course / "backups").iterdir())) as before:
        assert before.execute("select sum(auto_score) from grade").fetchone() == (24,)


def test_rerun_draws_afresh_and_changes_no_grade(course):
    expected = submit_class(course, 4)
    command(course, "grade", NAME)
    assert "data:image/png" not in feedback(course, "s000")
    command(course, "grade", NAME, "--rerun")
    assert "data:image/png" in feedback(course, "s000")
    assert totals(course) == expected


def test_grading_refuses_where_the_kernel_cannot_confine(course, tmp_path):
    """The filter stands in for a kernel without Landlock. Only the TA can opt out."""
    script = (
        "import errno, pyseccomp as p; calls = p.SyscallFilter(p.ALLOW);"
        "calls.add_rule(p.ERRNO(errno.ENOSYS), 'landlock_create_ruleset'); calls.load();"
        "from clements.cli import main; main()"
    )

    def without_landlock(*args):
        line = [sys.executable, "-c", script, *args]
        done = subprocess.run(line, cwd=course, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    expected = submit_class(course, 2)
    status, said = without_landlock("grade", NAME)
    assert status == 1 and "cannot confine" in said and "--scheduler" in said
    assert results(course) == {}
    status, said = without_landlock("verify", NAME)
    assert status == 0 and "runs unconfined" in said
    (course / "clements.toml").write_text("confine = false")
    status, said = without_landlock("grade", NAME)
    assert status == 0 and "Confinement is off" in said
    assert totals(course) == expected


@both_commands
def test_bad_requests_get_one_clear_line(course, words):
    assert f"has no assignment typo. It has: {NAME}." in run(
        *words, "typo", cwd=course, check=False
    )
    assert "nbgrader collect" in run(*words, NAME, cwd=course, check=False)


def test_outside_a_course(tmp_path):
    (line,) = clements(tmp_path, "grade", NAME, check=False).splitlines()
    assert "is not a course folder" in line


def test_a_stock_kernel_gives_no_valid_score(course):
    submit(course, "s000", answered(course))
    (course / "nbgrader_config.py").write_text("c.CourseDirectory.course_id = 'course'")
    run("nbgrader", "autograde", NAME, cwd=course, env={"PATH": os.defpath})
    assert totals(course) == {"s000": 0}
    copy = course / "autograded" / "s000" / NAME / f"{NAME}.ipynb"
    assert "configuration did not load" in copy.read_text()


def test_the_instructor_validates_the_source(course):
    said = nbgrader(course, "validate", f"source/{NAME}/{NAME}.ipynb")
    assert "passes all the tests" in said


def test_slips_of_the_staff_are_named(course):
    nbgrader(course, "db", "student", "add", "s000")
    submit(course, "s000", answered(course))
    submit(course, "s0o1", answered(course))
    folder = submit(course, "flat", answered(course))
    (folder / f"{NAME}.ipynb").rename(folder.with_suffix(".ipynb"))
    shutil.rmtree(folder)
    (course / "clements.toml").write_text(
        f'[late]\npercent_per_day = 10\n[assignments.{NAME}]\nwritten = "ungraded"\n'
        'due = "2027-01-01 00:00+00:00"'
    )
    said = command(course, "grade", NAME, check=False)
    assert "needs attention flat: It is one folder too high" in said
    assert "not on the roster, now added: flat, s0o1\n" in said
    assert "late: s000 (-1), s0o1 (-1)\n" in said
    assert f"Run `clements build {NAME}`" in said
    for slip in ("flat", "s0o1"):
        nbgrader(course, "db", "student", "remove", "--force", slip)
    assert list(results(course)) == ["s000"]


def test_emailed_work_does_not_hold_up_the_feedback_of_others(course, tmp_path):
    submit(course, "emailed", answered(course))
    submit(course, "s000", {f"{NAME}.ipynb": answered(course), "submission_secret.txt": "5ec2e7"})
    command(course, "grade", NAME)
    mark(course, "s000", 1, "Mention **convexity** and $x < 2$. <script>alert(1)</script>")
    command(course, "grade", NAME)
    exchange = tmp_path / "exchange"
    exchange.mkdir()
    release = ("release_feedback", NAME, f"--Exchange.root={exchange}")
    assert "No feedback for emailed" in nbgrader(course, *release)
    (page,) = (path.read_text() for path in exchange.rglob("*.html"))
    assert "<strong>convexity</strong> and <math" in page and "<script" not in page

    other = "--ExchangeFactory.release_feedback=nbgrader.exchange.abc.ExchangeReleaseFeedback"
    done = subprocess.run(
        command_line("nbgrader", *release, other), cwd=course, capture_output=True
    )
    assert b"NotImplementedError" in done.stderr
