"""Judge a challenge: lift the learner out of its notebook, run it sealed off, and score it.

    notebook's child                     sealed child                       judge
    runs the cells, and       packed     has no notebook, dataset    pre-   has the labels
    has the loaders         ─ learner ►  or file; gets the secret  ─ dic- ► and the scorer
    but no secret data                   arguments                   tions

Nothing that the sealed child says is shown. A failure there is explained on the public example.
"""

import contextlib
import functools
import math
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from clements.judge.kernel import Kernel, Workspace
from clements.judge.key import PartVerdict, Verdict
from clements.judge.kinds import ChallengeEntry, ChallengeKey
from clements.judge.outside_knowledge import Suspicion, suspicion
from clements.judge.program import Origin, Program, Reading
from clements.judge.reference import stand_in_source
from clements.judge.scoring import digest_of_predictions, score_of, tiers_reached, written_score
from clements.judge.wording import judged_code, raised, stand_in_note, unreadable, without_example
from clements.sandbox.channel import Stopped
from clements.sandbox.host import Sandbox
from clements_student.baggage import LEARN_FROM_ARGUMENTS, Baggage
from clements_student.cases import NOT_IMPLEMENTED, Outcome
from clements_student.comparing import Difference
from clements_student.explaining import Finding
from clements_student.predictions import Task
from clements_student.values import encode

MAX_PACKED = 200_000  # Characters. About a thousand lines of code.
DATA_FOLDERS = {"clements_datasets": "data", "sklearn": "datasets/data"}  # Its digits are ours.
DOUBTED_BYTES = 1000  # In one place, or twice that in all: the hashes of a few hundred rows.
IS_IT_LABELS = "Is that a table of labels, or a model that was trained on them?"
FILE_ERRORS = ("PermissionError", "FileNotFoundError")
NO_FILES = f"There are no files or datasets where it runs. {LEARN_FROM_ARGUMENTS}"

_BAGGAGE = TypeAdapter(Baggage)


@dataclass(frozen=True)
class LearnerRun:
    """What came of one version of a learner: a score, or a finding that says why there is none.

    `doubt` is for the TA, about the `carried` bytes of data. `predictions` is a digest of
    `predicted`, and `packed` can be run again.
    """

    score: float | None = None
    predictions: str = ""
    finding: Finding | None = None
    doubt: str = ""
    stand_ins: tuple[str, ...] = ()
    predicted: np.ndarray | None = None
    packed: str = ""
    carried: int = 0


@functools.cache
def dataset_files() -> tuple[str, ...]:
    specs = {package: find_spec(package) for package in DATA_FOLDERS}
    folders = [
        Path(spec.origin).parent / DATA_FOLDERS[package]
        for package, spec in specs.items()
        if spec and spec.origin
    ]
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return tuple(sorted(str(path) for path in files if path.suffix not in (".py", ".pyc")))


def sealed(sandbox: Sandbox, key: ChallengeKey) -> Sandbox:
    """A sandbox with the challenge's own memory limit, in which no dataset can be read."""
    policy = sandbox.policy
    limits = replace(policy.limits, memory_mb=key.memory_mb)
    return sandbox.beside(replace(policy, limits=limits, secrets=policy.secrets + dataset_files()))


class Contest:
    """One student's learner for one challenge. `wrong` are their failed earlier exercises."""

    def __init__(
        self, workspace: Workspace, program: Program, key: ChallengeKey, wrong: Collection[str]
    ) -> None:
        self.workspace, self.program, self.key = workspace, program, key
        self.wrong = [name for name in key.uses if name in wrong]
        self._runs: dict[str, LearnerRun] = {}
        self._names: set[str] = set()

    def verdict(self, reference: str) -> Verdict:
        key, answer = self.key, self.program.answer(self.key.name)
        if answer is None:
            return replace(
                self._tiers(LearnerRun(finding=Finding(NOT_IMPLEMENTED))), attempted=False
            )
        if answer.kind == "broken":
            return self._tiers(LearnerRun(finding=unreadable(answer)))
        runs = []
        with Kernel(self.workspace) as kernel:
            code = self._likeness(kernel)
            for run in self._versions(kernel, reference):
                runs.append(run)
                if self._reached(run) == len(key.tiers):
                    break
        # Of equal runs, the one on definitions alone is the least like what the student saw.
        best = max([*runs[1:], runs[0]], key=lambda run: (self._reached(run), not run.finding))
        suspected = self._suspicion(best)
        doubt = f"{suspected.reason} {self._doubt(best)}".strip()
        bars = [tier.bar for tier in key.tiers]
        entry = ChallengeEntry(key.measure, bars, best.score, code, best.predictions, doubt)
        verdict = self._tiers(best, held=suspected.reason if suspected.holds else "")
        return replace(
            verdict, entry=entry, verbatim=code in key.copies, answer=judged_code(answer)
        )

    def _versions(self, kernel: Kernel, reference: str) -> Iterator[LearnerRun]:
        """As for a function: on definitions alone, at its check, at the end, with stand-ins."""
        for reading in self._readings():
            kernel.load(reading)
            yield self._try(kernel)
        if used := tuple(name for name in self.wrong if name in self._names):
            kernel.load(self.program.in_order(self.key.name)[0])
            with contextlib.suppress(Stopped):
                kernel.ask("run_statement", stand_in_source(reference, used))
                if not (run := self._try(kernel)).finding:  # A finding could quote the reference.
                    yield replace(run, stand_ins=used)

    def _readings(self) -> Iterator[Reading]:
        program = self.program
        yield program.definitions()
        if not self._definitions_say_all():
            yield from program.in_order(self.key.name)
        supplied = (cell for cell in program.cells if cell.origin is Origin.SUPPLIED)
        needs_more = any(run.finding for run in self._runs.values()) and program.reads_supplied
        if needs_more or any(cell.binds & self._names for cell in supplied):
            yield from program.in_order(self.key.name, supplied=True)

    def _definitions_say_all(self) -> bool:
        """Whether the cells only define things, and each that the learner uses only once."""
        statements = (item for cell in self.program.cells for item in cell.statements)
        bound = Counter(name for item in statements for name in item.binds)
        is_scored = self._runs and not any(run.finding for run in self._runs.values())
        is_once = all(bound[name] <= 1 for name in self._names)
        return bool(is_scored) and is_once and self.program.only_defines

    def _try(self, kernel: Kernel) -> LearnerRun:
        """A version that was run before is not run again."""
        try:
            match kernel.ask("pack", self.key.name, public=True):
                case {"baggage": fields, "packed": str(packed), "error": str(error)}:
                    baggage = _BAGGAGE.validate_python(fields)
                case _:
                    return LearnerRun(
                        finding=Finding(f"`{self.key.name}` is not a function or a class.")
                    )
        except Stopped as stop:
            return LearnerRun(finding=Finding(f"It could not be taken out of the notebook. {stop}"))
        except ValidationError:
            return LearnerRun(finding=Finding("It interfered with the grader."))
        self._names.update(baggage.names)
        if baggage.digest not in self._runs:
            if fault := baggage.fault():
                run = LearnerRun(finding=Finding(fault))
            elif len(packed) > MAX_PACKED:
                too_large = Finding(f"It is too large to be a learner. {LEARN_FROM_ARGUMENTS}")
                run = LearnerRun(
                    finding=too_large,
                    doubt=f"It is over {MAX_PACKED * 3 // 4000} KB. {IS_IT_LABELS}",
                )
            elif error:
                run = LearnerRun(
                    finding=Finding("It cannot be taken out of the notebook.", error[:300])
                )
            else:
                run = self._score(kernel, self._learn(packed, self.key.secret))
                run = replace(run, packed=packed, carried=baggage.size)
            if max(baggage.most, baggage.size / 2) > DOUBTED_BYTES and not run.doubt:
                size, place = baggage.size / 1000, baggage.heaviest
                held = f"It brings {size:,.1f} KB of data, most in `{place:.60}`."
                run = replace(run, doubt=f"{held} {IS_IT_LABELS}")
            self._runs[baggage.digest] = run
        return self._runs[baggage.digest]

    def _learn(self, packed: str, task: Task) -> Outcome:
        key = self.key
        with sealed(self.workspace.sandbox, key).child() as child:
            try:
                reply = child.ask("learn", [packed, task.call, encode(task.driver)], key.seconds)
                outcome = task.case.rule.read(reply, task.call)
            except Stopped as stop:
                outcome = Outcome(stopped=str(stop))
        if outcome.error.startswith(("MemoryError", "numpy._core._exceptions._ArrayMemoryError")):
            return Outcome(stopped=f"It needed more than {key.memory_mb} MB of memory.")
        return outcome

    def _score(self, kernel: Kernel, outcome: Outcome) -> LearnerRun:
        found = self.key.secret.read(outcome)
        if isinstance(found, Difference):
            return LearnerRun(finding=self._explain(kernel, found, outcome))
        if (score := self._finite_score(found)) is None:
            return LearnerRun(
                finding=Finding(f"Its predictions have no finite {self.key.measure}.")
            )
        return LearnerRun(score, digest_of_predictions(found), predicted=found)

    def _finite_score(self, predicted: np.ndarray) -> float | None:
        try:
            score = score_of(self.key, predicted)
        except Exception:  # The scorer's message could quote a label.
            return None
        return score if math.isfinite(score) else None

    def _suspicion(self, run: LearnerRun) -> Suspicion:
        is_known = run.predictions in self.key.controls.honest
        if run.predicted is None or is_known or not self._reached(run):
            return Suspicion()

        def learn(control: Task) -> np.ndarray | None:
            found = control.read(self._learn(run.packed, control))
            is_scored = isinstance(found, np.ndarray) and self._finite_score(found) is not None
            return np.asarray(found) if is_scored else None

        return suspicion(self.key, run.predicted, run.carried, learn)

    def _explain(self, kernel: Kernel, fault: Difference, outcome: Outcome) -> Finding:
        """Show the failure on the public example, if it fails there in the same way."""
        name, task = self.key.name, self.key.example
        if not outcome.stopped:
            ((_, public),) = kernel.try_cases(name, [task.case], public=True)
            alike = not public.stopped and raised(public) == raised(outcome)
            if alike and (finding := task.explain(name, public)):
                return finding
        advice = NO_FILES if raised(outcome) in FILE_ERRORS else ""
        return without_example(fault.kind, outcome, "the secret data", advice)

    def _likeness(self, kernel: Kernel) -> str:
        """Ask before the kernel has run any of the student's code."""
        own = [cell for cell in self.program.cells if cell.origin is Origin.OWN]
        sources = [s.source for cell in own for s in cell.statements if s.kind == "definition"]
        with contextlib.suppress(Stopped):
            return str(kernel.ask("likeness", sources, self.key.name, self.key.uses, public=True))
        return ""

    def _reached(self, run: LearnerRun) -> int:
        return tiers_reached(self.key, run.score)

    def _doubt(self, run: LearnerRun) -> str:
        key = self.key
        if run.score is not None and key.too_good.cleared_by(run.score):
            return (
                f"Its {key.measure} of {written_score(key, run.score)} is too good to be honest. "
                "Does it hold the labels, or a model that was trained on them?"
            )
        return run.doubt

    def _tiers(self, run: LearnerRun, held: str = "") -> Verdict:
        """With a reason in `held`, the tiers that it reaches are left to a TA."""
        key, reached = self.key, self._reached(run)
        parts = [PartVerdict(t.name, t.about, t.points, run.finding) for t in key.tiers]
        if run.score is None:
            return Verdict(key.name, parts)
        score = written_score(key, run.score)
        known = [item for item in key.wrong if item.answer == run.predictions]
        for at, tier in list(enumerate(key.tiers))[reached:]:
            short = Finding(f"This tier needs {key.measure} of {tier.bar}, and yours is {score}.")
            parts[at] = replace(parts[at], finding=short)
        if held:
            undecided = Finding(f"{LEARN_FROM_ARGUMENTS} A TA decides whether this one does.")
            parts[:reached] = [replace(p, finding=undecided, held=held) for p in parts[:reached]]
        if len(known) == 1 and reached < len(parts):
            parts[reached] = replace(parts[reached], mistake=known[0].mistake, hint=known[0].hint)
        tier_name = key.tiers[reached - 1].name.replace("_", " ")
        level = f"reaches the tier “{tier_name}”" if reached else "reaches no tier"
        notes = [f"Its {key.measure} on the secret data is {score}, which {level}."]
        if run.stand_ins:
            notes.append(stand_in_note(run.stand_ins))
        return Verdict(key.name, parts, notes=tuple(notes))
