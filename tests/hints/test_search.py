"""Finding the line in the notebook, by general edits."""

import re

import numpy as np
import pytest
from hints_support import LEARNERS, solved_notebook, told, told_learner


@pytest.mark.parametrize(
    ("name", "lines", "look_at"),
    [
        ("A15", [5], "an operator"),
        ("A23", [6], "which variable it uses"),
        ("A25", [2, 4], "a case that it does not handle"),
        ("A41", [3], "a function that it calls"),
        ("B68", [4], "a factor"),
        ("B70", [9], "what should happen next"),
    ],
)
def test_the_line_of_a_learners_bug_is_quoted(name, lines, look_at):
    said = next(iter(told_learner(name).values()))
    written = LEARNERS[name]["code"].splitlines()
    quoted = re.findall(r"Line (\d+) of `\w+`, `(.*?)`: look at", said)
    assert quoted == [(str(number), written[number - 1].strip()) for number in lines]
    assert said.endswith(f"look at {look_at}.")


def test_two_bugs_are_found_though_the_first_leads_go_nowhere():
    assert re.findall(r"Line (\d+)", next(iter(told_learner("A08").values()))) == ["3", "5"]


WITH_HELPER = '''
def shares(y):
    counts = np.unique(y, return_counts=True)[1]
    return counts / (len(y) + 1)

def gini(y):
    """A docstring, whose lines

    count too."""
    return 1 - (shares(y) ** 2).sum()
'''


def test_a_helper_in_the_same_cell_is_searched_and_the_repair_is_not_shown():
    said = told("decision_trees", "gini", WITH_HELPER)["two_classes"]
    assert "Line 3 of `shares`, `return counts / (len(y) + 1)`" in said
    assert said.count("counts /") == 1


def test_a_repair_of_only_some_inputs_claims_nothing():
    """`k` for 5 mends the ordinary part, and no general edit mends the ties."""
    said = told_learner("A28")
    assert said and "Line" not in str(said)


def test_the_search_repeats():
    assert told_learner("A36") == told_learner("A36")
    assert "Line" in str(told_learner("A36"))


def test_the_search_leaves_the_notebook_as_it_was():
    notebook = solved_notebook(
        "decision_trees",
        """
        calls, weights = [], np.ones(1)
        def gini(y):
            calls.append(1)
            shares = np.unique(y, return_counts=True)[1] / len(y)
            shares *= weights
            return 1 - (shares ** 3).sum()
        """,
    )
    assert "Line 5" in told("decision_trees", "gini", notebook=notebook)["two_classes"]
    assert len(notebook["calls"]) < 200 and np.array_equal(notebook["weights"], [1])


def test_a_function_that_touches_files_is_not_searched(tmp_path):
    log = tmp_path / "log"
    code = f"""
    def gini(y):
        with open({str(log)!r}, "a") as file:
            file.write(".")
        return 1 - ((np.unique(y, return_counts=True)[1] / len(y)) ** 3).sum()
    """
    assert "Line" not in str(told("decision_trees", "gini", code))
    assert len(log.read_text()) < 200


def test_edits_that_ask_for_all_memory_or_never_end_are_survived():
    code = """
    def class_priors(y):
        table, rounds = np.ones(900), 0
        while rounds < 3:
            table = table + table
            rounds += 1
        return np.unique(y, return_counts=True)[1] / len(y) * table[0] * np.pi
    """
    assert "times the right ones" in told("bayes_classifier", "class_priors", code)["ordinary"]
