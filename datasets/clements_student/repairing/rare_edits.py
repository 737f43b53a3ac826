"""General edits that are many, and seldom right. The search turns to them when the others fail."""

import ast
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


def rare_edits(program: Program) -> Iterator[Edit]:
    for make in (_regroupings, _renamings, _kept_items, _rewordings, _moves, _new_lines):
        for at in range(len(program)):
            yield from make(program, at)


def _regroupings(program: Program, at: int) -> Iterator[Edit]:
    """Several statements go into the block above, out of their own, or into a new loop."""
    line = program[at]
    for end in runs_from(program, at):
        lines = program[at:end]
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


def _kept_items(program: Program, at: int) -> Iterator[Edit]:
    """A loop's variable is read after the loop, where the one that an `if` chose was meant."""
    if program[at].keyword != "for":
        return
    end = statement_end(program, at)
    stop = max(runs_from(program, at))
    for name in names_in(program[at].text)[0]:
        over = program[at].text.partition(" in ")[2].removesuffix(":")
        first = Line(program[at].depth, f"chosen_{name} = {over}[0]")
        after = _with_name(program[end:stop], name, f"chosen_{name}")
        for test in range(at + 1, end) if after != program[end:stop] else ():
            if program[test].keyword == "if":
                keep = Line(program[test].depth + 1, f"chosen_{name} = {name}")
                loop = (*program[at : test + 1], keep, *program[test + 1 : end])
                yield Edit(at, stop, loop + after)
                yield Edit(at, stop, (first, *loop, *after))


def _rewordings(program: Program, at: int) -> Iterator[Edit]:
    line = program[at]
    if line.keyword in ("def", "import", "from"):
        return
    for node in ast.walk(parsed(line.text)):
        if isinstance(node, ast.expr):
            for code in _other_expressions(node, visible(program, at)):
                yield Edit(at, at + 1, (Line(line.depth, replaced(line.text, node, code)),))


def _other_expressions(node: ast.expr, names: tuple[str, ...]) -> Iterator[str]:
    match node:
        case ast.Name(id=name, ctx=ast.Load()) if name in names:
            forms = "{}[0]", "{}[1]", "{}[-1]", "{}[1:]", "len({})", "[{}]", "({},)", "({} + 1)"
            yield from (form.format(name) for form in forms)
            yield from (f"{other}[{name}]" for other in names if other != name)
        case ast.Subscript(value=value, slice=index, ctx=ast.Load()):
            yield f"{ast.unparse(value)}({ast.unparse(index)})"
            yield from (form.format(ast.unparse(node)) for form in ("{}[0]", "{}[1]", "[{}]"))
            yield from names
        case ast.Call(func=function, args=[argument]):
            yield f"{ast.unparse(function)}[{ast.unparse(argument)}]"
            yield f"{ast.unparse(function)}()"
            yield from names
        case ast.Call(func=function, args=[]):
            yield from (f"{ast.unparse(function)}({value})" for value in ("0", *names))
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
