"""What a `checks.py` declares."""

import importlib.util
import inspect
import linecache
import types
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from clements.errors import ClementsError

Function = Callable[..., Any]


@dataclass(frozen=True)
class Call:
    args: tuple[Any, ...]
    keywords: dict[str, Any]


def call(*args: Any, **keywords: Any) -> Call:
    """The arguments of one call of an exercise's function."""
    return Call(args, keywords)


@dataclass(frozen=True)
class Comparison:
    rtol: float = 1e-6
    atol: float = 1e-8
    view: Function | None = None
    driver: Function | None = None


@dataclass(frozen=True)
class Part:
    inputs: Callable[[np.random.Generator], Iterable[Call]]
    points: float
    examples: Sequence[Call]
    comparison: Comparison

    @property
    def name(self) -> str:
        return self.inputs.__name__


class Exercise:
    """One function for students to write. Keywords are those of `Comparison`."""

    def __init__(
        self, function: Function, uses: Sequence["Exercise"] | None = None, **comparison: Any
    ) -> None:
        self.function, self.uses, self.comparison = function, uses, comparison
        self.name = function.__name__
        self.parts: list[Part] = []
        self.mistakes: dict[str, Function] = {}
        self.alternatives: dict[str, Function] = {}

    def part(
        self, *, points: float, examples: Sequence[Call] = (), **comparison: Any
    ) -> Callable[[Function], Function]:
        """Decorate a generator of hidden inputs. Its name and docstring are shown to students."""
        if not points >= 0:
            raise ValueError("a part needs points of 0 or more")
        if not examples:
            raise ValueError("every part needs examples=[call(...)], for its public check")
        rule = Comparison(**self.comparison | comparison)

        def add(inputs: Function) -> Function:
            _require(inputs, [part.name for part in self.parts], "says what its inputs are like")
            self.parts.append(Part(inputs, points, examples, rule))
            return inputs

        return add

    def mistake(self, function: Function) -> Function:
        """Decorate a wrong implementation. Its docstring is the hint."""
        _require(function, self.mistakes, "gives the hint")
        self.mistakes[function.__name__] = function
        return function

    def also_right(self, function: Function) -> Function:
        """Decorate a right implementation that is written differently from the reference."""
        _require(function, self.alternatives, None)
        self.alternatives[function.__name__] = function
        return function


def _require(function: Function, taken: Iterable[str], docstring: str | None) -> None:
    if function.__name__ in taken:
        raise ValueError(f"this exercise already has a `{function.__name__}`: rename one")
    if docstring and not function.__doc__:
        raise ValueError(f"`{function.__name__}` needs a docstring that {docstring}")


def summary(function: Function) -> str:
    return " ".join((inspect.getdoc(function) or "").split())


def where(function: Function) -> str:
    return f"{function.__code__.co_filename}:{function.__code__.co_firstlineno}"


def reference_path(folder: Path) -> Path:
    own = folder / "solution.py"
    if own.exists():
        return own
    spec = importlib.util.find_spec(f"clements_solutions.{folder.name}")
    if spec is None or spec.origin is None:
        raise ClementsError(f"{own} is missing. It holds the reference functions.")
    return Path(spec.origin)


def reference(checks_file: str) -> types.ModuleType:
    """The reference solutions that go with a `checks.py`. Call it as `reference(__file__)`."""
    return run_file(reference_path(Path(checks_file).parent))


def run_file(path: Path) -> types.ModuleType:
    """Load a file afresh: an import could serve stale bytecode just after an edit."""
    module = types.ModuleType(path.stem)
    module.__file__ = str(path)
    linecache.cache.pop(str(path), None)
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module
