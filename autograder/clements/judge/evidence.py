"""What a student's function does and says on the inputs that may be shown."""

from collections.abc import Sequence
from dataclasses import dataclass

from clements.judge.batches import NOT_TRIED, Batch, Results
from clements.judge.kernel import Kernel
from clements.judge.key import ExerciseKey

ByPart = tuple[Results, ...]


def all_pass(by_part: ByPart) -> bool:
    return not any(results.failures for results in by_part)


@dataclass(frozen=True)
class Evidence:
    """What the student's own code did and said before it had seen any secret. It may be shown."""

    results: ByPart
    notes: Sequence[str]


def cautions(kernel: Kernel, exercise: str) -> list[str]:
    packages = kernel.workspace.sandbox.policy.packages
    return [note[:200] for note in kernel.strings("cautions", exercise, packages) or ()][:3]


def try_quotable(kernel: Kernel, key: ExerciseKey, public: bool) -> ByPart:
    """A part that hangs is run again call by call, to blame the right input. One is enough."""
    found = [NOT_TRIED for _ in key.parts]
    for index, part in enumerate(key.parts):
        found[index] = kernel.try_batch(key.name, part.quotable_batch, public)
        if found[index].stopped:
            found[index] = _one_by_one(kernel, key.name, part.quotable_batch, public)
        if found[index].stopped:
            break
    return tuple(found)


def _one_by_one(kernel: Kernel, exercise: str, batch: Batch, public: bool) -> Results:
    found = NOT_TRIED
    for case in batch.cases:
        found += kernel.try_batch(exercise, Batch([case]), public)
        if found.stopped:
            break
    return found
