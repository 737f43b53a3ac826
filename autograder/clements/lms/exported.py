"""The grades that exports have held, which tell ours from those that were entered in the LMS."""

import json
from dataclasses import dataclass
from pathlib import Path

from clements.course import Course
from clements.errors import ClementsError
from clements.lms.layouts import Platform
from clements.lms.record import collected


@dataclass(frozen=True)
class Exported:
    """By assignment and student, the grades of ours that the LMS may hold, the latest last.

    There can be several, since nothing says whether a file was imported.
    """

    path: Path
    grades: dict[str, dict[str, list[str]]]

    @classmethod
    def read(cls, course: Course, platform: Platform) -> "Exported":
        own = collected(course) / f"exported-{platform.name.lower()}.json"
        path = own if own.exists() else own.with_name("exported.json")  # It names no platform.
        try:
            return cls(own, json.loads(path.read_bytes()))
        except FileNotFoundError:
            return cls(own, {})
        except ValueError:
            raise ClementsError(f"{path} is damaged. Delete it, and export with --into.") from None

    def write(self, course: Course) -> None:
        course.write(self.path, json.dumps(self.grades).encode())

    def has(self, name: str) -> bool:
        return any(self.grades.get(name, {}).values())

    def of(self, name: str, student: str) -> list[str]:
        return self.grades.get(name, {}).get(student, [])

    def add(self, name: str, student: str, grade: str, seen: str) -> None:
        """`seen` is what the LMS holds today, and the grades before that one are no longer ours.

        Say that we sent 14, then 20, and have seen 20 there. A later 14 was entered by hand.
        """
        earlier = self.of(name, student)
        earlier = earlier[earlier.index(seen) :] if seen in earlier else earlier
        others = [other for other in earlier if other != grade]
        self.grades.setdefault(name, {})[student] = [*others, grade]
