"""General edits of a function. They know nothing of any exercise, so students can have them."""

import ast
import builtins
import collections
import copy
import difflib
import functools
import itertools
import math
from collections.abc import Container, Iterator
from dataclasses import dataclass

from clements_student.repairing.expressions import Kind, variants
from clements_student.repairing.program import (
    UNSAFE_WORD,
    Edit,
    Line,
    Program,
    block_end,
    names_in,
    parameters,
    parsed,
    renamed,
    replaced,
    shifted,
    statement_end,
)

BUILT_IN = [name for name in dir(builtins) if not UNSAFE_WORD.fullmatch(name)]
OFTEN_IMPORTED = math, collections, itertools, copy
UPDATES = {" += ": (" = ", " -= "), " -= ": (" = ", " += "), " = ": (" += ",), " *= ": (" += ",)}
KEYWORDS = {
    **{"break": ("continue",), "continue": ("break",), "pass": ("continue", "break")},
    **{"if": ("elif", "while"), "elif": ("if",), "while": ("if",)},
}


@dataclass(frozen=True)
class Scope:
    """What is known around a program.

    `outer` holds the global names. `arrays` and `sized` are the parameters of the function `name`
    that are given NumPy arrays, and anything with a length.
    """

    name: str
    outer: Container[str]
    arrays: tuple[str, ...] = ()
    sized: tuple[str, ...] = ()


def general_edits(program: Program, scope: Scope) -> list[Edit]:
    """The likeliest first."""
    ranked: list[tuple[int, Edit]] = [(0, edit) for edit in _renamings(program, scope)]
    for at, line in enumerate(program):
        if line.keyword not in ("def", "import", "from"):
            for text, kind in variants(line.text, visible(program, at), scope.arrays).items():
                ranked.append((kind, Edit(at, at + 1, (Line(line.depth, text),))))
            rank = Kind.STEP if line.opens_block else Kind.NAME
            ranked += [(rank, edit) for edit in _statement_edits(program, at)]
        if line.depth:
            ranked += [(Kind.CONDITION, edit) for edit in _moves(program, at)]
        if line.keyword == "for" and line.depth == 1 and scope.sized:  # One pass may not do.
            end, again = statement_end(program, at), f"for _ in range(len({scope.sized[0]})):"
            ranked.append(
                (Kind.STEP, Edit(at, end, (Line(1, again), *shifted(program[at:end], 1))))
            )
        if line.keyword == "def":
            ranked += [(Kind.CASE, edit) for edit in _additions(program, at, scope)]
    return [edit for _, edit in sorted(ranked, key=lambda pair: pair[0])]


@functools.lru_cache(2000)
def visible(program: Program, at: int) -> tuple[str, ...]:
    """The variables that its function has set by a line."""
    start = max(index for index in range(at + 1) if program[index].depth == 0)
    names = (name for line in program[start : at + 1] for name in names_in(line.text)[0])
    return tuple(dict.fromkeys(names))


def _renamings(program: Program, scope: Scope) -> Iterator[Edit]:
    """A name that nothing defines is replaced everywhere at once, or is defined at the top."""
    own = visible(program, len(program) - 1) + tuple(
        name for line in program for name in names_in(line.text)[0]
    )
    for line in program:
        if line.keyword in ("def", "import", "from"):
            own += tuple(line.text.replace("(", " ").replace(",", " ").split())
    read = dict.fromkeys(name for line in program for name in names_in(line.text)[1])
    for name in read:
        if name in own or hasattr(builtins, name) or name in scope.outer:
            continue
        first = next(at for at, line in enumerate(program) if name in names_in(line.text)[1])
        alike = difflib.get_close_matches(name, [*own, *BUILT_IN], n=2)
        for other in (*visible(program, first), scope.name, f"np.{name}", *alike):
            lines = tuple(Line(depth, renamed(text, {name: other})) for depth, text in program)
            yield Edit(0, len(program), lines)
        start = max(at for at in range(first + 1) if program[at].depth == 0) + 1
        for text in (*_imports(name), f"{name} = 0", f"{name} = []"):
            yield Edit(start, start, (Line(1, text),))


def _imports(name: str) -> Iterator[str]:
    for module in OFTEN_IMPORTED:
        if name == module.__name__:
            yield f"import {name}"
        elif hasattr(module, name):
            yield f"from {module.__name__} import {name}"


def _statement_edits(program: Program, at: int) -> Iterator[Edit]:
    line, names = program[at], visible(program, at)
    text, statement = line.text, parsed(line.text)
    texts = [other + text.removeprefix(line.keyword) for other in KEYWORDS.get(line.keyword, ())]
    if not line.keyword:
        for old, others in UPDATES.items():
            texts += [text.replace(old, other, 1) for other in others if old in text]
        read = [name for name in names_in(text)[1] if name in names]
        texts += [renamed(text, {a: b}) for a in read if read.count(a) > 1 for b in names]
    match statement:
        case ast.Expr(value=ast.Call(func=ast.Name(id="print"), args=[value])):
            texts.append(f"return {ast.unparse(value)}")
        case ast.Expr(value=value):
            texts += [f"return {text}", *(f"{name} = {text}" for name in names)]
            if isinstance(value, ast.Compare):
                texts.append(text.replace("==", "=", 1))
            if isinstance(value, ast.Attribute):
                texts.append(f"{text}()")
        case ast.AugAssign(target=target, op=op, value=value):  # Leaves the old array alone.
            texts.append(f"{ast.unparse(target)} = {ast.unparse(ast.BinOp(target, op, value))}")
        case ast.Assign(value=ast.Call() as value):
            texts.append(ast.unparse(value))
        case ast.Return(value=value):
            read = [name for name in names_in(text)[1] if name in names]
            texts += [renamed(text, {a: b}) for a in read if read.count(a) > 1 for b in names]
            texts += [f"return {name}" for name in names]
            if isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute):
                two = ast.unparse(value), f"return {ast.unparse(value.func.value)}"
                yield Edit(at, at + 1, tuple(Line(line.depth, text) for text in two))
        case ast.For(target=target):  # Its variable may hide an argument.
            given = [name for header in program for name in parameters(header)]
            for name in (name for name in names_in(text)[0] if name in given):
                other = renamed(ast.unparse(target), {name: f"each_{name}"})
                texts.append(replaced(text, target, other))
        case ast.If() if line.keyword == "elif":
            texts.append("else:")
    yield from (Edit(at, at + 1, (Line(line.depth, text),)) for text in texts)


def _moves(program: Program, at: int) -> Iterator[Edit]:
    """Delete a statement, indent it, take it out of its block, or swap it with the next."""
    line, end = program[at], block_end(program, at)
    if line.keyword not in ("elif", "else", "except", "finally"):
        whole = statement_end(program, at)
        lines = program[at:whole]
        after = program[whole].depth if whole < len(program) else 0
        if after == line.depth and program[whole].keyword != "def":
            following = statement_end(program, whole)
            yield Edit(at, following, program[whole:following] + lines)
        else:
            for by in range(1, line.depth - max(after, 1) + 1):
                yield Edit(at, whole, shifted(lines, -by))
        if program[at - 1].depth > line.depth:
            yield Edit(at, whole, shifted(lines, 1))
        if program[at - 1].opens_block and line.depth > 1 and after == line.depth:
            yield Edit(at - 1, whole, (*shifted(lines, -1), program[at - 1]))
    alone = program[at - 1].opens_block and (end == len(program) or program[end].depth < line.depth)
    yield Edit(at, end, (Line(line.depth, "pass"),) if alone else ())
    if line.opens_block:
        for by in range(1, min(line.depth, 2) + 1):  # An `else` may belong after the loop.
            yield Edit(at, end, shifted(program[at + 1 : end], -by))
    if line.keyword in ("if", "elif") and line.depth > 1:
        yield Edit(end, end, (Line(line.depth + 1, "break"),))


def _additions(program: Program, at: int, scope: Scope) -> Iterator[Edit]:
    """New first and last lines for the function that is defined at `at`."""
    depth, end = program[at].depth + 1, block_end(program, at)
    given = parameters(program[at])
    sized = [name for name in given if name in scope.sized]
    arrays = [name for name in given if name in scope.arrays]
    names = visible(program, end - 1)
    several = [
        ", ".join(group) for size in (2, 3) for group in itertools.combinations(names[-4:], size)
    ]
    for value in (*names, *several, *(f"len({name})" for name in sized), "0", "False"):
        yield Edit(end, end, (Line(depth, f"return {value}"),))
    for name in sized:
        yield Edit(at + 1, at + 1, (Line(depth, f"{name} = {name}.copy()"),))
        for value in () if arrays else ("0", "[]", "False"):
            guard = Line(depth, f"if len({name}) == 0:"), Line(depth + 1, f"return {value}")
            yield Edit(at + 1, at + 1, guard)
    for group in [[name] for name in arrays] + [arrays] * (len(arrays) > 1):
        floats = ", ".join(f"{name}.astype(float)" for name in group)
        yield Edit(at + 1, at + 1, (Line(depth, f"{', '.join(group)} = {floats}"),))
