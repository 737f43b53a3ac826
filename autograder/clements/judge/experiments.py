"""Run the cells in which a student finds a value, on their own functions or on right ones."""

import contextlib
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from clements.judge.kernel import Kernel, Workspace
from clements.judge.program import Origin, Reading, Step
from clements.judge.reference import stand_in_source
from clements_student.values import Json, decode

NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?:e[-+]?\d+)?")
MOST_PRINTED = 2000  # Of the numbers that a cell shows, only this many of the first count.
NEED_NO_VARIABLE = ("NotImplementedError", "SyntaxError", "IndentationError")
GATHER = """
from clements_student.answers import small_variables as _small_variables
_found = _small_variables(globals())
"""

Place = tuple[str, int]  # A variable's name or a cell's source, and which of its numbers.


class Experiment(Kernel):
    """A student's cells, run in order. The exercises in `stand_ins` are put right once defined."""

    def __init__(
        self, workspace: Workspace, reference: str = "", stand_ins: Sequence[str] = ()
    ) -> None:
        super().__init__(workspace)
        self.reference, self.stand_ins = reference, stand_ins

    def run(self, reading: Reading) -> None:
        self._load_in_stages(lean := _without_figures(reading))
        needs_more = any(not error.startswith(NEED_NO_VARIABLE) for _, error in self.failed)
        if needs_more and lean != reading:  # Perhaps for a variable that a figure's cell sets.
            self.restart()
            self._load_in_stages(reading)

    def numbers(self) -> dict[Place, float]:
        """Those in small variables, and then those that the student's cells showed, in order."""
        found: dict[Place, float] = {}
        self.ask("run_statement", GATHER)
        variables = self.ask("written", "_found")
        with contextlib.suppress(AttributeError, LookupError, TypeError, ValueError, OverflowError):
            for name, numbers in decode(variables[0], fixtures=()).items():
                found |= {(name, at): float(number) for at, number in enumerate(numbers)}
        for step in self._reading:
            if step.origin is Origin.OWN:
                shown = NUMBER.finditer(_text(self.outputs.get(step.source, ())))
                first = enumerate(itertools.islice(shown, MOST_PRINTED))
                found |= {(step.source, at): float(number[0]) for at, number in first}
        return found

    def _load_in_stages(self, reading: Reading) -> None:
        defined: list[str] = []
        for stop, step in enumerate(reading, 1):
            if new := [name for name in self.stand_ins if name in step.binds]:
                self.load(reading[:stop])
                defined = sorted({*defined, *new})
                self.use_stand_ins(stand_in_source(self.reference, tuple(defined)), defined)
        self.load(reading)


def split_at(exercises: Sequence[str], reading: Reading) -> Reading:
    """A cell that defines one of them may use it too, so each of its statements becomes a cell."""

    def pieces(step: Step) -> Iterator[Step]:
        if step.binds.isdisjoint(exercises):
            yield step
        else:
            yield from (replace(step, source=s.source, statements=[s]) for s in step.statements)

    return [piece for step in reading for piece in pieces(step)]


def _text(outputs: Sequence[Json]) -> str:
    """What was printed, and the value of the cell's last line."""
    results = [item.get("data") for item in outputs]
    texts = [item.get("text") for item in outputs]
    texts += [data.get("text/plain") for data in results if isinstance(data, dict)]
    return "\n".join(text for text in texts if isinstance(text, str))


def _without_figures(reading: Reading) -> Reading:
    """Leave out the supplied figures and experiments, which take seconds, if that is safe.

    It is not when one of them sets a name that is set above it too and that the student reads
    below it, since the student's code would then run on the older value without failing.
    """
    kept: list[Step] = []
    bound: set[str] = set()
    stale: set[str] = set()
    for step in reading:
        if step.origin is Origin.SUPPLIED and "check.data(" not in step.source:
            stale |= step.binds & bound
            continue
        for item in step.statements:
            if stale.intersection(item.reads):
                return reading
        kept.append(step)
        bound |= step.binds
    return kept
