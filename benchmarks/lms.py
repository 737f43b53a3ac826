"""Collect a simulated class from a Canvas download, and return its feedback in both forms.

Run it with `python -m benchmarks.lms [STUDENTS]`. Twenty notebooks are graded. The other students
hand in copies of those and are given their results, which is quicker than grading them too.
Each notebook has its figures and is about 1 MB, so 2,000 need 7 GB of scratch space.
"""

import json
import os
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.grading import RUNS, simulated_course
from benchmarks.timing import Cost, measure, seconds
from clements.building.handout import packed_cell, with_packed_cell
from clements.course import Course
from clements.gradebook.book import find_assignment, open_gradebook
from clements.gradebook.digests import Basis, listing_digest, work_digest
from clements.gradebook.result import Graded, Result
from clements.gradebook.standings import standings
from clements.gradebook.store import Store, Work

NAME, GRADED = "logistic_regression", 20


def handouts(folder: Path) -> tuple[Path, list[bytes]]:
    """A course with no students, and simulated work as it comes back: with the collapsed cell."""
    course = Course.open(simulated_course(folder, NAME, GRADED))
    notebooks = []
    for student in course.submitters(NAME):
        notebook = json.loads((course.submitted(NAME, student) / f"{NAME}.ipynb").read_bytes())
        notebook["cells"] = with_packed_cell(notebook["cells"], packed_cell(course, NAME))
        notebooks.append(json.dumps(notebook, indent=1).encode())
    course.remove(course.root / "submitted")
    return course.root, notebooks


def download(path: Path, notebooks: list[bytes], students: int) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for n in range(1, students + 1):
            name = f"student{n}simulated_{n}_9{n}_{NAME}.ipynb"
            archive.writestr(name, notebooks[(n - 1) % GRADED])


def grade_by_copying(root: Path, ids: list[str]) -> None:
    seconds(root, "clements", "grade", NAME, *(f"--student={who}" for who in ids[:GRADED]))
    course = Course.open(root)
    with open_gradebook(course) as book:
        graded = standings(course, book, NAME, ids[:GRADED], verdicts=True)
        store = Store(book, NAME, Basis.of(course, find_assignment(book, NAME)), rerun=False)
        for number, student in enumerate(ids[GRADED:]):
            twin = graded[ids[number % GRADED]]
            source, target = (course.autograded(NAME, who) for who in (twin.student, student))
            shutil.copytree(source, target, copy_function=os.link)
            scores = {cell: mark.score for (_, cell), mark in twin.marks.items()}
            result = Result({NAME: Graded(b"", scores, {})}, verdicts=twin.verdicts)
            digests = work_digest(course, NAME, student), listing_digest(course, NAME, student)
            store.save([(Work(student, None, *digests), result)])  # As `clements grade` does.


def figures(folder: Path, students: int = 2000) -> dict[str, Cost]:
    root, notebooks = handouts(folder)
    ids = [f"s{number:04}" for number in range(1, students + 1)]
    rows = (f"{who},Simulated,Student {n},{n}\n" for n, who in enumerate(ids, 1))
    (root / "class.csv").write_text("id,first name,last name,lms user id\n" + "".join(rows))
    seconds(root, "clements", "roster", "class.csv")
    found = {}

    def timed(label: str, *command: object, makes: Sequence[Path] = ()) -> None:
        """The median run. What it `makes` is removed before each."""
        costs = []
        for _ in range(RUNS):
            for made in makes:
                Course.open(root).remove(made)
            costs.append(measure(root, [command], memory=True))
        found[label] = sorted(costs, key=lambda cost: cost.seconds)[RUNS // 2]

    def timed_return(label: str) -> None:
        back = folder / "back.zip"
        timed(label, "clements", "return", NAME, "--to", back, makes=[back])
        with zipfile.ZipFile(back) as archive:
            if len(archive.namelist()) != students:
                raise SystemExit(f"{len(archive.namelist())} of {students} students got feedback.")
        back.unlink()

    download(path := folder / "download.zip", notebooks, students)
    unpacked = folder / "unpacked"
    unzip = "python", "-m", "zipfile", "-e", path, unpacked
    timed("unpacking it with `zipfile`, for comparison", *unzip, makes=[unpacked])
    shutil.rmtree(unpacked)
    collect = "clements", "collect", NAME, path
    timed("collect", *collect, makes=[root / "submitted", root / "collected" / NAME])
    timed("collect again", *collect)
    grade_by_copying(root, ids)
    timed_return("return notebooks")
    shutil.rmtree(root / "collected")  # It then returns pages, as for every other platform.
    seconds(root, "clements", "grade", NAME)  # This only writes them.
    timed_return("return pages")
    return found


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for label, cost in figures(Path(scratch), *map(int, sys.argv[1:])).items():
            print(f"{label:<44}{cost.seconds:6.1f} s{cost.megabytes:6.0f} MB")
