"""A student's code, and the ways in which the judge may run it. Each way is a reading.

The truth is `in_order`: the student's own cells, as a kernel runs them. The other readings leave
statements out or carry on past an error. They can only add points, since the best reading counts.

    limit = 500                       definitions: all but the plot, so `limit` ends as 3.
    def sigmoid(z): ... limit ...     in_order: two readings. One stops at the check, and passes.
    check("sigmoid", "ordinary")          The other goes on to the end.
    limit = 3; plt.xlim(0, limit)     forgiving: the same two, one statement at a time.
"""

import builtins
import itertools
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from clements.sandbox.dependencies import REACH_ANY_NAME
from clements.sandbox.statements import Statement

ANY_CHECK = re.compile(r"^check(\.summary)?\(", re.M)
DEFINING = ("import", "definition", "constant", "stub")
CHECK_CALL = re.compile(r"""^check\(\s*["'](\w+)["']""", re.M)


@dataclass(frozen=True)
class Given:
    """What an assignment hands out. `supplied` are its checks, figures and experiments."""

    setup: Sequence[str]
    supplied: Sequence[str]
    stubs: Sequence[str]
    files: Mapping[str, bytes]


class Origin(Enum):
    """Whose a cell is. One that the student has edited is their own."""

    SETUP = auto()
    SUPPLIED = auto()
    OWN = auto()


@dataclass(frozen=True)
class Step:
    """Code that a child runs in one go: a whole cell, or one statement of a cell."""

    source: str
    statements: Sequence[Statement]
    origin: Origin
    is_cell: bool = True

    @cached_property
    def only_defines(self) -> bool:
        """IPython adds nothing to such code, and running it twice does no harm."""
        return all(
            "get_ipython" not in item.reads
            and (item.kind in DEFINING or self.origin is Origin.SETUP)
            for item in self.statements
        )

    @cached_property
    def binds(self) -> set[str]:
        return _bound_by(self.statements)

    @cached_property
    def checks(self) -> list[str]:
        return CHECK_CALL.findall(self.source)


Reading = Sequence[Step]


def answer_in(reading: Reading, exercise: str) -> Statement | None:
    """The statement that last defines an exercise. An untouched stub never does."""
    binding = [item for item in _own(reading) if exercise in item.binds]
    for kinds in (("definition",), ("broken",), ("import", "constant", "other")):
        for item in reversed(binding):
            reuses_name = item.kind == "other" and exercise in item.reads  # recall = recall(y, p)
            if item.kind in kinds and not reuses_name:
                return item
    return None


def may_change(further: Reading, uses: Collection[str]) -> bool:
    """Whether further steps do more than define functions other than those in `uses`."""
    return any(
        item.kind not in ("definition", "stub") or set(item.binds).intersection(uses)
        for step in further
        for item in step.statements
    )


@dataclass(frozen=True)
class Program:
    """A notebook's code: its `cells` in the student's order, and the instructor's `setup`."""

    setup: Sequence[Step]
    cells: Sequence[Step]

    def answer(self, exercise: str) -> Statement | None:
        return answer_in(self.cells, exercise)

    def sets_once(self, names: Collection[str]) -> bool:
        """Whether no two of the student's statements set the same one of these names."""
        bound = [name for item in _own(self.cells) for name in item.binds if name in names]
        return len(bound) == len(set(bound))

    def in_order(self, exercise: str, supplied: bool = False) -> list[Reading]:
        """The cells up to each check of an exercise, then up to the end. Shortest first.

        Figures and experiments that the lesson supplies run only with `supplied`.
        """
        return _distinct(self._up_to(stop, supplied) for stop in self._stops(exercise))

    def at_last_check(self, exercise: str) -> Reading:
        """Every cell above the last check of an exercise, those that the lesson supplies too."""
        return self._up_to(self._stops(exercise)[-2:][0], supplied=True)

    def _up_to(self, stop: int, supplied: bool) -> Reading:
        def runs(cell: Step) -> bool:
            if cell.origin is not Origin.SUPPLIED:
                return True
            return supplied and not ANY_CHECK.search(cell.source)

        # The setup always comes first, since its cells may have been moved, edited or deleted.
        own = list(filter(runs, self.cells[:stop]))
        at_top = itertools.takewhile(
            lambda pair: pair[0] is pair[1], zip(own, self.setup, strict=False)
        )
        return [*self.setup, *own[len(list(at_top)) :]]

    def forgiving(self, exercise: str) -> list[Reading]:
        """As `in_order`, but a statement that fails does not take the rest of its cell with it."""
        return _distinct(self._statements(self.cells[:stop]) for stop in self._stops(exercise))

    def definitions(self) -> Reading:
        """Only imports, functions and constants. Nearly every right notebook passes on these."""
        return [
            step
            for step in self._statements(self.cells)
            if step.origin is Origin.SETUP or step.statements[0].kind in DEFINING
        ]

    @cached_property
    def only_defines(self) -> bool:
        return all(item.kind in DEFINING for item in _own(self.cells))

    @cached_property
    def is_tangled(self) -> bool:
        """Whether `forgiving` leaves something out, and so may differ though nothing fails."""
        return any(map(self._undoes_work, _own(self.cells)))

    @cached_property
    def reads_supplied(self) -> bool:
        """Whether any of the student's code uses a variable of a supplied figure or experiment."""
        supplied = [cell for cell in self.cells if cell.origin is Origin.SUPPLIED]
        offered = {name for cell in supplied for name in cell.binds} | REACH_ANY_NAME
        return any(offered.intersection(item.reads) for item in _own(self.cells))

    def _stops(self, exercise: str) -> list[int]:
        """Where a check was deleted, the end of the answer's cell takes its place."""
        cells, answer = list(enumerate(self.cells, 1)), self.answer(exercise)
        checks = [at for at, cell in cells if exercise in cell.checks]
        answers = [at for at, cell in cells if any(item is answer for item in cell.statements)]
        return [*(checks or answers)[:10], len(cells)]

    def _statements(self, cells: Reading) -> Reading:
        own = [cell for cell in cells if cell.origin is Origin.OWN]
        return [
            Step(item.source, [item], cell.origin, is_cell=False)
            for cell in (*self.setup, *own)
            for item in cell.statements
            if cell.origin is Origin.SETUP or not (item.kind == "broken" or self._undoes_work(item))
        ]

    def _undoes_work(self, item: Statement) -> bool:
        """A spare stub of an answered exercise, or a variable named `len`, `np` or `sigmoid`."""
        if item.kind == "stub":
            return self.answer(item.binds[0]) is not None
        return item.kind in ("constant", "other") and not self._reserved.isdisjoint(item.binds)

    @cached_property
    def _reserved(self) -> set[str]:
        fixed = [item for item in _own(self.cells) if item.kind in ("import", "definition")]
        return {*vars(builtins), *_bound_by(fixed)}.union(*(cell.binds for cell in self.setup))


def _own(steps: Reading) -> list[Statement]:
    return [item for step in steps if step.origin is Origin.OWN for item in step.statements]


def _bound_by(statements: Iterable[Statement]) -> set[str]:
    return {name for item in statements for name in item.binds}


def _distinct(readings: Iterable[Reading]) -> list[Reading]:
    """Each reading extends the one before it, so two of one length are the same."""
    return list({len(reading): reading for reading in readings}.values())
