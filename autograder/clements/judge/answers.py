"""Judge a value or a choice.

An answer is read once. Were the better of two readings to count, as it does for a function, then
`trend = "rises"` above the check and `trend = "falls"` below it would be two guesses.
"""

import contextlib
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from clements.judge.kernel import Kernel, Workspace
from clements.judge.key import PartVerdict, Verdict
from clements.judge.kinds import ANSWER, AnswerKey
from clements.judge.program import Origin, Program, Reading, Step, answer_in
from clements.judge.wording import judged_code, listed
from clements.sandbox.channel import Stopped
from clements.sandbox.statements import Statement
from clements_student.answers import LIST, Unfit, as_typed
from clements_student.explaining import Finding
from clements_student.values import Json

WRITE_IT = "To be safe, write the answer itself in its cell, and not the code that finds it."


def judge_answer(
    workspace: Workspace, program: Program, key: AnswerKey, wrong: Collection[str], reference: str
) -> Verdict:
    """`wrong` are the earlier exercises that the student attempted and lost points on."""
    # At its last check, or at the end if it is set only after that.
    readings = [program.at_last_check(key.name), program.in_order(key.name, supplied=True)[-1]]
    answered = [reading for reading in readings if answer_in(reading, key.name)]
    if not answered:
        return replace(_verdict(key, Finding("It is not answered.")), attempted=False)
    reading = [step for step in answered[0] if not _is_blank(step, key.name)]
    statement = answer_in(reading, key.name)
    assert statement
    written: Json = statement.literal
    notes: list[str] = []
    try:
        if not _is_settled(statement, reading, key):
            written, notes = _run(workspace, reading, key.name)
        if not (isinstance(written, list) and written):
            raise Unfit("It has no value after your cells have run in order, from the top.")
        answer = key.form.read(written[0])
    except (Unfit, Stopped) as problem:
        return _verdict(key, Finding(str(problem)), statement, notes)

    said = f"Your answer is {as_typed(answer)}"
    if key.form.same(key.right, answer):
        return _verdict(key, None, statement, [f"{said}."])
    reached = _reached_from(key.uses, reading)
    blamed = [name for name in wrong if name in reached]
    if blamed and _follows_from_own_functions(workspace, program, key, answer):
        note = (
            f"{said}, which is not right. But it is what the experiment gives with your "
            f"{listed(blamed)}, which lost points, and one mistake is charged once."
        )
        return _verdict(key, None, statement, [note])
    verdict = _verdict(key, Finding(f"{said}, which is not right."), statement, notes)
    match [item for item in key.wrong if key.form.same(item.answer, answer)]:
        case [known]:
            part = replace(verdict.parts[0], mistake=known.mistake, hint=known.hint)
            verdict = replace(verdict, parts=[part])
    return replace(verdict, behavior=as_typed(answer))


def _is_blank(step: Step, name: str) -> bool:
    """The untouched `name = ...`, which the student need not have run."""
    return [(item.kind, item.binds) for item in step.statements] == [("stub", [name])]


def _is_settled(statement: Statement, reading: Reading, key: AnswerKey) -> bool:
    """Whether the statement gives the answer alone, as `best_k = 7` does, so no cell need run."""
    statements = [item for step in reading for item in step.statements]
    later = statements[next(at for at, item in enumerate(statements) if item is statement) + 1 :]
    may_change = any(key.name in item.binds for item in later)
    # `sizes = []` may be filled in later, and so may a variable that a function declares global.
    may_change |= key.form.kind == LIST and any(key.name in item.reads for item in later)
    may_change |= any(re.search(rf"global.*\b{key.name}\b", item.source) for item in statements)
    return bool(statement.literal) and not may_change


def _run(workspace: Workspace, reading: Reading, name: str) -> tuple[Json, list[str]]:
    """What the variable holds after the cells have run, and notes on those that failed."""
    with Kernel(workspace) as kernel:
        kernel.load(_without_figures(reading))
        if kernel.failed:  # Perhaps for want of a variable that a figure's cell sets.
            kernel.load(reading)
        failures = [error for step, error in kernel.failed if step.origin is Origin.OWN]
        notes = [f"One of your cells failed. {error[:200]}" for error in failures[-2:]]
        return kernel.ask("written", name, public=True), notes + [WRITE_IT] * bool(notes)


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


def _reached_from(names: Collection[str], reading: Reading) -> set[str]:
    """These names, and all that the student's code for them reads, at any depth.

    An experiment that calls only `gradient_descent` still depends on the student's `gradient`.
    """
    reads: dict[str, set[str]] = defaultdict(set)
    for step in reading:
        for item in step.statements:
            for name in item.binds:
                reads[name].update(item.reads)
    reached, new = set[str](), set(names)
    while new:
        reached |= new
        new = {read for name in new for read in reads[name]} - reached
    return reached


def _follows_from_own_functions(
    workspace: Workspace, program: Program, key: AnswerKey, answer: Any
) -> bool:
    """Run the reference's experiment on the student's functions. Nothing of it is shown."""
    seconds = workspace.sandbox.policy.limits.cell_seconds
    with Kernel(workspace) as kernel, contextlib.suppress(Stopped, Unfit):
        kernel.load(program.in_order(key.name)[0])
        kernel.ask("run_statement", key.experiment)
        match kernel.ask("call", key.name, [list(key.data.values())], None, seconds=seconds):
            case [{"value": found}]:
                return key.form.same(key.form.read(found), answer)
    return False


def _verdict(
    key: AnswerKey,
    finding: Finding | None,
    statement: Statement | None = None,
    notes: Sequence[str] = (),
) -> Verdict:
    part = PartVerdict(ANSWER, "", key.points, finding)
    return Verdict(key.name, [part], notes=tuple(notes), answer=judged_code(statement))
