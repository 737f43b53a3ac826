"""Time the grading of a class, and check that every grader gives the same grades."""

import csv
import json
import shutil
import statistics
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from benchmarks import ordinary, twin
from benchmarks.timing import CLASS, for_whole_class, measure, seconds, ungraded_copy
from clements.course import Course
from clements.gradebook.book import open_gradebook
from clements.gradebook.standings import standings
from clements.judge.kinds import ANSWER

SAMPLE = 20
RUNS = 3
PAIRS = 5
LEARNERS = Path(__file__).parents[1] / "tests" / "hints" / "learners.json"
LEARNERS_OF = "logistic_regression"
Scores = dict[tuple[str, str], float | None]


@dataclass(frozen=True)
class Stock:
    """Seconds for the whole class."""

    autograde: float
    feedback: float

    @property
    def total(self) -> float:
        return self.autograde + self.feedback


def scores(course: Path, name: str) -> Scores:
    """By student and cell. Peers have no stand-ins, values or choices, so those are left out."""
    opened = Course.open(course)
    with open_gradebook(opened) as book:
        everyone = standings(opened, book, name, verdicts=True)
    found = {}
    for who, standing in everyone.items():
        helped = [v.exercise for v in standing.verdicts if "charged once" in str(v.notes)]
        for (_, cell), mark in standing.marks.items():
            if cell.partition("-")[0] not in (*helped, "question") and not cell.endswith(
                f"-{ANSWER}"
            ):
                found[who, cell] = mark.score
    return found


def require_equal(ours: Scores, theirs: Scores, students: int) -> None:
    shared = ours.keys() & theirs.keys()
    if differing := sorted(key for key in shared if ours[key] != theirs[key]):
        raise SystemExit(f"The graders disagree on {differing}.")
    if len({who for who, _ in shared}) != students:
        raise SystemExit(f"Not all {students} students were graded by both.")


def simulated_course(folder: Path, name: str, students: int) -> Path:
    course = folder / f"{name}-{students}"
    seconds(folder, "clements", "init", course, "--only", name)
    seconds(course, "clements", "simulate", name, "--students", students)
    return course


def require_expected(course: Path, name: str) -> None:
    opened = Course.open(course)
    with open_gradebook(opened) as book:
        given = {who: standing.score for who, standing in standings(opened, book, name).items()}
    with (course / "simulated" / f"{name}.csv").open() as file:
        expected = {row["student"]: float(row["score"]) for row in csv.DictReader(file)}
    if differing := sorted(given.items() ^ expected.items()):
        raise SystemExit(f"{name}: not the scores that were simulated: {differing}.")


def stock(course: Path, name: str, ours: Scores, start_up: float, processes: int = 1) -> Stock:
    """`course` holds a sample of the class. Each process takes the students of its own parity."""
    sample = len(list((course / "submitted").iterdir()))
    shares = ["*"] if processes == 1 else ["*[02468]", "*[13579]"]
    times = []
    for step in ("autograde", "generate_feedback"):
        commands = [("nbgrader", step, name, f"--student={share}") for share in shares]
        times.append(for_whole_class(measure(course, commands).seconds, start_up, sample))
    require_equal(ours, scores(course, name), sample)
    return Stock(*times)


def otter(folder: Path, ours: Scores) -> float:
    notebooks = sorted(path.name for path in folder.glob("*.ipynb"))
    script = ("python", "-m", "benchmarks.run_otter")
    start_up = min(measure(folder, [script, script]).seconds for _ in range(2))
    taken = measure(folder, [(*script, *notebooks[i::2]) for i in range(2)]).seconds
    theirs = {
        (path.stem, cell): score
        for path in folder.glob("*.json")
        for cell, score in json.loads(path.read_text()).items()
    }
    require_equal(ours, theirs, len(notebooks))
    return for_whole_class(taken, start_up, len(notebooks))


def graded_afresh(course: Path, name: str, *options: object) -> float:
    """Leaves the graded copy beside the course, in place of the last one."""
    graded = ungraded_copy(course, "graded")
    taken = seconds(graded, "clements", "grade", name, *options)
    require_expected(graded, name)
    return taken


def kit_assignment(course: Path, name: str, start_up: float) -> dict[str, float]:
    figures = {"ours": statistics.median(graded_afresh(course, name) for _ in range(RUNS))}
    ours = scores(course.with_name(f"{course.name}-graded"), name)
    peer = stock(twin.stock_course(course, name, "stock", SAMPLE), name, ours, start_up)
    return figures | {"stock": peer.total, "stock_autograde": peer.autograde}


def in_depth(course: Path, name: str, start_up: float) -> dict[str, float]:
    """The other ways to grade the assignment that `kit_assignment` has graded."""
    graded = course.with_name(f"{course.name}-graded")
    ours, figures = scores(graded, name), {}
    shared = twin.stock_course(course, name, "two", SAMPLE)
    figures["two"] = stock(shared, name, ours, start_up, processes=2).total
    figures["otter"] = otter(twin.otter_folder(course, name, SAMPLE), ours)

    copy = ungraded_copy(course, "autograde")
    figures["autograde"] = seconds(copy, "nbgrader", "autograde", name)
    figures["generate_feedback"] = seconds(copy, "nbgrader", "generate_feedback", name)
    require_equal(ours, scores(copy, name), CLASS)

    def with_workers(count: int) -> float:
        taken = graded_afresh(course, name, "--workers", count)
        require_equal(ours, scores(graded, name), CLASS)
        return taken

    pairs = [(with_workers(1), with_workers(2)) for _ in range(PAIRS)]
    figures["one_worker"], figures["two_workers"] = map(statistics.median, zip(*pairs, strict=True))

    figures["one"] = seconds(ungraded_copy(course, "one", 1), "clements", "grade", name)
    first, second = sorted(graded.glob(f"submitted/*/{name}/*.ipynb"))[:2]
    shutil.copyfile(second, first)
    figures["regrade"] = seconds(graded, "clements", "grade", name)
    return figures | {"floor": floor(course, name)}


def floor(course: Path, name: str) -> float:
    seconds(course, "python", "-m", "benchmarks.run_floor", name, course / "floor.txt")
    return float((course / "floor.txt").read_text())


def real_mistakes(simulated: Path) -> dict[str, float]:
    """Every student gets one wrong function of a real learner's, most of which need a search."""
    course, name = ungraded_copy(simulated, "real"), LEARNERS_OF
    learners = json.loads(LEARNERS.read_text())
    wrong = [one for one in learners if (one["assignment"], one["truth"]) == (name, "wrong")]
    for path, learner in zip(sorted(course.glob("submitted/*/*/*.ipynb")), cycle(wrong)):
        notebook = json.loads(path.read_bytes())
        for cell in notebook["cells"]:
            if cell["id"] == learner["function"]:
                cell["source"] = learner["code"]
        path.write_text(json.dumps(notebook))
    return {"real": seconds(course, "clements", "grade", name), "real_floor": floor(course, name)}


def challenge(folder: Path, name: str = "nearest_neighbors") -> dict[str, float]:
    course = simulated_course(folder, name, CLASS)
    taken = seconds(course, "clements", "grade", name)
    require_expected(course, name)
    return {"challenge": taken, "challenge_floor": floor(course, name)}


def ordinary_assignment(folder: Path, start_up: float) -> dict[str, float]:
    course, name = folder / "ordinary", ordinary.NAME
    seconds(folder, "clements", "init", course, "--only", "metrics")
    ordinary.write_course(course, ordinary.source_cells(), CLASS)
    peer = ungraded_copy(course, "stock", SAMPLE)
    (peer / "nbgrader_config.py").write_text(twin.STOCK_CONFIG.replace("stock", course.name))
    taken = seconds(course, "clements", "grade", name)
    theirs = stock(peer, name, scores(course, name), start_up)
    return {"ordinary": taken, "ordinary_stock": theirs.total}
