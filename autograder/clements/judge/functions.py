"""Judge each function of a notebook against an assignment's key.

One child tries all the hidden inputs. An exercise that fails there is tried again alone, in a
fresh child, which is shown the inputs that do not score before any that do. So another exercise
cannot have spoiled it, and nothing quoted in feedback can carry a hidden input.
"""

import builtins
import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace

from clements.judge.key import ExerciseKey, Key, PartKey, PartVerdict, Verdict
from clements.judge.lending import Lender
from clements.judge.plan import Program
from clements.judge.session import Session
from clements.sandbox.host import Sandbox, Stopped
from clements.sandbox.statements import Statement
from clements_student.cases import NOT_IMPLEMENTED
from clements_student.explaining import Finding, Trial, explain, failures, name_mistake
from clements_student.values import show


class Judge:
    """`setup` is the assignment's own code. `released` is every code cell as it was handed out."""

    def __init__(
        self, sandbox: Sandbox, key: Key, setup: Sequence[str], released: Sequence[str]
    ) -> None:
        self.sandbox, self.key = sandbox, key
        known = [*setup, *released]
        with Session(sandbox, {}) as session:
            self.parsed = dict(zip(known, session.parse(known), strict=True))
        self.setup = [step for cell in setup for step in self.parsed[cell]]

    def __call__(self, cells: Sequence[str]) -> list[Verdict]:
        names = [exercise.name for exercise in self.key.exercises]
        fatal: dict[str, str] = {}
        with Session(self.sandbox, fatal) as session:
            new = [cell for cell in dict.fromkeys(cells) if cell not in self.parsed]
            parsed = self.parsed | dict(zip(new, session.parse(new), strict=True))
            program = Program(self.setup, [step for cell in cells for step in parsed[cell]], names)
            answers = {name: program.answer(name) for name in names}
            session.plan = program.as_left(names)
            bound = {name for step in session.plan if step.kind != "stub" for name in step.binds}
            first = {
                key.name: _passed_parts(session, key) if bound & {key.name, "*"} else []
                for key in self.key.exercises
            }

        verdicts: dict[str, Verdict] = {}
        for key in self.key.exercises:
            answer = answers[key.name]
            if len(first[key.name]) == len(key.parts):
                verdict = _uniform(key, None)
            elif answer is None and not first[key.name]:
                verdict = replace(_uniform(key, Finding(NOT_IMPLEMENTED)), attempted=False)
            elif answer and answer.kind == "broken":
                verdict = _uniform(key, Finding("Python cannot read it.", answer.source[:300]))
            else:
                wrong = [n for n in key.uses if verdicts[n].attempted and not verdicts[n].passed]
                verdict = self._retry(program, key, wrong, first[key.name], fatal)
            verbatim = answer is not None and answer.body_digest == key.body_digest
            code = answer.source[:10_000] if answer and answer.kind != "broken" else ""
            verdicts[key.name] = replace(verdict, verbatim=verbatim, answer=code)
        return list(verdicts.values())

    def _retry(
        self,
        program: Program,
        key: ExerciseKey,
        wrong: list[str],
        passed: list[PartKey],
        fatal: dict[str, str],
    ) -> Verdict:
        """The best verdict among the fair ways to read the notebook."""
        left, defined = program.as_left([key.name]), program.as_defined(key.name)
        reached = {name for step in left + defined for name in step.reads}
        wrong = [name for name in wrong if name in reached]
        best = self._alone(key, left, wrong, fatal)
        if not best.passed and defined != left:
            best = max(self._alone(key, defined, wrong, fatal), best, key=_rank)
        if wrong and best.score < sum(part.points for part in passed):
            best = max(best, self._alone(key, left, [], fatal), key=_rank)
        return best

    def _alone(
        self, key: ExerciseKey, plan: list[Statement], wrong: list[str], fatal: dict[str, str]
    ) -> Verdict:
        with Session(self.sandbox, fatal) as session, Session(self.sandbox, {}) as lending:
            session.plan = plan
            session.lend = lender = Lender(lending, self.key, wrong)
            session.borrowed = {e.name: e.parameters for e in self.key.exercises if e.name in wrong}
            notes = _notes(session, key.name)
            shown = _try_showable(session, key)
            hidden = [session.try_cases(key.name, part.hidden) for part in key.parts]

        everything = [trial for trials in shown + hidden for trial in trials]
        parts = []
        for part, safe, scoring in zip(key.parts, shown, hidden, strict=True):
            verdict = PartVerdict(part.name, part.about, part.points)
            if failed := failures(scoring):
                mistake = name_mistake(safe + scoring, everything)
                finding = explain(key.name, safe) or _without_example(failed[0])
                verdict = replace(
                    verdict, finding=finding, mistake=mistake, hint=key.hints.get(mistake, "")
                )
            parts.append(verdict)
        passed = not any(part.finding for part in parts)
        notes = [] if passed else notes
        if lender.lent:
            notes.append(
                f"It calls your {' and '.join(f'`{name}`' for name in sorted(lender.lent))}, "
                "which lost points. It was judged with a right version in place of yours, so that "
                "one mistake is charged once." + " What still fails is its own." * (not passed)
            )
        behavior = "" if passed else _behavior([trial for trials in hidden for trial in trials])
        return Verdict(key.name, parts, notes=tuple(notes), behavior=behavior)


def _rank(verdict: Verdict) -> tuple[float, bool]:
    return verdict.score, verdict.passed


def _uniform(key: ExerciseKey, finding: Finding | None) -> Verdict:
    return Verdict(key.name, [PartVerdict(p.name, p.about, p.points, finding) for p in key.parts])


def _passed_parts(session: Session, key: ExerciseKey) -> list[PartKey]:
    passed = []
    for part in key.parts:
        trials = session.try_cases(key.name, part.hidden)
        if trials[0][1].stopped:
            break  # The other parts get their turn when the exercise is tried alone.
        passed += [] if failures(trials) else [part]
    return passed


def _try_showable(session: Session, key: ExerciseKey) -> list[list[Trial]]:
    """One call at a time, so that a hang is blamed on its own input. One hang is enough."""
    shown: list[list[Trial]] = [[] for _ in key.parts]
    for part, trials in zip(key.parts, shown, strict=True):
        for case in part.examples + part.spares:
            trials += session.try_cases(key.name, [case])
            if trials[-1][1].stopped:
                return shown
    return shown


def _notes(session: Session, exercise: str) -> list[str]:
    try:
        cautions = session.ask("cautions", exercise)
    except Stopped:
        cautions = []
    notes = [str(note)[:200] for note in cautions[:3]] if isinstance(cautions, list) else []
    for step in session.plan:
        if error := session.fatal.get(step.source) or session.errors.get(step.source):
            line = step.source.partition("\n")[0][:100]
            notes.append(f"It may depend on `{line}`, which failed. {error[:200]}")
    return notes[:5]


def _without_example(trial: Trial) -> Finding:
    """Use our own words only: anything that the student's code said could spell out the input."""
    case, outcome = trial
    fault = case.fault(outcome)
    assert fault
    raised = outcome.error.partition(":")[0]
    detail = f"It was a {raised}. " if raised in vars(builtins) else ""
    return Finding(fault.kind, detail + "This happened on a hidden input, which is not shown.")


def _behavior(trials: list[Trial]) -> str:
    summaries = [
        outcome.stopped or outcome.error.partition(":")[0] or show(outcome.seen, 2000)
        for _, outcome in trials
    ]
    text = re.sub(r"np\.array|dtype=np\.\w+|[][(),]", " ", "\n".join(summaries))
    rounded = re.sub(r"-?\d[\d.]*(e[-+]\d+)?", _rounded, " ".join(text.split()))
    return hashlib.sha256(rounded.encode(errors="replace")).hexdigest()[:12]


def _rounded(number: re.Match[str]) -> str:
    try:
        return f"{round(float(number[0]), 9) + 0.0:.5g}"
    except ValueError:
        return number[0]
