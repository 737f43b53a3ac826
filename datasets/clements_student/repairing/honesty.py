"""Tell a repair of the student's code from a solution that was merely put in its way.

Any function is "repaired" by putting `return <the solution>` at its top, and that says nothing of
where its bug is.
"""

import ast
import re
from collections.abc import Sequence
from itertools import pairwise

from clements_student.repairing.bench import CRASHES, Bench
from clements_student.repairing.edits import general_edits
from clements_student.repairing.places import rewords
from clements_student.repairing.program import (
    Edit,
    Line,
    Program,
    edited,
    names_in,
    parsed,
    similar,
)

FEW_WORDS = 4
FILLED = re.compile(r"^(\w+)(?:\[.*\] \S?= |\.(?:append|extend|insert)\()")
WITHOUT_EFFECT = ("def", "else", "pass", "import", "from")


def is_honest(bench: Bench, old: Program, edits: Sequence[Edit]) -> bool:
    """Whether the places that these edits touch can be blamed for the failure."""
    general = {line.text for edit in general_edits(old, bench.scope) for line in edit.lines}
    moved = {line.text for edit in edits for line in old[edit.start : edit.stop]}
    is_general = all(line.text in general | moved for edit in edits for line in edit.lines)
    kept, unused = _fate_of_lines(bench, old, edits)
    if is_blank(kept):
        return False
    ran = _mattering(old) & bench.lines_run(old, range(len(bench.cases)))
    # At least half of the student's lines must still do their work.
    if 2 * len(kept) < max(1, len(ran)):
        return False
    if _dead_lines(edited(old, edits)) > _dead_lines(old):
        return False
    if is_general and (len(edits) == 1 or not unused):
        return True
    # `return found` for `return zeros` may leave a line unused. A line of the reference that works
    # everything out anew may not.
    written = [line for edit in edits for line in edit.lines]
    foreign = sum(not any(similar(own, line) for own in old) for line in written)
    if unused or foreign > max(2, len(kept)):
        return False
    # A function that was hardly begun has no bug to find, though a solution fits in three lines.
    borrowed = [line for line in written if line.text not in general | moved]
    gained = sum(_size(line) for line in borrowed if not any(similar(o, line) for o in kept))
    if gained > max(FEW_WORDS, sum(map(_size, kept))):
        return False
    # A new `return` may handle a case, as `return len(seq)` does. A long one is the solution.
    added = (line for edit in edits if not rewords(old, edit) for line in edit.lines)
    if any(one.keyword == "return" and _size(one) > FEW_WORDS for one in added if one in borrowed):
        return False
    reworded = [edit for edit in edits if rewords(old, edit) and edit.lines[0].text not in general]
    if any(_purpose(old[edit.start]) != _purpose(edit.lines[0]) for edit in reworded):
        return False
    # Two lines that are written anew can pass a value between them, though one was right.
    if sum(not similar(old[edit.start], edit.lines[0], 0.75) for edit in reworded) > 1:
        return False
    return not any(_only_serves_others(bench, old, edits, edit) for edit in edits)


def is_blank(lines: Sequence[Line]) -> bool:
    """Whether there is nothing in them but the likes of `pass` and a bare `return`."""
    return all(line.keyword == "def" or _size(line) < 2 for line in lines)


def bypasses(bench: Bench, old: Program, edits: Sequence[Edit]) -> bool:
    """Whether these edits get around the student's code, so that no further edit can be honest."""
    new = edited(old, edits)
    if _dead_lines(new) > _dead_lines(old):
        return True
    kept, unused = _fate_of_lines(bench, old, edits)
    return bool(unused) or 2 * len(kept) < len(_mattering(old))


def _fate_of_lines(bench: Bench, old: Program, edits: Sequence[Edit]) -> tuple[list[Line], int]:
    """Of the lines that mattered: those that still run and matter, and how many go unused."""
    new = edited(old, edits)
    runs = bench.lines_run(new, range(len(bench.cases)))
    after = _mattering(
        tuple(line if at in runs else Line(0, "pass") for at, line in enumerate(new))
    )
    kept: list[Line] = []
    unused = 0
    for at in _mattering(old):
        if edit := next((edit for edit in edits if edit.start <= at < edit.stop), None):
            kept += [old[at]] * any(similar(old[at], line) for line in edit.lines)
        else:
            moved = at + sum(len(e.lines) - (e.stop - e.start) for e in edits if e.stop <= at)
            kept += [old[at]] * (moved in after)
            unused += moved in runs and moved not in after
    return kept, unused


def _size(line: Line) -> int:
    return len(re.findall(r"\w+", line.text))


def _dead_lines(program: Program) -> int:
    """How many lines stand right after a `return`, in its block."""
    return sum(one.keyword == "return" and one.depth == two.depth for one, two in pairwise(program))


def _purpose(line: Line) -> tuple[bool, set[str]]:
    """A line that is rewritten to set another variable was not corrected, but taken over."""
    match parsed(line.text):
        case ast.Assign(targets=[target]) | ast.AugAssign(target=target) | ast.For(target=target):
            return False, {node.id for node in ast.walk(target) if isinstance(node, ast.Name)}
    return line.keyword == "return", set()


def _only_serves_others(bench: Bench, old: Program, edits: Sequence[Edit], edit: Edit) -> bool:
    """Whether the other edits, without this one, bring a crash that the student did not have.

    Then this line may have been right, and is changed only to feed a fragment further down. The
    student's own error in the student's own line is no new crash, though more inputs now reach it.
    """
    if len(edits) == 1 or not rewords(old, edit):
        return False
    before = _crashes(bench, old)
    without = _crashes(bench, edited(old, [other for other in edits if other is not edit]))
    return any(at not in before and crash not in before.values() for at, crash in without.items())


def _crashes(bench: Bench, program: Program) -> dict[int, tuple[int, str]]:
    """For each case that crashes, the type of the exception and the line."""
    function = bench.define(program)
    results = [bench.run(function, at) for at in range(len(bench.cases))] if function else []
    return {
        at: (result.ending, program[int(result.nearness)].text)
        for at, result in enumerate(results)
        if result.level == CRASHES
    }


def _mattering(program: Program) -> set[int]:
    """The lines on which a result may depend, whatever their order."""
    found = {at for at, line in enumerate(program) if line.keyword not in ("", *WITHOUT_EFFECT)}
    while True:
        needed = {name for at in found for name in names_in(program[at].text)[1]}
        more = set()
        for at, line in enumerate(program):
            sets, reads = names_in(line.text)  # `rng.shuffle(x)` sets no name, and reads two.
            sets = tuple(FILLED.findall(line.text)) or sets
            if not (line.keyword or line.text.startswith("print(")) and needed & {*(sets or reads)}:
                more.add(at)
        if more <= found:
            return found
        found |= more
