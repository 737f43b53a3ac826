"""An ordinary nbgrader assignment: 8 functions, 16 test cells, 2 figures and a data file."""

import json
import random
from pathlib import Path

from clements.building.in_course import generate
from clements.course import Course
from clements_student.values import Json

NAME = "statistics"
# Each function of an array x: a right body, a wrong one, and its value at [1, 2, 6].
FUNCTIONS = {
    "mean": ("x.sum() / len(x)", "x.sum() / 3", 3),
    "variance": ("((x - x.mean()) ** 2).mean()", "x.var(ddof=1)", 14 / 3),
    "spread": ("x.max() - x.min()", "x[-1] - x[0]", 5),
    "middle": ("np.median(x)", "x[len(x) // 2]", 2),
    "length": ("np.sqrt(x @ x)", "x @ x", 41**0.5),
    "taxicab": ("np.abs(x).sum()", "x.sum()", 9),
    "positives": ("(x > 0).mean()", "(x > 0).sum()", 1),
    "peak": ("np.abs(x).max()", "x.max()", 6),
}
SETUP = "import matplotlib.pyplot as plt\nimport numpy as np\n\ndata = np.loadtxt('data.txt')"
FIGURES = (
    "plt.hist(data, bins=20)\nplt.xlabel('value')\nplt.ylabel('count');",
    "plt.plot([mean(data[:n]) for n in range(1, 200)])\nplt.xlabel('n')\nplt.ylabel('mean');",
)


def cell(source: str, name: str = "", **flags: object) -> Json:
    off = {"grade": False, "solution": False, "locked": False}
    metadata = {"nbgrader": {"schema_version": 3, "grade_id": name, **off, **flags}} if name else {}
    empty: Json = {"execution_count": None, "outputs": []}
    return {"cell_type": "code", "metadata": metadata, "source": source, **empty}


def source_cells() -> list[Json]:
    cells = [cell(SETUP, "setup", locked=True)]
    for name, (right, _, value) in FUNCTIONS.items():
        body = f"    ### BEGIN SOLUTION\n    return {right}\n    ### END SOLUTION"
        hidden = f"for x in data.reshape(10, -1):\n    assert np.isclose({name}(x), {right})"
        tests = (
            f"assert np.isclose({name}(np.array([1.0, 2, 6])), {value})",
            f"### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS",
        )
        cells.append(cell(f"def {name}(x):\n{body}", name, solution=True))
        for number, test in enumerate(tests):
            cells.append(cell(test, f"{name}-{number}", grade=True, locked=True, points=1))
    return cells + [cell(figure) for figure in FIGURES]


def write_course(course: Path, cells: list[Json], students: int) -> None:
    """Add the assignment, and a simulated class, to a course that has its configuration."""
    rng, folder = random.Random(0), course / "source" / NAME
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    frame = {"metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 4}
    folder.mkdir(parents=True)
    (folder / f"{NAME}.ipynb").write_text(json.dumps(frame | {"cells": cells}))
    (folder / "data.txt").write_text("\n".join(str(rng.gauss(0, 1)) for _ in range(200)))
    generate(Course.open(course), NAME)
    released = (course / "release" / NAME / f"{NAME}.ipynb").read_text()
    for number in range(students):
        notebook = json.loads(released)
        for item in notebook["cells"]:
            name = item["metadata"].get("nbgrader", {}).get("grade_id")
            if name in FUNCTIONS and rng.random() < 0.95:
                body = FUNCTIONS[name][rng.random() < 0.2]
                item["source"] = f"def {name}(x):\n    out{number} = {body}\n    return out{number}"
        folder = course / "submitted" / f"simulated-{number:04}" / NAME
        folder.mkdir(parents=True)
        (folder / f"{NAME}.ipynb").write_text(json.dumps(notebook))
