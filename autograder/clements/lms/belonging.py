"""Tell whether a download is for this assignment, by a sample of its notebooks."""

import json

from clements.course import Course
from clements.errors import NeedsAttention
from clements.limits import MB
from clements.lms.archive import BadArchive
from clements.lms.unpacking import Unpacked
from clements.submission.choose import fits
from clements.submission.notebook import Cell, parse, text

SAMPLE = 20  # Students.


def released(course: Course, name: str) -> list[dict[str, object]]:
    notebooks = [json.loads(path.read_bytes()) for path in course.release(name).glob("*.ipynb")]
    for cell in (cell for notebook in notebooks for cell in notebook["cells"]):
        cell["source"] = text(cell["source"])
    return notebooks


def require_this_assignment(course: Course, name: str, latest: list[Unpacked]) -> None:
    """A few students hand in the wrong notebook. If most did, it is the wrong download."""
    sample = [item for item in latest if item.attachments]
    sample = sample[:: len(sample) // SAMPLE + 1]

    def votes(assignment: str) -> int:
        masters = released(course, assignment)
        read = (_notebooks(course, item) for item in sample if not item.is_filed)
        filed = sum(item.is_filed for item in sample) if assignment == name else 0
        return filed + sum(any(fits(cells, m) for cells in own for m in masters) for own in read)

    if not latest or 0 < len(sample) <= 2 * votes(name):
        return
    if not sample:
        causes = "".join(f": {problem}" for item in latest[:1] for problem in item.problems[:1])
        raise BadArchive(f"holds no notebook{causes}")
    others = (path.name for path in course.release(name).parent.iterdir() if path.is_dir())
    other = next((other for other in sorted(others) if 2 * votes(other) > len(sample)), None)
    raise BadArchive(f"is for {other or 'another assignment'}: its notebooks are not {name}'s")


def _notebooks(course: Course, unpacked: Unpacked) -> list[list[Cell]]:
    found = []
    for path in (unpacked.folder / filename for filename in list(unpacked.attachments)[:5]):
        if path.stat().st_size <= course.settings.limits.submission_mb * MB:
            try:
                found.append(parse(path.name, path.read_bytes()))
            except NeedsAttention:
                continue  # Grading tells the TA.
    return found
