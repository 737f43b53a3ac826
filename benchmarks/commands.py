"""Time the commands other than grading, and the largest class."""

import shutil
from pathlib import Path

from benchmarks.grading import graded_afresh, require_expected, simulated_course
from benchmarks.timing import CLASS, best_of_three, measure, seconds, ungraded_copy

LARGE = 2000
PUBLIC_CHECK = """
import numpy as np
from clements_student import Checks
sigmoid = lambda z: 1 / (1 + np.exp(-np.asarray(z)))
Checks("logistic_regression", globals())("sigmoid", "ordinary")
"""


def at_scale(folder: Path, name: str) -> dict[str, float]:
    course = simulated_course(folder, name, LARGE)
    figures: dict[str, float] = {}
    for size in (CLASS, LARGE):
        copy = ungraded_copy(course, f"of-{size}", size)
        cost = measure(copy, [("clements", "grade", name)], memory=True)
        figures |= {f"grade_{size}": cost.seconds, f"memory_{size}": cost.megabytes}
        figures[f"report_{size}"] = seconds(copy, "clements", "report", name)
        figures[f"export_{size}"] = seconds(copy, "clements", "export")
        empty = folder / f"roster-{size}"
        seconds(folder, "clements", "init", empty, "--only", name)
        rows = (f"{n:06},Simulated,Student {n},{n}@example.org\n" for n in range(size))
        (empty / "roster.csv").write_text("id,first_name,last_name,email\n" + "".join(rows))
        figures[f"roster_{size}"] = seconds(empty, "clements", "roster", "roster.csv")
    require_expected(copy, name)
    shutil.rmtree(copy)
    for label, workers in (("one_worker_large", 1), ("two_workers_large", 2)):
        figures[label] = graded_afresh(course, name, "--workers", workers)
    return figures


def small(folder: Path, name: str) -> dict[str, float]:
    course = folder / "whole"
    figures = {"init": seconds(folder, "clements", "init", course)}
    figures["next_term"] = seconds(folder, "clements", "init", "next", "--from", course)
    figures["update"] = seconds(course, "clements", "update")
    for lesson in course.glob("assignments/**/lesson.md"):  # With the record of what was taken.
        lesson.write_text(f"{lesson.read_text()}\nA line that the kit has since dropped.\n")
    figures["update_all"] = seconds(course, "clements", "update")
    if any("since dropped" in path.read_text() for path in course.glob("assignments/*/lesson.md")):
        raise SystemExit("`update` left a lesson as it was.")
    figures["verify"] = seconds(course, "clements", "verify", name)
    scripts = {
        "numpy": "import numpy",
        "loader": "import clements_datasets; clements_datasets.load_digits()",
        "check": PUBLIC_CHECK,
    }
    for label, script in scripts.items():
        notebook_folder = course / "release" / "logistic_regression"
        figures[label] = best_of_three(notebook_folder, "python", "-c", script)
    return figures | {"help": best_of_three(course, "clements", "--help")}
