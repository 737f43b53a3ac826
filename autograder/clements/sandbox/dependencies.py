"""Find what a student's function relies on. The judge uses this only to skip needless tries."""

import builtins
import dis
import functools
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

from clements_student.repairing.program import HARMLESS_MODULES, UNSAFE_WORD

REACH_ANY_NAME = {"eval", "exec", "globals", "vars", "get_ipython", "__import__"}
LIBRARY_FUNCTION = (types.BuiltinFunctionType, np.ufunc)
CONSTANT = (bool, int, float, str, type(None))
LASTING_CHANGES = {"STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR", "DELETE_ATTR"}


def dependencies(exercise: str, names: dict[str, Any]) -> list[str] | None:
    """The notebook's names that a function uses, itself or through the functions that it calls.

    For `def gradient(X): return np.mean(sigmoid(X))` they are gradient, np and sigmoid. The answer
    is None when it uses anything but modules and plain functions, since a variable, a closure or
    an undefined name could lead anywhere.
    """
    found, waiting = set(), [exercise]
    while waiting:
        if (name := waiting.pop()) in found:
            continue
        found.add(name)
        value = names.get(name, vars(builtins).get(name))
        if name in REACH_ANY_NAME or value is None:
            return None
        if isinstance(value, types.FunctionType) and value.__globals__ is names:
            defaults = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
            if value.__closure__ or not all(isinstance(item, CONSTANT) for item in defaults):
                return None
            waiting += [value.__name__] * (value.__name__ in names)  # It may be under an alias.
            waiting += _globals_used(value.__code__)
        elif name == exercise or (name in names and not _is_from_a_library(value)):
            return None
    return sorted(found)


def harmless_dependencies(exercise: str, names: dict[str, Any]) -> list[str] | None:
    """As `dependencies`, but None too if a call might leave a trace, as `np.dot = None` does."""
    found = dependencies(exercise, names)
    is_harmless = all(_is_harmless(names[name], names) for name in found or () if name in names)
    return found if is_harmless else None


def _is_harmless(value: Any, names: dict[str, Any]) -> bool:
    if isinstance(value, types.FunctionType) and value.__globals__ is names:
        return not any(map(_may_leave_a_trace, _instructions(value.__code__)))
    if isinstance(value, types.ModuleType):
        return _only_computes(value.__name__)
    return isinstance(value, np.ufunc) or _only_computes(str(value.__module__))


def _may_leave_a_trace(step: dis.Instruction) -> bool:
    if step.opname == "IMPORT_NAME":
        return not _only_computes(step.argval)
    is_unsafe = step.opcode in dis.hasname and UNSAFE_WORD.fullmatch(step.argval)
    return step.opname in LASTING_CHANGES or bool(is_unsafe)


def _only_computes(module: str) -> bool:
    return module.lstrip("_").partition(".")[0] in HARMLESS_MODULES


def _is_from_a_library(value: Any) -> bool:
    if isinstance(value, types.FunctionType | type):
        return value.__module__ != "__main__"
    return isinstance(value, (types.ModuleType, *LIBRARY_FUNCTION))


def _globals_used(code: types.CodeType) -> Iterator[str]:
    return (s.argval for s in _instructions(code) if s.opname in ("LOAD_GLOBAL", "LOAD_NAME"))


@functools.cache
def _instructions(code: types.CodeType) -> list[dis.Instruction]:
    """Those of the functions and comprehensions within it too."""
    inner = (item for item in code.co_consts if isinstance(item, types.CodeType))
    return [*dis.get_instructions(code), *(step for item in inner for step in _instructions(item))]
