"""`--scheduler`, against a real Dask scheduler and workers on loopback."""

import json
import os
import signal

import pytest

from hand_ins import CASES, World
from support import (
    NAME,
    answered,
    clements,
    copy_course,
    feedback,
    nbgrader,
    results,
    start,
    submit,
    submit_class,
    totals,
    wait_for,
)

QUIET = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture
def cluster(tmp_path):
    """The workers run in a folder of their own, and are told nothing of the course."""
    folder = tmp_path / "cluster"
    folder.mkdir()
    card = folder / "scheduler.json"
    processes = [start(folder, "dask", "scheduler", *QUIET, "--port", 0, "--scheduler-file", card)]
    try:
        wait_for(lambda: card.exists() and card.read_text().endswith("}"))
        address = json.loads(card.read_text())["address"]
        worker = ("dask", "worker", address, *QUIET, "--nthreads", 1, "--no-nanny")
        processes += [start(folder, *worker), start(folder, *worker)]
        for process in processes[1:]:
            assert any("Registered to" in line for line in process.stdout)
        yield address, processes[1:]
    finally:
        for process in processes:
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()


def test_every_way_of_grading_agrees_even_when_a_worker_is_lost(course, cluster, tmp_path):
    address, workers = cluster
    (course / "clements.toml").write_text("[limits]\ncheck_seconds = 0.25")
    expected = submit_class(course, 40)
    for name in ("reads_seed", "imports_reference", "endless", "segfault"):
        notebook = answered(course)
        CASES[name].build(notebook, World(course, course, 0))
        submit(course, name, notebook)
        expected[name] = CASES[name].score
    one, two, stock = (copy_course(course, tmp_path / name) for name in ("one", "two", "stock"))

    grader = start(course, "clements", "grade", NAME, "--scheduler", address)
    wait_for(lambda: len(list(course.glob("autograded/*"))) > 10 or grader.poll() is not None)
    assert grader.poll() is None, grader.communicate()[0]
    workers[0].kill()
    said = grader.communicate()[0]
    assert grader.returncode == 0, said
    assert totals(course) == expected

    clements(one, "grade", NAME, "--workers", 1)
    clements(two, "grade", NAME, "--workers", 2)
    nbgrader(stock, "autograde", NAME)
    marks = [{who: s.marks for who, s in results(c).items()} for c in (course, one, two, stock)]
    assert marks[1:] == marks[:-1]
    assert feedback(course, "s001") == feedback(one, "s001")


def test_an_address_that_is_none(course):
    submit_class(course, 1)
    said = clements(course, "grade", NAME, "--scheduler", "nonsense://127.0.0.1:0", check=False)
    assert "No Dask scheduler answers" in said
    assert results(course) == {}
