"""Call a student's function, and see what it relies on. This runs beside the student's code."""

import dis
import random
import sys
import traceback
import types
import warnings
from collections.abc import Callable, Collection, Iterator
from typing import Any

import numpy as np

from clements_student.frames import is_table
from clements_student.values import Json, NotData, decode, encode

ALWAYS_OFFERED = {"__main__", "numpy", "matplotlib", "mpl_toolkits", "IPython"}
BRINGS = {"sklearn": {"scipy", "joblib"}, "seaborn": {"pandas"}, "statsmodels": {"scipy", "pandas"}}
TITLES = {"sklearn": "scikit-learn", "scipy": "SciPy"}
SEEDED = random.Random(0).getstate()
FIRST_DRAWS = random.Random(0).random(), np.random.RandomState(0).random()


def invoke(function: Callable[..., Any], call: Json, driver: Json = None) -> Json:
    """Call `function` on fresh arguments, in a state that no earlier code has shaped."""
    args, drive = decode(call), driver and decode(driver)
    random.setstate(SEEDED)  # As `random.seed(0)` does, in half the time.
    np.random.seed(0)
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            result = drive(function, *args) if drive else function(*args)
    except (Exception, SystemExit) as error:
        return {"error": _message(error), "line": failing_line(error, function)} | _drew()
    try:
        value = encode(result, compact=True)
    except NotData as error:
        value = {"opaque": str(error)}
    return {"value": value, "modified": any(map(changed, args, call))} | _drew()


def _drew() -> Json:
    """Whether the call drew from a global generator, so that repeating it takes the same seed."""
    return {} if (random.random(), np.random.random()) == FIRST_DRAWS else {"drew": True}


def changed(now: Any, before: Json) -> bool:
    try:
        mutable = isinstance(now, (np.ndarray, list, dict)) or is_table(now)
        return mutable and encode(now) != before
    except NotData:
        return True


def _message(error: BaseException) -> str:
    return "".join(traceback.format_exception_only(error)).strip()[:300]


def failing_line(error: BaseException, function: Callable[..., Any]) -> str:
    notebook = getattr(function, "__globals__", None)
    frames = [at for at in traceback.walk_tb(error.__traceback__) if at[0].f_globals is notebook]
    return (traceback.StackSummary.extract(frames[-1:])[0].line or "")[:200] if frames else ""


def cautions(function: Callable[..., Any], packages: Collection[str] | None = None) -> list[str]:
    """Name what may work in the notebook yet fail on the grader's inputs.

    `packages` are those that the assignment allows, or None if that is not known.
    """
    allowed = {name.partition(".")[0] for name in packages or ()}
    offered = ALWAYS_OFFERED.union(sys.stdlib_module_names, allowed)
    offered.update(*(BRINGS.get(name, ()) for name in allowed))
    unless = " unless your assignment says so" if packages is None else ""
    namespace = getattr(function, "__globals__", {})
    found: dict[str, None] = {}
    for operation, name in _outside_names(getattr(function, "__code__", None), namespace, set()):
        value = namespace.get(name)
        if operation == "IMPORT_NAME":
            origin = name
        elif isinstance(value, types.ModuleType):
            origin = value.__name__
        elif getattr(value, "__globals__", None) is namespace:
            origin = ""
        else:
            origin = getattr(value, "__module__", None) or ""
        if isinstance(value, np.ufunc) and not hasattr(np, value.__name__):
            origin = origin or "scipy"  # SciPy's special functions do not record their module.
        package = str(origin).partition(".")[0]
        if package and package not in offered and not package.startswith("clements_"):
            title = TITLES.get(package, package)
            found[f"It uses {title}, which the grader does not offer{unless}."] = None
        elif operation == "LOAD_GLOBAL" and (isinstance(value, np.ndarray) or _is_dataset(value)):
            found[f"It reads the notebook's variable `{name}`. Did you mean an argument?"] = None
    return list(found)


def _is_dataset(value: Any) -> bool:
    return type(value).__module__.startswith("clements_datasets")


def names_used(function: Callable[..., Any]) -> set[str]:
    code, namespace = getattr(function, "__code__", None), getattr(function, "__globals__", {})
    return {name for _, name in _outside_names(code, namespace, set())}


def _outside_names(
    code: Any, namespace: dict[str, Any], seen: set[types.CodeType]
) -> Iterator[tuple[str, str]]:
    """Globals and imports of some code, and of the notebook's functions that it calls."""
    if not isinstance(code, types.CodeType) or code in seen:
        return
    seen.add(code)
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "IMPORT_NAME"):
            yield step.opname, step.argval
            helper: Any = namespace.get(step.argval)
            if isinstance(helper, types.FunctionType) and helper.__globals__ is namespace:
                yield from _outside_names(helper.__code__, namespace, seen)
    for constant in code.co_consts:
        yield from _outside_names(constant, namespace, seen)
