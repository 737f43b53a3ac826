"""`nbgrader release_feedback`: current pages only, to everyone who is owed one."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from nbgrader.exchange.default import ExchangeReleaseFeedback
from nbgrader.utils import notebook_hash

from clements.course import Course
from clements.errors import ClementsError
from clements.gradebook.book import open_gradebook
from clements.gradebook.penalties import store_penalties
from clements.gradebook.rules import Rules
from clements.gradebook.standing import Standing, Status
from clements.gradebook.standings import standings
from clements.parallel import has_threads
from clements.submission.files import SECRET
from clements.submission.timestamps import timestamp_text
from clements_hub.mailbox import Mailbox, Page


def post(path: Path, content: bytes) -> None:
    """Put a file in the exchange in one step. Its folder decides who can read it.

    That folder may be a student's, so no link is followed and nothing but a file is read.
    """
    if path.is_file() and not path.is_symlink() and path.stat().st_size == len(content):
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            if file.read(len(content)) == content:
                return
    descriptor, draft = tempfile.mkstemp(prefix=".", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            os.fchmod(descriptor, 0o644)
            file.write(content)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


class ReleaseFeedback(ExchangeReleaseFeedback):
    """nbgrader's plug-in. It releases what it can, and fails if any work is still owed feedback."""

    def copy_files(self) -> None:
        # Imported here, since every nbgrader command loads this file.
        from clements.grading.feedback import write_feedback

        self.name = self.coursedir.assignment_id
        try:
            self.course = Course.of(self.coursedir, self.config)
            with open_gradebook(self.course) as book:
                rules = Rules(self.course, book)
                students = rules.with_partners(self.name, self._chosen())
                found = standings(self.course, book, self.name, students)
                store_penalties(self.course, book, self.name, found)
                trouble = write_feedback(
                    self.course, book, self.name, found.values(), may_fork=not has_threads()
                ).trouble
                withheld = dict(self.uncollected(rules, found))
        except ClementsError as error:
            self.fail(str(error))

        released = 0
        for who, standing in found.items():
            if who in trouble:
                self.log.warning("The feedback of %s: %s", who, trouble[who])
            if standing.status is Status.ATTENTION:
                withheld.setdefault(who, "needs attention: see the report")
            elif not standing.is_current:
                withheld.setdefault(who, f"not graded yet: run `clements grade {self.name}`")
            else:
                try:
                    released += self._release(standing)
                except OSError as error:
                    withheld[who] = f"the page cannot be delivered: {error.strerror}"
        self._report(released, withheld)

    def uncollected(self, rules: Rules, found: dict[str, Standing]) -> Iterator[tuple[str, str]]:
        """Students whose newest work is still in the exchange, each with what to do about it."""
        return iter(())

    def is_chosen(self, student: str) -> bool:
        pattern, excluded = self.coursedir.student_id or "*", self.coursedir.student_id_exclude
        return student not in excluded.split(",") and (
            student == pattern or fnmatchcase(student, pattern)
        )

    def _chosen(self) -> list[str]:
        return list(filter(self.is_chosen, self.course.submitters(self.name)))

    def _release(self, standing: Standing) -> bool:
        who, exchange = standing.student, Path(self.course_path)
        folder, mailbox = self.course.feedback(self.name, who), Mailbox.of(exchange, who)
        pages = {title: (folder / f"{title}.html").read_bytes() for title in standing.notebook_ids}
        receipt = folder / SECRET
        if secret := receipt.read_text(errors="replace") if receipt.is_file() else "":
            if len(pages) == 1:
                # Students ask for feedback by the names they submitted, such as "name (1).ipynb".
                (page,) = pages.values()
                notebooks = self.course.submitted(self.name, who).glob("*.ipynb")
                pages |= {notebook.stem: page for notebook in notebooks}
            for title, page in pages.items():
                title = title.encode(errors="replace").decode()
                # The folder cannot be listed, so the name is the key.
                key = notebook_hash(secret=secret, notebook_id=title)
                post(Path(self.dest_path, f"{key}.html"), page)
        elif mailbox.folder.is_dir():  # A partner handed it in, or it came by email.
            time = timestamp_text(standing.timestamp) if standing.timestamp else "undated"
            for title, page in pages.items():
                post(mailbox.folder / Page(self.name, time, title).file_name, page)
        else:
            self.log.warning("No feedback for %s: not submitted through the exchange", who)
            return False
        self.log.info("Releasing feedback: %s %s", who, self.name)
        return True

    def _report(self, released: int, withheld: dict[str, str]) -> None:
        by_cause = defaultdict(list)
        for who, cause in sorted(withheld.items()):
            by_cause[cause].append(who)
        for cause, students in by_cause.items():
            self.log.error("Not released to %s (%s)", ", ".join(students), cause)
        if withheld:
            self.fail(f"Feedback is released to {released}, and still owed to {len(withheld)}.")
        if not released:
            self.fail(f"No feedback on {self.name} is released. Collect and grade work first.")
