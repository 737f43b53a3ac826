"""Give figures a student's results in one form, whichever of the accepted forms they came in.

A check takes a list for an array, a column for a flat array, and `array([0.5])` for 0.5. A figure
that calls `yours.predict(X)` in place of `predict(X)` need not allow for any of that.
"""

import types
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from clements_student.cases import Case
from clements_student.checks_file import PublicExercise
from clements_student.comparing import NUMBER, as_numbers
from clements_student.values import Opaque, decode

Tidy = Callable[[Any], Any]


class Yours:
    """The exercises of a notebook, as they stand, each with its result in the reference's form.

    Write `yours = Yours(globals())` in a setup cell. The student's own calls are left alone.
    """

    def __init__(self, notebook: dict[str, Any]) -> None:
        self._notebook = notebook
        self._forms: dict[str, tuple[set[int], Tidy]] = {}

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_") or name not in self._exercises():
            raise AttributeError(f"`{name}` is not a function that this assignment asks for.")
        if name not in self._notebook:
            raise NameError(f"name '{name}' is not defined", name=name)
        if name not in self._forms:
            exercise = PublicExercise.from_json(name, self._notebook["check"].entries[name])
            self._forms[name] = _array_positions(exercise), tidier(_right_results(exercise))
        return partial(_call, self._notebook[name], *self._forms[name])

    def __reduce__(self) -> tuple[Any, ...]:
        """A challenge's learner that uses this takes the functions along, and not the notebook."""
        written = filter(self._notebook.__contains__, self._exercises())
        return types.SimpleNamespace, (), {name: getattr(self, name) for name in written}

    def _exercises(self) -> list[str]:
        entries = self._notebook["check"].entries
        return [name for name, entry in entries.items() if "kind" not in entry]


def _call(
    function: Callable[..., Any], arrays: set[int], tidy: Tidy, /, *args: Any, **keywords: Any
) -> Any:
    """Lists become arrays where it expects those: a `best_split` may hand `yours.gini` a list."""
    given = [
        np.array(arg) if at in arrays and isinstance(arg, list) else arg
        for at, arg in enumerate(args)
    ]
    return tidy(function(*given, **keywords))


def _array_positions(exercise: PublicExercise) -> set[int]:
    """Of the arguments that are arrays in every public input."""
    calls = (decode(case.call) for case in _direct_cases(exercise))
    return {
        at
        for at, column in enumerate(zip(*calls, strict=False))
        if all(isinstance(arg, np.ndarray) for arg in column)
    }


def _right_results(exercise: PublicExercise) -> list[Any]:
    """What the reference returns on the public inputs."""
    cases = _direct_cases(exercise)
    results = (case.expected.returned if case.rule.view else case.expected.seen for case in cases)
    return [result for result in results if not (result is None or isinstance(result, Opaque))]


def _direct_cases(exercise: PublicExercise) -> list[Case]:
    """A driver's arguments and result are not the function's own."""
    return [case for part in exercise.parts for case in part.cases if not case.rule.driver]


def tidier(examples: Sequence[Any]) -> Tidy:
    """A function that gives a result the form that all the examples share, if it can have it.

    With examples like `(array([1., 2.]), 0.5)`, it turns `[[[3], [4]], [7]]` into
    `(array([3., 4.]), 7.0)`. It changes no number, and leaves alone what it does not recognize.
    """

    def all_are(kind: Any) -> bool:
        return bool(examples) and all(isinstance(example, kind) for example in examples)

    if all_are(NUMBER | np.ndarray):
        arrays = [np.asarray(example) for example in examples]
        ranks = {array.ndim for array in arrays}
        if all(array.dtype.kind in "biuf" for array in arrays):
            dtype = np.result_type(*(array.dtype for array in arrays))
            return partial(_numbers, ranks.pop() if len(ranks) == 1 else None, dtype.str)
    elif all_are(tuple) and len(set(map(len, examples))) == 1:
        return partial(_tuple, [tidier(column) for column in zip(*examples, strict=True)])
    elif all_are(list):
        return partial(_list, tidier([item for example in examples for item in example]))
    return _unchanged


def _numbers(rank: int | None, dtype: str, result: Any) -> Any:
    if rank == 0 and isinstance(result, float) and np.dtype(dtype).kind == "f":
        return result
    if (array := result if isinstance(result, np.ndarray) else as_numbers(result)) is None:
        return result
    if array.dtype != dtype and (numbers := as_numbers(array)) is not None:
        with np.errstate(invalid="ignore"):
            cast = numbers.astype(dtype)
        array = cast if np.array_equal(cast, numbers, equal_nan=True) else numbers
    if rank == 0 and array.size == 1:
        return array.item()
    return array.ravel() if rank == 1 and array.squeeze().ndim <= 1 else array


def _tuple(tidiers: Sequence[Tidy], result: Any) -> Any:
    if not (_is_sequence(result) and len(result) == len(tidiers)):
        return result
    return tuple(tidy(item) for tidy, item in zip(tidiers, result, strict=True))


def _list(tidy: Tidy, result: Any) -> Any:
    return list(map(tidy, result)) if _is_sequence(result) else result


def _is_sequence(result: Any) -> bool:
    return isinstance(result, list | tuple) or (isinstance(result, np.ndarray) and result.ndim > 0)


def _unchanged(result: Any) -> Any:
    return result
