"""Try every exercise in one child that has run the notebook's definitions alone.

That is quick, and nearly every right notebook passes there. It can only award points.
"""

from dataclasses import dataclass, replace

from clements.judge.batches import Batch, Results, deciding
from clements.judge.evidence import ByPart, all_pass
from clements.judge.kernel import Kernel, Workspace
from clements.judge.key import ExerciseKey, Key
from clements.judge.program import Program
from clements.judge.reference import stand_in_source


@dataclass(frozen=True)
class FirstTry:
    """What an exercise did when only the notebook's definitions had run.

    If it was slow or crashed, `deciding` may end early, and there are no `public` results.
    If it failed and calls earlier exercises, it may be known whose fault that is. It passes with
    stand-ins for those in `blamed`, and does no better with stand-ins for those in `cleared`.
    """

    key: ExerciseKey
    deciding: ByPart
    public: ByPart = ()
    blamed: tuple[str, ...] = ()
    cleared: tuple[str, ...] = ()

    @property
    def lost_parts(self) -> set[int]:
        return {index for index, results in enumerate(self.deciding) if results.failures}

    @property
    def checks_of_lost_parts(self) -> dict[Batch, Results]:
        parts = zip(self.key.parts, self.deciding, self.public, strict=False)
        return {part.public_batch: public for part, results, public in parts if results.failures}


def first_tries(workspace: Workspace, program: Program, whole: Key) -> list[FirstTry]:
    with _First(workspace, program, whole.reference) as kernel:
        kernel.load(program.definitions())
        # Every exercise has had its turn before any piece of the reference arrives.
        tries = [kernel.at_once(key) or kernel.part_by_part(key) for key in whole.exercises]
        return [kernel.with_blame(first) for first in tries]


class _First(Kernel):
    """A kernel that all the exercises share. Nothing that it says is shown."""

    def __init__(self, workspace: Workspace, program: Program, reference: str) -> None:
        super().__init__(workspace)
        self.program, self.reference = program, reference
        self._wrong: set[str] = set()
        self._given: set[str] = set()  # It has seen their stand-ins, and may have kept them.

    def at_once(self, key: ExerciseKey) -> FirstTry | None:
        batches = [batch for part in key.parts for batch in (part.hidden_batch, part.public_batch)]
        if not (found := self.try_at_once(key.name, batches)):
            return None
        hidden, public = found[::2], found[1::2]
        return FirstTry(key, tuple(map(deciding, hidden, public)), tuple(public))

    def part_by_part(self, key: ExerciseKey) -> FirstTry:
        found = []
        for part in key.parts:
            found.append(self.try_part(key.name, part))
            if found[-1].stopped:
                break  # The other parts get their turn when the exercise is tried alone.
        return FirstTry(key, tuple(found))

    def with_blame(self, first: FirstTry) -> FirstTry:
        """Call this in the lesson's order."""
        if all_pass(first.deciding):
            return first
        if first.public and (used := self._earlier_ones(first.key)):
            first = self._with_stand_ins(first, used)
        if not first.blamed:
            self._wrong.add(first.key.name)
        return first

    def _earlier_ones(self, key: ExerciseKey) -> tuple[str, ...]:
        """Those that it calls, if they may have stand-ins here, and are alike in any reading."""
        answer = self.program.answer(key.name)
        if not answer or set(answer.reads).isdisjoint(key.uses) or self._given - set(key.uses):
            return ()
        uses = self.strings("harmless_dependencies", key.name) or ()
        used = tuple(name for name in key.uses if name in uses)
        is_plain = all(map(self.program.answer, used)) and self.program.sets_once(uses)
        return used if is_plain else ()

    def _with_stand_ins(self, first: FirstTry, used: tuple[str, ...]) -> FirstTry:
        """As when it is tried alone, they are for the wrong ones, or if there is none, for all."""
        wrong = tuple(name for name in used if name in self._wrong)
        self._given.update(exercises := wrong or used)
        self.use_stand_ins(stand_in_source(self.reference, exercises), exercises)
        again = self.at_once(first.key)
        called = self.use_stand_ins("", [])
        if again and wrong and not again.lost_parts:
            return replace(first, blamed=tuple(called))
        if again and not wrong and again.lost_parts >= first.lost_parts:
            return replace(first, cleared=used)
        return first
