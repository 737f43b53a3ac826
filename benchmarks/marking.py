"""Mark one question on the marking page and in formgrader, in one browser.

Run it with `python -m benchmarks.marking [STUDENTS [MANY_STUDENTS]]`. It needs Chromium, and
Debian's `libjs-mathjax`, which stands in for the MathJax that formgrader takes from the internet.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from benchmarks.browser import LAPTOP, Server, chromium, marking_server
from benchmarks.grading import simulated_course
from benchmarks.timing import BIN, CLASS
from clements.course import Course
from clements.gradebook.book import find_assignment, open_gradebook
from clements.gradebook.digests import Basis, work_digest
from clements.gradebook.result import Graded, Result
from clements.gradebook.standings import standings
from clements.gradebook.store import Store, Work
from clements.submission.master import nbgrader_metadata

NAME, QUESTION, POINTS = "logistic_regression", "question-step_sizes", 3
MARKED = 12  # Answers on each side.
MATHJAX = Path("/usr/share/javascript/mathjax")
COMMENT = "Say why there is no bad local minimum."
# A simulated answer takes one phrase from each line.
PHRASES = (
    ("With $\\eta = 0.1$", "At the smallest step size", "In the first run", "For $\\eta=0.1$"),
    ("the loss falls slowly", "progress is steady but slow", "each step is tiny", "it crawls"),
    ("and $\\eta = 2$ converges.", "while the second run settles.", "but 2 gets there quickly."),
    ("With $\\eta = 15$", "At the largest step", "In the third run", "When $\\eta$ is 15"),
    ("it overshoots,", "the update $w - \\eta \\nabla L$ jumps the valley,", "the loss bounces,"),
    ("so my friend is wrong:", "and the friend is mistaken:", "so restarting is useless:"),
    ("the loss is convex.", "there is one minimum.", "it is not stuck.", "a minimum is still."),
    ("I would lower the step.", "Use about 2.", "Halve $\\eta$ until it works.", ""),
)
# Both sides are timed from the key press to the first frame in which the next answer can be marked.
CLOCK = """
addEventListener("keydown", () => { sessionStorage.pressed = Date.now() }, true);
window.timeUntil = (ready) => new Promise((done, failed) => {
  setTimeout(() => failed(new Error("The page never became ready.")), 60_000);
  const drawn = () => setTimeout(() => done(Date.now() - sessionStorage.pressed));
  const look = () => ready() ? drawn() : requestAnimationFrame(look);
  requestAnimationFrame(look);
});
if (location.pathname.includes("formgrader")) {
  window.waited = timeUntil(() => window.MathJax?.loaded && formgrader.grades.loaded);
}
"""
LOCAL_MATHJAX = """{% macro mathjax() %}
<script type="text/x-mathjax-config">
MathJax.Hub.Config({tex2jax: {inlineMath: [["$", "$"]], processEscapes: true}});
</script>
<script src="/static/MathJax.js?config=TeX-AMS_CHTML-full,Safe"></script>
{% endmacro %}"""


@dataclass(frozen=True)
class Pace:
    """The median wait for the next answer, and the mean number of keys pressed for one.

    The letters of the comment, which is typed once on each side, are not counted.
    """

    milliseconds: float
    keys: float


def written_answer(rng: random.Random) -> str:
    return " ".join(rng.choice(line) for line in PHRASES)


def with_answer(path: Path, answer: str) -> bytes:
    notebook = json.loads(path.read_bytes())
    for cell in notebook["cells"]:
        if nbgrader_metadata(cell).get("grade_id") == QUESTION:
            cell["source"] = answer
    return json.dumps(notebook).encode()


def graded_class(folder: Path, students: int) -> Path:
    root, rng = simulated_course(folder, NAME, students), random.Random(0)
    for path in sorted(root.glob(f"submitted/*/{NAME}/*.ipynb")):
        path.write_bytes(with_answer(path, written_answer(rng)))
    subprocess.run([BIN / "clements", "grade", NAME], cwd=root, check=True, stdout=sys.stderr)
    return root


def grow(root: Path, students: int) -> None:
    """Add students who have the first one's code and scores, which is quicker than grading them."""
    course, rng = Course.open(root), random.Random(1)
    with open_gradebook(course) as book:
        first, *others = standings(course, book, NAME, verdicts=False).values()
        scores = {cell: None if m.by_hand else m.score for (_, cell), m in first.marks.items()}
        digest = work_digest(course, NAME, first.student)
        store = Store(book, NAME, Basis.of(course, find_assignment(book, NAME)), rerun=False)
        copy = course.autograded(NAME, first.student) / f"{NAME}.ipynb"
        template = with_answer(copy, "@answer@")
        for number in range(len(others) + 1, students):
            student, answer = f"added-{number:04}", written_answer(rng)
            course.submitted(NAME, student).mkdir(parents=True)
            for file in course.submitted(NAME, first.student).iterdir():
                os.link(file, course.submitted(NAME, student) / file.name)
            notebook = template.replace(b'"@answer@"', json.dumps(answer).encode())
            course.write(course.autograded(NAME, student) / copy.name, notebook)
            graded = Graded(b"", scores, {QUESTION: answer})
            store.save([(Work(student, first.timestamp, digest), Result({NAME: graded}))])


def marks() -> list[tuple[list[str], bool]]:
    """For each answer: the guide's lines that it earns, and whether it gets the usual comment."""
    usual = ("123", "12", "123", "13", "1", "")
    earned = [list(usual[number % len(usual)]) for number in range(MARKED)]
    return [(lines, "3" not in lines) for lines in earned]


def press(page: Page, keys: list[str]) -> int:
    for key in keys:
        page.keyboard.press(key)
    return len(keys)


def on_marking_page(page: Page, server: Server) -> tuple[Pace, float]:
    """Also the seconds until the first answer, for which every notebook is read."""
    os.sync()  # Or a save would wait for the disk to take the class that was just written.
    began = time.perf_counter()
    page.goto(server.first, timeout=0)
    page.wait_for_selector("#score")
    first, waits, keys = time.perf_counter() - began, [], 0
    for lines, commented in marks():
        keys += press(page, ["a"] if len(lines) == POINTS else lines or ["0"])
        if commented:
            keys += press(page, ["q"] if page.locator(".offered").count() else ["c", *COMMENT])
        page.evaluate(
            "() => { const old = panel.dataset.answer;"
            "window.waited = timeUntil(() => panel.dataset.answer !== old) }"
        )
        keys += press(page, ["Enter"])
        waits.append(page.evaluate("waited"))
        assert page.inner_text("#status").startswith(f"Saved {len(lines)} /")
    return Pace(statistics.median(waits), (keys - len(COMMENT)) / MARKED), first


def in_formgrader(page: Page, server: Server, root: Path) -> Pace:
    course = Course.open(root)
    with open_gradebook(course) as book:
        everyone = standings(course, book, NAME).values()
    start = min(one.notebook_ids[NAME] for one in everyone)
    page.goto(f"{server.url}formgrader/submissions/{start}/")
    page.evaluate("waited")
    page.focus(f"#{QUESTION}")
    waits, keys = [], 0
    comment = [*COMMENT, "Control+a", "Control+c"]  # Typed once, as on our page, and then pasted.
    for lines, commented in marks():
        assert page.evaluate("document.activeElement.id") == QUESTION
        keys += press(page, [str(len(lines))])
        if commented:  # From the score, Tab leads to extra credit and then to the comment.
            keys += press(page, ["Tab", "Tab", *comment])
            assert page.input_value(f"#{QUESTION}-comment") == COMMENT
            comment = ["Control+v"]
        with page.expect_event("domcontentloaded"):
            keys += press(page, ["Control+."])
        waits.append(page.evaluate("waited"))
    return Pace(statistics.median(waits), (keys - len(COMMENT)) / MARKED)


def with_local_mathjax(folder: Path) -> dict[str, str]:
    """The environment of a server whose formgrader takes MathJax from this machine."""
    if not MATHJAX.is_dir():
        raise SystemExit("Formgrader needs a local MathJax: apt-get install libjs-mathjax.")
    templates = folder / "nbconvert" / "templates" / "formgrade"
    templates.mkdir(parents=True)
    (templates / "mathjax.html.j2").write_text(LOCAL_MATHJAX)
    static = {"ServerApp": {"extra_static_paths": [str(MATHJAX)]}}
    (folder / "jupyter_server_config.json").write_text(json.dumps(static))
    return {"JUPYTER_PATH": str(folder), "JUPYTER_CONFIG_PATH": str(folder)}


def figures(folder: Path, students: int = CLASS, many: int = 2000) -> dict[str, float]:
    if not 2 * MARKED < students < many - MARKED:
        raise SystemExit(f"Give over {2 * MARKED} students, and then a larger class.")
    environment = with_local_mathjax(folder / "jupyter")
    root = graded_class(folder, students)
    with marking_server(root, "ta", NAME, **environment) as server, sync_playwright() as playwright:
        page = chromium(playwright, server).new_page(viewport=LAPTOP)
        page.add_init_script(CLOCK)
        page.goto(f"{server.url}marking/?token={server.token}")
        theirs = in_formgrader(page, server, root)
        with open_gradebook(Course.open(root)) as book:  # So that ours has to be typed too.
            for notebook in book.notebook_submissions(NAME, NAME):
                book.find_comment(QUESTION, NAME, NAME, notebook.student.id).manual_comment = None
            book.db.commit()
        ours, first = on_marking_page(page, server)
        page.goto("about:blank")
        grow(root, many)
        large, first_large = on_marking_page(page, server)
    return {
        "marking_ms": ours.milliseconds,
        "formgrader_ms": theirs.milliseconds,
        "times_sooner": theirs.milliseconds / ours.milliseconds,
        "marking_keys": ours.keys,
        "formgrader_keys": theirs.keys,
        "marking_ms_large": large.milliseconds,
        "first_answer_seconds": first,
        "first_answer_seconds_large": first_large,
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for label, figure in figures(Path(scratch), *map(int, sys.argv[1:])).items():
            print(f"{label:<28}{figure:8.1f}")
