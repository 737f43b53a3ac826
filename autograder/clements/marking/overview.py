"""The state of one assignment, for the marking page's first page."""

from collections import defaultdict
from dataclasses import dataclass

from nbgrader.api import Gradebook

from clements.course import Course
from clements.gradebook.book import find_assignment
from clements.gradebook.class_list import Person
from clements.gradebook.manual_cells import ManualCell, cells_in_order
from clements.gradebook.roster import enrolled
from clements.gradebook.standing import UNTIMED_REMEDY, Standing, Status
from clements.gradebook.standings import standings
from clements.gradebook.stored import Points
from clements.marking.questions import read_question


@dataclass(frozen=True)
class Tally:
    """How many of a question's answers are left to mark, out of how many."""

    cell: ManualCell
    opening: str  # Of the question's text, since most notebooks' cells have random ids.
    left: int
    total: int


@dataclass(frozen=True)
class Held:
    """A test that the grader has left to a TA. `notebook_id` is formgrader's for that work."""

    person: Person
    test: str
    notebook_id: str


@dataclass(frozen=True)
class State:
    """Who has handed in an assignment, who needs attention by cause, and what is left to mark."""

    handed_in: list[Person]
    missing: list[Person]
    final: int
    attention: dict[str, list[Person]]
    questions: list[Tally]
    held: list[Held]


def state_of(course: Course, book: Gradebook, name: str) -> State:
    everyone, roster = standings(course, book, name).values(), enrolled(book)
    handed_in: list[Person] = []
    missing: list[Person] = []
    attention = defaultdict(list)
    for standing in everyone:
        person = roster.get(standing.student) or Person(standing.student)
        (missing if standing.status is Status.MISSING else handed_in).append(person)
        if cause := _cause(standing, name):
            attention[cause].append(person)

    marked, questions = [one for one in everyone if one.is_for_marking], []
    for cell in cells_in_order(course, book, name) if handed_in else ():
        place = cell.notebook, cell.name
        marks = [one.marks[place] for one in marked if place in one.marks]
        left = sum(mark.score is None for mark in marks)
        questions.append(Tally(cell, read_question(course, cell).opening, left, len(marks)))
    tests = Points.of(find_assignment(book, name)).tests
    held = [
        Held(roster.get(one.student) or Person(one.student), test, one.notebook_ids[notebook])
        for one in everyone
        for notebook, test in one.held(tests)
    ]
    final = sum(standing.status is Status.GRADED for standing in everyone)
    return State(handed_in, missing, final, dict(attention), questions, held)


def _cause(standing: Standing, name: str) -> str:
    if standing.outdated:
        return f"Not current, since {standing.outdated}. Run `clements grade {name}`."
    if standing.status is Status.UNGRADED:
        return f"Not graded yet. Run `clements grade {name}`."
    if standing.needs_time and not standing.attention:
        return f"The time of submission is not known. {UNTIMED_REMEDY}"
    return standing.attention
