"""Turn wrong results into what a student is told. Claim only what all the results bear out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clements_student.cases import NOT_IMPLEMENTED, Case, Outcome
from clements_student.comparing import as_numbers, difference
from clements_student.values import show

Trial = tuple[Case, Outcome]


@dataclass(frozen=True)
class Finding:
    problem: str
    detail: str = ""
    example: Sequence[tuple[str, str]] = ()


def failures(trials: Sequence[Trial]) -> list[Trial]:
    return [(case, outcome) for case, outcome in trials if case.fault(outcome)]


def explain(exercise: str, trials: Sequence[Trial]) -> Finding | None:
    """Describe the first failure among trials whose inputs a student may see."""
    for case, outcome in trials:
        if fault := case.fault(outcome):
            if fault.kind == NOT_IMPLEMENTED:
                return Finding(fault.kind)
            example = [("Called", case.written(exercise))]
            example += [("Where", source) for source in case.helpers()]
            seen, expected = _differing(outcome.seen, case)
            if not (outcome.error or outcome.stopped):
                example.append(("Returned", show(outcome.returned)))
                if not outcome.unreadable and show(seen) != show(outcome.returned):
                    example.append(("Checked as", show(seen)))
            example.append(("Expected", show(expected)))
            return Finding(_proportion(trials) or fault.kind, fault.detail, example)
    return None


def _differing(seen: Any, case: Case) -> tuple[Any, Any]:
    """Of a view's named properties, only those that differ."""
    expected, rule = case.expected.seen, case.rule
    both = isinstance(seen, dict) and isinstance(expected, dict)
    if not (rule.view and both and seen.keys() == expected.keys()):
        return seen, expected
    keys = [key for key in seen if difference(expected[key], seen[key], rule.tolerance)] or seen
    return {key: seen[key] for key in keys}, {key: expected[key] for key in keys}


def _proportion(trials: Sequence[Trial]) -> str:
    """Notice results that are all one multiple of the right ones."""
    wanted, got = [], []
    for case, outcome in trials:
        expected, actual = as_numbers(case.expected.seen), as_numbers(outcome.seen)
        if expected is None or actual is None or expected.shape != actual.shape:
            return ""
        wanted += expected.ravel().tolist()
        got += actual.ravel().tolist()
    sizes = np.abs(wanted)
    if len(set(sizes) - {0.0}) < 2 or not np.isfinite([wanted, got]).all():
        return ""
    with np.errstate(all="ignore"):
        factor = got[sizes.argmax()] / np.float64(wanted[sizes.argmax()])
        fits = np.allclose(got, factor * np.array(wanted), rtol=1e-6, atol=1e-12)
    if not fits or np.isclose(factor, [0, 1], rtol=1e-4).any():
        return ""
    if np.isclose(factor, -1):
        return "The results have the right size and the wrong sign."
    return f"The results are {factor:.4g} times the right ones."


def name_mistake(part: Sequence[Trial], exercise: Sequence[Trial]) -> str:
    """The one known mistake that behaves as the student's function does, or ''.

    A function with two mistakes matches neither everywhere. Then the part alone decides, but only
    if one of its wrong results is too particular to match by chance.
    """
    wrong = failures(part)
    if not wrong:
        return ""

    def matching(names: Sequence[str], trials: Sequence[Trial]) -> list[str]:
        return [name for name in names if all(case.resembles(name, got) for case, got in trials)]

    candidates = matching(list(wrong[0][0].mistakes), part)
    names = matching(candidates, exercise)
    if not names and any(_particular(outcome.seen) for _, outcome in wrong):
        names = candidates
    return names[0] if len(names) == 1 else ""


def _particular(value: Any) -> bool:
    if isinstance(value, list | tuple | dict):
        return any(map(_particular, value.values() if isinstance(value, dict) else value))
    numbers = as_numbers(value)
    if numbers is None:
        return False
    numbers = numbers[np.abs(numbers) < 1e6]
    return bool((np.abs(numbers - numbers.round(2)) > 1e-6).any())
