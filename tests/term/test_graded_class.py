"""Export, the report and marking, on one simulated class that is graded once."""

import json
import re
import shutil
import subprocess
import sys

import pytest
import sqlalchemy as sql
from term_support import command, configure, exported, reported, table, told, words

from benchmarks import ordinary
from support import (
    NAME,
    RIGHT,
    answered,
    cell_named,
    clements,
    copy_course,
    gradebook,
    mark,
    nbgrader,
    submit,
)

pytestmark = pytest.mark.xdist_group("graded_class")

MARKUP = "<img src=x onerror=alert(1)><script>alert(1)</script>"
ESSAY = {"grade": True, "solution": True, "points": 5}
PLANTED = [  # The median for the mean, written in three ways.
    "def centered(X):\n    return X - np.median(X, axis=0)",
    "def centered(X):\n    return X - np.percentile(X, 50, axis=0)",
    "def centered(X):\n    return np.array([c - np.median(c) for c in X.T]).T",
]
CLASS = {
    "right": {},
    "copier": {"centered": "def centered(X):\n    # Mine.\n    return X - X.mean(axis=0)"},
    "named1": {"margins": "def margins(X, y, w):\n    return X @ w"},
    "named2": {"margins": "def margins(X, y, w):\n    return np.dot(X, w)"},
    "markup": {"centered": f"def centered(X):\n    raise ValueError('</pre>{MARKUP}')"},
    "other": {"centered": "def centered(X):\n    return X - X.max(axis=0)"},
} | {f"planted{n}": {"centered": source} for n, source in enumerate(PLANTED)}
ROSTER = f"""id,first_name,last_name,email,lms_user_id
right,Zoë,"Simulated, Jr.",r@example.edu,51
absent,=1+1,True,,
markup,{MARKUP},-,,
"""


@pytest.fixture(scope="module")
def graded_once(starter, tmp_path_factory):
    root = copy_course(starter, tmp_path_factory.mktemp("class") / "course")
    (root / "class.csv").write_text(ROSTER)
    command(root, "roster", "class.csv")
    for student, answers in CLASS.items():
        submit(root, student, answered(root, RIGHT | answers))
    submit(root, "idle", answered(root, {}), timestamp="")
    submit(root, "broken", {"<img src=x>.ipynb": "no notebook"})
    clements(root, "grade", NAME, check=False)
    mark(root, "right", 1.5)
    submit(root, "newcomer", answered(root))
    return root


@pytest.fixture
def graded(graded_once, tmp_path):
    return copy_course(graded_once, tmp_path / "course")


def test_only_a_final_grade_is_a_number(graded):
    expected = dict.fromkeys(CLASS, "awaiting a manual mark") | {"right": 9.5, "idle": 0}
    expected |= {"absent": "not submitted", "broken": "needs attention"}
    assert exported(graded) == expected | {"newcomer": "not graded yet"}


def test_a_resubmission_is_not_graded_yet_even_without_a_timestamp(graded):
    submit(graded, "right", answered(graded), "2027-01-02 12:00:00.000000 UTC")
    submit(graded, "idle", answered(graded), timestamp="")
    found = exported(graded)
    assert found["right"] == found["idle"] == "not graded yet"
    assert "idle, newcomer, right" in words(reported(graded).select_one(".ungraded"))


def test_an_extension_granted_in_advance_is_no_submission(graded):
    with gradebook(graded) as book:
        book.add_submission(NAME, "absent")
        book.grant_extension(NAME, "absent", days=1)
    assert exported(graded)["absent"] == "not submitted"


def test_names_stay_text(graded):
    command(graded, "export")
    names = {
        r["student_id"]: (r["first_name"], r["last_name"]) for r in table(graded / "grades.csv")
    }
    assert names["absent"] == ("'=1+1", "'True")
    assert names["right"] == ("Zoë", "Simulated, Jr.")
    assert (graded / "grades.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_canvas(graded):
    assert "1 needs attention, 1 not graded yet" in command(graded, "export", "--format", "canvas")
    lines = (graded / "grades-canvas.csv").read_text().splitlines()
    assert lines[:2] == [
        f"Student,ID,SIS User ID,SIS Login ID,Section,{NAME}",
        "Points Possible,,,,,10",
    ]
    assert {'"Simulated, Jr., Zoë",51,,right,,9.5', "idle,,,idle,,0"} < {*lines}
    assert not any(line.endswith(",") for line in lines)  # A blank would erase a grade.


def test_moodle(graded):
    command(graded, "export", "--format", "moodle")
    rows = {row["Username"]: row for row in table(graded / "grades-moodle.csv")}
    assert (rows["right"]["Email address"], rows["right"][NAME]) == ("r@example.edu", "95")
    assert "broken" not in rows
    assert rows["idle"][NAME] == "0"


def test_nbgrader_export_keeps_its_options(graded):
    chosen = "--student", "['right', 'newcomer']", "--assignment", f"['{NAME}']"
    nbgrader(graded, "export", "--to", "some.csv", *chosen)
    scores = {row["student_id"]: row["score"] for row in table(graded / "some.csv")}
    assert scores == {"newcomer": "", "right": "9.5"}


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["export"], "No assignment has submissions"),
        (["export", "absent"], f"no assignment absent. It has: {NAME}"),
        (["export", NAME, "--to", "grades.xlsx"], "ends in .csv"),
        (["export", NAME, "--to", "absent/grades.csv"], "No such file"),
        (["report", "absent"], "no assignment absent"),
    ],
)
def test_a_refusal_writes_nothing(course, args, message):
    assert message in command(course, *args, check=False)
    assert not [*course.glob("grades*"), *course.glob("reports")]


def test_a_penalty_is_stored_where_nbgrader_reads_it_and_can_be_withdrawn(graded):
    def stored():
        with gradebook(graded) as book:
            return book.find_submission(NAME, "right").late_submission_penalty

    late = f'[late]\npercent_per_day = 25\n[assignments.{NAME}]\ndue = "2027-01-01 11:00Z"\n'
    configure(graded, late + "extensions.rihgt = 1")
    said = command(graded, "grade", NAME, "--student", "right")
    assert "0 graded, 1 unchanged" in said
    assert "names the student rihgt" in said
    assert "names the student rihgt" in words(reported(graded))
    assert (stored(), exported(graded)["right"]) == (2.5, 7)
    assert "7 / 10 Late penalty: −2.5" in told(graded, "right")

    configure(graded, "")
    command(graded, "grade", NAME, "--student", "right")
    assert stored() == 0
    assert "penalty" not in told(graded, "right")


def test_a_planted_mistake_is_one_group(graded):
    groups = reported(graded).select(".unnamed")
    assert [words(group.select_one(".names")).split(" (")[0] for group in groups] == [
        "planted0, planted1, planted2",
        "markup",
        "other",
    ]
    assert groups[0].select_one(".source").text == PLANTED[0]
    assert "Expected" in words(groups[0])


def test_what_the_report_counts(graded):
    page = reported(graded)
    tiles = ["10 autograded", "5 / 8 median on code", "2 needing attention", "8 answers to mark"]
    assert [words(tile) for tile in page.select(".tiles a")] == tiles
    bins = [int(bar.text or 0) for bar in page.select_one(".bins").select("div")]
    assert bins == [1, 0, 0, 0, 0, 0, 5, 2, 0, 0, 2]  # Scores of 0, 5, 6 and 8.
    rates = {row.code.text: row.select("td")[-1].text for row in page.select(".rates tr")}
    assert rates == {"centered": "40%", "margins": "70%", "error_rate": "90%"}
    (named,) = page.select(".named")
    assert re.fullmatch("Labels ignored in margins 2 students .* named1, named2", words(named))
    assert [words(row) for row in page.select(".verbatim tr")] == ["copier 1 of 3 centered"]
    assert words(page.select_one(".attention .names")) == "broken"
    assert "Not submitted: 1 absent" in words(page)


def test_no_student_text_is_active_and_nothing_is_fetched(graded):
    page = reported(graded)
    assert MARKUP in page.select(".unnamed")[1].select_one(".source").text
    assert f"markup ({MARKUP}" in page.get_text()
    assert not page.select("script, img, link, iframe, [src], [onerror]")


def test_links_lead_to_the_marking_page(graded):
    def link():
        (found,) = reported(graded).select(".question a")
        assert found.text == f"{len(CLASS) - 1} to mark"
        return found["href"].removesuffix(f"/{NAME}/{NAME}/question-negative/")

    assert link() == "http://localhost:8888/marking"
    configure(graded, 'formgrader_url = "https://hub.example.edu/services/c/formgrader/"')
    assert link() == "https://hub.example.edu/services/c/marking"
    with (graded / "nbgrader_config.py").open("a") as config:  # As `clements hub setup` does.
        config.write("c.Marking.url = 'https://staff.example.edu/services/c/marking'")
    assert link() == "https://staff.example.edu/services/c/marking"


def test_the_report_counts_written_answers_once_all_are_marked(graded):
    for student in CLASS:
        mark(graded, student, 2)
    shutil.rmtree(graded / "autograded" / "planted0")  # The report needs only the gradebook.
    page = reported(graded)
    assert words(page.select(".tiles a")[1]) == "7 / 10 median"
    assert "none to mark" in words(page.select_one(".question"))
    assert page.select_one(".unnamed .source").text == PLANTED[0]


def test_an_ordinary_assignment_is_reported_by_its_tests(course):
    essay = ordinary.cell("### BEGIN SOLUTION\n1\n### END SOLUTION", "essay", **ESSAY)
    ordinary.write_course(course, [*ordinary.source_cells(), essay], students=0)
    mean = {"mean": "def mean(x):\n    return x.mean()", "essay": "2"}
    for student, answers in (("some", mean), ("none", {})):
        submit(course, student, answered(course, answers, ordinary.NAME), name=ordinary.NAME)
    command(course, "grade", ordinary.NAME)
    page = reported(course, ordinary.NAME)
    rates = {row.code.text: row.select("td")[-1].text for row in page.select(".rates tr")}
    assert (rates["mean-0"], rates["peak-0"]) == ("50%", "0%")
    assert [link.text for link in page.select(".question a")] == ["1 to mark"]
    assert "mistake" not in words(page.body)


def test_a_report_before_any_grading(course):
    assert "Nothing is graded" in words(reported(course))


def test_feedback_does_not_show_an_unmarked_answer_as_zero(graded):
    page = told(graded, "copier")
    assert "8 / 8 so far. Another 2 points are not marked yet" in page
    assert "Question 1 not marked yet" in page
    assert "0 / 2" not in page


def test_written_questions_can_be_ungraded(graded):
    configure(graded, f'[assignments.{NAME}]\nwritten = "ungraded"')
    command(graded, "build", NAME)
    released = json.loads((graded / "release" / NAME / f"{NAME}.ipynb").read_text())
    assert cell_named(released, "question-negative")["metadata"]["nbgrader"]["points"] == 0
    assert "still to mark" not in command(graded, "grade", NAME, check=False)
    found = exported(graded)
    assert (found["copier"], found["planted0"], found["newcomer"]) == (8, 5, 8)
    assert found["right"] == 8  # Its mark of 1.5 is kept, but must not count.
    assert "8 / 8" in told(graded, "copier")
    assert "Question 1 not graded" in told(graded, "copier")
    assert words(reported(graded).select_one(".question")) == "Question 1: negative not graded"


@pytest.mark.parametrize("args", [["export"], ["report", NAME], ["roster", "class.csv"]])
def test_queries_do_not_grow_with_the_class(graded, args):
    def queries(ids, name):
        with gradebook(graded) as book:
            for student in ids:
                book.add_student(student)
                book.add_submission(NAME, student)
        rows = "".join(f"{student},{name}\nnew-{student},{name}\n" for student in ids)
        (graded / "class.csv").write_text("id,name\n" + rows)
        made = []

        def count(*call):
            made.append(call)

        sql.event.listen(sql.Engine, "before_cursor_execute", count)
        try:
            command(graded, *args)
        finally:
            sql.event.remove(sql.Engine, "before_cursor_execute", count)
        return len(made)

    assert 0 < queries(["a", "b"], "Few") == queries([f"s{n}" for n in range(20)], "Many")


def test_help_loads_nothing_heavy():
    program = (
        "import sys; from clements.cli import main\n"
        "for name in ([], ['roster'], ['export'], ['report']):\n"
        "    main([*name, '--help'], standalone_mode=False)\n"
        "sys.exit(sorted({'nbgrader', 'numpy'} & set(sys.modules)) or None)"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
