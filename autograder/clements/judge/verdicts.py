"""Turn an exercise's best attempt into a verdict, in words that are safe to show."""

import hashlib
import re
from collections.abc import Collection
from dataclasses import replace

from clements.judge.attempts import Attempt, Evidence
from clements.judge.key import ExerciseKey, PartKey, PartVerdict, Verdict
from clements.judge.wording import raised, stand_in_note, without_example
from clements_student.cases import NOT_IMPLEMENTED, Trial, failures
from clements_student.explaining import Finding, explain
from clements_student.mistakes import hints_for
from clements_student.values import show


def uniform(key: ExerciseKey, finding: Finding | None) -> Verdict:
    """Every part passes, or every part fails for one reason."""
    return Verdict(key.name, [PartVerdict(p.name, p.about, p.points, finding) for p in key.parts])


def blank(key: ExerciseKey) -> Verdict:
    return replace(uniform(key, Finding(NOT_IMPLEMENTED)), attempted=False)


def passed(key: ExerciseKey, attempt: Attempt, wrong: Collection[str]) -> Verdict:
    return replace(uniform(key, None), notes=_stand_in_notes(attempt, wrong))


def failed(
    key: ExerciseKey, attempt: Attempt, evidence: Evidence, wrong: Collection[str]
) -> Verdict:
    """A mistake is named from the attempt. An example is quoted from the evidence alone."""
    showable = attempt.showable or evidence.trials
    tried = [
        _apart_from(deciding, safe) + deciding
        for safe, deciding in zip(showable, attempt.hidden, strict=True)
    ]
    hints = hints_for(tried, key.hints, [part.about for part in key.parts])
    parts = []
    for index, part in enumerate(key.parts):
        verdict = PartVerdict(part.name, part.about, part.points)
        if faults := failures(attempt.hidden[index]):
            quotable = evidence.trials[index]
            if attempt.showable:
                quotable = _failing_either_way(quotable, attempt.showable[index])
            quotable = _apart_from(attempt.hidden[index], quotable)
            finding = explain(key.name, quotable) or _on_unshown_input(part, faults[0])
            hint = hints[index]
            verdict = replace(verdict, finding=finding, mistake=hint.name, hint=hint.text)
        parts.append(verdict)
    notes = (*evidence.notes, *_stand_in_notes(attempt, wrong))
    behavior = _behavior([trial for trials in attempt.hidden for trial in trials])
    return Verdict(key.name, parts, notes=notes, behavior=behavior)


def _apart_from(deciding: list[Trial], trials: list[Trial]) -> list[Trial]:
    """Leave out the public examples where the points turn on them.

    So hard-coding the example in feedback never earns a point, and no result counts twice.
    """
    taken = {id(case) for case, _ in deciding}
    return [trial for trial in trials if id(trial[0]) not in taken]


def _failing_either_way(own: list[Trial], with_stand_ins: list[Trial]) -> list[Trial]:
    """The student's own trials that fail with stand-ins too; if possible, in the same way."""
    pairs = [pair for pair in zip(own, with_stand_ins, strict=False) if failures(pair[1:])]
    alike = [mine for mine, other in pairs if _behavior([mine]) == _behavior([other])]
    return alike or [mine for mine, _ in pairs]


def _stand_in_notes(attempt: Attempt, wrong: Collection[str]) -> tuple[str, ...]:
    if not attempt.stand_ins:
        return ()
    blamed = [name for name in attempt.stand_ins if name in wrong]
    if blamed:
        note = stand_in_note(blamed)
    else:
        note = stand_in_note(attempt.stand_ins, "which passed, but does not serve it as it should")
    rest = " What still fails is its own. The examples are from your notebook as it stands."
    return (note if attempt.passed else note + rest,)


def _on_unshown_input(part: PartKey, trial: Trial) -> Finding:
    case, outcome = trial
    fault = case.fault(outcome)
    assert fault
    if any(case is public for public in part.public):
        advice = "Run this part's check in your notebook."
        return without_example(fault.kind, outcome, "an input of that check", advice)
    return without_example(fault.kind, outcome, "a hidden input")


def _behavior(trials: list[Trial]) -> str:
    summaries = [
        outcome.stopped or raised(outcome) or show(outcome.seen, 2000) for _, outcome in trials
    ]
    text = re.sub(r"np\.array|dtype=np\.\w+|[][(),]", " ", "\n".join(summaries))
    rounded = re.sub(r"-?\d[\d.]*(e[-+]\d+)?", _rounded, " ".join(text.split()))
    return hashlib.sha256(rounded.encode(errors="replace")).hexdigest()[:12]


def _rounded(number: re.Match[str]) -> str:
    try:
        return f"{round(float(number[0]), 9) + 0.0:.5g}"
    except ValueError:
        return number[0]
