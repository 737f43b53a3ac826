"""Choose which of a notebook's statements to run.

Only those that an exercise's function can depend on are run. So figures cost nothing, and scratch
work cannot fail, hang or disturb anything.
"""

import builtins
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from clements.sandbox.statements import Statement

BUILTINS = frozenset(dir(builtins))


@dataclass(frozen=True)
class Program:
    setup: Sequence[Statement]
    work: Sequence[Statement]
    exercises: Collection[str]

    def answer(self, exercise: str) -> Statement | None:
        """The statement that last defines an exercise. An untouched stub never does."""
        binding = [step for step in self.work if exercise in step.binds]
        for kinds in (("definition",), ("broken",), ("import", "other")):
            for step in reversed(binding):
                if step.kind in kinds and (step.kind != "other" or exercise not in step.reads):
                    return step
        return None

    def as_left(self, exercises: Collection[str]) -> list[Statement]:
        """The notebook as it stands after running from top to bottom."""
        return self._needed(self.work, exercises)

    def as_defined(self, exercise: str) -> list[Statement]:
        """The notebook without whatever later undoes the exercise, or reuses a name it needs."""
        answers = {name: self.answer(name) for name in self.exercises}
        reserved = {name for step in self.setup for name in step.binds}
        bound = reserved | BUILTINS | {"*"}
        kept, later = [], False
        for step in self.work:
            if step.kind in ("stub", "broken"):
                kept.append(step)
                continue
            overrides = any(answers.get(name) not in (None, step) for name in step.binds)
            shadows = step.kind == "other" and not BUILTINS.isdisjoint(step.binds)
            undoes = later and not bound.isdisjoint(step.binds + step.alters)
            is_answer = step in answers.values()
            if is_answer or not (overrides or shadows or undoes or reserved & set(step.binds)):
                kept.append(step)
                bound |= set() if later and step.kind == "other" else set(step.binds)
            later = later or step is answers[exercise]
        return self._needed(kept, [exercise])

    def _needed(self, work: Sequence[Statement], exercises: Collection[str]) -> list[Statement]:
        stubs = [step for step in work if step.kind == "stub"]
        rest = [step for step in work if step.kind not in ("stub", "broken")]
        defined = {name for step in rest if step.kind == "definition" for name in step.binds}
        steps = [*self.setup, *(step for step in stubs if defined.isdisjoint(step.binds)), *rest]
        modules = {name for step in steps if step.kind == "import" for name in step.binds}

        shaping = defaultdict(list)
        for index, step in enumerate(steps):
            for name in {*step.binds, *(set(step.alters) - modules)}:
                shaping[name].append(index)
        chosen: set[int] = set()
        wanted = ["*", *exercises]
        while wanted:
            for index in shaping.pop(wanted.pop(), ()):
                if index not in chosen:
                    chosen.add(index)
                    step = steps[index]
                    wanted += step.reads
                    wanted += [f"{name}()" for name in step.binds if step.sets_globals]
        return [steps[index] for index in sorted(chosen)]
