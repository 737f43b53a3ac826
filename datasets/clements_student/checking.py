"""The public checks that students run in their notebooks."""

import contextlib
import io
import json
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

from clements_student.calling import cautions, invoke, names_used
from clements_student.cases import Case, Outcome, Rule
from clements_student.comparing import Tolerance
from clements_student.explaining import Finding, Trial, explain, failures, name_mistake
from clements_student.values import Json, decode, encode


class CheckFailed(AssertionError):
    def _render_traceback_(self) -> list[str]:
        """IPython prints this in place of a traceback through code that is not the student's."""
        return [str(self)]


def cases_to_json(cases: list[Case]) -> Json:
    rule = cases[0].rule
    return {
        "tolerance": vars(rule.tolerance),
        "view": encode(rule.view),
        "driver": encode(rule.driver),
        "cases": [
            {
                "call": case.call,
                "expected": case.expected.to_json(),
                "mistakes": {name: wrong.to_json() for name, wrong in case.mistakes.items()},
            }
            for case in cases
        ],
    }


def cases_from_json(part: Json) -> list[Case]:
    rule = Rule(Tolerance(**part["tolerance"]), decode(part["view"]), decode(part["driver"]))
    return [
        Case(
            case["call"],
            rule,
            Outcome.from_json(case["expected"]),
            {name: Outcome.from_json(wrong) for name, wrong in case["mistakes"].items()},
        )
        for case in part["cases"]
    ]


def try_cases(function: Callable[..., Any], cases: list[Case]) -> list[Trial]:
    return [
        (case, case.rule.read(invoke(function, case.call, encode(case.rule.driver)), case.call))
        for case in cases
    ]


def report(title: str, finding: Finding, hint: str) -> str:
    def wrapped(text: str, indent: str) -> str:
        if "\n" in text:
            return text.replace("\n", "\n" + indent)
        return textwrap.fill(text, 88, subsequent_indent=indent)

    lines = [wrapped(f"✗ {title}: {finding.problem}", "  ")]
    lines += [textwrap.indent(finding.detail, "  ")] if finding.detail else []
    lines += [wrapped(f"  {label + ':':<13}{text}", " " * 15) for label, text in finding.example]
    lines += [wrapped(f"  {'Hint:':<13}{hint}", " " * 15)] if hint else []
    return "\n".join(lines)


class Checks:
    """`check = Checks("name", globals())`, then `check("exercise", "part")`."""

    def __init__(self, assignment: str, notebook: dict[str, Any]) -> None:
        self.notebook = notebook
        path = Path(f"{assignment}.checks.json")
        if not path.is_file():
            raise CheckFailed(
                f"{path} is not in {Path.cwd()}. It came with this notebook: keep the two in one "
                "folder, then run this cell again."
            )
        self.exercises = json.loads(path.read_text(encoding="utf-8"))

    def __call__(self, exercise: str, part: str) -> None:
        title = f"{exercise}, {part.replace('_', ' ')}"
        function = self.notebook.get(exercise)
        if not callable(function):
            raise CheckFailed(
                f"✗ {title}: `{exercise}` is not a function just now. Run the cell that defines "
                "it, and give no variable the same name."
            )
        for caution in cautions(function):
            print(f"! {exercise}: {caution}")
        known = self.exercises[exercise]
        trials = try_cases(function, cases_from_json(known["parts"][part]))
        finding = explain(exercise, trials)
        if finding is None:
            print(f"✓ {title}: right on {len(trials)} public example{'s' * (len(trials) > 1)}.")
            return
        hint = known["hints"].get(name_mistake(trials, self._try_all(exercise)), "")
        for other in self.exercises:
            is_called = other != exercise and other in names_used(function)
            if is_called and callable(self.notebook.get(other)) and failures(self._try_all(other)):
                hint = f"It calls `{other}`, which fails a check of its own. Fix that first."
                break
        raise CheckFailed(report(title, finding, hint)) from None

    def _try_all(self, exercise: str) -> list[Trial]:
        parts = self.exercises[exercise]["parts"].values()
        with contextlib.redirect_stdout(io.StringIO()):
            cases = [case for part in parts for case in cases_from_json(part)]
            return try_cases(self.notebook[exercise], cases)
