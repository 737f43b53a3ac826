"""A question's page, and the requests that its script makes."""

import functools
from dataclasses import replace

from nbgrader.api import Gradebook
from tornado import web

from clements.errors import ClementsError
from clements.gradebook import leases
from clements.gradebook.book import writing
from clements.gradebook.class_list import Person
from clements.gradebook.deadlines import written
from clements.gradebook.leases import Marker
from clements.gradebook.manual_cells import ManualCell, cells_in_order, manual_cells
from clements.gradebook.manual_marks import answer_rows, earlier_comments, unmarked_ids
from clements.gradebook.roster import enrolled
from clements.gradebook.rules import Rules
from clements.marking import addresses
from clements.marking.answers import nearby
from clements.marking.desk import Desk, Opened, Overtaken, PileOutdated, Progress
from clements.marking.forms import BadScore, ItemRow, MarkForm, Refused
from clements.marking.handler import MarkingHandler, staff_only
from clements.marking.rubric_editor import Editor, change_rubric
from clements.pages.markdown import Pictures

PILE_SECONDS = 60  # Newly graded work joins the pile this often, and whenever it runs out.
Reply = tuple[bytes, int]


class QuestionHandler(MarkingHandler):
    """Each address below a question's is answered by the method of that name, in a thread."""

    @staff_only
    async def get(self, *names: str) -> None:
        await self._answer("get", *names)

    @staff_only
    async def post(self, *names: str) -> None:
        await self._answer("post", *names)

    async def _answer(self, verb: str, assignment: str, notebook: str, name: str, end: str) -> None:
        method = getattr(self, f"{verb}_{end or 'page'}", None)
        if not method:
            raise web.HTTPError(405)
        self.page_token = self.xsrf_token.decode()  # This may set a cookie, so not in a thread.

        def work(book: Gradebook) -> Reply:
            cell = _find(book, assignment, notebook, name)
            marker = Marker(self.marker_name, self.field("tab")[:64])
            pile = self.office.pile(book, cell)
            return method(Desk(self.office.course(), book, pile, marker))

        self.reply(*await self.with_gradebook(work))

    def field(self, name: str) -> str:
        return self.get_argument(name, "").replace("\r\n", "\n")

    def refreshed(self, desk: Desk, max_age: float = 0) -> Desk:
        return replace(desk, pile=self.office.pile(desk.book, desk.cell, max_age))

    def get_page(self, desk: Desk) -> Reply:
        course = self.office.course(reload=True)
        question = self.refreshed(desk, max_age=1).pile.question
        page = self.html(
            "question.html",
            question=question,
            pictures=Pictures(question.pictures),
            siblings=cells_in_order(course, desk.book, desk.cell.assignment),
            marker=desk.marker.name,
            xsrf=self.page_token,
        )
        return page, 200

    def get_list(self, desk: Desk) -> Reply:
        pile, rows = self.refreshed(desk).pile, answer_rows(desk.book, desk.cell)
        ids = (one for group in pile.groups.values() for one in group if one in rows)
        listed = [(rows[one], pile.entries[one].text) for one in ids]
        return self.html("list.html", cell=desk.cell, rows=listed, rubric=desk.rubric()), 200

    def get_name(self, desk: Desk) -> Reply:
        student = desk.row(self.field("answer")).student
        team = Rules(desk.course, desk.book).team(desk.cell.assignment, student)
        roster = enrolled(desk.book)
        return self.html("name.html", people=[roster.get(who) or Person(who) for who in team]), 200

    def get_nearby(self, desk: Desk) -> Reply:
        row, question = desk.row(self.field("answer")), desk.pile.question
        before, after = nearby(desk.course, question, row)
        page = self.html(
            "nearby.html",
            before=before,
            after=after,
            pictures=Pictures(question.pictures),
            formgrader=self.address(addresses.IN_FORMGRADER, row.notebook_id),
        )
        return page, 200

    def post_open(self, desk: Desk) -> Reply:
        return self._show(desk, self.field("answer"), self.field("after")), 200

    def post_hold(self, desk: Desk) -> Reply:
        with writing(desk.book) as db:
            leases.renew(db, desk.marker)
        self.refreshed(desk, PILE_SECONDS)
        return b"", 200

    def post_save(self, desk: Desk) -> Reply:
        form = MarkForm(
            self.field("answer"),
            self.field("version"),
            self.field("seen"),
            frozenset(self.get_arguments("item")),
            bool(self.field("nothing")),
            self.field("score"),
            self.field("comment"),
            bool(self.field("twins")),
        )
        try:
            try:
                mark, students = desk.save(form)
            except PileOutdated:
                desk = self.refreshed(desk)
                mark, students = desk.save(form)
        except PileOutdated:
            raise ClementsError("This work is being graded again, or needs attention.") from None
        except Refused as cause:
            beside = str(cause) if isinstance(cause, BadScore) else ""
            message = "Not saved." if beside else f"Not saved. {cause}"
            return self.html(
                "messages.html", message=message, refused=True, score_error=beside
            ), 422
        except Overtaken as cause:
            return self._show(desk, form.answer, "", f"Not saved. {cause}", refused=True), 409
        self.office.follow_up.add(desk.cell.assignment, students)
        many = f" for {len(students)} identical answers" if len(students) > 1 else ""
        saved = f"Saved {mark.score:g} / {desk.cell.points:g}{many}."
        return self._show(desk, "", form.answer, saved), 200

    def get_rubric(self, desk: Desk) -> Reply:
        return self.html("editor.html", editor=Editor.of(desk.rubric()), message=""), 200

    def post_rubric(self, desk: Desk) -> Reply:
        columns = (self.get_arguments(name) for name in ("item_id", "points", "text"))
        rows = [ItemRow(*fields) for fields in zip(*columns, strict=False)]
        outcome = change_rubric(desk, Editor(rows, self.field("seen"), self.field("confirmed")))
        if isinstance(outcome, Editor):
            return self.html("editor.html", editor=outcome, message=""), 422
        self.office.follow_up.add(desk.cell.assignment, outcome)
        message = f"The rubric is changed. Answers rescored: {len(outcome)}."
        shown = {"message": message, "refused": False, "score_error": ""}
        return self.html("editor.html", editor=None, **shown), 200

    def _show(
        self, desk: Desk, wanted: str, after: str, message: str = "", refused: bool = False
    ) -> bytes:
        """The answer that is `wanted`, or else the next one `after` another."""
        try:
            opened, progress = _open(desk, wanted, after)
        except PileOutdated:
            opened = None
        if not opened:
            desk = self.refreshed(desk)
            if wanted and wanted not in desk.pile.entries:
                wanted, refused = "", True
                message = "That answer is gone: its work needs attention, or was removed."
            try:
                opened, progress = _open(desk, wanted, after)
            except PileOutdated:
                raise ClementsError("This assignment is being graded again.") from None
        return self.html(
            "answer.html",
            question=desk.pile.question,
            opened=opened,
            progress=progress,
            pictures=Pictures(desk.pile.question.pictures),
            rubric=desk.rubric(),
            comments=earlier_comments(desk.book, desk.cell),
            onward=None if opened else _next_question(desk),
            written=functools.partial(written, zone=desk.course.settings.zone),
            message=message,
            refused=refused,
            score_error="",
        )


def _find(book: Gradebook, assignment: str, notebook: str, name: str) -> ManualCell:
    for cell in manual_cells(book, assignment):
        if (cell.notebook, cell.name) == (notebook, name):
            return cell
    raise ClementsError(f"{assignment} has no question {name}. Choose one on the course's page.")


def _open(desk: Desk, wanted: str, after: str) -> tuple[Opened | None, Progress]:
    return desk.open(wanted) if wanted else desk.open_next(after)


def _next_question(desk: Desk) -> ManualCell | None:
    cells = cells_in_order(desk.course, desk.book, desk.cell.assignment)
    later = cells[cells.index(desk.cell) + 1 :]
    return next((cell for cell in later if unmarked_ids(desk.book, cell)), None)
