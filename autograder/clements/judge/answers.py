"""Judge a value or a choice.

An answer is read once. Were the better of two readings to count, as it does for a function, then
`trend = "rises"` above the check and `trend = "falls"` below it would be two guesses.

A wrong value is excused only if the student's own experiment finds the right one, once their wrong
functions are put right. That it follows from those functions proves nothing, since a function can
be written to lead anywhere. Then a TA decides.
"""

import contextlib
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clements.judge.experiments import Experiment, split_at
from clements.judge.kernel import Kernel, Workspace
from clements.judge.key import PartVerdict, Verdict
from clements.judge.kinds import ANSWER, AnswerKey
from clements.judge.program import Origin, Program, Reading, Step, answer_in
from clements.judge.wording import judged_code, listed
from clements.sandbox.channel import Stopped
from clements.sandbox.statements import Statement
from clements_student.answers import LIST, OPTION, Unfit, as_typed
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
    is_typed, answer = _is_settled(statement, reading, key), None
    try:
        if not is_typed:
            written, notes = _run(workspace, reading, key.name)
        answer = _read(key, written)
        said = f"Your answer is {as_typed(answer)}"
        if key.form.same(key.right, answer):
            return _verdict(key, None, statement, [f"{said}."])
        problem = f"{said}, which is not right."
    except (Unfit, Stopped) as cause:
        problem = str(cause)

    reached = _reached_from([*key.uses, key.name], reading)
    blamed = [name for name in wrong if name in reached and key.experiment]
    if blamed:
        cause_of_it = f"your {listed(blamed)}, which lost points"
        excuse = _Excuse(workspace, program, key, split_at(blamed, reading), blamed, reference)
        is_proved = not is_typed and excuse.computes_the_right_value()
        follows = not is_proved and answer is not None and excuse.follows(answer)
        is_proved = is_proved or (follows and excuse.was_copied_from_a_right_result(answer))
        # Among a few options, cells that give another one with stand-ins are a good second guess.
        if is_proved and key.form.kind != OPTION:
            note = (
                f"{problem} That is due to {cause_of_it}. With that put right, "
                "your cells find the right value, and one mistake is charged once."
            )
            return _verdict(key, None, statement, [note])
        if is_proved or follows:
            finding = Finding(f"{problem} That may be due to {cause_of_it}, so a TA decides.")
            held = (
                f"The answer is wrong, but it may follow from the student's wrong {listed(blamed)}"
                ". It earns its points if they ran the experiment, and not if a function or a cell "
                "was written to give this answer."
            )
            return _verdict(key, finding, statement, held=held)

    verdict = _verdict(key, Finding(problem), statement, notes)
    if answer is None:
        return verdict
    match [item for item in key.wrong if key.form.same(item.answer, answer)]:
        case [known]:
            part = replace(verdict.parts[0], mistake=known.mistake, hint=known.hint)
            verdict = replace(verdict, parts=[part])
    return replace(verdict, behavior=as_typed(answer))


@dataclass(frozen=True)
class _Excuse:
    """The ways to show that a wrong value is due to the `blamed` functions. No run is shown."""

    workspace: Workspace
    program: Program
    key: AnswerKey
    reading: Reading
    blamed: Sequence[str]
    reference: str

    def computes_the_right_value(self) -> bool:
        """Whether the student's code for the answer is right, with stand-ins."""
        key = self.key
        with self._put_right() as cells, contextlib.suppress(Stopped, Unfit):
            cells.run(self.reading)
            return key.form.same(key.right, _read(key, cells.ask("written", key.name)))
        return False

    def follows(self, answer: Any) -> bool:
        """Whether the reference's experiment gives it, on the student's functions."""
        key, seconds = self.key, self.workspace.sandbox.policy.limits.cell_seconds
        with Kernel(self.workspace) as kernel, contextlib.suppress(Stopped, Unfit):
            kernel.load(self.program.in_order(key.name)[0])
            kernel.ask("run_statement", key.experiment)
            match kernel.ask("call", key.name, [list(key.data.values())], None, seconds=seconds):
                case [{"value": found}]:
                    return key.form.same(key.form.read(found), answer)
        return False

    def was_copied_from_a_right_result(self, answer: Any) -> bool:
        """Whether the places that show a typed answer show the right one, with stand-ins.

        A cell prints "k = 9: 41 errors", and the student types [9, 41]. With stand-ins it prints
        "k = 7: 12 errors", so they would have typed [7, 12]. Of the places that have a typed number
        and then change, only the last counts: a cell that printed many would have many guesses.
        """
        form = self.key.form
        if form.kind == OPTION:
            return False
        try:
            with Experiment(self.workspace) as cells:
                cells.run(self.reading)
                before = cells.numbers()
            with self._put_right() as cells:
                cells.run(self.reading)
                after = cells.numbers()
        except Stopped:
            return False
        changes = [(old, after[at]) for at, old in before.items() if after.get(at, old) != old]
        retyped = np.array(answer, float)
        for at, typed in reversed(list(enumerate(retyped.flat))):
            if matches := [n for n, (old, _) in enumerate(changes) if form.same(old, typed)]:
                retyped.flat[at] = changes.pop(matches[-1])[1]  # [1, 1] comes from two places.
        return form.same(self.key.right, retyped)

    def _put_right(self) -> Experiment:
        return Experiment(self.workspace, self.reference, self.blamed)


def _read(key: AnswerKey, written: Json) -> Any:
    if not (isinstance(written, list) and written):
        raise Unfit("It has no value after your cells have run in order, from the top.")
    return key.form.read(written[0])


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
    with Experiment(workspace) as kernel:
        kernel.run(reading)
        failures = [error for step, error in kernel.failed if step.origin is Origin.OWN]
        notes = [f"One of your cells failed. {error[:200]}" for error in failures[-2:]]
        return kernel.ask("written", name, public=True), notes + [WRITE_IT] * bool(notes)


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


def _verdict(
    key: AnswerKey,
    finding: Finding | None,
    statement: Statement | None = None,
    notes: Sequence[str] = (),
    held: str = "",
) -> Verdict:
    part = PartVerdict(ANSWER, "", key.points, finding, held=held)
    return Verdict(key.name, [part], notes=tuple(notes), answer=judged_code(statement))
