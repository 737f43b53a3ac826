"""A second TA changes a mark while the first is writing from the old one, and finishes sooner."""

import logging

import pytest
from gradebook_support import grade
from nbgrader.converters import GenerateFeedback

from clements.course import Course
from clements.gradebook import penalties
from clements.gradebook.standings import MAX_ROUNDS
from clements.grading import feedback as pages
from clements.marking.follow_up import FollowUp
from support import NAME, answered, feedback, gradebook, mark, submit
from term.term_support import configure

REFUSED = f'[assignments.{NAME}]\ndue = "2026-12-01 12:00Z"\nlast_day = 1\n'


def follow_up(course):
    """What a marking server does a few seconds after a mark."""
    FollowUp(course, logging.getLogger())._update(NAME, {"ann"})


def generate_feedback(course):
    opened = Course.open(course)
    opened.directory.assignment_id = NAME
    GenerateFeedback(coursedir=opened.directory, config=opened.config, force=True).start()


def once_before(monkeypatch, module, name, other_ta):
    real = getattr(module, name)

    def overtaken(*args, **keywords):
        monkeypatch.setattr(module, name, real)
        other_ta()
        return real(*args, **keywords)

    monkeypatch.setattr(module, name, overtaken)


@pytest.fixture
def marked(course):
    submit(course, "ann", answered(course))
    grade(course)
    mark(course, "ann", 1)
    return course


@pytest.mark.parametrize("first_ta", [follow_up, grade, generate_feedback])
def test_the_page_has_the_newer_mark(marked, monkeypatch, first_ta):
    def second_ta():
        mark(marked, "ann", 0.5, "Only half.")
        follow_up(marked)

    once_before(monkeypatch, pages, "render_pages", second_ta)
    first_ta(marked)
    assert "<strong>8.5 / 10</strong>" in feedback(marked, "ann")
    assert "Only half." in feedback(marked, "ann")


def test_no_page_comes_back_for_work_that_now_needs_attention(marked, monkeypatch):
    def second_ta():
        submit(marked, "ann", {f"{NAME}.ipynb": "{ cut off"})
        grade(marked, check=False)

    once_before(monkeypatch, pages, "render_pages", second_ta)
    follow_up(marked)
    assert not list(marked.glob("feedback/ann/**/*.html"))


@pytest.mark.parametrize("first_ta", [follow_up, grade, generate_feedback])
def test_formgrader_has_the_penalty_on_the_newer_mark(marked, monkeypatch, first_ta):
    def second_ta():
        mark(marked, "ann", 2)
        follow_up(marked)

    configure(marked, REFUSED)
    once_before(monkeypatch, penalties, "writing", second_ta)
    first_ta(marked)
    with gradebook(marked) as book:
        assert book.find_submission_notebook(NAME, NAME, "ann").late_submission_penalty == 10


def test_a_mark_that_keeps_changing_holds_nobody_up(marked, monkeypatch):
    render, remarks = pages.render_pages, iter(range(MAX_ROUNDS))

    def overtaken(*args):
        mark(marked, "ann", 1, f"Remark {next(remarks)}")
        return render(*args)

    monkeypatch.setattr(pages, "render_pages", overtaken)
    assert "Wrote feedback for 1" in grade(marked)
