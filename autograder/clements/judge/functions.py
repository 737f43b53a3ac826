"""Judge each function of a notebook against an assignment's key.

One child runs the notebook's definitions alone, and tries all the hidden inputs. That can only
award points. An exercise that fails there gets children of its own, which run the student's cells
in order, and see the inputs that may be shown before any that score.
"""

from collections.abc import Mapping
from dataclasses import replace

from clements.judge import verdicts
from clements.judge.attempts import Attempts, Earlier
from clements.judge.kernel import Kernel, Workspace
from clements.judge.key import ExerciseKey, Key, PartKey, Verdict
from clements.judge.program import Program, answer_in
from clements.judge.wording import judged_code, unreadable
from clements.sandbox.statements import Statement
from clements_student.cases import failures


def passed_on_definitions(kernel: Kernel, program: Program, whole: Key) -> dict[str, list[PartKey]]:
    """By exercise, the parts that pass when only the notebook's definitions have run."""
    kernel.load(program.definitions())
    return {key.name: _passed_parts(kernel, key) for key in whole.exercises}


def judge_functions(
    workspace: Workspace, program: Program, whole: Key, first: Mapping[str, list[PartKey]]
) -> dict[str, Verdict]:
    """A verdict for each function and class. `first` is from `passed_on_definitions`."""
    unseen = [key for key in whole.exercises if not (first[key.name] or program.answer(key.name))]
    blank = _blank_among(workspace, program, unseen)
    found: dict[str, Verdict] = {}
    for key in whole.exercises:
        answer = program.answer(key.name)
        if len(first[key.name]) == len(key.parts):
            verdict = verdicts.uniform(key, None)
        elif key.name in blank:
            verdict = verdicts.blank(key)
        else:
            attempted = [name for name in key.uses if name in found and found[name].attempted]
            wrong = [name for name in attempted if not found[name].passed]
            earlier = Earlier(whole.reference, attempted, wrong)
            verdict, answer = _alone(workspace, program, key, earlier, first[key.name])
        verbatim = answer is not None and answer.body_digest in key.copies
        found[key.name] = replace(verdict, verbatim=verbatim, answer=judged_code(answer))
    return found


def _passed_parts(kernel: Kernel, key: ExerciseKey) -> list[PartKey]:
    passed = []
    for part in key.parts:
        trials = kernel.try_part(key.name, part)
        if trials[-1][1].stopped:
            break  # The other parts get their turn when the exercise is tried alone.
        passed += [] if failures(trials) else [part]
    return passed


def _blank_among(workspace: Workspace, program: Program, unseen: list[ExerciseKey]) -> set[str]:
    """No statement is seen to define these, but `%run` or `exec` might. One child finds out."""
    blank = {key.name for key in unseen}
    if program.only_defines:
        return blank
    stops = [(reading, key) for key in unseen for reading in program.in_order(key.name)]
    with Kernel(workspace) as kernel:
        for reading, key in sorted(stops, key=lambda stop: len(stop[0])):
            kernel.load(reading)
            ((_, outcome),) = kernel.try_cases(key.name, key.parts[0].hidden[:1])
            if not outcome.error.startswith(("NotImplementedError", f"NameError: {key.name} is")):
                blank.discard(key.name)
    return blank


def _alone(
    workspace: Workspace, program: Program, key: ExerciseKey, earlier: Earlier, first: list[PartKey]
) -> tuple[Verdict, Statement | None]:
    """The verdict on an exercise that failed at first, and the definition that it is about."""
    answer = program.answer(key.name)
    with Attempts(workspace, program, key, earlier) as attempts:
        best = attempts.best(sum(part.points for part in first))
        answer = answer_in(best.reading, key.name) or answer
        if best.passed:
            return verdicts.passed(key, best, earlier.wrong), answer
        if not best.found_function and answer is None:
            return verdicts.blank(key), None
        if not best.found_function and answer and answer.kind == "broken":
            return verdicts.uniform(key, unreadable(answer)), None
        return verdicts.failed(key, best, attempts.evidence(best.reading), earlier.wrong), answer
