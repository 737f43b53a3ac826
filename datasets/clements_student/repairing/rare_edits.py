"""General edits that are many, and seldom right. The search turns to them when the others fail."""

import ast
import re
from collections.abc import Iterator
from itertools import permutations

from clements_student.repairing.edits import visible
from clements_student.repairing.program import (
    Edit,
    Line,
    Program,
    insertions,
    names_in,
    parsed,
    renamed,
    replaced,
    runs_from,
    shifted,
    statement_end,
)

IN_PLACE = "append", "extend", "insert", "remove", "reverse"
OTHER_METHODS = "pop", "count", "index", "copy"
AROUND_A_NAME = [
    *("{}[0]", "{}[1]", "{}[-1]", "{}[1:]", "[{}]", "({},)", "({} + 1)"),
    *("len({})", "list({})", "int({})", "str({})"),
]
HABITS = [
    *((" < ", " > "), (" < ", " <= "), (" > ", " >= "), (" == ", " != "), (" / ", " // ")),
    *(("True", "False"), ("[0]", "[1]"), (".pop()", ".pop(0)"), (".append(", ".extend(")),
    *(("min(", "max("), (" is ", " == ")),
]


def rare_edits(program: Program) -> Iterator[Edit]:
    yield from _throughout(program)
    for make in (_regroupings, _renamings, _second_looks, _rewordings, _moves, _new_lines):
        for at in range(len(program)):
            yield from make(program, at)


def _throughout(program: Program) -> Iterator[Edit]:
    """A slip that is made once is often made again, so it is undone wherever it occurs."""
    for old, new in HABITS:
        for swaps in ({old: new}, {new: old}, {old: new, new: old}):
            pattern = re.compile("|".join(map(re.escape, swaps)))
            if sum(len(pattern.findall(line.text)) for line in program) > 1:
                lines = (Line(depth, _swapped(text, pattern, swaps)) for depth, text in program)
                yield Edit(0, len(program), tuple(lines))


def _swapped(text: str, pattern: re.Pattern[str], swaps: dict[str, str]) -> str:
    return pattern.sub(lambda found: swaps[found[0]], text)


def _regroupings(program: Program, at: int) -> Iterator[Edit]:
    """Several statements go into the block above, out of their own, into a new loop, or away."""
    line = program[at]
    for end in runs_from(program, at):
        lines = program[at:end]
        yield Edit(at, end, ())
        if program[at - 1].depth > line.depth:
            yield Edit(at, end, shifted(lines, 1))
        if line.depth > 1 and (end == len(program) or program[end].depth < line.depth):
            yield Edit(at, end, shifted(lines, -1))
        if line.depth == 1 and any(one.keyword == "for" for one in lines):
            for name in visible(program, at - 1):
                yield Edit(at, end, (Line(1, f"while {name}:"), *shifted(lines, 1)))


def _renamings(program: Program, at: int) -> Iterator[Edit]:
    """One variable is mistaken for another, or for a part of itself, from here to a block's end."""
    end = max(runs_from(program, at), default=at)
    lines, names = program[at:end], visible(program, at)
    for old in dict.fromkeys(names_in(program[at].text)[1]):
        if old in names and sum(names_in(line.text)[1].count(old) for line in lines) > 1:
            for new in (*names, f"{old}[0]", f"{old}[1]"):
                yield Edit(at, end, _with_name(lines, old, new))


def _with_name(lines: Program, old: str, new: str) -> Program:
    return tuple(Line(depth, renamed(text, {old: new})) for depth, text in lines)


def _second_looks(program: Program, at: int) -> Iterator[Edit]:
    """A loop finds the best value, and its variable is then taken for the item that has it.

    After `for x in xs: if size(x) > most: ...` goes `for x in xs: if size(x) == most: break`.
    """
    end = statement_end(program, at)
    for test in range(at + 1, end) if program[at].keyword == "for" else ():
        depth, text = program[test]
        if program[test].keyword == "if" and (equal := re.sub(" [<>]=? ", " == ", text)) != text:
            yield Edit(end, end, (*program[at:test], Line(depth, equal), Line(depth + 1, "break")))


def _rewordings(program: Program, at: int) -> Iterator[Edit]:
    line = program[at]
    if line.keyword in ("def", "import", "from"):
        return
    for node in ast.walk(parsed(line.text)):
        if isinstance(node, ast.expr):
            for code in _other_expressions(node, visible(program, at)):
                yield Edit(at, at + 1, (Line(line.depth, replaced(line.text, node, code)),))
        match node:  # `f(rows.remove(x))` hands on None, where the changed list was meant.
            case ast.Call(func=ast.Attribute(value=owner, attr=method)) if method in IN_PLACE:
                texts = ast.unparse(node), replaced(line.text, node, ast.unparse(owner))
                yield Edit(at, at + 1, tuple(Line(line.depth, text) for text in texts))


def _other_expressions(node: ast.expr, names: tuple[str, ...]) -> Iterator[str]:
    match node:
        case ast.Name(id=name, ctx=ast.Load()) if name in names:
            yield from (form.format(name) for form in AROUND_A_NAME)
            yield from (f"{other}[{name}]" for other in names if other != name)
        case ast.Subscript(value=value, slice=index, ctx=ast.Load()):
            yield f"{ast.unparse(value)}({ast.unparse(index)})"
            yield from (form.format(ast.unparse(node)) for form in ("{}[0]", "{}[1]", "[{}]"))
            yield from names
        case ast.Attribute(value=owner):
            yield from (f"{ast.unparse(owner)}.{name}" for name in (*IN_PLACE, *OTHER_METHODS))
        case ast.Call(func=function, args=arguments):
            called, given = ast.unparse(function), [*map(ast.unparse, arguments)]
            fewer = [given[:at] + given[at + 1 :] for at in range(len(given))]
            more = [one for new in ("0", *names) for one in ([*given, new], [new, *given])]
            yield from (f"{called}({', '.join(others)})" for others in fewer + more)
            yield from (f"{called}[{argument}]" for argument in given[:1])
            yield from names
        case ast.List(elts=[]) | ast.Tuple(elts=[]) | ast.Dict(keys=[]):
            yield from ("[]", "()", "0", *names)
        case ast.Compare() | ast.BoolOp() | ast.BinOp():
            yield from ("True", "False", *names)


def _moves(program: Program, at: int) -> Iterator[Edit]:
    """A simple statement goes anywhere else in its function."""
    line = program[at]
    if line.keyword or not line.depth:
        return
    rest = program[:at] + program[at + 1 :]
    for below in range(len(rest)):
        if set(names_in(line.text)[1]) & set(visible(program, at)) <= set(visible(rest, below)):
            for start, _, lines in insertions(rest, below, (Line(0, line.text),)):
                if start <= at:
                    yield Edit(start, at + 1, lines + program[start:at])
                else:
                    yield Edit(at, start + 1, program[at + 1 : start + 1] + lines)


def _new_lines(program: Program, at: int) -> Iterator[Edit]:
    names = visible(program, at)
    texts = ["break", *(f"return {value}" for value in ("True", "False", *names))]
    texts += [f"{name} += 1" for name in names]
    forms = "{} = {}", "{}.append({})", "{}.remove({})"
    texts += [form.format(*pair) for form in forms for pair in permutations(names[-6:], 2)]
    for text in texts:
        yield from insertions(program, at, (Line(0, text),))
