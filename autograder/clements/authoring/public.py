"""The public checks: each part's examples, and more inputs drawn as its hidden ones are.

The drawn inputs make the public check as hard as the hidden one, and give a hint enough results
to rest on. Their seeds are public, so they say nothing of a course's own.
"""

import json
from collections.abc import Iterator, Sequence

from clements.authoring.answer_keys import PUBLIC_SEED, choice_key, drawn
from clements.authoring.assignment import Assignment
from clements.authoring.challenge_keys import example_task
from clements.authoring.declaration import Exercise, summary, where
from clements.authoring.kinds import Challenge, Choice, Value
from clements.authoring.parts import PartCases
from clements.authoring.wording import wording
from clements.errors import ClementsError
from clements_student.checks_file import cases_to_json
from clements_student.comparing import Tolerance, difference
from clements_student.values import Json, decode


def public_checks(assignment: Assignment) -> str:
    """The text of NAME.checks.json, under a course's default settings."""
    entries = {}
    with assignment.blaming():
        for exercise in assignment.declared:
            if isinstance(exercise, Exercise):
                entries[exercise.name] = _code_entry(exercise, assignment.parts[exercise.name])
            else:
                entries[exercise.name] = _form_entry(exercise)
    return _text(entries)


def _code_entry(exercise: Exercise, makers: Sequence[PartCases]) -> Json:
    parts = {
        cases.part.name: {
            "about": summary(cases.part.inputs),
            "points": cases.part.points,
            **cases_to_json(cases.examples, cases.published),
        }
        for cases in makers
    }
    hints = {name: summary(wrong) for name, wrong in exercise.mistakes.items()}
    return {"hints": hints, "parts": parts, "packages": []}


def _form_entry(exercise: Value | Choice | Challenge) -> Json:
    """What its public check needs, which is never an answer, a hint or a label."""
    parts = {cell.part: {"points": cell.points} for cell in wording(exercise).checks}
    entry: Json = {"kind": type(exercise).__name__.lower(), "parts": parts, "packages": []}
    match exercise:
        case Choice():
            return entry | {"form": choice_key(exercise).form.to_json()}
        case Value():
            public = drawn(exercise, PUBLIC_SEED)
            return entry | {"form": public.form.to_json(), "data": public.data}
        case Challenge():
            example = example_task(exercise).to_json()
            return entry | {"example": example, "learner_seconds": exercise.seconds}


def with_course_data(checks: str, assignment: Assignment, seed: int, released: str | None) -> str:
    """Put each value's data for this course in place of the public data.

    Data in the `released` checks stays: students may hold it, and it decides their grade.
    """
    if not assignment.values:
        return checks
    entries, before = json.loads(checks), json.loads(released or "{}")
    for value in assignment.values:
        with assignment.blaming():
            data = before.get(value.name, {}).get("data") or drawn(value, seed).data
        if len(data) != len(value.variables):
            raise ClementsError(
                f"{where(value.function)}: `{value.name}` no longer takes the data that was "
                "released. Undo that, or if no student has the notebook, build with --redraw."
            )
        entries[value.name]["data"] = dict(zip(value.variables, data.values(), strict=True))
    return _text(entries)


def values_with_old_data(checks: str, assignment: Assignment) -> Iterator[str]:
    """Those whose data in a course's `checks` is not what would be drawn now."""
    for value in assignment.values:
        with assignment.blaming():
            fresh = drawn(value, assignment.course_seed()).data
        held = json.loads(checks)[value.name]["data"]
        if difference(decode([*fresh.values()]), decode([*held.values()]), Tolerance()):
            yield value.name


def require_packages(checks: str, assignment: Assignment, packages: Sequence[str]) -> None:
    for name, entry in json.loads(checks).items():
        if "pandas" not in packages and '{"table": [' in json.dumps(entry):
            raise ClementsError(
                f"{assignment.folder / 'checks.py'}: `{name}` has a DataFrame or a Series. In "
                f'clements.toml, put packages = ["pandas"] under [assignments.{assignment.name}].'
            )


def _text(entries: Json) -> str:
    return json.dumps(entries, separators=(",", ":")) + "\n"


def with_settings(checks: str, packages: Sequence[str], seconds: float) -> str:
    """Tell the public checks what this course's grader allows."""
    settings = {"packages": list(packages), "seconds": seconds}
    entries = {name: entry | settings for name, entry in json.loads(checks).items()}
    return _text(entries)
