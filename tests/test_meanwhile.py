"""Work that is done early, in a fork, gives what it would have given in its turn."""

import os
import time

import psutil
import pytest

from clements.authoring.course_key import course_key, early_key
from clements.errors import ClementsError
from clements.parallel import meanwhile
from support import NAME, answered, clements, edit, submit, totals, wait_for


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
