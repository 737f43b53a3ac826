"""The answer to a value or a choice: which forms it may take, and when two are the same.

The public check and the judge both read an answer here. Only the judge has the right one.
"""

import contextlib
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from clements_student.frames import is_table
from clements_student.values import Json, NotData, decode, encode, show

WHOLE, NUMBER, LIST, OPTION = "a whole number", "a number", "a list of numbers", "an option"
LONGEST_LIST = 100


class Unfit(ValueError):
    """An answer has a form that no right answer has. The message is for the student."""


def written(notebook: dict[str, Any], name: str) -> Json:
    """The variable as plain data in a list, or an empty list while it is unanswered."""
    value = notebook.get(name, ...)
    try:
        return [] if value is ... else [encode(value)]
    except NotData as error:
        return [{"opaque": str(error)}]


def small_variables(notebook: dict[str, Any]) -> dict[str, list[float]]:
    """The numbers in each variable that could be an answer: one number, or a short row of them."""
    found = {}
    for name, value in notebook.items():
        row = value.flat[: LONGEST_LIST + 1].tolist() if isinstance(value, np.ndarray) else value
        row = row if isinstance(row, list | tuple) else [row]
        with contextlib.suppress(OverflowError, TypeError):  # 10**400, or a complex number.
            if len(row) <= LONGEST_LIST and not name.startswith("_") and all(map(_finite, row)):
                found[name] = [float(item) for item in row]
    return found


@dataclass(frozen=True)
class AnswerForm:
    """What students are told about an answer. A number may be off by `within`."""

    kind: str
    among: tuple[Any, ...] = ()
    within: float = 0.0

    def __str__(self) -> str:
        if self.kind == OPTION:
            return "one of " + ", ".join(map(as_typed, self.among))
        return self.kind + (f", right to within {self.within:g}" if self.within else "")

    def to_json(self) -> Json:
        return vars(self)

    @classmethod
    def from_json(cls, data: Json) -> "AnswerForm":
        return cls(data["kind"], tuple(data["among"]), data["within"])

    def read(self, data: Json) -> Any:
        """The answer in its plainest form: 7 for `np.array([7.0])`, "rises" for " Rises"."""
        try:
            value = decode(data, fixtures=())
        except NotData:
            raise Unfit(f"It must be {self}.") from None
        if is_table(value):
            value = value.to_numpy()
        if isinstance(value, np.ndarray | np.generic):
            value = (value.ravel() if value.size in value.shape else value).tolist()
        if self.kind != LIST and isinstance(value, list | tuple) and len(value) == 1:
            (value,) = value
        if self.kind == OPTION:
            for option in self.among:
                if _is_option(value, option):
                    return option
        elif self.kind == LIST:
            if (
                isinstance(value, list | tuple)
                and len(value) <= LONGEST_LIST
                and all(map(_finite, value))
            ):
                return [_plain(item) for item in value]
        elif _finite(value) and (self.kind == NUMBER or value == int(value)):
            return _plain(value)
        raise Unfit(f"It must be {self}, and it is {show(value, 80)}.")

    def same(self, first: Any, second: Any) -> bool:
        """Compare two answers that `read` gave."""
        if self.kind == OPTION:
            return first == second
        return np.shape(first) == np.shape(second) and np.allclose(
            np.array(first, float), np.array(second, float), rtol=1e-12, atol=self.within
        )


def as_typed(answer: Any) -> str:
    return f'"{answer}"' if isinstance(answer, str) else show(answer)


def _finite(value: Any) -> bool:
    return isinstance(value, int | float | np.number) and math.isfinite(value)


def _plain(number: Any) -> float:
    return int(number) if number == int(number) else float(number)


def _is_option(value: Any, option: Any) -> bool:
    if isinstance(option, str):
        return isinstance(value, str) and value.strip().casefold() == option.casefold()
    return _finite(value) and math.isclose(value, option, rel_tol=1e-6)
