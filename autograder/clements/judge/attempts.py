"""Try one exercise alone, under each reading that could matter, and find its best attempt."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from clements.judge.kernel import Kernel, Workspace
from clements.judge.key import ExerciseKey
from clements.judge.program import Origin, Program, Reading, answer_in
from clements.judge.reference import stand_in_source
from clements.sandbox.channel import Stopped
from clements_student.cases import Trial, failures
from clements_student.values import Json

ByPart = list[list[Trial]]
NO_FUNCTION = ("NotImplementedError", "NameError")


@dataclass(frozen=True)
class Attempt:
    """An exercise's results under one reading. None of them may be shown to the student.

    `hidden` has the trials that decide each part, from `Kernel.try_part`. `stand_ins` are the
    earlier exercises for which a right version was called. With those, `showable` has the results
    on the inputs that may be shown.
    """

    reading: Reading
    hidden: ByPart
    points: float
    passed: bool
    stand_ins: Sequence[str] = ()
    showable: ByPart = field(default_factory=list)

    @property
    def found_function(self) -> bool:
        outcomes = (outcome for trials in self.hidden for _, outcome in trials)
        return not all(outcome.error.startswith(NO_FUNCTION) for outcome in outcomes)


@dataclass(frozen=True)
class Evidence:
    """What the student's own code did and said before it had seen any secret. It may be shown."""

    trials: ByPart
    notes: list[str]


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
        self._lost_a_name = False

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
        uses_variables, lost_a_name = self._uses is None, self._lost_a_name
        if lost_a_name or program.is_tangled:
            yield from program.forgiving(name)
        if max(attempt.points for attempt in self._tried) < points_on_definitions:
            yield program.definitions()
        if uses_variables and program.reads_supplied:
            yield from program.in_order(name, supplied=True)

    def _may_differ(self, longer: Reading) -> bool:
        """Not if its further cells only define functions that the exercise does not use."""
        further = longer[len(self._tried[-1].reading) :]
        return self._uses is None or any(
            item.kind not in ("definition", "stub") or set(item.binds) & set(self._uses)
            for step in further
            for item in step.statements
        )

    def _rank(self, attempt: Attempt) -> tuple[float, bool, bool, bool, bool]:
        """Among equal scores, prefer the attempt that says most about the student's last answer."""
        name = self.key.name
        is_last = answer_in(attempt.reading, name) is self.program.answer(name)
        spared = any(other in self.earlier.wrong for other in attempt.stand_ins)
        return attempt.points, attempt.passed, is_last, attempt.found_function, spared

    def _try(self, reading: Reading) -> None:
        self.load(reading)
        self._lost_a_name |= any(s.binds for s, _ in self.failed if s.origin is Origin.OWN)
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
        explains = any(map(failures, hidden)) and (
            self._points(hidden) > self._tried[-1].points
            or set(exercises) & set(self.earlier.wrong)
        )
        showable = self._showable(public=False) if explains else []
        return self._attempt(reading, hidden, self.use_stand_ins("", []), showable)

    def _attempt(
        self,
        reading: Reading,
        hidden: ByPart,
        stand_ins: Sequence[str] = (),
        showable: ByPart | None = None,
    ) -> Attempt:
        passed = not any(map(failures, hidden))
        return Attempt(reading, hidden, self._points(hidden), passed, stand_ins, showable or [])

    def _points(self, hidden: ByPart) -> float:
        parts = zip(self.key.parts, hidden, strict=True)
        return sum(part.points for part, trials in parts if not failures(trials))

    def _hidden(self) -> ByPart:
        return [self.try_part(self.key.name, part) for part in self.key.parts]

    def _showable(self, public: bool) -> ByPart:
        """A part that hangs is run again call by call, to blame the right input. One is enough."""
        found: ByPart = [[] for _ in self.key.parts]
        for part, trials in zip(self.key.parts, found, strict=True):
            cases = part.examples + part.showable
            together = self.try_cases(self.key.name, cases, public) if cases else []
            if not any(outcome.stopped for _, outcome in together):
                trials += together
                continue
            for case in cases:
                trials += self.try_cases(self.key.name, [case], public)
                if trials[-1][1].stopped:
                    return found
        return found

    def _gather_evidence(self) -> Evidence:
        packages = self.workspace.sandbox.policy.packages
        notes = [note[:200] for note in self._strings("cautions", packages) or ()][:3]
        if self._uses is None:
            statements = (item for step in self.program.cells for item in step.statements)
            read = {name for item in statements if item.kind == "definition" for name in item.reads}
            for step, error in self.failed:
                if step.origin is Origin.OWN and step.binds & {self.key.name, *read}:
                    line = step.source.strip().partition("\n")[0][:100]
                    notes.append(f"It may depend on `{line}`, which failed. {error[:200]}")
        return Evidence(self._showable(public=True), notes[:5])

    def _dependencies(self) -> list[str] | None:
        return self._strings("dependencies")

    def _strings(self, verb: str, *args: Json) -> list[str] | None:
        try:
            reply = self.ask(verb, self.key.name, *args, public=True)
        except Stopped:
            return None
        return [str(item) for item in reply] if isinstance(reply, list) else None
