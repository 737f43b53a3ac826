"""Whatever one notebook holds, its page is bounded and the rest of the class gets feedback."""

import base64
import itertools
import os

import pytest
from bs4 import BeautifulSoup
from gradebook_support import QUESTION, grade, page, picture
from markupsafe import escape

from benchmarks import ordinary
from clements.limits import MB
from clements.pages import workers
from clements.pages.html import escaped_quickly
from clements.pages.markdown import markdown
from clements.submission.sanitize import Sanitizer
from support import (
    NAME,
    RIGHT,
    answered,
    cell_named,
    code,
    copy_course,
    feedback,
    mark,
    prose,
    submit,
)
from term.term_support import told, words

pytestmark = pytest.mark.xdist_group("pages")

LETTERS = "abcdefghijklmnopqrstuvwxyz"
DOUBLING = "".join(
    rf"\def\{outer}{{\{inner}\{inner}\{inner}}}" for inner, outer in itertools.pairwise(LETTERS)
)
SMALL, LARGE, PHOTO = picture(84), picture(500), picture(300, kind="jpeg")
ANSWERS = {
    "macros": (rf"$\def\a{{x}}{DOUBLING}\z$", {}),
    "repeats": ("![](attachment:a.png) " * 4500, {"a.png": {"image/png": LARGE}}),
    "repeats_briefly": ("![](attachment:a)" * 200, {"a": {"image/png": LARGE}}),
    "jupyter": ("See ![image.png](attachment:image.png)", {"image.png": {"image/png": SMALL}}),
    "named": ("![a (1)](attachment:a%20(1).jpg)", {"a (1).jpg": {"image/jpeg": PHOTO}}),
    "tagged": ('<img src="attachment:a.png" width=200>', {"a.png": {"image/png": SMALL}}),
    "colab": (f"See ![image.png](data:image/png;base64,{LARGE})", {}),
    "formulas": (r"$\text{recall<target}$ and $\text{<h1>x</h1>}$", {}),
}


@pytest.fixture(scope="module")
def written(starter, tmp_path_factory):
    root = copy_course(starter, tmp_path_factory.mktemp("pages") / "course")
    for student, (text, attachments) in ANSWERS.items():
        notebook = answered(root, RIGHT | {QUESTION: text})
        cell_named(notebook, QUESTION)["attachments"] = attachments
        figure = {"output_type": "display_data", "data": {"image/jpeg": PHOTO}}
        notebook["cells"].append(code("photo") | {"outputs": [figure]})
        submit(root, student, notebook)
    assert f"Wrote feedback for {len(ANSWERS)}" in grade(root)
    return root


def answer(course, student):
    return page(course, student).find(id=QUESTION)


def test_macros_are_shown_as_text(written):
    assert answer(written, "macros").code.text.replace("\u200b", "") == ANSWERS["macros"][0]


@pytest.mark.parametrize("definition", [r"\def\a{\a\a}", r"\newcommand{\a}{\a\a}"])
def test_so_are_a_ta_s(definition):
    assert f"<code>${definition}" in markdown(rf"${definition}\a$")


@pytest.mark.parametrize("student", ["repeats", "repeats_briefly"])
def test_a_picture_used_without_end_makes_a_bounded_page_and_notebook(written, student):
    html = feedback(written, student)
    assert LARGE in html and len(html) < 3 * MB
    notebook = (written / "autograded" / student / NAME / f"{NAME}.ipynb").read_text()
    assert notebook.count("](attachment:") <= 2  # Formgrader makes a copy for each.


def test_markdown_bounds_pictures_by_itself():
    html = markdown("![](attachment:a)" * 500, {"a": {"image/png": LARGE}})
    assert 1 <= html.count(LARGE) <= 2


@pytest.mark.parametrize(
    ("student", "shown"),
    [("jupyter", SMALL), ("named", PHOTO), ("tagged", SMALL), ("colab", LARGE)],
    ids=lambda value: value[:7],
)
def test_a_pasted_picture_is_a_picture(written, student, shown):
    card = answer(written, student)
    assert card.img["src"].partition(";base64,")[2] == shown
    assert len(words(card)) < 100


def test_a_figure_may_be_a_jpeg(written):
    assert page(written, "macros").img["src"] == f"data:image/jpeg;base64,{PHOTO}"


def test_text_in_a_formula_stays_text(written):
    for card in (
        answer(written, "formulas"),
        BeautifulSoup(markdown(ANSWERS["formulas"][0], tags_are_text=True), "html.parser"),
    ):
        assert [part.text for part in card.select("mtext")] == ["recall<target", "<h1>x</h1>"]
        assert not card.h1


@pytest.mark.parametrize("fence", ["$$", ""])
@pytest.mark.parametrize("environment", ["aligned", "align", "align*", "split", "eqnarray"])
def test_aligned_equations_are_rows_and_columns(fence, environment):
    text = rf"{fence}\begin{{{environment}}} a_i &= b_i \\ c &< d \end{{{environment}}}{fence}"
    rows = BeautifulSoup(markdown(text), "html.parser").select("mtr")
    assert [[cell.text for cell in row] for row in rows] == [["ai", "=bi"], ["c", "<d"]]


def test_prices_and_code_are_no_formulas():
    assert "<math" not in markdown(r"It costs $5 or $6. `$x$`") + markdown(r"\$x\$")
    for formula in ("$ x_1 $", r"$\eta $", "$0.5 $ or so", "$a +\nb$"):
        assert "<math" in markdown(formula)


def test_a_student_s_line_break_is_one_and_no_other_tag_is():
    source, _ = Sanitizer(100).markdown("a<br>b<br onclick=x><h1>c", {})
    assert [tag.name for tag in BeautifulSoup(markdown(source), "html.parser")()] == ["p", "br"]


def test_a_link_runs_no_script():
    html = markdown("[a](javascript:alert(1)) [b](data:text/html,x) [c](https://example.org)")
    assert html.count("href") == 1


def spin():
    while True:
        pass


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        (spin, "it takes over 1 s"),
        (lambda: bytearray(2000 * MB), "MB of memory"),
        (lambda: "x" * 51 * MB, "it is over 50 MB"),
        (lambda: os._exit(1), "its worker died"),
        (lambda: 1 / 0, "ZeroDivisionError"),
    ],
    ids=["time", "memory", "size", "death", "error"],
)
def test_a_page_that_fails_holds_up_nobody(written, tmp_path, monkeypatch, trouble, cause):
    """No known notebook gets this far, so the trouble is put into the forked worker."""
    course, render = copy_course(written, tmp_path / "course"), workers.feedback_html

    def troubled(path, standing):
        return trouble() if standing.student == "jupyter" else render(path, standing)

    for student in ("jupyter", "macros"):
        mark(course, student, 1, "A remark.")
    with monkeypatch.context() as patched:
        patched.setattr(workers, "feedback_html", troubled)
        patched.setattr(workers, "PAGE_SECONDS", 1)
        said = grade(course, "--student", "jupyter", "--student", "macros", check=False)
    assert "feedback jupyter: The notebook cannot be shown" in said and cause in said
    assert "could not be shown" not in told(course, "macros")
    for shown in (told(course, "jupyter"), told(course, "macros")):
        assert "9 / 10" in shown and "A remark." in shown
    assert "Wrote feedback for 1" in grade(course, "--student", "jupyter")
    assert answer(course, "jupyter").img


def test_an_assignment_s_own_pictures_are_inside_the_page(course):
    name = ordinary.NAME
    links = '![a](my%20diagram.png) <img src="./figures/b.png"> ![secret](../../../x.png)'
    attached = prose("![c](attachment:c.png)") | {"attachments": {"c.png": {"image/png": SMALL}}}
    ordinary.write_course(course, [prose(links), attached, *ordinary.source_cells()[:4]], 0)
    (course / "source" / name / "figures").mkdir()
    for path in (f"source/{name}/my diagram.png", f"source/{name}/figures/b.png", "x.png"):
        (course / path).write_bytes(base64.b64decode(SMALL))
    submit(course, "ann", answered(course, {}, name), name=name)
    grade(course, name=name)
    shown = f"data:image/png;base64,{SMALL}"
    sources = [image.get("src") for image in page(course, "ann", name).select("img")]
    assert sources == [shown, shown, None, shown]


@pytest.mark.parametrize("sign", "<>&'\"")
def test_a_forged_picture_stays_within_its_attribute(sign):
    assert escaped_quickly("iVBO+/=") == "iVBO+/="
    assert escaped_quickly(f"iVBO{sign}") == escape(f"iVBO{sign}") != f"iVBO{sign}"
