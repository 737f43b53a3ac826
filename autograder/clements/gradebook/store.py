"""Write results to the gradebook, each whole or not at all."""

import contextlib
import functools
import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sql
from nbgrader.api import Gradebook, new_uuid

from clements.gradebook.book import find_assignment, writing
from clements.gradebook.digests import Basis
from clements.gradebook.marking_tables import MARKS
from clements.gradebook.result import Graded, Result, verdicts_to_json
from clements.gradebook.standing import Withdrawn
from clements.gradebook.tables import COMMENTS, GRADES, NOTEBOOKS, RESULTS, STUDENTS, SUBMISSIONS

SECONDS_PER_COMMIT = 0.5
DELETE_RESULT = RESULTS.delete().filter_by(
    assignment=sql.bindparam("assignment"), student=sql.bindparam("student")
)


@dataclass(frozen=True)
class Work:
    """Whose work a result is of, and which version. Work that was not read has no digests."""

    student: str
    timestamp: datetime | None = None
    digest: str = ""
    listing_digest: str = ""


@dataclass(frozen=True)
class _Marked:
    """The version of the work that TAs mark. `answers` are by notebook and grade id."""

    digest: str
    answers: dict[str, dict[str, str]]
    withdrawn: list[Withdrawn]


class Store:
    """Stores the results of one run over one assignment."""

    def __init__(self, book: Gradebook, name: str, basis: Basis, rerun: bool) -> None:
        assignment = find_assignment(book, name)
        self.book, self.name, self.assignment_id = book, name, assignment.id
        self.basis, self.rerun = basis, rerun
        self.notebook_ids = {notebook.name: notebook.id for notebook in assignment.notebooks}
        self.graded_cells, self.commented_cells = {}, {}
        for notebook in assignment.notebooks:
            tasks = notebook.task_cells
            self.graded_cells[notebook.name] = {c.name: c.id for c in notebook.grade_cells + tasks}
            self.commented_cells[notebook.name] = {
                cell.name: cell.id for cell in notebook.solution_cells + tasks
            }
        book.db.commit()

    @contextlib.contextmanager
    def in_groups(self) -> Iterator[Callable[[Work, Result], None]]:
        """Results that come close together share a transaction: a commit waits for the disk."""
        waiting: list[tuple[Work, Result]] = []
        last_saved = -math.inf

        def save(work: Work, result: Result) -> None:
            nonlocal waiting, last_saved
            waiting.append((work, result))
            if time.monotonic() - last_saved > SECONDS_PER_COMMIT:
                group, waiting = waiting, []
                self.save(group)
                last_saved = time.monotonic()

        try:
            yield save
        finally:
            if waiting:
                self.save(waiting)

    def save(self, graded: Iterable[tuple[Work, Result]]) -> None:
        """In one transaction."""
        with writing(self.book) as db:
            for work, result in graded:
                self._save(db, work, result)

    def _save(self, db: sql.Connection, work: Work, result: Result) -> None:
        key = {"assignment": self.name, "student": work.student}
        owner = {"assignment_id": self.assignment_id, "student_id": work.student}
        _row(db, STUDENTS, id=work.student)
        marked = _earlier(db, key, owner, work)
        if result.attention:
            _clear_auto_scores(db, owner)
        else:
            marked = self._save_scores(db, owner, work, result, marked)
        scores = (s for graded in result.notebooks.values() for s in graded.scores.values())
        row = {
            "work_digest": work.digest,
            "listing_digest": work.listing_digest,
            "auto_total": sum(filter(None, scores)),
            "marked_work_digest": marked.digest,
            "answers": marked.answers,
            "withdrawn": [asdict(mark) for mark in marked.withdrawn],
            "attention": result.attention.replace("\0", "").encode(errors="replace").decode(),
            "rerun": self.rerun,
            "repairs": result.repairs,
            "notices": result.notices,
            "verdicts": verdicts_to_json(result.verdicts),
        }
        db.execute(DELETE_RESULT, key)
        db.execute(_insertion(RESULTS), key | vars(self.basis) | row)

    def _save_scores(
        self,
        db: sql.Connection,
        owner: dict[str, str],
        work: Work,
        result: Result,
        earlier: _Marked,
    ) -> _Marked:
        submission = _row(db, SUBMISSIONS, **owner)
        db.execute(_update(SUBMISSIONS), {"row": submission, "timestamp": work.timestamp})
        withdrawn = earlier.withdrawn if earlier.digest == work.digest else []
        for title, graded in result.notebooks.items():
            ids = {"assignment_id": submission, "notebook_id": self.notebook_ids[title]}
            notebook = _row(db, NOTEBOOKS, **ids)
            replaced = _replaced_answers(earlier, work, title, graded)
            withdrawn = withdrawn + self._save_grades(db, notebook, title, graded, replaced)
            self._save_comments(db, notebook, title, graded, withdrawn)
        answers = {title: graded.answers for title, graded in result.notebooks.items()}
        return _Marked(work.digest, answers, withdrawn)

    def _save_grades(
        self, db: sql.Connection, notebook: str, title: str, graded: Graded, replaced: set[str]
    ) -> list[Withdrawn]:
        rows = _find(db, GRADES, ("cell_id", "manual_score", "extra_credit"), notebook_id=notebook)
        given = {row[0]: row[1:] for row in rows}
        grades, withdrawn = {}, []
        for cell, cell_id in self.graded_cells[title].items():
            manual, extra = given.get(cell_id, (None, None))
            if cell in replaced and (manual is not None or extra):
                withdrawn.append(Withdrawn(title, cell, manual, extra))
                manual = extra = None
                grade = sql.select(GRADES.c.id).filter_by(notebook_id=notebook, cell_id=cell_id)
                db.execute(MARKS.delete().where(MARKS.c.grade_id.in_(grade)))
            auto = graded.scores.get(cell)
            grades[cell_id] = {
                "auto_score": auto,
                "manual_score": manual,
                "extra_credit": extra,
                "needs_manual_grade": auto is None and manual is None,
            }
        _put(db, GRADES, notebook, grades)
        return withdrawn

    def _save_comments(
        self,
        db: sql.Connection,
        notebook: str,
        title: str,
        graded: Graded,
        withdrawn: list[Withdrawn],
    ) -> None:
        """Formgrader shows an automatic comment, in gray, until the TA writes one."""
        notes = {
            mark.cell: f"This answer replaces one that was {mark.given}."
            for mark in withdrawn
            if mark.notebook == title
        }
        comments = {}
        for cell, cell_id in self.commented_cells[title].items():
            blank = graded.answers.get(cell) == "" and graded.scores.get(cell, 0) == 0
            comments[cell_id] = {"auto_comment": "No response." if blank else notes.get(cell)}
        _put(db, COMMENTS, notebook, comments)


def _earlier(db: sql.Connection, key: dict[str, str], owner: dict[str, str], work: Work) -> _Marked:
    if row := _find(db, RESULTS, ("marked_work_digest", "answers", "withdrawn"), **key).first():
        withdrawn = [Withdrawn(**fields) for fields in row.withdrawn]
        return _Marked(row.marked_work_digest, row.answers, withdrawn)
    # If stock nbgrader graded the earlier work, only its time can show that it was other work.
    then = _find(db, SUBMISSIONS, ("timestamp",), **owner).scalar()
    resubmitted = then and work.timestamp and then != work.timestamp
    return _Marked(f"submitted at {then}" if resubmitted else "", {}, [])


def _replaced_answers(earlier: _Marked, work: Work, title: str, graded: Graded) -> set[str]:
    """The cells whose marks were given for something that the student has since changed.

    The same files never lose a mark, even when a corrected lesson changes how they are read. In
    other files, an answer with no earlier digest counts as changed if the earlier work is known.
    """
    # Results from version 0.1 do not count the files beside a notebook.
    if earlier.digest in (work.digest, work.digest.partition("+")[0]):
        return set()
    before = earlier.answers.get(title, {})
    return {
        cell
        for cell, digest in graded.answers.items()
        if (before[cell] != digest if cell in before else earlier.digest)
    }


def _clear_auto_scores(db: sql.Connection, owner: dict[str, str]) -> None:
    submission = sql.select(SUBMISSIONS.c.id).filter_by(**owner)
    notebooks = sql.select(NOTEBOOKS.c.id).where(NOTEBOOKS.c.assignment_id.in_(submission))
    db.execute(
        GRADES.update()
        .where(GRADES.c.notebook_id.in_(notebooks))
        .values(auto_score=None, needs_manual_grade=GRADES.c.manual_score.is_(None))
    )


def _row(db: sql.Connection, table: sql.Table, **key: str) -> str:
    """The id of a row, which is made if it is missing."""
    found = _find(db, table, ("id",), **key).scalar()
    if found is None:
        row = {"id": new_uuid()} | key
        db.execute(_insertion(table), row)
        return row["id"]
    return found


def _put(
    db: sql.Connection, table: sql.Table, notebook: str, rows: dict[str, dict[str, Any]]
) -> None:
    """Insert or update a submitted notebook's rows, which are given by the id of their cell."""
    known = dict(_find(db, table, ("cell_id", "id"), notebook_id=notebook).all())
    new = [
        row | {"cell_id": cell, "notebook_id": notebook}
        for cell, row in rows.items()
        if cell not in known
    ]
    old = [row | {"row": known[cell]} for cell, row in rows.items() if cell in known]
    if new:
        db.execute(_insertion(table), new)
    if old:
        db.execute(_update(table), old)


def _find(db: sql.Connection, table: sql.Table, columns: tuple[str, ...], **equal: str) -> Any:
    return db.execute(_query(table, columns, tuple(equal)), equal)


# Building a statement takes longer than running it, so each is built once.
@functools.cache
def _query(table: sql.Table, columns: tuple[str, ...], given: tuple[str, ...]) -> sql.Select[Any]:
    return sql.select(*table.c[columns]).filter_by(**{name: sql.bindparam(name) for name in given})


@functools.cache
def _insertion(table: sql.Table) -> sql.Insert:
    return table.insert()


@functools.cache
def _update(table: sql.Table) -> sql.Update:
    return table.update().where(table.c.id == sql.bindparam("row"))
