"""Everything by which nbgrader's own commands reach Clements."""

import contextlib
import fnmatch
import functools
import logging
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import nbgrader.apps.api
import nbgrader.apps.autogradeapp
from nbconvert.exporters import Exporter
from nbgrader.converters import Autograde, NbGraderException
from nbgrader.exchange import ExchangeFactory
from nbgrader.plugins import ExportPlugin
from traitlets.config import Config

from clements.building.brackets import allow_brackets
from clements.course import Course
from clements.errors import ClementsError
from clements.exchange.release import ReleaseFeedback
from clements.gradebook.book import open_gradebook
from clements.parallel import has_threads

if TYPE_CHECKING:
    from clements.gradebook.standing import Standing
    from clements.grading.feedback import Pages

PAGES_AHEAD = 20  # They are held in memory.


def configure(c: Config) -> None:
    """Called by a course's nbgrader_config.py."""
    # An unsupported patch. Preprocessors, the supported hook, run after nbgrader has skipped
    # renamed notebooks and copied the targets of symbolic links.
    nbgrader.apps.autogradeapp.Autograde = nbgrader.apps.api.Autograde = ConfinedAutograde
    # nbgrader's stops at work that came by email. A default, so that another exchange still wins.
    ExchangeFactory.release_feedback.default_value = ReleaseFeedback
    if "nbgrader.server_extensions.formgrader.apihandlers" in sys.modules:  # In a Jupyter server.
        from clements.exchange import formgrader

        formgrader.install()
    allow_brackets()
    c.GenerateAssignment.preprocessors.append("clements.authoring.stubs.WriteStubs")
    c.GenerateFeedback.exporter_class = FeedbackExporter
    c.ExportApp.setdefault("plugin_class", GradeExporter)
    if "nbgrader.server_extensions.formgrader" in sys.modules:  # A command need not import it.
        from clements.marking.formgrader import correct_formgrader

        correct_formgrader()


@contextlib.contextmanager
def _failing_in_one_line(log: logging.Logger) -> Iterator[None]:
    try:
        yield
    except (ClementsError, OSError) as error:
        log.error("%s", error)
        raise NbGraderException(str(error)) from None


def _require_gradebook(command: Any) -> None:
    """Open it before nbgrader does, which would give a traceback if it is damaged or locked."""
    with open_gradebook(Course.of(command.coursedir, command.config)):
        pass


class ConfinedAutograde(Autograde):
    """`nbgrader autograde` and formgrader's Autograde button, by way of our grader."""

    def start(self) -> None:
        with _failing_in_one_line(self.log):
            self._grade_all()

    def _grade_all(self) -> None:
        from clements.grading.run import Options, grade_class
        from clements.grading.summary import attention_lines, summary

        if self.config.Execute.get("enabled") is False:
            raise ClementsError(
                "--no-execute would grade outputs that students can forge. Omit it."
            )
        course, wanted = Course.of(self.coursedir, self.config), self.coursedir
        excluded = wanted.student_id_exclude.split(",")
        options = Options(force=self.force, in_server=has_threads(), new_feedback=False)
        failed = found = 0
        with open_gradebook(course) as book:
            names = fnmatch.filter([item.name for item in book.assignments], wanted.assignment_id)
            for name in names or [wanted.assignment_id]:
                students = [
                    student
                    for student in course.submitters(name)
                    if student not in excluded
                    and (
                        student == wanted.student_id
                        or fnmatch.fnmatchcase(student, wanted.student_id)
                    )
                ]
                if names and not students:
                    continue
                strangers = (
                    set(students) - {student.id for student in book.students}
                    if not self.create_student
                    else ()
                )
                if strangers:
                    raise ClementsError(
                        f"The gradebook has no student {min(strangers)}. Add them first."
                    )
                self._hook(self.pre_convert_hook, course, name, students)
                run = grade_class(course, book, name, students, options)
                self._hook(self.post_convert_hook, course, name, run.graded)
                for line in summary(course, name, run):
                    self.log.info("%s", line)
                for line in attention_lines(run):
                    self.log.error("%s", line)
                failed, found = failed + run.failures, found + len(students)
        if not found:
            where = course.submitted(wanted.assignment_id, wanted.student_id)
            raise ClementsError(f"Nothing was submitted in {where}. Run `nbgrader collect` first.")
        if failed:
            raise NbGraderException(f"{failed} need attention")

    def _hook(self, hook: Any, course: Course, name: str, students: list[str]) -> None:
        for student in students if hook else ():
            notebooks = [str(path) for path in course.submitted(name, student).glob("*.ipynb")]
            try:
                hook(assignment=name, student=student, notebooks=notebooks)
            except Exception:
                self.log.exception("The hook %s failed", hook)


class GradeExporter(ExportPlugin):
    """For `nbgrader export`, whose own gives 0 for work that is not graded."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        assert self.parent
        try:
            _require_gradebook(self.parent)
        except ClementsError as error:
            self.parent.fail("%s", error)

    def export(self, gradebook: Any) -> None:
        from clements.lms.export import GradeTable

        assert self.parent
        names = list(map(str, self.assignment)) or [item.name for item in gradebook.assignments]
        gradebook.db.commit()
        try:
            course = Course.of(self.parent.coursedir, self.config)
            with open_gradebook(course) as book:
                table = GradeTable.read(course, book, names)
            if chosen := set(map(str, self.student)):
                table = replace(table, people=[one for one in table.people if one.id in chosen])
            table.write(Path(self.to or "grades.csv"))
        except (ClementsError, OSError) as error:
            self.parent.fail("%s", error)
        for line in table.summary():
            self.log.info("%s", line)


class FeedbackExporter(Exporter):
    """Our page for `nbgrader generate_feedback`, whose own would print the hidden tests."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        command: Any = self.parent
        with _failing_in_one_line(command.log):
            _require_gradebook(command)
        self._course = Course.of(command.coursedir, self.config)
        self._ready: dict[str, Pages] = {}  # By assignment.
        self._shown: dict[str, list[Standing]] = defaultdict(list)
        # nbgrader has no hook for the end of a command.
        command.convert_notebooks = functools.partial(self._write_all, command.convert_notebooks)

    def _write_all(self, convert_notebooks: Callable[[], None]) -> None:
        from clements.grading.feedback import correct_pages

        assert self.parent
        try:
            convert_notebooks()
        finally:
            with _failing_in_one_line(self.parent.log):
                for name, shown in self._shown.items():
                    correct_pages(self._course, name, shown)

    def _file_extension_default(self) -> str:
        return ".html"

    def from_filename(self, filename: str, resources: Any = None, **_: Any) -> Any:
        from clements.grading.feedback import write_for_partners

        assert self.parent
        names = resources["nbgrader"]
        name, who, title = names["assignment"], names["student"], names["notebook"]
        if (who, title) not in self._ready.get(name, ()):
            self._ready[name] = self._make_pages(name, who, title)
        page = self._ready[name].pop((who, title))
        standing = page.request.standing
        self._shown[name].append(replace(standing, verdicts=[]))
        write_for_partners(self._course, name, standing)  # nbgrader asks only for the author.
        if not standing.is_current:
            self.parent.log.warning("%s: %s. Autograde %s first.", who, standing.status, name)
        if page.trouble:
            self.parent.log.error("The notebook of %s cannot be shown: %s.", who, page.trouble)
        return page.html.decode(), resources | {"output_extension": ".html"}

    def _make_pages(self, name: str, who: str, title: str) -> "Pages":
        """This one, and those that nbgrader will ask for next. Together they cost far less."""
        from clements.grading.feedback import pages_of

        asked = [(n["student"], n["notebook"]) for n in self._asked if n["assignment"] == name]
        coming = asked[asked.index((who, title)) :][:PAGES_AHEAD]
        return pages_of(self._course, name, coming)

    @functools.cached_property
    def _asked(self) -> list[dict[str, str]]:
        """The names of every notebook of this command, in the order in which nbgrader goes."""
        command: Any = self.parent
        files = (one for _, own in sorted(command.assignments.items()) for one in sorted(own))
        return [command.init_single_notebook_resources(one)["nbgrader"] for one in files]
