"""A week on Canvas and on Moodle, through the commands alone, with simulated students.

What goes back is read by the rules of each system's importer, as its source states them.
"""

import csv
import io
import json
import re

import nbformat
import pytest
from lms_support import (
    command,
    handout,
    outputs,
    run_without_clements,
    saved_by_colab,
    snapshot,
    unzipped,
    zipped,
)

from benchmarks import ordinary
from clements.lms import canvas_feedback
from support import FULL, NAME, RIGHT, answered, code, feedback, mark, submit, totals

WRONG = RIGHT | {"centered": "def centered(X):\n    return X - X.mean()"}
SETTINGS = f"""timezone = "America/New_York"
[late]
percent_per_day = 10
[assignments.{NAME}]
due = "2027-03-12 23:59"
"""
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,HW3: The Perceptron (88123),Quiz 1 (88100),Current Score
    Points Possible,,,,,20.00,5.00,(read only)
"Løvås, Ada",101,,ada,A,,4.00,80
"Unit_2, Artoo",102,,r2,A,,,
"李, 明",103,,li,A,,,
"Doe, Sam",104,,sam,A,EX,,
"Roe, Kim",105,,kim,A,11.00,,
"Poe, Lou",106,,lou,A,,,
"""


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def canvas_reads(filename):
    """The user and the attachment, as Assignment#infer_comment_context_from_filename has them."""
    pieces = filename.rpartition("/")[2].split("_")
    if pieces[-1].startswith("link") or filename.startswith("._"):
        return None
    return tuple(piece for piece in pieces if re.fullmatch("[0-9]+", piece))[:2]


def canvas_imports(*paths):
    """Grades by column id and user, as GradebookImporter has them. A blank is a new grade too."""
    grades = {}
    for header, points, *students in map(rows, paths):
        assert "Student" in header[0] and "ID" in header[1] and "Section" in header[4]
        assert "Points Possible" in points[0]
        for index, heading in enumerate(header[5:], 5):
            known = re.fullmatch(r".* \((\d+)\)", heading)
            column = grades.setdefault(known[1] if known else f"new {heading}", {})
            column |= {"points": points[index]} | {row[1]: row[index] for row in students}
    return grades


def moodle_reads(path, participants):
    """The participant and file name, as is_valid_filename_for_import has them."""
    parts = path.split("/")
    while parts and not path.rpartition("/")[2].startswith((".", "~")):
        info = parts.pop(0).split("_", 4)
        if len(info) >= 4 and info[1] in participants and info[2:4] == ["assignsubmission", "file"]:
            return info[1], "/".join([*(info[4:] or [""]), *parts])
    return None


def test_a_week_on_canvas(course, tmp_path, monkeypatch):
    monkeypatch.setattr(canvas_feedback, "BATCH", 1)  # For several workers and batches.
    (course / "clements.toml").write_text(SETTINGS)
    (course / "canvas.csv").write_text(CANVAS)
    command(course, "roster", "canvas.csv")
    wrong = handout(course, WRONG)
    wrong["cells"].append(code("my_scratch = 1") | {"id": "mine", "execution_count": None})
    halves = [{"output_type": "stream", "name": "stdout", "text": "\ud83d"}]  # Of an emoji.
    wrong["cells"].append(code("# \ud83d") | {"id": "cut", "execution_count": 1, "outputs": halves})
    right, own_zip = saved_by_colab(handout(course)), io.BytesIO()
    download = {
        f"løvåsada_101_901_Copy of {NAME}.ipynb": saved_by_colab(wrong),
        "unit_2_artoo_LATE_102_902_my_links.ipynb": right,
        "李明_103_903_hw.zip": zipped(own_zip, {"hw/a.ipynb": right}).getvalue(),
        "doesam_104_904_a.ipynb": right,
        "poelou_106_906_a.ipynb": right[:500],
    }
    collect = "collect", NAME, zipped(tmp_path / "submissions.zip", download)
    assert "LATE: r2" in command(course, *collect)
    command(course, "grade", NAME, code=1)
    for student in ("ada", "r2", "li", "sam"):
        mark(course, student, 2, "It costs $5, or <b>$6</b>.\n\nSee me." * (student == "ada"))
    assert "4 awaiting its submission time" in command(course, "export", "--format", "canvas")
    assert canvas_imports(course / "grades-canvas.csv") == {"88123": {"points": "20"}}

    (course / "times.csv").write_text("r2,2027-03-13 08:00\n")
    (course / "clements.toml").write_text(SETTINGS + "waive_untimed = true\n")
    assert "LATE count as on time" in command(course, *collect, code=1)
    command(course, *collect, "--times", "times.csv")
    assert "not graded yet): r2" in command(course, "return", NAME, "--to", "back.zip")
    command(course, "grade", NAME, code=1)
    assert "needs attention): lou" in command(course, "return", NAME, "--to", "back.zip")
    back = {canvas_reads(name): content for name, content in unzipped(course / "back.zip").items()}
    assert set(back) == {("101", "901"), ("102", "902"), ("103", "903"), ("104", "904")}
    assert list(unzipped(io.BytesIO(back["103", "903"]))) == [f"{NAME}.ipynb"]
    assert "Late penalty" in back["102", "902"].decode()

    notebook = json.loads(back["101", "901"])
    nbformat.validate(notebook)
    sources = ["".join(cell["source"]) for cell in notebook["cells"]]
    assert "7 / 10" in sources[0] and "my_scratch = 1" in sources
    card, call = sources[sources.index(WRONG["centered"]) + 1 :][:2]
    hint = re.search(r'<p class="callout hint">.*?</p>', feedback(course, "ada"))[0]
    assert hint in card and "0 / 3" in card and "\ncentered(np.array(" in call
    assert "See me" in sources[sources.index(RIGHT["question-negative"]) + 1]
    assert not re.search("HIDDEN|Model answer|Marking guide|staff|<b>", "".join(sources))
    (empty := tmp_path / "empty").mkdir()
    ran = run_without_clements(notebook, empty)
    assert {error["ename"] for error in outputs(ran, "error")} == {"CheckFailed"}
    assert ran.cells[sources.index(call)].outputs[0].output_type == "execute_result"

    assert "sam has EX, not 20" in command(course, "export", "--format", "canvas")
    expected = {"points": "20", "101": "14", "102": "18", "103": "20"}
    assert canvas_imports(course / "grades-canvas.csv") == {"88123": expected}

    # Ada mends the returned notebook, and hands that in. Li's grade is changed in Canvas.
    notebook["cells"][sources.index(WRONG["centered"])]["source"] = RIGHT["centered"]
    again = {"løvåsada_101_950_a-1.ipynb": json.dumps(notebook)}
    command(course, "collect", NAME, zipped(tmp_path / "again.zip", again))
    command(course, "grade", NAME, code=1)
    command(course, "return", NAME, "--to", "back.zip", "--student", "ada")
    ((name, content),) = unzipped(course / "back.zip").items()
    assert name in again and b"10 / 10" in content and b"7 / 10" not in content
    today = CANVAS.replace("ada,A,", "ada,A,14.00").replace("li,A,", "li,A,17.00")
    (course / "today.csv").write_text(today)
    command(course, "export", "--format", "canvas", "--into", "today.csv")
    expected = {"points": "20", "101": "20", "102": "18"}
    assert canvas_imports(course / "grades-canvas.csv") == {"88123": expected}
    command(course, "export", "--format", "canvas", "--overwrite")
    expected |= {"103": "20", "104": "20"}
    assert canvas_imports(course / "grades-canvas.csv") == {"88123": expected}


PARTICIPANTS = """First name,Last name,Email address
Ada,Løvås,ada@example.edu
Artoo,Unit_2,r2@example.edu
Kim,Roe,kim@example.edu
Lou,Poe,lou@example.edu
"""
WORKSHEET = """\ufeffIdentifier,"Full name","Email address",Status,Grade,"Maximum Grade",\
"Grade can be changed","Last modified (submission)","Last modified (grade)","Feedback comments"
"Participant 71","Ada Løvås",ada@example.edu,Submitted,,50.00,Yes,\
"Friday, 12 March 2027, 11:58 PM",-,"Well begun,
Ada."
"Participant 72","Artoo Unit_2",r2@example.edu,Submitted,,50.00,Yes,\
"Sunday, 14 March 2027, 12:30 AM",-,
"Participant 73","Kim Roe",kim@example.edu,"No submission",40.00,50.00,Yes,-,\
"Monday, 8 March 2027, 9:00 AM",
"Participant 74","Lou Poe",lou@example.edu,"No submission",,50.00,Yes,-,-,
"""


def test_a_week_on_moodle(course, tmp_path):
    (course / "clements.toml").write_text(SETTINGS)
    (course / "participants.csv").write_text(PARTICIPANTS)
    (course / "worksheet.csv").write_text(WORKSHEET)
    command(course, "roster", "participants.csv")
    right, wrong = (saved_by_colab(handout(course, answers)) for answers in (RIGHT, WRONG))
    download = {
        f"Ada Løvås_71_assignsubmission_file/{NAME}.ipynb": wrong,
        f"Artoo Unit 2_72_assignsubmission_file/{NAME} (1).ipynb": right,
    }
    path = zipped(tmp_path / "ML-HW3-17.zip", download)
    command(course, "collect", NAME, path, "--worksheet", "worksheet.csv")
    (course / "times.csv").write_text("id,time\nlou,2027-03-12 10:00\n")
    emailed = zipped(tmp_path / "mail.zip", {"lou.ipynb": right})
    command(course, "collect", NAME, emailed, "--times", "times.csv")
    command(course, "grade", NAME)
    assert totals(course) == {"ada": FULL - 3, "r2": FULL, "lou": FULL}
    for student in ("ada", "r2", "lou"):
        mark(course, student, 2, f"For {student} alone.")

    command(course, "return", NAME, "--to", "back.zip")
    numbers = {"71": "ada", "72": "r2", "73": "kim", "74": "lou"}
    back = {
        moodle_reads(name, numbers): page for name, page in unzipped(course / "back.zip").items()
    }
    assert set(back) == {(number, f"/{NAME}_feedback.html") for number in ("71", "72", "74")}
    for (number, _), page in back.items():
        assert f"For {numbers[number]} alone." in page.decode()

    assert "Upload grading worksheet" in command(course, "export", NAME, "--format", "moodle")
    header, *students = rows(course / "grades-moodle.csv")
    assert "Feedback comments" not in header  # A blank there would erase Ada's.
    needed = [header.index(name) for name in ("Identifier", "Grade", "Last modified (grade)")]
    assert [[row[index] for index in needed] for row in students] == [
        ["Participant 71", "35", "-"],
        ["Participant 74", "50", "-"],
        ["Participant 72", "40", "-"],  # Two days late.
    ]
    (course / "other.csv").write_text(WORKSHEET.replace("Participant 7", "Participant 9"))
    export = "export", NAME, "--format", "moodle", "--into", "other.csv"
    assert "is not the worksheet" in command(course, *export, code=1)
    # A gradebook does not renew the worksheet, by which these grades go.
    (course / "other.csv").write_text(f"Email address,Assignment: {NAME} (Real)\na@example.edu,1\n")
    assert "today's worksheet" in command(course, *export, code=1)
    (course / "other.csv").write_text(
        WORKSHEET.replace("edu,Submitted,,", "edu,Submitted,9.00,", 1)
    )
    assert "ada has 9.00, not 35" in command(course, *export)
    assert [row[0][-2:] for row in rows(course / "grades-moodle.csv")[1:]] == ["74", "72"]


@pytest.mark.parametrize(
    ("handed_in", "returned", "said"),
    [
        ("7-5 - Ada Løvås - Mar 12, 2027 135 PM/a.ipynb", None, "Add Feedback Files"),
        ("HW_ada_attempt_2027-03-11-09-00-00_a.ipynb", "ada", "Blackboard has no bulk upload"),
        ("ada.ipynb", "ada", "no bulk upload"),
    ],
)
def test_other_platforms(course, tmp_path, handed_in, returned, said):
    (course / "class.csv").write_text(PARTICIPANTS)
    command(course, "roster", "class.csv")
    download = zipped(tmp_path / "in.zip", {handed_in: json.dumps(handout(course))})
    command(course, "collect", NAME, download)
    assert "not graded yet" in command(course, "return", NAME, code=1)
    assert not list(course.glob("*.zip"))
    command(course, "grade", NAME)
    assert said in command(course, "return", NAME)
    path = f"{returned or handed_in.partition('/')[0]}/{NAME}_feedback.html"
    assert unzipped(course / f"{NAME}-feedback.zip") == {path: feedback(course, "ada").encode()}
    command(course, "return", NAME, "--to", "out")
    assert (course / "out" / path).read_text() == feedback(course, "ada")


def test_an_ordinary_assignments_hidden_tests_are_not_returned(course, tmp_path):
    ordinary.write_course(course, ordinary.source_cells(), students=0)
    (course / "canvas.csv").write_text(CANVAS)
    command(course, "roster", "canvas.csv")
    released = answered(course, {}, ordinary.NAME)
    download = zipped(tmp_path / "in.zip", {"ada_101_901_a.ipynb": json.dumps(released)})
    command(course, "collect", ordinary.NAME, download)
    command(course, "grade", ordinary.NAME)
    command(course, "return", ordinary.NAME, "--to", "back.zip")
    back = json.loads(unzipped(course / "back.zip")["ada_101_901_a.ipynb"])
    nbformat.validate(back)
    graded = course / "autograded" / "ada" / ordinary.NAME / f"{ordinary.NAME}.ipynb"
    assert "HIDDEN" in graded.read_text() and "HIDDEN" not in json.dumps(back)
    own = [cell["source"] for cell in back["cells"] if "clements-feedback" not in cell["source"]]
    assert own == [cell["source"] for cell in released["cells"]]


@pytest.fixture
def two_weeks(course):
    """Ada has both grades, and Artoo and Li one each."""
    (course / "canvas.csv").write_text(CANVAS)
    command(course, "roster", "canvas.csv")
    command(course, "new", "hw1")
    command(course, "build", "hw1")
    for name, students in {NAME: ("ada", "r2"), "hw1": ("ada", "li")}.items():
        for student in students:
            answers = {key: text for key, text in RIGHT.items() if "question" not in key}
            submit(course, student, answered(course, answers, name), name=name)
        command(course, "grade", name)
    return course


def test_no_export_holds_a_blank(two_weeks):
    assert "Upload all 3 files" in command(two_weeks, "export", "--format", "canvas")
    assert canvas_imports(*two_weeks.glob("grades-canvas*")) == {
        "88123": {"points": "20", "101": "16", "102": "16"},
        "new hw1": {"points": "10", "101": "8", "103": "8"},
    }
    command(two_weeks, "export", NAME, "--format", "moodle")
    assert [row[1::3] for row in rows(two_weeks / "grades-moodle.csv")] == [
        ["Username", NAME],
        ["ada", "80"],  # A new item is out of 100.
        ["r2", "80"],
    ]

    settings = two_weeks / "clements.toml"
    settings.write_text(f"[assignments.{NAME}]\nlms_points = 5\n[assignments.hw1]\n")
    command(two_weeks, "export", NAME, "--format", "moodle", "--overwrite")
    assert rows(two_weeks / "grades-moodle.csv")[1][-1] == "4"
    export = "export", "hw1", "--format", "canvas", "--overwrite"
    settings.write_text('[assignments.hw1]\nlms_column = "Quiz 2"\n')
    assert "'Quiz 1 (88100)'" in command(two_weeks, *export, code=1)
    settings.write_text('[assignments.hw1]\nlms_column = "quiz 1"\n')
    command(two_weeks, *export)
    expected = {"88100": {"points": "5", "101": "4", "103": "4"}}
    assert canvas_imports(two_weeks / "grades-canvas.csv") == expected
    assert not list(two_weeks.glob("grades-canvas.more-*"))  # They would be out of date.

    (two_weeks / "twice.csv").write_text(CANVAS.replace("Quiz 1", "Perceptron quiz"))
    export = "export", NAME, "--format", "canvas", "--into", "twice.csv"
    assert "set lms_column" in command(two_weeks, *export, code=1)


def test_a_later_export_neither_undoes_a_change_nor_loses_a_grade(two_weeks):
    export, path = ("export", NAME, "--format", "canvas"), two_weeks / "grades-canvas.csv"

    def exported(**held):
        today = CANVAS
        for student, grade in held.items():
            today = today.replace(f"{student},A,", f"{student},A,{grade}")
        (two_weeks / "today.csv").write_text(today)
        command(two_weeks, *export, "--into", "today.csv")
        return {row[3]: row[5] for row in rows(path)[2:]}

    assert "Error" in command(two_weeks, *export, "--to", "no/folder.csv", code=1)
    command(two_weeks, *export)
    before = snapshot(two_weeks)
    assert "--into" in command(two_weeks, *export, code=1)
    assert "only what is new: hw1" in command(two_weeks, *export, "hw1", code=1)
    assert snapshot(two_weeks) == before
    weekly = "export", "--format", "canvas"
    assert f"Left out, as exported before: {NAME}." in command(two_weeks, *weekly)
    assert rows(path)[0][5:] == ["hw1"]
    assert "--into" in command(two_weeks, *weekly, code=1)

    assert exported() == {"ada": "16", "r2": "16"}  # The first file was never imported.
    mark(two_weeks, "ada", 2, "")
    assert exported(ada="16.00", r2="12.00") == {"ada": "20"}
    assert exported(ada="16.00", r2="12.00") == {"ada": "20"}  # Nor was that one.
    assert exported(ada="20.00", r2="EX") == {"ada": "20"}
    assert exported(ada="16.00", r2="16.00") == {"r2": "16"}  # Someone has set hers back.

    (two_weeks / "section.csv").write_text(re.sub(".*,ada,.*\n", "", CANVAS))
    assert "lacks them: ada" in command(two_weeks, *export, "--into", "section.csv")
    assert canvas_imports(path) == {"88123": {"points": "20", "102": "16"}}

    (two_weeks / "collected" / "exported-canvas.json").unlink()
    (two_weeks / "collected" / "exported.json").write_text(json.dumps({NAME: {"ada": ["14"]}}))
    assert "--into" in command(two_weeks, *export, code=1)
    assert exported(ada="14.00") == {"ada": "20", "r2": "16"}
