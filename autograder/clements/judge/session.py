"""A child with some statements loaded, which is replaced whenever a student's code kills it."""

import contextlib
from collections.abc import Callable, Sequence
from types import TracebackType

from clements.errors import NeedsAttention
from clements.sandbox.host import Child, Sandbox, Stopped
from clements.sandbox.statements import Statement
from clements_student.cases import Case, Outcome
from clements_student.explaining import Trial
from clements_student.values import Json, encode

MAX_FATAL_STATEMENTS = 4
PARSE_SECONDS = 10


class Session:
    """`fatal` maps the statements that killed a child to the cause. Sessions share it."""

    def __init__(self, sandbox: Sandbox, fatal: dict[str, str]) -> None:
        self.sandbox, self.fatal = sandbox, fatal
        self.seconds = sandbox.policy.limits.check_seconds
        self.plan: Sequence[Statement] = ()
        self.borrowed: dict[str, list[str]] = {}
        self.lend: Callable[[Json], Json] | None = None
        self.errors: dict[str, str] = {}
        self._child: Child | None = None
        self._loaded = False
        self._stack = contextlib.ExitStack()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._stack.close()

    @property
    def child(self) -> Child:
        self._child = self._child or self._stack.enter_context(self.sandbox.child())
        return self._child

    def _ask(self, verb: str, args: Json, seconds: float) -> Json:
        try:
            return self.child.ask(verb, args, seconds, self.lend)
        except Stopped:
            self._stack.close()
            self._child, self._loaded = None, False
            raise

    def parse(self, cells: list[str]) -> list[list[Statement]]:
        """A cell that defeats the parser is dropped. No student code has run in this child yet."""
        try:
            parsed = self._ask("parse", [cells], PARSE_SECONDS)
            return [[Statement(**fields) for fields in cell] for cell in parsed]
        except Stopped:
            if len(cells) > 1:
                half = len(cells) // 2
                return self.parse(cells[:half]) + self.parse(cells[half:])
            self.fatal[f"cell {len(self.fatal)}"] = "It cannot be parsed."
            if len(self.fatal) > MAX_FATAL_STATEMENTS:
                raise NeedsAttention("Many of its cells are too large to parse.") from None
            return [[]]

    def _run(self, step: Statement) -> None:
        if step.source not in self.fatal:
            try:
                self.errors[step.source] = str(
                    self._ask("run_statement", [step.source], 2 * self.seconds)
                )
            except Stopped as stop:
                self.fatal[step.source] = str(stop)
                raise

    def _load(self) -> None:
        while not self._loaded:
            if len(self.fatal) > 3 * MAX_FATAL_STATEMENTS:
                raise NeedsAttention("Many of its definitions hang or crash Python.")
            wary = len(self.fatal) >= MAX_FATAL_STATEMENTS
            steps = [step for step in self.plan if not (wary and step.kind == "other")]
            with contextlib.suppress(Stopped):
                for step in steps:
                    self._run(step)
                last = {name: step for step in steps for name in step.binds}
                for step in steps:  # What it lacked may have been defined further down.
                    early = self.errors.get(step.source, "").startswith("NameError")
                    if early and all(last[name] is step for name in step.binds):
                        self._run(step)
                self._loaded = True
        if self.borrowed:
            self._ask("borrow", [self.borrowed], self.seconds)

    def ask(self, verb: str, *args: Json) -> Json:
        if not self._loaded:
            self._load()
        return self._ask(verb, args, self.seconds)

    def try_cases(self, exercise: str, cases: list[Case]) -> list[Trial]:
        """Run cases of one part, all within one time limit."""
        try:
            calls = [case.call for case in cases]
            replies = self.ask("call", exercise, calls, encode(cases[0].rule.driver))
            if not isinstance(replies, list) or len(replies) != len(cases):
                replies = [None] * len(cases)
        except Stopped as stop:
            return [(case, Outcome(stopped=str(stop))) for case in cases]
        return [(c, c.rule.read(reply, c.call)) for c, reply in zip(cases, replies, strict=True)]
