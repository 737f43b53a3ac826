"""Edits made out of right solutions. Only the grader has any to give."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product

from clements_student.repairing.edits import visible
from clements_student.repairing.program import (
    Edit,
    Line,
    Program,
    block_end,
    insertions,
    names_in,
    parameters,
    parsed,
    renamed,
    replaced,
    runs_from,
    shifted,
    similar,
)

MOST_FRAGMENTS, MOST_RETURNS = 60, 4
INTERCHANGEABLE = {"elif": "if", "while": "if"}


def in_students_names(right: Program, student: Program, name: str) -> Program:
    """A right solution, with each variable named as the student's that is used most alike.

    `for i in range(len(seq))` and `for pos in range(len(seq))` both have their variable between
    `for` and `in`, and both later have it between `[` and `]`, so `i` becomes `pos`.
    """
    headers = [next(h for h in p if h.text.startswith(f"def {name}(")) for p in (right, student)]
    names = dict(zip(*map(parameters, headers), strict=False))
    theirs, mine = _uses(right), _uses(student)
    likeness = {
        (old, new): (theirs[old] & mine[new]).total() / (theirs[old] | mine[new]).total()
        for old in theirs
        for new in mine
    }
    for (old, new), score in sorted(likeness.items(), key=lambda item: -item[1]):
        if score and old not in names and new not in names.values():
            names[old] = new
    names |= {old: f"{old}_2" for old in theirs if old not in names and old in mine}
    lines = (Line(depth, renamed(text, names)) for depth, text in right)
    return tuple(headers[1] if line.text.startswith(f"def {name}(") else line for line in lines)


def _uses(program: Program) -> dict[str, Counter[tuple[str, ...]]]:
    """For each variable, the words that stand beside it. Other variables all count as one word."""
    uses: dict[str, Counter[tuple[str, ...]]] = {
        name: Counter() for line in program for name in names_in(line.text)[0]
    }
    for line in program:
        words = ["", "", *re.findall(r"\w+|\S", line.text), "", "", ""]
        blank = ["_" if word in uses else word for word in words]
        for at, word in enumerate(words):
            if word in uses:
                around = (blank[at - 1], "_", blank[at + 1]), ("_", *blank[at + 1 : at + 4])
                uses[word].update([*around, (*blank[at - 2 : at], "_")])
    return uses


class Fragments:
    """The lines, and the short blocks, of right solutions that are in the student's names."""

    def __init__(self, solutions: Sequence[Program]) -> None:
        counts = Counter(piece for one in solutions for piece in dict.fromkeys(_pieces(one)))
        lines = [line for solution in solutions for line in solution]
        variables = {name for line in lines for name in names_in(line.text)[0]}
        # Each piece, the commonest first, with the variables that it reads and does not set.
        self.needs = {piece: _unset(piece) & variables for piece, _ in counts.most_common()}

    def edits(self, program: Program) -> Iterator[Edit]:
        """Each fragment as it is, wherever its variables are set."""
        known = [set(visible(program, at)) for at in range(len(program))]
        own = set().union(*known)
        usable = [piece for piece, needs in self.needs.items() if needs <= own]
        for piece, at in product(usable[:MOST_FRAGMENTS], range(len(program))):
            if self.needs[piece] <= known[at]:
                yield from _replacements(program, at, piece)
                if len(piece) > 1 or not piece[0].opens_block:
                    yield from insertions(program, at, piece)
        # The pairing of variables is a guess, so a last line is also tried with each other one.
        for piece in [piece for piece in usable if piece[0].keyword == "return"][:MOST_RETURNS]:
            for at in (at for at, line in enumerate(program) if line.keyword == "return"):
                for adapted in self._adapted(piece, known[at]):
                    yield from _replacements(program, at, adapted)

    def rare_edits(self, program: Program) -> Iterator[Edit]:
        """A fragment as a header over statements, in part, or with one variable for another."""
        known = [set(visible(program, at)) for at in range(len(program))]
        for piece, at in product([*self.needs][:MOST_FRAGMENTS], range(1, len(program))):
            line, fits = program[at], self.needs[piece] <= known[at]
            if len(piece) == 1 and piece[0].opens_block and self.needs[piece] <= known[at - 1]:
                header = Line(line.depth, piece[0].text.removeprefix("el"))
                for end in runs_from(program, at):
                    if header.keyword == "if" or program[end - 1].keyword != "return":
                        yield Edit(at, end, (header, *shifted(program[at:end], 1)))
            if len(piece) == 1 and fits and line.keyword != "def":
                for text in _grafts(line.text, piece[0].text):
                    yield Edit(at, at + 1, (Line(line.depth, text),))
            for adapted in self._adapted(piece, known[at]):
                if similar(line, adapted[0]):
                    yield from _replacements(program, at, adapted)

    def _adapted(self, piece: Program, known: set[str]) -> Iterator[Program]:
        needs = self.needs[piece]
        for old, new in product(sorted(needs), sorted(known)):
            if needs - {old} <= known:
                yield tuple(Line(depth, renamed(text, {old: new})) for depth, text in piece)


def _unset(piece: Program) -> set[str]:
    sets, reads = ({name for line in piece for name in names_in(line.text)[at]} for at in (0, 1))
    return reads - sets


def _replacements(program: Program, at: int, piece: Program) -> Iterator[Edit]:
    line, first = program[at], piece[0]
    if len(piece) == 1 and _role(first) == _role(line) and line.depth:
        keyword = line.keyword if line.opens_block else first.keyword
        text = keyword + first.text.removeprefix(first.keyword)
        yield Edit(at, at + 1, (Line(line.depth, text),))


def _grafts(own: str, right: str) -> Iterator[str]:
    """The student's line with one call, index or condition of a right line in place of its own."""
    kinds = ast.Call, ast.Subscript, ast.BinOp, ast.Compare
    theirs, mine = (
        [node for node in ast.walk(parsed(text)) if isinstance(node, kinds)]
        for text in (right, own)
    )
    for old, new in product(mine, theirs):
        if type(old) is type(new):
            yield replaced(own, old, f"({ast.unparse(new)})")
        if isinstance(old, ast.Compare) and isinstance(new, ast.Compare):
            for word in ("and", "or"):
                yield replaced(own, old, f"({ast.unparse(new)} {word} {ast.unparse(old)})")


def _role(line: Line) -> str:
    return INTERCHANGEABLE.get(line.keyword, line.keyword) if line.opens_block else ""


def _pieces(solution: Program) -> Iterator[Program]:
    for at, line in enumerate(solution):
        if line.keyword in ("", "return", "for", "while", "if", "elif", "break"):
            yield (Line(0, line.text),)
        if line.keyword in ("if", "elif") and block_end(solution, at) == at + 2:
            yield Line(0, line.text.removeprefix("el")), Line(1, solution[at + 1].text)
