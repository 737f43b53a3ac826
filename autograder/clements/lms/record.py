"""What the course remembers of its platform, under collected/."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from clements.course import Course
from clements.errors import ClementsError
from clements.lms.layouts import Platform


class Receipt(BaseModel, frozen=True):
    """The latest attempt that a platform gave for one student.

    `attachments` gives, for each collected notebook, the file of the download that held it.
    `digest` is of the unpacked files. `packed_digest` is of them as the download had them, or "".
    """

    key: str
    digest: str
    time: str
    order: float
    marked_late: bool
    address: str
    attachments: dict[str, str]
    packed_digest: str = ""


class Record(BaseModel):
    """One assignment on one platform. `matches` are the instructor's, from `--match`."""

    platform: Platform
    receipts: dict[str, Receipt] = {}
    matches: dict[str, str] = {}

    @classmethod
    def read(cls, course: Course, name: str, platform: Platform) -> "Record":
        path = _path(course, name, platform)
        try:
            return cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return cls(platform=platform)
        except ValidationError:
            raise ClementsError(f"{path} is damaged. Delete it, and collect again.") from None

    @classmethod
    def latest(cls, course: Course, name: str) -> "Record":
        """A folder of emailed notebooks does not change which platform the class uses."""
        paths = {platform: _path(course, name, platform) for platform in Platform}
        used = [item for item in Platform if item != Platform.FOLDER and paths[item].exists()]
        newest = max(used, key=lambda item: paths[item].stat().st_mtime, default=Platform.FOLDER)
        return cls.read(course, name, newest)

    def write(self, course: Course, name: str) -> None:
        course.write(_path(course, name, self.platform), self.model_dump_json(indent=1).encode())


def collected(course: Course, name: str = "") -> Path:
    return course.root / "collected" / name


def worksheet_copy(course: Course, name: str) -> Path:
    return collected(course, name) / "worksheet.csv"


def gradebook_copy(course: Course) -> Path:
    return collected(course) / "gradebook.csv"


def _path(course: Course, name: str, platform: Platform) -> Path:
    return collected(course, name) / f"{platform.name.lower()}.json"
