"""The edited programs that a search may edit further, and the order in which it takes them."""

import heapq
import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from clements_student.repairing.bench import PASSES, WRONG_VALUE, Result
from clements_student.repairing.program import Line, Program, similar

Results = tuple[Result, ...]

# What counts against a lead, in the units of `merit`.
PER_STEP = 0.15
PER_LINE = 0.15  # That was added, removed or written anew.
PER_TWIN = 0.15  # An earlier lead that did just as well on each case.
FOR_RARE_EDITS = 0.15
FOR_A_DETOUR, PER_EARLIER_DETOUR = 0.2, 0.02


@dataclass(frozen=True)
class Lead:
    """A program that is `steps` edits from the student's, and that still fails.

    A detour has no `results` until its turn comes. `rare` asks for the rare edits of the program.
    """

    program: Program
    steps: int
    results: Results = ()
    rare: bool = False


def merit(results: Results) -> float:
    """Mostly the share of cases that pass, and then how far the others get."""
    passed = sum(result.level == PASSES for result in results)
    levels = sum(result.level for result in results)
    near = sum(result.nearness for result in results if result.level == WRONG_VALUE)
    return (passed + 0.1 * levels + 0.4 * near) / len(results)


class Leads:
    """A queue that gives out the most promising lead first, and takes new ones meanwhile."""

    def __init__(self, original: Program) -> None:
        self._original = original
        self._waiting: list[tuple[float, int, Lead]] = []
        self._order = itertools.count()
        self._twins: Counter[tuple[tuple[int, float], ...]] = Counter()
        self._detours: Counter[Program] = Counter()

    def __iter__(self) -> Iterator[Lead]:
        while self._waiting:
            yield heapq.heappop(self._waiting)[2]

    def add(self, lead: Lead) -> None:
        behavior = tuple((result.level, result.nearness) for result in lead.results)
        self._push(lead, merit(lead.results) - PER_TWIN * self._twins[behavior])
        self._twins[behavior] += 1

    def add_for_rare_edits(self, lead: Lead) -> None:
        self._push(replace(lead, rare=True), merit(lead.results) - FOR_RARE_EDITS)

    def add_detour(self, program: Program, parent: Lead) -> None:
        """A program that is no better than its parent, but may be the first half of a repair."""
        doubt = FOR_A_DETOUR + PER_EARLIER_DETOUR * self._detours[parent.program]
        self._push(Lead(program, parent.steps + 1), merit(parent.results) - doubt)
        self._detours[parent.program] += 1

    def _push(self, lead: Lead, promise: float) -> None:
        size = PER_STEP * lead.steps + PER_LINE * _unlike_lines(self._original, lead.program)
        heapq.heappush(self._waiting, (size - promise, next(self._order), lead))


def _unlike_lines(old: Program, new: Program) -> int:
    """How many lines came or went, without counting those that were only touched up or moved."""
    before, after = ({Line(0, line.text) for line in program} for program in (old, new))
    gone, come = before - after, after - before
    pairs = [(one, other) for one in gone for other in come if similar(one, other, 0.7)]
    return len((gone | come).difference(*pairs))
