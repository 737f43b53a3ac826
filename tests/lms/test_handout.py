"""The notebook that needs nothing beside it."""

import json
import re

import nbformat
import pytest
from lms_support import (
    command,
    handout,
    outputs,
    packed_files,
    run_without_clements,
    saved_by_colab,
)

from clements.authoring.assignment import KIT, Assignment, names_in
from clements.authoring.wording import model_answer
from clements.building.bundle import needed_files
from support import FULL, NAME, code, feedback, run_in_kernel, submit, totals


def shipped(name):
    return json.loads((KIT / name / f"{name}.ipynb").read_bytes())


def code_of(notebook):
    return ["".join(c["source"]).strip() for c in notebook["cells"] if c["cell_type"] == "code"]


def assert_solved(name, shown):
    assert [output for output in shown if output["output_type"] == "error"] == []
    assert [output for output in shown if output.get("name") == "stderr"] == []
    printed = "".join(output.get("text", "") for output in shown)
    assert (
        printed.count(": right on ")
        == len(re.findall(r"^✓ .* passes +[\d.]+$", printed, re.MULTILINE))
        == sum(len(exercise.parts) for exercise in Assignment.load(KIT / name).exercises)
    )
    assert any("image/png" in output.get("data", ()) for output in shown)


def test_solved_notebook_runs_in_a_stock_kernel():
    """Straight from assignments/, with the student package installed. This one has data/."""
    name = "losses"
    right = {item.name: model_answer(item) for item in Assignment.load(KIT / name).declared}
    notebook = shipped(name)
    for cell in notebook["cells"]:
        cell["source"] = right.get(cell["id"], "".join(cell["source"]))
    assert_solved(name, run_in_kernel(notebook, KIT / name))


@pytest.mark.parametrize("name", names_in(KIT))
def test_solved_handout_runs_alone_and_earns_full_marks(name, tmp_path):
    course, empty = tmp_path / "course", tmp_path / "empty"
    empty.mkdir()
    command(tmp_path, "init", course, "--only", name)
    source = nbformat.read(course / "source" / name / f"{name}.ipynb", 4)
    flagged = [(c.metadata.nbgrader, c.source) for c in source.cells if "nbgrader" in c.metadata]
    answers = {flags.grade_id: text for flags, text in flagged if flags.solution}
    points = [flags.points for flags, _ in flagged if flags.grade and not flags.solution]
    nbformat.validate(blank := handout(course, {}, name))
    assert not any(b"BEGIN SOLUTION" in f for f in packed_files(blank).values())

    ran = run_without_clements(handout(course, answers, name), empty)
    assert_solved(name, [output for cell in ran.cells for output in cell.get("outputs", ())])

    # That was also the code and the data in assignments/, which need no run of their own.
    packed, (first, *rest) = packed_files(blank), code_of(blank)
    assert "clements-handout:" in first and rest == code_of(shipped(name))
    for path in (path for path in (KIT / name).glob("data/**/*") if path.is_file()):
        assert packed[f"files/{path.relative_to(KIT / name)}"] == path.read_bytes()

    submit(course, "s", {f"Copy of {name}.ipynb": saved_by_colab(ran)}, name=name)
    command(course, "grade", name)
    assert totals(course, name) == {"s": sum(points)}


def test_it_holds_only_what_is_used():
    def datasets(*cells, prose=""):
        found = needed_files(cells, "\n".join([*cells, prose]))
        return {path.rpartition("/")[2] for path in found if path.endswith((".npz", "plots.py"))}

    assert needed_files(["import numpy, clements_solutions.losses, clements.cli"], "") == {}
    assert datasets("from clements_datasets import load_oranges_lemons") == {"fruit.npz"}
    assert datasets("%%time\nimport clements_datasets as d", "d.load_digits()") == {"digits.npz"}
    assert datasets("import clements_datasets", prose="Try `load_fruit`.") == {"fruit.npz"}
    assert datasets("%matplotlib inline\nfrom clements_student import plots") == {"plots.py"}


def test_a_build_is_repeatable_and_follows_the_data(course):
    before = handout(course)
    command(course, "build", NAME)
    assert handout(course) == before
    (course / "assignments" / NAME / "data").mkdir(exist_ok=True)
    (course / "assignments" / NAME / "data" / "größe.csv").write_text("1,2")
    command(course, "build", NAME)
    assert packed_files(handout(course))["files/data/größe.csv"] == b"1,2"


def test_it_can_run_twice_and_destroys_no_file(starter, tmp_path):
    checks = tmp_path / f"{NAME}.checks.json"
    checks.write_text("from an earlier handout")
    notebook = handout(starter)
    notebook["cells"] += [code(c["source"]) for c in notebook["cells"] if c["cell_type"] == "code"]
    for number, cell in enumerate(notebook["cells"]):
        cell |= {"id": str(number)} | ({"execution_count": None} if "outputs" in cell else {})
    assert outputs(run_without_clements(notebook, tmp_path), "error") == []
    assert [path.read_text() for path in tmp_path.glob("*.old")] == ["from an earlier handout"]


def test_no_copy_of_the_packed_cell_is_run_or_shown(course):
    spoil = "\ndef centered(X):\n    return 'SPOILED'"
    changes = {
        "edited": lambda cell: [cell | {"source": "'SPOILED'" + spoil}],
        "stripped": lambda cell: [code(cell["source"] + spoil)],
        "prose": lambda cell: [code(cell["source"] + spoil) | {"cell_type": "markdown"}],
        "split": lambda cell: [code(half + spoil) for half in cell["source"].rsplit("\n\n", 1)],
    }
    for student, change in changes.items():
        notebook = handout(course)
        (packed,) = (cell for cell in notebook["cells"] if cell["id"] == "clements-handout")
        notebook["cells"].remove(packed)
        notebook["cells"] += change(packed)
        submit(course, student, notebook)
    command(course, "grade", NAME, "--rerun")
    assert totals(course) == dict.fromkeys(changes, FULL)
    for student in changes:
        stored = (course / "autograded" / student / NAME / f"{NAME}.ipynb").read_text()
        assert not re.search("SPOILED|UEsD|_handout", stored + feedback(course, student))
