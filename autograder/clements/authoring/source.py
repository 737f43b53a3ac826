"""The source text of an author's functions, in the forms that notebooks and checks need."""

import ast
import dis
import functools
import inspect
import textwrap
import types
from collections.abc import Container, Iterator
from typing import Any

import numpy as np

from clements.authoring.declaration import Function, where
from clements.errors import ClementsError
from clements_student.values import Fixture


@functools.cache
def text(function: Function) -> str:
    return textwrap.dedent(inspect.getsource(function)).rstrip()


def tree(function: Function) -> ast.FunctionDef:
    node = ast.parse(text(function)).body[0]
    if not isinstance(node, ast.FunctionDef) or function.__name__ == "<lambda>":
        raise ClementsError(f"{where(function)}: write this with `def`, not `lambda`.")
    return node


def with_solution_marked(function: Function) -> str:
    """The source, with nbgrader's markers around all that follows the docstring."""
    node, lines = tree(function), text(function).splitlines()
    if ast.get_docstring(node) is None:
        raise ClementsError(f"{where(function)}: `{node.name}` needs a docstring for students.")
    head = node.body[0].end_lineno
    begin, end = (
        f"{' ' * node.body[0].col_offset}### {word} SOLUTION" for word in ("BEGIN", "END")
    )
    return "\n".join([*lines[:head], begin, *lines[head:], end])


def global_names(code: types.CodeType) -> Iterator[str]:
    for step in dis.get_instructions(code):
        if step.opname == "LOAD_GLOBAL":
            yield step.argval
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from global_names(constant)


def _is_reference(value: Any, function: Function) -> bool:
    return isinstance(value, types.ModuleType) and value is function.__globals__.get("ref")


def _needs(function: Function, found: dict[str, Any]) -> dict[str, Any]:
    """The globals that a function uses, directly or through helpers, dependencies first."""
    if function.__closure__:
        raise ClementsError(
            f"{where(function)}: `{function.__name__}` uses variables of an enclosing function. "
            "Define it at the top level, and bind values with functools.partial."
        )
    defaults = [
        n.id for d in tree(function).args.defaults for n in ast.walk(d) if isinstance(n, ast.Name)
    ]
    for name in (*defaults, *global_names(function.__code__)):
        if name in function.__globals__ and name not in found:
            value = found[name] = function.__globals__[name]
            if getattr(value, "__globals__", None) is function.__globals__:
                _needs(value, found)
                found[name] = found.pop(name)
    return found


def _definition(name: str, value: Any, owner: Function) -> str:
    if isinstance(value, types.ModuleType):
        return f"import {value.__name__} as {name}"
    if getattr(value, "__globals__", None) is owner.__globals__:
        return _bare(value, name)
    if callable(value) and hasattr(value, "__name__"):
        return f"from {value.__module__} import {value.__name__} as {name}"
    if isinstance(value, np.ndarray):
        return f"import numpy\n{name} = numpy.array({value.tolist()!r}, {value.dtype.str!r})"
    if isinstance(value, float):
        return f"{name} = float('{value}')"  # Infinity has no literal.
    try:
        ast.literal_eval(repr(value))
    except (ValueError, SyntaxError):
        raise ClementsError(
            f"{where(owner)}: `{owner.__name__}` uses `{name}`, which is not a module, a function "
            "or a constant. For a reference function, write `ref.name`."
        ) from None
    return f"{name} = {value!r}"


def _bare(function: Function, name: str) -> str:
    """The function under `name`, without decorators or docstring."""
    node = tree(function)
    for item in ast.walk(node):
        if isinstance(item, ast.Name) and item.id == node.name and _recurses(function):
            item.id = name
    node.name, node.decorator_list = name, []
    if ast.get_docstring(node) is not None and len(node.body) > 1:
        del node.body[0]
    return ast.unparse(node)


def _recurses(function: Function) -> bool:
    return function.__name__ in global_names(function.__code__)


@functools.cache
def fixture(function: Function) -> Fixture:
    """A function in a form that can be released to students."""
    needs = _needs(function, {function.__name__: function})
    if any(_is_reference(value, function) for value in needs.values()):
        raise ClementsError(
            f"{where(function)}: `{function.__name__}` is released to students, so it cannot "
            "use `ref`."
        )
    needs[function.__name__] = needs.pop(function.__name__)
    parts = [_definition(name, value, function) for name, value in needs.items()]
    return Fixture(function.__name__, "\n".join(parts))


@functools.cache
def as_answer(variant: Function, exercise: Function, by_name: frozenset[str] = frozenset()) -> str:
    """A reference, mistake or alternative as a student would hand it in.

    It calls the functions in `by_name` from the notebook. Every other helper or reference function
    that it needs is nested in it, so that answers can share a notebook.
    """
    reference = exercise.__globals__
    node = ast.parse(_bare(variant, exercise.__name__)).body[0]
    assert isinstance(node, ast.FunctionDef)
    pasted: list[str] = []

    def resolved(name: str, local: Container[str] = ()) -> ast.Name:
        if name in by_name and name not in local:
            return ast.Name(name)
        if name not in pasted:
            pasted.append(name)
        return ast.Name(f"_{name}")

    def rewrite(root: ast.AST, function: Function) -> None:
        local = {*function.__code__.co_varnames, *function.__code__.co_cellvars}
        siblings = set(global_names(function.__code__)) - {function.__name__}

        class Rewrite(ast.NodeTransformer):
            def visit_Attribute(self, item: ast.Attribute) -> ast.AST:
                if isinstance(item.value, ast.Name) and item.value.id == "ref":
                    return resolved(item.attr, local)
                return self.generic_visit(item)

            def visit_Name(self, item: ast.Name) -> ast.AST:
                value = function.__globals__.get(item.id) if item.id in siblings else None
                return resolved(item.id) if getattr(value, "__globals__", 0) is reference else item

        Rewrite().visit(root)

    if variant is not exercise:
        needs = _needs(variant, {variant.__name__: variant})
        helpers = [
            _definition(name, value, variant)
            for name, value in needs.items()
            if not (value is variant or value is np or _is_reference(value, variant))
        ]
        node.body[:0] = ast.parse("\n".join(helpers)).body
    rewrite(node, variant)
    for name in pasted:  # The list grows as pasted functions are rewritten in turn.
        copy = ast.parse(_bare(reference[name], f"_{name}"))
        rewrite(copy, reference[name])
        node.body[:0] = copy.body
    return ast.unparse(node)
