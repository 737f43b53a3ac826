"""Where a repair differs from the student's code, in words that do not give the repair away."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from clements_student.repairing.edits import visible
from clements_student.repairing.expressions import Kind, variants
from clements_student.repairing.program import Edit, Line, Listing, Program, parsed

MOST_PLACES = 3
MOST_NEW_LINES = 4  # In one place.

WORDS = {
    Kind.COMPARISON: "a comparison",
    Kind.AXIS: "an axis",
    Kind.FUNCTION: "a function that it calls",
    Kind.OPERATOR: "an operator",
    Kind.SIGN: "a sign",
    Kind.RANGE: "what the loop or range runs over",
    Kind.INDEX: "an index or a slice",
    Kind.NUMBER: "a constant",
    Kind.NAME: "which variable it uses",
    Kind.ORDER: "the order of things",
    Kind.TYPE: "the type of the numbers",
    Kind.CONDITION: "the condition",
    Kind.TERM: "which terms it has",
    Kind.SHAPE: "the shape of a value",
    Kind.CASE: "a case that it does not handle",
    Kind.SCALE: "a factor",
    Kind.STEP: "a missing step",
}
BY_KEYWORD = {
    **dict.fromkeys(("if", "elif", "else", "while"), WORDS[Kind.CONDITION]),
    **dict.fromkeys(("break", "continue", "pass"), "what should happen next"),
    "for": WORDS[Kind.RANGE],
    "return": "what it returns",
}


@dataclass(frozen=True)
class Place:
    """A line of the student's own, and the kind of thing to look at there."""

    function: str
    number: int
    text: str
    look_at: str

    def __str__(self) -> str:
        return f"Line {self.number} of `{self.function}`, `{self.text}`: look at {self.look_at}."


def advice(places: Sequence[Place]) -> str:
    count = "one place" if len(places) == 1 else f"{len(places)} places"
    lead = f"A small change in {count} makes it right on every input tried."
    return "\n".join([lead, *map(str, places)]) if places else ""


def changes(old: Program, new: Program) -> list[Edit]:
    """The edits that turn one program into the other, each as small as it can be."""
    found: list[Edit] = []
    for start, stop, lines in _line_by_line(old, new):
        last = found[-1] if found and found[-1].stop == start else None
        edit = Edit(start, stop, lines)
        # A line that comes, goes or is indented takes such neighbors along: `if` needs its body.
        if last and not (rewords(old, last) or rewords(old, edit)):
            found[-1] = Edit(last.start, stop, last.lines + lines)
        else:
            found.append(edit)
    return found


def rewords(old: Program, edit: Edit) -> bool:
    single = edit.stop - edit.start == len(edit.lines) == 1
    return single and old[edit.start].text != edit.lines[0].text


def _line_by_line(old: Program, new: Program) -> Iterator[Edit]:
    """The cheapest alignment, by the usual table for edit distance."""

    def cost(before: Line, after: Line) -> float:
        indent = 0.3 * (before.depth != after.depth)
        if before.text == after.text:
            return indent
        if before.opens_block != after.opens_block:
            return 9
        return indent + (1 if before.keyword == after.keyword else 1.7)

    table = [[float(i + j) for j in range(len(new) + 1)] for i in range(len(old) + 1)]
    for i, before in enumerate(old, 1):
        for j, after in enumerate(new, 1):
            paired = table[i - 1][j - 1] + cost(before, after)
            table[i][j] = min(paired, table[i - 1][j] + 1, table[i][j - 1] + 1)
    steps, i, j = [], len(old), len(new)
    while i or j:
        if i and j and table[i][j] == table[i - 1][j - 1] + cost(old[i - 1], new[j - 1]):
            i, j = i - 1, j - 1
            steps += [Edit(i, i + 1, (new[j],))] * (old[i] != new[j])
        elif i and table[i][j] == table[i - 1][j] + 1:
            i -= 1
            steps.append(Edit(i, i + 1, ()))
        else:
            j -= 1
            steps.append(Edit(i, i, (new[j],)))
    return reversed(steps)


def distinct(old: Program, edits: Sequence[Edit]) -> list[Edit]:
    """One misspelled name is one place, however often it is used. So is one line that moves."""
    seen: set[object] = set()
    kept = []
    for edit in edits:
        before, after = old[edit.start : edit.stop], edit.lines
        mark: object = edit
        if rewords(old, edit):
            words = [re.findall(r"\w+|\S", lines[0].text) for lines in (before, after)]
            swaps = {pair for pair in zip(*words, strict=False) if pair[0] != pair[1]}
            if len(words[0]) == len(words[1]) and len(swaps) == 1:
                mark = swap if (swap := swaps.pop())[0].isidentifier() else edit
        elif not (before and after):
            mark = tuple(line.text for line in before or after)
        if mark not in seen:
            seen.add(mark)
            kept.append(edit)
    return kept


def is_small(old: Program, edits: Sequence[Edit]) -> bool:
    texts = {line.text for line in old}
    longest = max((sum(line.text not in texts for line in e.lines) for e in edits), default=0)
    return 0 < len(distinct(old, edits)) <= MOST_PLACES and longest <= MOST_NEW_LINES


def places(listing: Listing, repaired: Program) -> list[Place]:
    """Nothing of `repaired` is in the result but which lines differ, and in what kind of way."""
    old, found = listing.program, []
    edits = changes(old, repaired)
    for edit in distinct(old, edits) if is_small(old, edits) else ():
        at, look_at = _describe(old, edit, repaired)
        origin = listing.origins[at]
        found.append(Place(origin.function, origin.number, origin.text, look_at))
    return found


def _describe(old: Program, edit: Edit, repaired: Program) -> tuple[int, str]:
    """The position of the line to quote, and what to look at."""
    if rewords(old, edit):
        return edit.start, _kind(old, edit.start, edit.lines[0].text)
    was, now = ([line.text for line in program] for program in (old, repaired))
    before, after = was[edit.start : edit.stop], [line.text for line in edit.lines]
    if before == after:
        return edit.start, "its indentation"
    if all(was.count(text) == now.count(text) for text in before or after):
        return edit.start if before else was.index(after[0]), "where this line stands"
    if before and not set(before) <= set(after):
        return edit.start, "whether it belongs here"
    first = edit.lines[0]
    if first.keyword == "return" and first.depth == 1:
        return edit.start - 1, "what is returned when the function runs past this line"
    what = "a missing case" if first.keyword in ("if", "elif", "else") else "a missing step"
    if edit.start < len(old) and old[edit.start].depth >= first.depth:
        return edit.start, f"{what} before this line"
    return edit.start - 1, f"{what} after this line"


def _kind(old: Program, at: int, text: str) -> str:
    line, names = old[at], visible(old, at)
    words = [re.findall(r"\w+|\S", code) for code in (line.text, text)]
    swaps = [pair for pair in zip(*words, strict=False) if pair[0] != pair[1]]
    if sorted(words[0]) == sorted(words[1]):
        return WORDS[Kind.ORDER]
    if len(words[0]) == len(words[1]) and all(new in names for _, new in swaps):
        return WORDS[Kind.NAME if swaps and swaps[0][0].isidentifier() else Kind.NUMBER]
    wanted = _meaning(text)
    arrays = tuple(re.findall(r"len\((\w+)\)", text)) or names[:1]
    for known in ((), arrays):
        for other, kind in variants(line.text, names, known).items():
            if other == text or (_bare(other) == _bare(text) and _meaning(other) == wanted):
                return WORDS[kind]
    if isinstance(parsed(line.text), ast.Expr) and not isinstance(parsed(text), ast.Expr):
        return "what becomes of its value"
    if line.keyword != Line(0, text).keyword and line.opens_block:
        return "whether this is the right kind of statement"
    if not line.keyword and line.text.partition("= ")[2] == text.partition("= ")[2] != "":
        return "how the variable is updated"
    return BY_KEYWORD.get(line.keyword, "what it computes")


def _bare(text: str) -> str:
    return re.sub(r"[() ]", "", text)


def _meaning(text: str) -> str:
    return ast.dump(parsed(text))
