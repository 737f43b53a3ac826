"""The wide search, on functions of plain Python values."""

import textwrap

import pytest

from clements_student.cases import Case, Outcome, Rule
from clements_student.comparing import Tolerance
from clements_student.repairing.bench import Bench
from clements_student.repairing.nearness import Target
from clements_student.repairing.places import places
from clements_student.repairing.program import read
from clements_student.repairing.search import find_repair
from clements_student.values import encode

WORDS = [["a", "tree", "is", "old"], ["leaves", "of", "it"], ["to", "a", "branch"], ["x"]]


def searched(code, right, calls, solution=None):
    """The lines that the search names and its work."""
    listing = read(textwrap.dedent(code).strip())
    cases = [
        Case([*map(encode, call)], Rule(Tolerance()), Outcome(seen=right(*call))) for call in calls
    ]
    bench = Bench("f", listing.program, {}, cases)
    repaired = find_repair(bench, listing.program, [read(solution).program] if solution else [])
    return [place.number for place in places(listing, repaired)] if repaired else [], bench.work


def test_a_loops_last_item_is_taken_for_the_chosen_one():
    code = """
    def f(words):
        most = 0
        for word in words:
            if len(word) > most:
                most = len(word)
        return word, most
    """
    lines, _ = searched(code, lambda w: (max(w, key=len), max(map(len, w))), [[w] for w in WORDS])
    assert lines == [6]


def test_several_statements_are_indented_too_far():
    code = """
    def f(words):
        sizes = []
        for word in words:
            sizes.append(len(word))
            sizes.reverse()
            sizes.append(0)
            return sizes
    """
    lines, _ = searched(code, lambda w: [*map(len, w[::-1]), 0], [[w] for w in WORDS])
    assert lines == [5]


def test_a_right_comparison_that_first_leads_to_a_crash_is_tried_again():
    code = """
    def f(words, size):
        for at, word in enumerate(words):
            if len(word) > size:
                return place
    """
    calls = [[words, size] for words in WORDS for size in (1, 2, 4, 6, 7)]

    def right(words, size):
        return next((at for at, word in enumerate(words) if len(word) >= size), len(words))

    assert searched(code, right, calls)[0] == [3, 4, 4]


def test_a_line_that_crashes_can_be_blamed_though_another_edit_leads_more_inputs_to_it():
    code = """
    def f(words, size):
        for word in words:
            if len(word) > size:
                return index(word)
        return -1
    """
    lender = "def f(words, size):\n    for word in words:\n        return words.index(word)"
    calls = [[words, size] for words in WORDS for size in (1, 2, 4, 6, 7)]

    def right(words, size):
        return next((at for at, word in enumerate(words) if len(word) >= size), -1)

    assert searched(code, right, calls, lender)[0] == [3, 4]


def test_a_loops_variable_hides_an_argument():
    code = """
    def f(words, size):
        count = 0
        for at, size in enumerate(words):
            count += len(words[at]) > size
        return count
    """
    calls = [[words, size] for words in WORDS for size in (1, 2, 3)]
    assert searched(code, lambda w, size: sum(len(x) > size for x in w), calls)[0] == [3]


@pytest.mark.parametrize(
    ("lines", "wrong"),
    [
        (["sizes = Counter(map(len, words))", "return max(sizes)"], [2]),
        (["sizes = [lenn(word) for word in words]", "return max(sizes)"], [2]),
        (["sizes = [len(word) for word in words]", "return max(sizes.append(0))"], [3]),
        (["sizes = [0]", "for word in words: sizes.push(len(word))", "return max(sizes)"], [3]),
    ],
)
def test_a_slip_with_a_name_or_a_method_is_placed(lines, wrong):
    code = "\n    ".join(["def f(words):", *lines])
    found, _ = searched(code, lambda w: max(map(len, w)), [[w] for w in WORDS])
    assert set(found) == set(wrong)


@pytest.mark.parametrize("body", ["return", "pass"])
def test_a_blank_is_not_searched(body):
    assert searched(f"def f(words):\n    {body}", len, [[w] for w in WORDS]) == ([], 0)


def test_lists_are_nearer_the_more_items_and_neighbors_they_share():
    near = [Target([1, 2, 3]).in_items(seen) for seen in ([1, 2, 3], [3, 2, 1], [3, 1], [], None)]
    assert near[0] == 1 > near[1] > near[2] > near[3] == near[4] == 0


def test_a_list_that_holds_itself_many_times_over_is_measured():
    nested = []
    for _ in range(60):
        nested = [nested, nested]
    assert Target([1, 2, 3]).in_items(nested) == 0
