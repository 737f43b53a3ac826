"""Repaired and hostile notebooks, as a TA sees them in a real formgrader and a real browser."""

import os
import shutil
import signal

import pytest
from playwright.sync_api import sync_playwright

from hand_ins import CASES, World
from support import NAME, answered, jupyter_server, results, start, submit
from term.term_support import command

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
STUDENTS = ("script_everywhere", "script_in_exception", "cells_duplicated", "metadata_stripped")

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")


@pytest.fixture
def server(course, tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path / "runtime"))
    options = ("--ip=127.0.0.1", "--port=0", "--no-browser", "--allow-root", "--log-level=ERROR")
    process = start(course, "jupyter-server", *options)
    try:
        yield jupyter_server(tmp_path / "runtime")
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def test_every_copy_opens_and_runs_no_script_of_a_students(course, server):
    for student in STUDENTS:
        notebook = answered(course)
        files = CASES[student].build(notebook, World(course, course, 0))
        submit(course, student, files or notebook)
    command(course, "grade", NAME)
    command(course, "report", NAME)
    pages = {who: standing.notebook_ids[NAME] for who, standing in results(course).items()}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page = browser.new_page()
        own = (server["url"], "file:")
        page.route("**", lambda r: r.continue_() if r.request.url.startswith(own) else r.abort())

        def visit(url):
            page.goto(url)
            assert page.title() != "pwned"
            assert page.locator("[onerror], a[href^='javascript:d']").count() == 0
            return page.inner_text("body")

        for student, id_ in pages.items():
            text = visit(f"{server['url']}formgrader/submissions/{id_}/?token={server['token']}")
            assert "Marking guide" in text and "def margins" in text
            assert ("document.title" in text) == student.startswith("script")
            visit((course / "feedback" / student / NAME / f"{NAME}.html").as_uri())
        (report,) = course.glob(f"reports/{NAME}.html")
        assert "script_in_exception" in page.goto(report.as_uri()).text()
        visit(report.as_uri())
