"""`clements update`, and a new term from an old one."""

import json
import shutil
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clements.authoring import assignment
from clements.authoring.assignment import Assignment, names_in
from clements.authoring.build import build_in_kit
from clements.building import kit, scaffold, update
from clements.building.merge import merge, merge_lines
from clements.course import Course
from clements.gradebook.book import open_gradebook
from lms.lms_support import command, packed_files, snapshot
from support import FULL, NAME, ROOT, answered, copy_course, edit, submit, totals

FIX = "A sentence that the kit added."


@pytest.fixture
def newer(starter, tmp_path, monkeypatch):
    """The folder of the starter assignment, in a kit that the test can change."""
    folder = tmp_path / "kit" / NAME
    shutil.copytree(starter / "assignments" / NAME, folder, ignore=lambda *_: ["seed.txt"])
    shutil.copy(starter / "release" / NAME / f"{NAME}.checks.json", folder)
    for module in (assignment, kit, scaffold, update):
        monkeypatch.setattr(module, "KIT", folder.parent)
    return folder


@pytest.fixture
def course(newer, tmp_path):
    command(tmp_path, "init", "course")
    return tmp_path / "course"


def append(path, text):
    path.write_text(f"{path.read_text()}\n{text}\n")


def retitle(folder, title):
    lesson = folder / "lesson.md"
    edit(lesson, lesson.read_text().splitlines()[0], f"# {title}")


def handed_out(course, name=NAME):
    return (course / "handouts" / f"{name}.ipynb").read_text()


def test_fixes_come_in_beside_the_instructors_edits(course, newer):
    own = course / "assignments" / NAME
    assert f"{NAME}: up to date" in command(course, "update")
    retitle(own, "Week 2")
    (own / "checks.py").write_bytes((own / "checks.py").read_bytes().replace(b"\n", b"\r\n"))
    append(newer / "lesson.md", FIX)
    append(newer / "checks.py", "# A corrected check.")
    for folder in (own, newer):
        (folder / "printed.txt").write_text(f"What `verify` recorded in {folder}")
    (newer / "data").mkdir()
    (newer / "data" / "a.csv").write_text("1")

    before = snapshot(course)
    assert "updated checks.py, data/a.csv, lesson.md" in command(course, "update", "--dry-run")
    assert snapshot(course) == before
    assert "Merged with your edits: lesson.md." in command(course, "update")
    assert FIX in handed_out(course) and "# Week 2" in handed_out(course)
    assert (own / "checks.py").read_bytes() == (newer / "checks.py").read_bytes()
    assert (own / "seed.txt").read_bytes() == before[f"assignments/{NAME}/seed.txt"]
    assert f"{NAME}: up to date" in command(course, "update")
    assert "files/data/a.csv" in packed_files(handed_out(course))

    edit(newer / "lesson.md", FIX, "Its second version.")
    (newer / "data" / "a.csv").unlink()
    command(course, "update")
    assert FIX not in handed_out(course) and "# Week 2" in handed_out(course)
    assert not (course / "release" / NAME / "data" / "a.csv").exists()
    assert "files/data/a.csv" not in packed_files(handed_out(course))


@pytest.mark.parametrize(("side", "title"), [("mine", "Week 2"), ("kit", "Better")])
def test_a_conflict_is_shown_and_waits_for_a_choice(course, newer, side, title):
    retitle(course / "assignments" / NAME, "Week 2")
    retitle(newer, "Better")
    append(newer / "lesson.md", FIX)
    before = snapshot(course)
    said = command(course, "update", code=1)
    assert "lesson.md:1\n    mine | # Week 2\n    kit  | # Better" in said
    assert snapshot(course) == before
    command(course, "update", NAME, "--prefer", side)
    assert f"# {title}" in handed_out(course) and FIX in handed_out(course)
    assert before[f"assignments/{NAME}/lesson.md"] in snapshot(course / "backups").values()


@pytest.mark.parametrize("graded", [False, True])
@pytest.mark.parametrize(
    ("file", "old", "new", "cell"),
    [
        ("lesson.md", "points=2", "points=5", "question-negative"),
        ("lesson.md", '"negative"', '"renamed"', "question-negative"),
        ("solution.py", "def centered(", "def centered(axis, ", "centered"),
    ],
)
def test_handed_in_work_keeps_its_points_and_parts(course, newer, file, old, new, cell, graded):
    untaught = copy_course(course, course.parent / "untaught")
    submit(course, "ada", answered(course))
    if graded:
        command(course, "grade", NAME)
        shutil.rmtree(course / "submitted")
    edit(newer / file, old, new)
    before = snapshot(course)
    assert "students have handed it in" in command(course, "update", "--prefer", "kit")
    assert snapshot(course) == before
    assert f"Parts or points changed: {cell}" in command(untaught, "update", "--dry-run")


def test_a_corrected_reference_reaches_graded_work(course, newer):
    submit(course, "ada", answered(course))
    command(course, "grade", NAME)
    assert totals(course) == {"ada": FULL}
    edit(newer / "solution.py", "return X - ", "return 1 + X - ")
    build_in_kit(Assignment.load(newer))
    assert f"clements grade {NAME}" in command(course, "update")
    command(course, "grade", NAME)
    assert totals(course) == {"ada": FULL - 3}


@pytest.mark.parametrize("own_file", ["lesson.md", "solution.py"])
def test_students_get_the_public_checks_that_a_build_would_give(course, newer, own_file):
    own, released = course / "assignments" / NAME, course / "release" / NAME / f"{NAME}.checks.json"
    before = released.read_text()
    if own_file == "lesson.md":
        retitle(own, "Week 2")
    else:
        edit(own / "solution.py", "return y * ", "return 2 * y * ")
    edit(newer / "solution.py", "return X - ", "return 1 + X - ")
    build_in_kit(Assignment.load(newer))
    command(course, "update")
    updated = released.read_text()
    command(course, "build", NAME)
    assert released.read_text() == updated != before


@pytest.mark.parametrize("cause", ["the merged checks.py:", "edited by hand"])
def test_an_update_that_does_not_build_changes_nothing(course, newer, cause):
    if cause == "edited by hand":
        edit(course / "source" / NAME / f"{NAME}.ipynb", "How the exercises", "How they")
    else:
        append(course / "assignments" / NAME / "checks.py", "old_name")
    edit(newer / "checks.py", "import numpy", "# A fix.\nimport numpy")
    before = snapshot(course)
    assert cause in command(course, "update", code=1)
    assert snapshot(course) == before


def test_a_new_assignment_comes_only_on_request(course, newer):
    extra = shutil.copytree(newer, newer.with_name("extra"))
    (extra / f"{NAME}.checks.json").rename(extra / "extra.checks.json")
    command(course, "new", "mine")
    said = command(course, "update")
    assert "The kit also has extra" in said and "mine: your own" in said
    assert names_in(course / "assignments") == ["mine", NAME]
    command(course, "update", "--add", "extra")
    assert handed_out(course, "extra")


@given(st.lists(st.sampled_from(["keep", "mine", "kit", "both"]), max_size=12), st.booleans())
def test_edits_of_separate_lines_all_survive(fates, delete):
    def version(*sides):
        lines = []
        for number, fate in enumerate(fates):
            edited = [] if delete else [f"new {number}", f"more {number}"]
            lines += [*(edited if fate in sides else [f"old {number}"]), f"between {number}"]
        return lines

    sides = version(), version("mine", "both"), version("kit", "both")
    assert merge_lines("f", *sides, "mine") == (version("mine", "kit", "both"), [])


def test_data_and_deletions_are_never_merged():
    base, mine = {"a.csv": b"1\n2\n3\n", "b.py": b"x"}, {"a.csv": b"0\n2\n3\n"}
    merged = merge(base, mine, {"a.csv": b"1\n2\n4\n", "b.py": b"y"}, "mine")
    assert merged.files == mine and [item.file for item in merged.conflicts] == ["a.csv", "b.py"]


def test_a_course_of_the_first_release(tmp_path):
    """Commit 13be0d9 made and graded it, and recorded nothing of what it copied."""
    with tarfile.open(ROOT / "tests" / "gradebook" / "released_course.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    course, name = tmp_path / "course", "metrics"
    own = course / "assignments" / name
    assert kit.taken_files(Course.open(course), name) == kit.authored_files(own)
    command(tmp_path, "init", "unedited", "--from", course)
    retitle(own, "Week 6")
    command(tmp_path, "init", "edited", "--from", course)

    def marks():
        with open_gradebook(Course.open(course)) as book:
            return {
                (work.student_id, grade.name): (grade.max_score, grade.manual_score)
                for work in book.assignment_submissions(name)
                for grade in work.notebooks[0].grades
            }

    before = marks()
    assert f"{NAME}: your own" in command(course, "update")
    assert marks() == before and handed_out(course, name) and handed_out(course)

    for term in ("unedited", "edited"):
        command(tmp_path / term, "update")
    taken = kit.authored_files(tmp_path / "unedited" / "assignments" / name)
    assert taken == kit.kit_files(name)
    assert "# Week 6" in handed_out(tmp_path / "edited", name)
    merged = kit.authored_files(tmp_path / "edited" / "assignments" / name)
    assert merged["checks.py"] == taken["checks.py"]
    assert merged["lesson.md"].splitlines()[1:] == taken["lesson.md"].splitlines()[1:]


SETTINGS = f"""
timezone = "Europe/Oslo"
[late]
percent_per_day = 10
[assignments.{NAME}]
written = "ungraded"
due = "2027-03-12 23:59"
extensions = {{ ada = 2 }}  # Ada is ill.
"""


def test_next_term_s_values_have_the_data_of_its_new_seed(tmp_path):
    name = "bayes_classifier"
    command(tmp_path, "init", "spring", "--only", name)
    command(tmp_path, "init", "autumn", "--from", "spring")

    def data(term):
        checks = tmp_path / term / "release" / name / f"{name}.checks.json"
        return json.loads(checks.read_text())["scarce_errors"]["data"]

    first = data("autumn")
    command(tmp_path / "autumn", "build", "--redraw")
    assert data("spring") != first == data("autumn")


def test_next_term(course, newer, tmp_path):
    retitle(course / "assignments" / NAME, "Week 2")
    (course / "clements.toml").write_text(SETTINGS)
    absolute = f'c.CourseDirectory.db_url = "sqlite:///{course}/gradebook.db"'
    append(course / "nbgrader_config.py", f"c.CourseDirectory.root = {str(course)!r}\n{absolute}")
    ordinary = json.loads((course / "source" / NAME / f"{NAME}.ipynb").read_text())
    (course / "source" / "ps1").mkdir()
    (course / "source" / "ps1" / "one.ipynb").write_text(json.dumps(ordinary))
    submit(course, "ada", answered(course))
    command(course, "grade", NAME)
    before = snapshot(course)

    assert "due, extensions" in command(tmp_path, "init", "autumn", "--from", course)
    autumn = Course.open(tmp_path / "autumn")
    files, seed = snapshot(autumn.root), f"assignments/{NAME}/seed.txt"
    assert snapshot(course) == before and files[seed] != before[seed]
    assert autumn.directory.course_id == "autumn" and "release/ps1/one.ipynb" in files
    assert "# Week 2" in handed_out(autumn.root)
    assert not any("ada" in path for path in files) and b"Ada" not in files["clements.toml"]
    own = autumn.settings.assignment(NAME)
    assert (own.written, own.due, own.extensions) == ("ungraded", None, {})
    assert (autumn.settings.late.percent_per_day, str(autumn.settings.zone)) == (10, "Europe/Oslo")
    with open_gradebook(autumn) as book:
        assert book.students == [] and {item.name for item in book.assignments} == {NAME, "ps1"}

    append(newer / "lesson.md", FIX)
    assert "Merged with your edits" in command(autumn.root, "update")
    assert "not empty" in command(tmp_path, "init", "autumn", "--from", course, code=1)
