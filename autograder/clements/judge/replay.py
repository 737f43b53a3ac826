"""Confirm a notebook's failed exercises in one child, by running the checks that the student ran.

A part that fails its public check earns nothing. So if each part that failed on the definitions
also fails its check when the cells run in order, no reading can earn more, and no hidden input
needs to be tried again. An exercise of which anything is in doubt is left to be tried alone.
"""

from collections.abc import Sequence

from clements.judge.evidence import Evidence, cautions
from clements.judge.first_tries import FirstTry
from clements.judge.kernel import Kernel, Workspace
from clements.judge.program import Program, Reading, may_change


def confirmed(
    workspace: Workspace, program: Program, tries: Sequence[FirstTry]
) -> dict[str, Evidence]:
    """The evidence against each exercise that fails in order just as it did at first."""
    failed = [first for first in tries if _can_be_confirmed(first, program)]
    stops = [(reading, first) for first in failed for reading in program.in_order(first.key.name)]
    doubted = set()
    with _Replay(workspace) as replay:
        for reading, first in sorted(stops, key=lambda stop: len(stop[0])):
            if first.key.name not in doubted and not replay.fails_again(first, reading):
                doubted.add(first.key.name)
    return {name: found for name, found in replay.evidence.items() if name not in doubted}


def _can_be_confirmed(first: FirstTry, program: Program) -> bool:
    """Not if a stand-in, or a reading that leaves statements out, might earn it more."""
    checks = first.checks_of_lost_parts.values()
    if not (checks and all(results.failures for results in checks)) or program.is_tangled:
        return False
    answer = program.answer(first.key.name)
    if answer is None or answer.kind != "definition":
        return False
    return not _may_be_excused(first, answer.reads)


def _may_be_excused(first: FirstTry, uses: Sequence[str]) -> bool:
    return any(name in first.key.uses and name not in first.cleared for name in uses)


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
        if uses is None or _may_be_excused(first, uses) or self.lost_a_name:
            return False
        self._last_tried[key.name] = len(reading), uses
        checks = first.checks_of_lost_parts
        if self.try_at_once(key.name, list(checks), public=True) != list(checks.values()):
            return False
        if key.name not in self.evidence:
            quotable = [part.quotable_batch for part in key.parts]
            if not (results := self.try_at_once(key.name, quotable, public=True)):
                return False
            self.evidence[key.name] = Evidence(tuple(results), cautions(self, key.name))
        return True
