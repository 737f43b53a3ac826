"""The files of a run: read a submission from submitted/, and write its result to autograded/."""

from dataclasses import dataclass, replace

from clements.course import Course
from clements.errors import NeedsAttention
from clements.gradebook.digests import listing_digest, read_submission
from clements.gradebook.result import Result
from clements.gradebook.store import Work
from clements.grading.feedback import remove_pages
from clements.grading.job import Job
from clements.submission.files import Submission, is_picture


@dataclass(frozen=True)
class Finished:
    """What is left to store once the files are written. Its notebooks have only their scores."""

    work: Work
    result: Result


@dataclass(frozen=True)
class Folders:
    """The students' folders of one assignment."""

    course: Course
    name: str
    job: Job

    def read(self, student: str) -> tuple[Work, Submission]:
        listing = listing_digest(self.course, self.name, student)  # First, so it cannot be newer.
        submission = read_submission(self.course, self.name, student)
        return Work(student, submission.timestamp, submission.digest, listing), submission

    def refuse(self, student: str, cause: NeedsAttention) -> Finished:
        """For work that was not read."""
        return self.write(Work(student), {}, Result(attention=str(cause)))

    def write(self, work: Work, receipts: dict[str, bytes], result: Result) -> Finished:
        try:
            self._write(work.student, receipts, result)
        except OSError as error:
            self.course.remove(self.course.autograded(self.name, work.student))
            result = Result(attention=f"Its files cannot be written: {error}. Grade it again.")
        scored = {title: replace(one, notebook=b"") for title, one in result.notebooks.items()}
        return Finished(work, replace(result, notebooks=scored))

    def _write(self, student: str, receipts: dict[str, bytes], result: Result) -> None:
        """No file of the student's own is copied, since formgrader would serve it."""
        course, name = self.course, self.name
        folder = course.autograded(name, student)
        if result.attention:
            course.remove(course.feedback(name, student))
            course.remove(folder)
            return
        remove_pages(course, name, student)
        contents = {key: data for key, data in self.job.files.items() if is_picture(key)}
        contents |= {f"{title}.ipynb": one.notebook for title, one in result.notebooks.items()}
        for filename, content in (contents | receipts).items():
            course.write(folder / filename, content)
