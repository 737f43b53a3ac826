"""The cases of one part: those that are public in every course, and those drawn from a seed."""

import contextlib
import io
import json
import re
import textwrap
import zlib
from collections.abc import Container, Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from clements.authoring import source
from clements.authoring.declaration import (
    Call,
    Comparison,
    Exercise,
    Function,
    Part,
    summary,
    where,
)
from clements.authoring.inputs import encoded
from clements.errors import ClementsError
from clements.judge.key import PartKey
from clements_student.cases import Case, Outcome, Rule
from clements_student.comparing import Tolerance
from clements_student.pasting import call_text
from clements_student.trying import try_case
from clements_student.values import Json, decode, show

PUBLIC_SEEDS = (2**31, 2**31 + 1)
HIDDEN, SHOWABLE = 0, 1  # A seed gives each part two streams of inputs.
LONGEST_PUBLISHED = 3000  # Characters of JSON, for the input and its result together.


class PartCases:
    """The maker of one part's cases, each with what the reference and every mistake do on it."""

    def __init__(self, exercise: Exercise, part: Part) -> None:
        self.exercise, self.part = exercise, part
        how = part.comparison
        view, driver = (item and source.fixture(item) for item in (how.view, how.driver))
        self.rule = Rule(Tolerance(how.rtol, how.atol), view, driver)
        self.place = f"{where(part.inputs)}: in part `{part.name}` of `{exercise.name}`"

    def key(self, seed: int) -> PartKey:
        hidden = self.hidden(seed)
        scoring = {json.dumps(case.call) for case in hidden}
        showable = self._cases(self._drawn(seed, SHOWABLE), but=scoring)
        showable.sort(key=lambda case: _length(case.call))
        name, about, points = self.part.name, summary(self.part.inputs), self.part.points
        return PartKey(name, about, points, self.examples, showable, hidden, self.published)

    def hidden(self, seed: int) -> list[Case]:
        return self._cases(self._drawn(seed, HIDDEN))

    @cached_property
    def examples(self) -> list[Case]:
        return self._cases(self._encoded(self.part.examples))

    @cached_property
    def published(self) -> list[Case]:
        """Inputs drawn with public seeds, unless they are large or a course might draw them too."""
        one, other = (self._drawn(seed, SHOWABLE) for seed in PUBLIC_SEEDS)
        calls = [call for draw in (one, other) for call in sorted(draw, key=_length)]
        small = [call for call in calls if _length(call) <= LONGEST_PUBLISHED and _is_rare(call)]
        recurring = set(map(json.dumps, one)) & set(map(json.dumps, other))
        return [
            case
            for case in self._cases(small, but=recurring)
            if _length([case.call, case.expected.to_json()]) <= LONGEST_PUBLISHED
        ]

    def _drawn(self, seed: int, stream: int) -> list[Json]:
        label = zlib.crc32(f"{self.exercise.name} {self.part.name}".encode())
        calls = self._encoded(self.part.inputs(np.random.default_rng([seed, label, stream])) or ())
        if not calls:
            raise ClementsError(f"{self.place}, no input is yielded.")
        return calls

    def _encoded(self, calls: Iterable[Call]) -> list[Json]:
        function, driver = self.exercise.function, self.part.comparison.driver
        return [encoded(call, function, driver, self.place) for call in calls]

    def _cases(self, calls: Iterable[Json], but: Container[str] = ()) -> list[Case]:
        """`but` has the calls to leave out, as text."""
        return [self._case(call) for call in calls if json.dumps(call) not in but]

    def _case(self, call: Json) -> Case:
        exercise, blank = self.exercise, Case(call, self.rule, Outcome())
        known = replace(blank, expected=outcome_of(exercise.function, blank))
        if fault := known.fault(known.expected):
            called = f"It was called as {textwrap.shorten(call_text(exercise.name, known), 150)}"
            _raise_where_it_fails(exercise.function, self.part.comparison, known, called)
            raise ClementsError(f"{self.place}, the reference fails. {fault.kind} {called}")
        wrong = {name: outcome_of(mistake, blank) for name, mistake in exercise.mistakes.items()}
        return replace(known, mistakes=wrong)


def _length(data: Json) -> int:
    return len(json.dumps(data))


def _is_rare(call: Json) -> bool:
    """Whether it holds too much for a course to draw it too, as `leave_one_out(5)` does not."""
    return len(re.findall(r"\d|'", show(tuple(decode(call)), exact=True))) >= 12


def outcome_of(function: Function, case: Case) -> Outcome:
    """Run an author's own function, here in this process."""
    with contextlib.redirect_stdout(io.StringIO()):
        return try_case(function, case)


def _raise_where_it_fails(function: Function, how: Comparison, case: Case, note: str) -> None:
    """Call the author's own functions directly, so that an exception comes with its line."""
    try:
        args = decode(case.call)
        result = how.driver(function, *args) if how.driver else function(*args)
        if how.view:
            how.view(result, *decode(case.call))
    except Exception as error:
        error.add_note(f"\n  {note}")
        raise
