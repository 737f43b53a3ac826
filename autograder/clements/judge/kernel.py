"""A reading of a student's notebook, loaded in a child that is replaced whenever it dies."""

import contextlib
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from clements.errors import NeedsAttention
from clements.judge.batches import NOT_TRIED, Batch, Results, deciding
from clements.judge.cells import run_cell
from clements.judge.key import PartKey
from clements.judge.program import Origin, Reading, Step
from clements.sandbox.channel import Child, Stopped
from clements.sandbox.host import Sandbox
from clements_student.cases import Case, Trial
from clements_student.values import Json

MAX_FATAL_STEPS = 20
MAX_FATAL_SCRATCH = 4


@dataclass
class Workspace:
    """What the kernels of one submission share: its files, and what they have learned to avoid.

    `fatal` has the steps that killed a child, with the cause. `slow` has the cells that had to be
    interrupted, which get little time when they are run again.
    """

    sandbox: Sandbox
    files: Mapping[str, bytes]
    fatal: dict[tuple[str, bool], str] = field(default_factory=dict)
    slow: set[str] = field(default_factory=set)
    one_at_a_time: bool = False  # Several steps in one request were too slow, or fatal.


class Kernel(contextlib.ExitStack):
    """A confined child with a student's code in it, as the judge sees it.

    Call `load`, then ask. `failed` has each loaded step that went wrong, with its error.
    `outputs` has what each cell showed, by its source.
    """

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace, self.limits = workspace, workspace.sandbox.policy.limits
        self.failed: list[tuple[Step, str]] = []
        self.outputs: dict[str, list[Json]] = {}
        self._reading: Reading = []
        self._stand_ins: tuple[str, Sequence[str]] = ("", [])
        self._child: Child | None = None
        self._steps_run = 0

    @property
    def knows_secrets(self) -> bool:
        """Once it has seen a hidden input or a stand-in, nothing that it says may be shown."""
        return self._child is not None and self._child.knows_secrets

    @property
    def lost_a_name(self) -> bool:
        """Whether a step of the student's failed that would have set some name."""
        return any(step.binds for step, _ in self.failed if step.origin is Origin.OWN)

    def restart(self) -> None:
        self.close()
        self._child, self._steps_run, self.failed = None, 0, []

    def load(self, reading: Reading) -> None:
        """A reading that extends the loaded one goes on in the same child."""
        if reading[: self._steps_run] != self._reading[: self._steps_run]:
            self.restart()
        self._reading = reading
        self._catch_up()

    def use_stand_ins(self, source: str, exercises: Sequence[str]) -> list[str]:
        """Replace the present stand-ins. Return which of those were called, as far as is known."""
        before, self._stand_ins = self._stand_ins[1], (source, exercises)
        if self._child:  # If not, the next child gets them.
            with contextlib.suppress(Stopped):
                called = self._ask("use_stand_ins", self._stand_ins, self.limits.check_seconds)
                return [name for name in before if not isinstance(called, list) or name in called]
        return list(before)

    def ask(self, verb: str, *args: Json, public: bool = False, seconds: float = 0) -> Json:
        """It has the time of one check, unless `seconds` are given."""
        self._catch_up()
        return self._ask(verb, args, seconds or self.limits.check_seconds, public=public)

    def strings(self, verb: str, *args: Json) -> list[str] | None:
        """The answer to a public request for a list of strings, if one comes."""
        try:
            reply = self.ask(verb, *args, public=True)
        except Stopped:
            return None
        return [str(item) for item in reply] if isinstance(reply, list) else None

    def try_part(self, exercise: str, part: PartKey) -> Results:
        """The results that decide a part.

        Its public cases get as much time each as the hidden ones, and one check's at least.
        """
        hidden = self.try_batch(exercise, part.hidden_batch)
        if hidden.failures:
            return hidden
        seconds = self.limits.check_seconds * math.ceil(len(part.public) / len(part.hidden))
        return deciding(hidden, self.try_batch(exercise, part.public_batch, seconds=seconds))

    def try_at_once(
        self, exercise: str, batches: Sequence[Batch], public: bool = False
    ) -> list[Results] | None:
        """In one request. None unless all the batches together take less than one check may."""
        try:
            return self._call(exercise, batches, self.limits.check_seconds, public, shortcut=True)
        except Stopped:
            return None

    def try_batch(
        self, exercise: str, batch: Batch, public: bool = False, seconds: float = 0
    ) -> Results:
        """It has the time of one check, unless `seconds` are given."""
        if not batch.cases:
            return NOT_TRIED
        try:
            return self._call(exercise, [batch], seconds or self.limits.check_seconds, public)[0]
        except Stopped as stop:
            return batch.stopped(str(stop))

    def try_cases(self, exercise: str, cases: list[Case], public: bool = False) -> list[Trial]:
        """Run cases of one part, all within one time limit."""
        return self.try_batch(exercise, Batch(cases), public).trials

    def _call(
        self,
        exercise: str,
        batches: Sequence[Batch],
        seconds: float,
        public: bool,
        shortcut: bool = False,
    ) -> list[Results]:
        self._catch_up()
        requests = [batch.request for batch in batches]
        replies = self._ask(
            "call_batches", [exercise], seconds, public=public, shortcut=shortcut, enclosed=requests
        )
        if len(replies) != len(batches):
            replies = [b""] * len(batches)
        return list(map(Batch.read, batches, replies))

    def _started(self) -> Child:
        space = self.workspace
        self._child = self._child or self.enter_context(space.sandbox.child(space.files))
        return self._child

    def _ask(self, verb: str, args: Json, seconds: float, **how: Any) -> Json:
        try:
            return self._started().ask(verb, args, seconds, **how)
        except Stopped:
            self.restart()
            raise

    def _catch_up(self) -> None:
        """Run the steps that this child has not. After a fatal one, begin again without it."""
        if self._steps_run == len(self._reading):
            return
        while self._steps_run < len(self._reading):
            if len(self.workspace.fatal) > MAX_FATAL_STEPS:
                raise NeedsAttention(f"More than {MAX_FATAL_STEPS} of its cells hang or crash.")
            with contextlib.suppress(Stopped):
                for step in self._after_definitions(self._reading[self._steps_run :]):
                    if error := self._run(step):
                        self.failed.append((step, error))
                self._run_premature_statements_again()
                self._steps_run = len(self._reading)
        if self._stand_ins[1]:
            self._ask("use_stand_ins", self._stand_ins, self.limits.check_seconds)

    def _after_definitions(self, steps: Reading) -> Reading:
        """Run the definitions at the start in one request, to save time. Return the other steps."""
        space, seconds = self.workspace, self.limits.check_seconds
        sources = [step.source for step in itertools.takewhile(lambda s: s.only_defines, steps)]
        if not sources or space.one_at_a_time:
            return steps
        try:
            done = self._ask("run_until_error", [sources], seconds, public=True, shortcut=True)
        except Stopped:
            space.one_at_a_time = True
            raise
        return steps[done if isinstance(done, int) else 0 :]

    def _run_premature_statements_again(self) -> None:
        """`def f(axis=AXIS)` fails when AXIS is set further down, but works on a second run."""
        last = {name: step for step in self._reading for name in step.binds}
        for step, error in self.failed:
            is_final = step.binds and all(last[name] == step for name in step.binds)
            if error.startswith("NameError") and is_final and not step.is_cell:
                self._run(step)

    def _run(self, step: Step) -> str:
        """Return the error, if there is one."""
        space, limits = self.workspace, self.limits
        if cause := space.fatal.get((step.source, step.is_cell)):
            return cause
        try:
            if step.is_cell:
                return self._run_cell(step)
            is_own = step.origin is Origin.OWN
            is_scratch = is_own and step.statements[0].kind == "other"
            if is_scratch and len(space.fatal) >= MAX_FATAL_SCRATCH:
                return ""
            return self._run_plain(
                step, 2 * limits.check_seconds if is_own else limits.cell_seconds
            )
        except Stopped as stop:
            space.fatal[step.source, step.is_cell] = str(stop)
            self.restart()
            raise

    def _run_cell(self, step: Step) -> str:
        slow = self.workspace.slow
        seconds = self.limits.check_seconds if step.source in slow else self.limits.cell_seconds
        if step.only_defines:
            error = self._run_plain(step, seconds)
            # What Python cannot read, IPython may: `%%time`, or a cell that is all indented.
            if not error.startswith(("SyntaxError", "IndentationError")):
                return error
        run = run_cell(self._started(), step.source, seconds, judged=True)
        self.outputs[step.source] = run.outputs
        if run.timed_out:
            slow.add(step.source)
        return run.error

    def _run_plain(self, step: Step, seconds: float) -> str:
        return str(self._started().ask("run_statement", [step.source], seconds, public=True))
