"""After marking, bring late penalties and feedback pages up to date, without holding up the TA."""

import logging
import threading
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from clements.course import Course
from clements.errors import ClementsError
from clements.gradebook.book import open_gradebook
from clements.gradebook.penalties import store_penalties
from clements.gradebook.rules import Rules
from clements.gradebook.standings import standings
from clements.grading.feedback import write_feedback

DELAY_SECONDS = 3


class FollowUp:
    """The students whose marks have just changed. They are dealt with a few seconds later.

    Its timer is no daemon, so a server that is stopped finishes first. If the server is killed,
    the next `clements grade` does the same work.
    """

    def __init__(self, root: Path, log: logging.Logger) -> None:
        self.root, self.log = root, log
        self.pending: dict[str, set[str]] = defaultdict(set)
        self.pending_lock, self.running_lock = threading.Lock(), threading.Lock()

    def add(self, assignment: str, students: Iterable[str]) -> None:
        with self.pending_lock:
            if not self.pending:
                threading.Timer(DELAY_SECONDS, self._run).start()
            self.pending[assignment].update(students)

    def _run(self) -> None:
        with self.running_lock:
            with self.pending_lock:
                pending, self.pending = self.pending, defaultdict(set)
            for name, students in pending.items():
                try:
                    self._update(name, students)
                except (ClementsError, OSError) as error:
                    self.log.error("Feedback is behind: %s Run `clements grade %s`.", error, name)

    def _update(self, name: str, students: set[str]) -> None:
        course = Course.open(self.root)
        with open_gradebook(course) as book:
            everyone = Rules(course, book).with_partners(name, students)
            found = standings(course, book, name, everyone)
            store_penalties(course, book, name, found)
            have_one = [one for who, one in found.items() if course.feedback(name, who).exists()]
            written = write_feedback(course, book, name, have_one, workers=1)
        for student, trouble in written.trouble.items():
            self.log.error("The feedback of %r: %r", student, trouble)
