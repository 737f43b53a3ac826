"""Read what the tables hold on one assignment, in a few queries however large the class."""

import functools
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sql
from nbgrader import api
from nbgrader.api import Gradebook

from clements.gradebook.digests import Basis
from clements.gradebook.result import verdicts_from_json
from clements.gradebook.standing import CellAddress, Mark, Standing, Withdrawn
from clements.gradebook.tables import COMMENTS, GRADES, NOTEBOOKS, RESULTS, STUDENTS, SUBMISSIONS

SUBMITTED_NOTEBOOKS = NOTEBOOKS.join(SUBMISSIONS, NOTEBOOKS.c.assignment_id == SUBMISSIONS.c.id)


@dataclass(frozen=True)
class Provenance:
    """What a stored result was made from, and whether its scores are still the ones we wrote."""

    work_digest: str
    listing_digest: str
    basis: Basis
    scores_intact: bool


@dataclass(frozen=True)
class Points:
    """What the cells of an assignment are worth: its tests, and what TAs mark."""

    tests: dict[CellAddress, float]
    by_hand: dict[CellAddress, float]

    @classmethod
    def of(cls, assignment: api.Assignment) -> "Points":
        points = cls({}, {})
        for notebook in assignment.notebooks:
            answers = {cell.name for cell in notebook.solution_cells + notebook.task_cells}
            for cell in notebook.grade_cells + notebook.task_cells:
                kind = points.by_hand if cell.name in answers else points.tests
                kind[notebook.name, cell.name] = cell.max_score
        return points


def read_stored(
    book: Gradebook, assignment: api.Assignment, students: Collection[str] | None, verdicts: bool
) -> tuple[dict[str, Standing], dict[str, Provenance]]:
    """Standings that have no status or deadline yet, and the provenance of those we graded."""
    chosen = SUBMISSIONS.c.assignment_id == assignment.id
    # `nbgrader db student remove` does not know of our table, and leaves its row there.
    ours = (RESULTS.c.assignment == assignment.name) & (RESULTS.c.student == STUDENTS.c.id)
    if students is not None:
        chosen &= SUBMISSIONS.c.student_id.in_(students)
        ours &= RESULTS.c.student.in_(students)
    # Results come first: if another TA stores one meanwhile, we see it as not yet graded.
    columns = [column for column in RESULTS.c if verdicts or column.name != "verdicts"]
    results = book.db.execute(sql.select(*columns).where(ours)).all()
    found, auto_totals = _marked(book, assignment, chosen)

    provenance = {}
    for row in results:
        who = row.student
        if not row.attention and who not in found:
            continue
        found[who] = replace(
            found.get(who) or Standing(who),
            answers={
                (title, cell): digest
                for title, cells in row.answers.items()
                for cell, digest in cells.items()
            },
            withdrawn=[Withdrawn(**fields) for fields in row.withdrawn],
            digest=f"{row.work_digest} {row.checks_digest} {row.software_digest}",
            rerun=row.rerun,
            attention=row.attention,
            repairs=row.repairs,
            notices=row.notices,
            verdicts=verdicts_from_json(row.verdicts) if verdicts else [],
        )
        intact = row.auto_total is None or abs(row.auto_total - auto_totals[who]) < 1e-6
        basis = Basis(row.checks_digest, row.software_digest)
        provenance[who] = Provenance(row.work_digest, row.listing_digest, basis, intact)
    return found, provenance


def _marked(
    book: Gradebook, assignment: api.Assignment, chosen: sql.ColumnElement[bool]
) -> tuple[dict[str, Standing], Counter[str]]:
    """What nbgrader's own tables say, and each student's sum of automatic scores."""
    titles = {notebook.id: notebook.name for notebook in assignment.notebooks}
    places, points = {}, {}
    for notebook in assignment.notebooks:
        for cell in (*notebook.grade_cells, *notebook.task_cells, *notebook.solution_cells):
            places[cell.id] = notebook.name, cell.name
            points[cell.id] = getattr(cell, "max_score", 0)

    submitted_notebooks = sql.select(NOTEBOOKS.c.id).select_from(SUBMITTED_NOTEBOOKS).where(chosen)

    def rows_by_cell(table: sql.Table, *names: str) -> Sequence[Any]:
        # nbgrader's indexes begin with the cell. Without it, every assignment's rows would be read,
        # and with a join in place of the inner query, every student's.
        own = table.c.cell_id.in_(places) & table.c.notebook_id.in_(submitted_notebooks)
        columns = table.c["notebook_id", "cell_id", *names]
        return book.db.execute(sql.select(*columns).where(own)).all()

    found: dict[str, Standing] = {}
    owners: dict[str, Standing] = {}  # By the id of a submitted notebook.
    heads = submitted_notebooks.with_only_columns(
        *SUBMISSIONS.c["student_id", "timestamp"], *NOTEBOOKS.c["id", "notebook_id"]
    )
    for who, timestamp, submitted, released in book.db.execute(heads).all():
        owners[submitted] = found.setdefault(who, Standing(who, timestamp))
        owners[submitted].notebook_ids[titles[released]] = submitted

    auto_totals: Counter[str] = Counter()
    scores = rows_by_cell(GRADES, "auto_score", "manual_score", "extra_credit")
    for submitted, cell, auto, manual, extra in scores:
        if owner := owners.get(submitted):  # Another TA may have added one since the query above.
            owner.marks[places[cell]] = _mark(points[cell], auto, manual, extra or 0)
            auto_totals[owner.student] += auto or 0
    for submitted, cell, comment in rows_by_cell(COMMENTS, "manual_comment"):
        if comment and submitted in owners:
            owners[submitted].comments[places[cell]] = comment
    return found, auto_totals


@functools.lru_cache(maxsize=1000)  # A large term has half a million marks, and few that differ.
def _mark(points: float, auto: float | None, manual: float | None, extra: float) -> Mark:
    # A mark is kept when its cell is made ungraded or worth less, but cannot exceed the points.
    score = auto if manual is None else min(manual, points)
    return Mark(points, None if score is None else score + extra, manual is not None, extra)
