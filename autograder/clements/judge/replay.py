"""Confirm a notebook's failed exercises in one child, by running the checks that the student ran.

A part that fails its public check earns nothing. So if each part that failed on the definitions
also fails its check when the cells run in order, no reading can earn more, and no hidden input
needs to be tried again. An exercise of which anything is in doubt is left to be tried alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from clements.judge.evidence import ByPart, Evidence, gather_evidence
from clements.judge.kernel import Kernel, Workspace
from clements.judge.key import ExerciseKey
from clements.judge.program import Program, Reading, may_change


@dataclass(frozen=True)
class FirstTry:
    """What an exercise did when only the notebook's definitions had run.

    `deciding` ends early if a part hung or crashed. `quotable` is there if a replay is worthwhile.
    """

    key: ExerciseKey
    deciding: ByPart
    quotable: ByPart | None = None

    @property
    def passed(self) -> bool:
        return not any(results.failures for results in self.deciding)


def confirmed(
    workspace: Workspace, program: Program, failed: Sequence[FirstTry]
) -> dict[str, Evidence]:
    """The evidence against each exercise that fails in order just as it did at first."""
    stops = [(reading, first) for first in failed for reading in program.in_order(first.key.name)]
    doubted = set()
    with _Replay(workspace) as replay:
        for reading, first in sorted(stops, key=lambda stop: len(stop[0])):
            if first.key.name not in doubted and not replay.fails_again(first, reading):
                doubted.add(first.key.name)
    return {name: found for name, found in replay.evidence.items() if name not in doubted}


class _Replay(Kernel):
    """A kernel that goes through the notebook once, and never sees a secret."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.evidence: dict[str, Evidence] = {}
        self._last_tried: dict[str, tuple[int, list[str]]] = {}  # After how many steps; its uses.

    def fails_again(self, first: FirstTry, reading: Reading) -> bool:
        key = first.key
        done, used = self._last_tried.get(key.name, (0, []))
        if done and not may_change(reading[done:], used):
            return True
        self.load(reading)
        # Only a function that leaves no trace is called here, so none can spoil another.
        uses = self.strings("harmless_dependencies", key.name)
        needs_stand_ins = set(uses or ()) & set(key.uses)
        if uses is None or needs_stand_ins or self.lost_a_name:
            return False
        self._last_tried[key.name] = len(reading), uses
        if not done:
            self.evidence[key.name] = gather_evidence(self, key)
            if self.evidence[key.name].results != first.quotable:
                return False  # It is not the function whose hidden results would name the mistake.
        parts = zip(key.parts, first.deciding, strict=True)
        checks = (self.try_public(key.name, part, public=True) for part, r in parts if r.failures)
        return all(results.failures and not results.stopped for results in checks)
