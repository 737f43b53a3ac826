"""Put late penalties where formgrader and nbgrader's API read them."""

from collections.abc import Iterable, Mapping

import sqlalchemy as sql
from nbgrader.api import Gradebook

from clements.course import Course
from clements.gradebook.book import writing
from clements.gradebook.standing import Standing
from clements.gradebook.standings import MAX_ROUNDS, changed_since
from clements.gradebook.tables import NOTEBOOKS


def store_penalties(
    course: Course, book: Gradebook, name: str, found: Mapping[str, Standing]
) -> None:
    """A penalty is never more than the score, so it is stored again if a mark changes meanwhile."""
    for _ in range(MAX_ROUNDS):
        _store(book, found.values())
        late = [one for one in found.values() if one.penalty]
        if not (found := changed_since(course, book, name, late)):
            break


def _store(book: Gradebook, standings: Iterable[Standing]) -> None:
    rows = [
        {"row": row, "late_submission_penalty": one.penalty and one.penalty.shares.get(title)}
        for one in standings
        if not one.filed_under
        for title, row in one.notebook_ids.items()
    ]
    if rows:
        with writing(book) as db:
            db.execute(NOTEBOOKS.update().where(NOTEBOOKS.c.id == sql.bindparam("row")), rows)
