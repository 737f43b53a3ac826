"""Try one exercise alone, under each reading that could matter, and find its best attempt."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from clements.judge.evidence import ByPart, Evidence, all_pass, cautions, try_quotable
from clements.judge.kernel import Kernel, Workspace
from clements.judge.key import ExerciseKey
from clements.judge.program import Origin, Program, Reading, answer_in, may_change
from clements.judge.reference import stand_in_source

NO_FUNCTION = ("NotImplementedError", "NameError")


@dataclass(frozen=True)
class Attempt:
    """An exercise's results under one reading. None of them may be shown to the student.

    `hidden` has the results that decide each part, from `Kernel.try_part`. `stand_ins` are the
    earlier exercises for which a right version was called. With those, `showable` has the results
    on the inputs that may be shown.
    """

    reading: Reading
    hidden: ByPart
    points: float
    stand_ins: Sequence[str] = ()
    showable: ByPart = ()

    @property
    def passed(self) -> bool:
        return all_pass(self.hidden)

    @property
    def found_function(self) -> bool:
        outcomes = (outcome for results in self.hidden for _, outcome in results.trials)
        return not all(outcome.error.startswith(NO_FUNCTION) for outcome in outcomes)


@dataclass(frozen=True)
class Earlier:
    """The earlier exercises that a student attempted, which can be given stand-ins."""

    reference: str
    attempted: Sequence[str]
    wrong: Collection[str]


class Attempts(Kernel):
    """A kernel that is given to one exercise, so that no other can spoil it."""

    def __init__(
        self, workspace: Workspace, program: Program, key: ExerciseKey, earlier: Earlier
    ) -> None:
        super().__init__(workspace)
        self.program, self.key, self.earlier = program, key, earlier
        self._tried: list[Attempt] = []
        self._evidence: list[tuple[Reading, Evidence]] = []
        self._uses: list[str] | None = None  # By the function last tried. None if unknown.
        self._ever_lost_a_name = False

    def best(self, points_on_definitions: float) -> Attempt:
        for reading in self._readings(points_on_definitions):
            self._try(reading)
            if self._tried[-1].passed:
                break
        return max(self._tried, key=self._rank)

    def evidence(self, reading: Reading) -> Evidence:
        for known, evidence in self._evidence:
            if known is reading:
                return evidence
        self.restart()
        self.load(reading)
        self._uses = self._dependencies()
        return self._gather_evidence()

    def _readings(self, points_on_definitions: float) -> Iterator[Reading]:
        """The first two are always tried. Each later one needs a sign that it could do better."""
        program, name = self.program, self.key.name
        at_check, *later = program.in_order(name)
        yield at_check
        yield from (reading for reading in later if self._may_differ(reading))
        uses_variables, lost_a_name = self._uses is None, self._ever_lost_a_name
        if lost_a_name or program.is_tangled:
            yield from program.forgiving(name)
        if max(attempt.points for attempt in self._tried) < points_on_definitions:
            yield program.definitions()
        if uses_variables and program.reads_supplied:
            yield from program.in_order(name, supplied=True)

    def _may_differ(self, longer: Reading) -> bool:
        further = longer[len(self._tried[-1].reading) :]
        return self._uses is None or may_change(further, self._uses)

    def _rank(self, attempt: Attempt) -> tuple[float, bool, bool, bool, bool]:
        """Among equal scores, prefer the attempt that says most about the student's last answer."""
        name = self.key.name
        is_last = answer_in(attempt.reading, name) is self.program.answer(name)
        spared = any(other in self.earlier.wrong for other in attempt.stand_ins)
        return attempt.points, attempt.passed, is_last, attempt.found_function, spared

    def _try(self, reading: Reading) -> None:
        self.load(reading)
        self._ever_lost_a_name |= self.lost_a_name
        self._uses = self._dependencies()
        if not self.knows_secrets:
            self._evidence.append((reading, self._gather_evidence()))
        self._tried.append(self._attempt(reading, self._hidden()))
        for exercises in self._stand_in_choices():
            if not self._tried[-1].passed:
                self._tried.append(self._with_stand_ins(reading, exercises))

    def _stand_in_choices(self) -> list[tuple[str, ...]]:
        """First for the wrong ones, then for all.

        One that passed can still mislead: a column passes for a flat array, but `p - y` then
        broadcasts to a matrix. Yet the student may count on that column, so theirs comes first.
        """
        used = [name for name in self.earlier.attempted if name in (self._uses or [name])]
        wrong = [name for name in used if name in self.earlier.wrong]
        return list(dict.fromkeys(tuple(names) for names in (wrong, used) if names))

    def _with_stand_ins(self, reading: Reading, exercises: tuple[str, ...]) -> Attempt:
        self.use_stand_ins(stand_in_source(self.earlier.reference, exercises), exercises)
        hidden = self._hidden()
        explains = not all_pass(hidden) and (
            points_of(self.key, hidden) > self._tried[-1].points
            or set(exercises) & set(self.earlier.wrong)
        )
        showable = try_quotable(self, self.key, public=False) if explains else ()
        return self._attempt(reading, hidden, self.use_stand_ins("", []), showable)

    def _attempt(
        self, reading: Reading, hidden: ByPart, stand_ins: Sequence[str] = (), showable: ByPart = ()
    ) -> Attempt:
        return Attempt(reading, hidden, points_of(self.key, hidden), stand_ins, showable)

    def _hidden(self) -> ByPart:
        return tuple(self.try_part(self.key.name, part) for part in self.key.parts)

    def _gather_evidence(self) -> Evidence:
        notes = cautions(self, self.key.name)
        if self._uses is None:
            statements = (item for step in self.program.cells for item in step.statements)
            read = {name for item in statements if item.kind == "definition" for name in item.reads}
            for step, error in self.failed:
                if step.origin is Origin.OWN and step.binds & {self.key.name, *read}:
                    line = step.source.strip().partition("\n")[0][:100]
                    notes.append(f"It may depend on `{line}`, which failed. {error[:200]}")
        return Evidence(try_quotable(self, self.key, public=True), notes[:5])

    def _dependencies(self) -> list[str] | None:
        return self.strings("dependencies", self.key.name)


def points_of(key: ExerciseKey, deciding: ByPart) -> float:
    """Parts for which there are no results earn nothing."""
    parts = zip(key.parts, deciding, strict=False)
    return sum(part.points for part, results in parts if not results.failures)
