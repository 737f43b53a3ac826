"""A function and its helpers as a list of lines, which is quick to change and to compile."""

import ast
import difflib
import functools
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

MOST_CHARACTERS = 20_000
MOST_LINES = 80
LONGEST_LINE = 400

# A changed function runs thousands of times, so it must only compute. These draw, touch files,
# keep state between calls, or look into the interpreter.
HARMLESS_MODULES = {
    *("numpy", "math", "statistics", "random", "collections", "itertools", "functools"),
    *("heapq", "bisect", "copy", "operator", "fractions", "typing", "scipy", "pandas", "sklearn"),
}
UNSAFE_WORD = re.compile(
    r"__\w*|(gi|f|tb|co|cr|ag)_(frame|back|code|globals|locals|builtins|consts|names)"
    r"|open|input|eval|exec|compile|breakpoint|exit|quit|help|display|get_ipython|plt|plot\w*"
    r"|globals|locals|vars|[gs]etattr|delattr|attrgetter|methodcaller|sys|_?os|builtins|ctypes\w*"
    r"|load(txt)?|save(z|txt|fig|z_compressed)?|(to|from)file|genfromtxt|memmap|dump|read_\w+"
    r"|to_(csv|excel|json|parquet|pickle)|write\w*"
)


class Line(NamedTuple):
    """A simple statement, or the first line of a compound one, as `ast.unparse` writes it."""

    depth: int
    text: str

    @property
    def opens_block(self) -> bool:
        return self.text.endswith(":")

    @property
    def keyword(self) -> str:
        """Such as "for" or "return", and '' for an assignment or an expression."""
        return _keyword(self.text)


Program = tuple[Line, ...]


class Edit(NamedTuple):
    """Put `lines` in place of program[start:stop]."""

    start: int
    stop: int
    lines: Program


@dataclass(frozen=True)
class Origin:
    """Where a line stands in the student's own text. `number` is 1 for the function's `def`."""

    function: str
    number: int
    text: str


@dataclass(frozen=True)
class Listing:
    """A program as it was read, with the origin of each line."""

    program: Program
    origins: tuple[Origin, ...]


def read(source: str) -> Listing | None:
    """None unless the source is only function definitions, and is short and harmless."""
    if not is_harmless(source):
        return None
    try:
        written, lines, origins = source.split("\n"), [], []
        for function in ast.parse(source).body:
            if not isinstance(function, ast.FunctionDef):
                return None
            for line, number in _lines([function], 0):
                if line.keyword in ("else", "finally"):  # A tree does not say where these are.
                    above = range(number, function.lineno, -1)
                    number = next(n for n in above if line.keyword in written[n - 1].split("#")[0])
                lines.append(line)
                text = written[number - 1].strip()[:200]
                origins.append(Origin(function.name, number - function.lineno + 1, text))
    except (ValueError, RecursionError, IndexError, StopIteration):
        return None
    short = 0 < len(lines) <= MOST_LINES and all(len(line.text) <= LONGEST_LINE for line in lines)
    return Listing(tuple(lines), tuple(origins)) if short else None


def is_harmless(source: str) -> bool:
    """Whether some code, to judge by its words, does nothing but compute."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return len(source) <= MOST_CHARACTERS and all(
                map(_harmless, ast.walk(ast.parse(source)))
            )
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False


def _harmless(node: ast.AST) -> bool:
    match node:
        case ast.Name(id=word) | ast.Attribute(attr=word):
            return not UNSAFE_WORD.fullmatch(word)
        case ast.Import(names=names):
            return all(name.name.partition(".")[0] in HARMLESS_MODULES for name in names)
        case ast.ImportFrom(module=module, names=names):
            unsafe = any(UNSAFE_WORD.fullmatch(name.name) for name in names)
            return str(module).partition(".")[0] in HARMLESS_MODULES and not unsafe
        case ast.FunctionDef(decorator_list=decorators):
            return not decorators
    return not isinstance(node, ast.Global | ast.ClassDef | ast.Match | ast.AsyncFunctionDef)


def _lines(body: list[ast.stmt], depth: int) -> Iterator[tuple[Line, int]]:
    """Each line with its number. Docstrings and annotations are dropped."""
    kept = [s for s in body if not (isinstance(s, ast.Expr) and isinstance(s.value, ast.Constant))]
    if not kept:
        yield Line(depth, "pass"), body[0].lineno
    for node in kept:
        if isinstance(node, ast.FunctionDef):
            node.returns = None
            for argument in ast.walk(node.args):
                if isinstance(argument, ast.arg):
                    argument.annotation = None
        yield from _statement(node, depth, _first_line(node))


def _statement(node: ast.stmt, depth: int, text: str) -> Iterator[tuple[Line, int]]:
    yield Line(depth, text), node.lineno
    if inside := getattr(node, "body", None):
        yield from _lines(inside, depth + 1)
    for handler in getattr(node, "handlers", ()):
        yield from _statement(handler, depth, _first_line(handler))
    match getattr(node, "orelse", []):
        case [ast.If() as other] if isinstance(node, ast.If):
            yield from _statement(other, depth, f"el{_first_line(other)}")
        case [_, *_] as otherwise:
            yield Line(depth, "else:"), otherwise[0].lineno
            yield from _lines(otherwise, depth + 1)
    if last := getattr(node, "finalbody", None):
        yield Line(depth, "finally:"), last[0].lineno
        yield from _lines(last, depth + 1)


def _first_line(node: ast.AST) -> str:
    return ast.unparse(node).strip().partition("\n")[0]


def source_of(program: Program) -> str:
    return "\n".join("    " * depth + text for depth, text in program)


def edited(program: Program, edits: Iterable[Edit]) -> Program:
    """The edits are in order, and do not overlap."""
    result: Program = ()
    done = 0
    for start, stop, lines in edits:
        result += program[done:start] + lines
        done = stop
    return result + program[done:]


def block_end(program: Program, at: int) -> int:
    """The index just after a line and all that is indented under it."""
    end = at + 1
    while end < len(program) and program[end].depth > program[at].depth:
        end += 1
    return end


def statement_end(program: Program, at: int) -> int:
    """As `block_end`, but an `if` takes its `elif` and `else` along."""
    end = block_end(program, at)
    while end < len(program) and program[end].depth == program[at].depth:
        if program[end].keyword not in ("elif", "else", "except", "finally"):
            break
        end = block_end(program, end)
    return end


def runs_from(program: Program, at: int) -> Iterator[int]:
    """The index just after the statement at `at`, and after each later one of its block."""
    depth = program[at].depth
    if program[at].keyword not in ("def", "elif", "else", "except", "finally"):
        while at < len(program) and program[at].depth == depth:
            at = statement_end(program, at)
            yield at


def insertions(program: Program, at: int, piece: Program) -> Iterator[Edit]:
    """Below line `at`, at each depth that is open there. Nothing goes just after a `return`."""
    line = program[at]
    below = program[at + 1] if at + 1 < len(program) else Line(0, "")
    shallowest = max(1, below.depth + (below.keyword in ("elif", "else", "except")))
    deepest = line.depth + line.opens_block - (line.keyword in ("return", "break", "continue"))
    for depth in range(shallowest, deepest + 1):
        if piece[0].keyword not in ("return", "break") or depth > below.depth:
            yield Edit(at + 1, at + 1, shifted(piece, depth))


def shifted(lines: Program, by: int) -> Program:
    return tuple(Line(depth + by, text) for depth, text in lines)


@functools.lru_cache(20_000)
def _keyword(text: str) -> str:
    words = "def|for|while|if|elif|else|return|break|continue|pass|try|except|finally|import|from"
    found = re.match(rf"({words}|with|raise|assert|nonlocal|del)\b", text)
    return found[0] if found else ""


@functools.lru_cache(5000)
def parsed(text: str) -> ast.stmt:
    """One line's tree, whose columns are those of the text. Do not change it."""
    code = re.sub(r"^elif", "if  ", text) + " pass" * text.endswith(":")
    try:
        return ast.parse(code).body[0]
    except SyntaxError:  # `else:` and `except:` cannot stand alone.
        return ast.Pass()


@functools.lru_cache(5000)
def names_in(text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names that a line sets, and those that it reads."""
    sets, reads = [], []
    for node in ast.walk(parsed(text)):
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                reads.append(name)
            case ast.Name(id=name) | ast.arg(arg=name):
                sets.append(name)
            case ast.AugAssign(target=ast.Name(id=name)):
                reads.append(name)
    return tuple(sets), tuple(reads)


def parameters(header: Line) -> list[str]:
    function = parsed(header.text)
    return (
        [item.arg for item in function.args.args] if isinstance(function, ast.FunctionDef) else []
    )


def replaced(text: str, node: ast.expr, code: str) -> str:
    """The line with `code` in place of one node of its tree, whose columns count bytes."""
    line = text.encode()
    return line[: node.col_offset].decode() + code + line[node.end_col_offset :].decode()


@functools.lru_cache(20_000)
def similar(one: Line, other: Line, share: float = 0.5) -> bool:
    words = [re.findall(r"\w+|[^\s()]", line.text) for line in (one, other)]
    return difflib.SequenceMatcher(None, words[0], words[1]).ratio() >= share


def renamed(text: str, names: dict[str, str]) -> str:
    """Attributes, keyword arguments and strings keep their spelling."""
    pattern = r"'[^']*'|(?<![\w.])[^\W\d]\w*\b(?!=[^=])"
    return re.sub(pattern, lambda found: names.get(found[0], found[0]), text)
