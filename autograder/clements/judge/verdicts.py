"""Turn an exercise's best attempt into a verdict, in words that are safe to show."""

import hashlib
import re
import threading
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace

from cachetools import LRUCache, cached

from clements.judge.attempts import Attempt
from clements.judge.evidence import ByPart, Evidence
from clements.judge.key import ExerciseKey, PartKey, PartVerdict, Verdict
from clements.judge.wording import raised, stand_in_note, without_example
from clements_student.cases import NOT_IMPLEMENTED, Trial, failures
from clements_student.explaining import Finding, explain
from clements_student.mistakes import hints_for
from clements_student.values import show

REMEMBERED_VERDICTS = 1000  # Students whose results are the same are told the same.


def uniform(key: ExerciseKey, finding: Finding | None) -> Verdict:
    """Every part passes, or every part fails for one reason."""
    return Verdict(key.name, [PartVerdict(p.name, p.about, p.points, finding) for p in key.parts])


def blank(key: ExerciseKey) -> Verdict:
    return replace(uniform(key, Finding(NOT_IMPLEMENTED)), attempted=False)


def passed(key: ExerciseKey, stand_ins: Sequence[str], wrong: Collection[str]) -> Verdict:
    return replace(uniform(key, None), notes=_stand_in_notes(stand_ins, wrong))


def failed(
    key: ExerciseKey, attempt: Attempt, evidence: Evidence, wrong: Collection[str]
) -> Verdict:
    verdict = _explained(key, attempt.hidden, attempt.showable, evidence.results)
    rest = " What still fails is its own. The examples are from your notebook as it stands."
    on_stand_ins = (note + rest for note in _stand_in_notes(attempt.stand_ins, wrong))
    return replace(verdict, notes=(*evidence.notes, *on_stand_ins))


def _digests(key: ExerciseKey, *found: ByPart) -> Hashable:
    return key, *(tuple(results.digest for results in by_part) for by_part in found)


@cached(LRUCache(REMEMBERED_VERDICTS), key=_digests, lock=threading.Lock())
def _explained(key: ExerciseKey, deciding: ByPart, with_stand_ins: ByPart, own: ByPart) -> Verdict:
    """A mistake is named from all the results. An example is quoted from `own` alone."""
    tried = [
        _apart_from(hidden.trials, safe.trials) + hidden.trials
        for safe, hidden in zip(with_stand_ins or own, deciding, strict=True)
    ]
    hints = hints_for(tried, key.hints, [part.about for part in key.parts])
    parts = []
    for index, part in enumerate(key.parts):
        verdict = PartVerdict(part.name, part.about, part.points)
        if faults := deciding[index].failures:
            quotable = own[index].trials
            if with_stand_ins:
                quotable = _failing_either_way(quotable, with_stand_ins[index].trials)
            quotable = _apart_from(deciding[index].trials, quotable)
            finding = explain(key.name, quotable) or _on_unshown_input(part, faults[0])
            hint = hints[index]
            verdict = replace(verdict, finding=finding, mistake=hint.name, hint=hint.text)
        parts.append(verdict)
    behavior = _behavior([trial for results in deciding for trial in results.trials])
    return Verdict(key.name, parts, behavior=behavior)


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


def _stand_in_notes(stand_ins: Sequence[str], wrong: Collection[str]) -> tuple[str, ...]:
    if blamed := [name for name in stand_ins if name in wrong]:
        return (stand_in_note(blamed),)
    if stand_ins:
        return (stand_in_note(stand_ins, "which passed, but does not serve it as it should"),)
    return ()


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
