"""Work that is done in a fork gives what it would have given here, and in its turn."""

import os
import time

import psutil
import pytest

from clements.authoring.course_key import course_key, early_key
from clements.errors import ClementsError
from clements.parallel import WorkerDied, Workers, meanwhile
from support import (
    FULL,
    NAME,
    RIGHT,
    answered,
    clements,
    edit,
    run,
    start,
    submit,
    submit_class,
    totals,
    wait_for,
)


def test_a_death_says_how_far_its_worker_came_and_the_others_go_on(tmp_path):
    def work(share):
        yield from share[:2]
        if share == "abc":
            os._exit(3)
        wait_for((tmp_path / "mourned").exists)
        yield share[2]

    given = []
    with Workers(work) as workers:
        workers.start("abc")
        workers.start("xyz")
        with pytest.raises(WorkerDied) as death:
            given.extend(workers.items())
        (tmp_path / "mourned").touch()
        given.extend(workers.items())
    assert (death.value.share, death.value.given, death.value.exit_code) == ("abc", 2, 3)
    assert sorted(given) == list("abxyz")


def test_a_worker_keeps_to_one_core_but_a_student_s_code_has_them_all(course):
    cores = sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2:
        pytest.skip("It needs two cores.")
    expected = submit_class(course, 30)
    sees_all = f"    import os\n    assert sorted(os.sched_getaffinity(0)) == {cores}\n    return"
    answer = RIGHT["centered"].replace("    return", sees_all)
    submit(course, "counts", answered(course, RIGHT | {"centered": answer}))
    on_two = f"import os; os.sched_setaffinity(0, {cores}); import clements.cli as c; c.main()"
    grader = start(course, "python", "-c", on_two, "grade", NAME)
    wait_for(lambda: list(course.glob("autograded/*")))
    family = psutil.Process(grader.pid).children
    wait_for(lambda: [[core] for core in cores] == sorted(kept_to_one(family())), seconds=10)
    grader.communicate(timeout=120)
    assert totals(course) == expected | {"counts": FULL}


def kept_to_one(processes):
    return [cores for process in processes if len(cores := process.cpu_affinity()) == 1]


def test_nobody_waits_behind_a_slow_submission(course):
    (course / "clements.toml").write_text("[limits]\ncheck_seconds = 100")
    submit_class(course, 8)
    waits = RIGHT["centered"].replace("    return", "    import time; time.sleep(99)\n    return")
    submit(course, "first", answered(course, RIGHT | {"centered": waits}))
    with start(course, "clements", "grade", NAME, "--workers", 2) as grader:
        try:
            wait_for(lambda: len(list(course.glob("autograded/s*"))) == 8, seconds=60)
            assert not (course / "autograded" / "first").exists()
        finally:
            grader.kill()


def test_items_come_in_order_and_a_full_pipe_holds_nothing_up(tmp_path):
    def large():
        yield from (bytes([number]) * 10**6 for number in range(3))
        (tmp_path / "done").touch()

    with meanwhile(large()) as items:
        wait_for((tmp_path / "done").exists)
        assert [item[0] for item in items] == [0, 1, 2]


@pytest.mark.parametrize(("dies", "message"), [(False, "its own cause"), (True, "was killed")])
def test_a_worker_that_stops_short_is_an_error(dies, message):
    def short():
        if dies:
            os._exit(0)
        raise ClementsError("its own cause")
        yield

    with meanwhile(short()) as items, pytest.raises(ClementsError, match=message):
        list(items)


def test_the_fork_server_is_spared_the_slow_imports(tmp_path):
    (tmp_path / "work.py").write_text(
        "import sys, jsonschema\ndef loaded(name):\n    yield sys.modules[name] is not None"
    )
    script = """
import work
from clements.parallel import Workers
with Workers(work.loaded, may_fork=False) as workers:
    workers.start("rfc3987_syntax")
    print(*workers.items())"""
    (tmp_path / "rfc3987_syntax.py").write_text("is_valid_syntax = None")
    assert run("python", "-c", script, cwd=tmp_path).strip() == "False"


def test_the_worker_ends_with_the_block():
    def endless():
        yield os.getpid()
        time.sleep(600)

    with meanwhile(endless()) as items:
        assert psutil.pid_exists(pid := next(items))
    assert not psutil.pid_exists(pid)


@pytest.mark.parametrize("changed", ["seed.txt", "checks.py", "solution.py", "the release"])
def test_an_early_key_serves_only_the_files_that_it_was_made_from(course, changed):
    folder = course / "assignments" / NAME
    checks = (course / "source" / NAME / f"{NAME}.checks.json").read_bytes()
    (early,) = early_key(course, NAME)
    assert course_key(folder, checks, [early]) is early.key
    if changed == "the release":
        checks += b"\n"
    else:
        (folder / changed).write_text((folder / changed).read_text() + "\n")
    assert course_key(folder, checks, [early]) is not early.key


@pytest.mark.parametrize(
    ("config", "needs", "seen"),
    [
        ("", "", ["unset"]),
        ("import os; os.environ['TOLD'] = 'set'", "", ["unset", "set"]),
        ("import sys; sys.modules['told'] = sys", "import told", ["unset", "unset"]),
    ],
)
def test_the_key_is_made_again_only_if_the_configuration_matters(
    course, monkeypatch, config, needs, seen
):
    monkeypatch.setenv("TOLD", "unset")
    notes = "import os\nprint(os.environ['TOLD'], file=open('seen.txt', 'a'))"
    checks = course / "assignments" / NAME / "checks.py"
    edit(checks, "centered = ", f"{notes}\n{needs}\ncentered = ")
    with (course / "nbgrader_config.py").open("a") as file:
        file.write(f"\n{config}\n")
    submit(course, "ann", answered(course))
    clements(course, "grade", NAME)
    assert totals(course) == {"ann": 8}
    assert (course / "seen.txt").read_text().split() == seen
