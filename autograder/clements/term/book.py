"""What the term's commands all need of the gradebook."""

import contextlib
from collections.abc import Iterator

import sqlalchemy as sql
from nbgrader.api import Gradebook

from clements.errors import ClementsError
from clements.grading.store import STUDENTS
from clements.term.roster import DETAILS, Person


def enrolled(book: Gradebook) -> dict[str, Person]:
    rows = book.db.execute(sql.select(*STUDENTS.c["id", *DETAILS]).order_by(STUDENTS.c.id))
    return {row.id: Person(*(value or "" for value in row)) for row in rows}


@contextlib.contextmanager
def writing(book: Gradebook) -> Iterator[sql.Connection]:
    """One transaction. It takes the gradebook's lock only if it writes."""
    try:
        yield book.db.connection()
        book.db.commit()
    except (sql.exc.OperationalError, sql.exc.IntegrityError) as error:
        book.db.rollback()
        raise ClementsError(
            f"The gradebook cannot be written: {error.orig}. Put that right, then run this again."
        ) from None
