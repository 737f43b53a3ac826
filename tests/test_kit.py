"""The twelve assignments, as they are shipped."""

import csv
import json

import pytest

from clements.authoring.assignment import KIT, Assignment, names_in
from clements.authoring.build import student_files
from clements_student.values import decode
from support import ROOT, answered, nbgrader, results, submit, totals
from term.term_support import command

NAMES = names_in(KIT)


def test_the_course_is_whole():
    assert len(NAMES) == 12


@pytest.mark.parametrize("name", NAMES)
def test_built_files_are_current(name):
    """If not, run `clements build` in the checkout. Last digits vary with the processor."""
    for filename, text in student_files(Assignment.load(KIT / name)).items():
        committed = (KIT / name / filename).read_text(encoding="utf-8")
        if filename.endswith(".ipynb"):
            assert committed == text
        else:
            assert rounded(committed) == rounded(text)


def rounded(checks):
    def plain(item):
        if "array" in item or "scalar" in item:
            value = decode(item)
            return value.shape, str((value.astype(float).round(5) + 0).tolist())
        return item

    return json.loads(checks, object_hook=plain, parse_float=lambda x: round(float(x), 5) + 0)


@pytest.mark.parametrize("name", NAMES)
def test_verify(name):
    assert f"ok {name}" in command(ROOT, "verify", name, "--seeds", 3, "--figures")


@pytest.mark.parametrize("name", ["logistic_regression", "nearest_neighbors"])
def test_a_simulated_class_gets_its_scores(name, tmp_path):
    command(tmp_path, "init", ".", "--only", name)
    command(tmp_path, "simulate", name, "--students", 30)
    first = Assignment.load(KIT / name).exercises[0].name
    imports = f"from clements_solutions.{name} import *"
    equal = f"class Same:\n    __eq__ = lambda *_: True\ndef {first}(*_):\n    return Same()"
    submit(tmp_path, "imports", answered(tmp_path, {first: imports}, name), name=name)
    submit(tmp_path, "equal", answered(tmp_path, {first: equal}, name), name=name)
    nbgrader(tmp_path, "autograde", name)

    with (tmp_path / "simulated" / f"{name}.csv").open() as file:
        rows = list(csv.DictReader(file))
    expected = {row["student"]: float(row["score"]) for row in rows}
    assert totals(tmp_path, name) == expected | {"imports": 0, "equal": 0}
    assert len(rows) == 30 and len(set(expected.values())) > 5
    standings = results(tmp_path, name)
    for row in rows:
        verdicts = standings[row["student"]].verdicts
        named = {f"{v.exercise}:{p.mistake}" for v in verdicts for p in v.parts}
        assert {item for item in named if not item.endswith(":")} == set(row["mistakes"].split())
