"""The first page, with the state of the course, and the class reports."""

import functools

from markupsafe import Markup
from nbgrader.api import Gradebook

from clements.errors import ClementsError
from clements.marking import addresses
from clements.marking.handler import MarkingHandler, staff_only
from clements.marking.overview import state_of
from clements.pages.report import report_html

GAP = Markup("<!-- assignments -->")


class CourseHandler(MarkingHandler):
    """Serves the first page, with the state of each assignment."""

    @staff_only
    async def get(self) -> None:
        """Each assignment is sent as soon as it is known, since a large course takes seconds."""
        page, names = await self.with_gradebook(self._frame)
        top, _, bottom = page.partition(GAP.encode())
        self.write(top)
        for name in names:
            self.write(await self.with_gradebook(functools.partial(self._assignment, name)))
            self.flush()
        self.finish(bottom)

    def _frame(self, book: Gradebook) -> tuple[bytes, list[str]]:
        course = self.office.course(reload=True)
        page = self.html(
            "course.html",
            course_id=course.directory.course_id or course.root.name,
            marker=self.marker_name,
            formgrader=self.address("formgrader/manage_assignments"),
            assignments=GAP,
        )
        names = [assignment.name for assignment in book.assignments]
        return page, sorted(names, key=lambda name: not course.submitters(name))

    def _assignment(self, name: str, book: Gradebook) -> bytes:
        try:
            state = state_of(self.office.course(), book, name)
        except ClementsError as error:
            return self.html("assignment.html", name=name, problem=str(error))
        return self.html(
            "assignment.html",
            name=name,
            problem="",
            state=state,
            report=self.address(addresses.REPORT, name),
            in_formgrader=functools.partial(self.address, addresses.IN_FORMGRADER),
        )


class ReportHandler(MarkingHandler):
    """Serves the class report on one assignment."""

    @staff_only
    async def get(self, name: str) -> None:
        def report(book: Gradebook) -> str:
            course = self.office.course(reload=True)
            return report_html(course, book, name, self.address(addresses.HOME))

        self.reply((await self.with_gradebook(report)).encode(errors="replace"))
