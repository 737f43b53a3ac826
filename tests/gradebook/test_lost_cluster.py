"""A run on a real Dask cluster, on loopback, ends with a message when nothing can grade."""

import json
import os
import signal
import threading

import pytest
from gradebook_support import grade

from clements.grading import cluster
from support import results, start, submit_class, wait_for

QUIET = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture
def processes():
    started = []
    yield started
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


@pytest.mark.parametrize(
    ("lost", "message"), [(1, "No Dask worker is connected. Run"), (0, "scheduler is gone")]
)
def test_a_cluster_that_cannot_go_on(course, tmp_path, monkeypatch, processes, lost, message):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 1)
    submit_class(course, 60)
    card = tmp_path / "scheduler.json"
    options = (*QUIET, "--port", 0, "--scheduler-file", card)
    processes.append(start(tmp_path, "dask", "scheduler", *options))
    wait_for(lambda: card.exists() and card.read_text().endswith("}"))
    address = json.loads(card.read_text())["address"]
    assert "No Dask worker is connected. Run" in grade(course, "--scheduler", address, check=False)

    options = (*QUIET, "--nthreads", 1, "--no-nanny")
    processes.append(start(tmp_path, "dask", "worker", address, *options))
    assert any("Registered to" in line for line in processes[1].stdout)

    def lose():
        wait_for(lambda: list(course.glob("autograded/*")))
        processes[lost].kill()

    threading.Thread(target=lose, daemon=True).start()
    assert message in grade(course, "--scheduler", address, check=False)
    stored = results(course).values()
    assert 0 < len(stored) < 60 and all(standing.is_current for standing in stored)
