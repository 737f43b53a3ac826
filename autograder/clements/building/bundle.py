"""Find the modules and datasets of the student distribution that some code needs."""

import ast
import contextlib
import functools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path, PurePosixPath

from IPython.core.inputtransformer2 import TransformerManager

PACKAGES = ("clements_datasets", "clements_student")  # Never the engine or the solutions.


@dataclass(frozen=True)
class _Statement:
    """The names and strings in a module's statement. If it defines a `function`, that is named."""

    function: str
    names: set[str]
    strings: set[str]


@dataclass(frozen=True)
class _Module:
    imports: list[str]
    statements: list[_Statement]


def needed_files(code: Iterable[str], text: str) -> dict[str, bytes]:
    """By their paths on `sys.path`. `text` is all that could name a function to call."""
    shipped = dict(_shipped())
    modules: dict[str, _Module] = {}
    waiting = [name for cell in code for name in _imports(_parsed(cell))]
    while waiting:
        stem = waiting.pop().replace(".", "/")
        for path in {f"{stem}.py", f"{stem}/__init__.py"} & shipped.keys() - modules.keys():
            modules[path] = _module(shipped[path].read_bytes())
            waiting += modules[path].imports

    packages = {path.partition("/")[0] for path in modules}
    unused = _unused_strings(modules.values(), text)
    resources = (
        path
        for path in map(PurePosixPath, shipped)
        if path.suffix != ".py" and path.parts[0] in packages and path.stem not in unused
    )
    return {path: shipped[path].read_bytes() for path in sorted([*modules, *map(str, resources)])}


def _shipped() -> Iterator[tuple[str, Path]]:
    for package in PACKAGES:
        folder = Path(str(files(package)))
        for path in folder.rglob("*"):
            if path.is_file() and "__pycache__" not in path.parts:
                yield path.relative_to(folder.parent).as_posix(), path


@functools.cache  # Every handout needs most of the same modules.
def _module(source: bytes) -> _Module:
    tree = ast.parse(source)
    return _Module(list(_imports(tree)), list(map(_statement, tree.body)))


def _statement(statement: ast.stmt) -> _Statement:
    found = _Statement(
        statement.name if isinstance(statement, ast.FunctionDef) else "", set(), set()
    )
    for node in ast.walk(statement):
        match node:
            case ast.Name(id=name) | ast.Attribute(attr=name):
                found.names.add(name)
            case ast.Constant(value=str(string)):
                found.strings.add(string)
    return found


def _parsed(cell: str) -> ast.Module:
    """The body of a `%%time` cell is code too. A lesson may show a syntax error on purpose."""
    with contextlib.suppress(SyntaxError):
        return ast.parse(cell)
    with contextlib.suppress(SyntaxError):
        return ast.parse(TransformerManager().transform_cell(re.sub(r"\A\s*%%.*", "", cell)))
    return ast.parse("")


def _imports(tree: ast.Module) -> Iterator[str]:
    """`from a.b import c` gives a, a.b and a.b.c, since each may be a module."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            parent = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                parts = f"{parent}{alias.name}".split(".")
                yield from (".".join(parts[: end + 1]) for end in range(len(parts)))


def _unused_strings(modules: Iterable[_Module], text: str) -> set[str]:
    """The strings that stand only in functions which `text` cannot reach.

    A lesson names `load_oranges_lemons`, which calls `load_fruit`, which holds "fruit". Only
    `load_digits` holds "digits", and nothing calls it, so digits.npz can be left out.
    """
    statements = [statement for module in modules for statement in module.statements]
    functions = [item for item in statements if item.function]
    reached = [item for item in statements if not item.function]
    names, used = set(re.findall(r"\w+", text)), set[str]()
    while reached:
        names.update(*(item.names for item in reached))
        used.update(*(item.strings for item in reached))
        reached = [item for item in functions if item.function in names]
        functions = [item for item in functions if item.function not in names]
    return {string for item in functions for string in item.strings} - used
