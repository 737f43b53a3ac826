"""Judge each function of a notebook against an assignment's key.

Most pass their first try. For one that does not, the student's cells run in order: in one replay
for all such exercises, and if that leaves a doubt, in children of the exercise's own.
"""

from dataclasses import replace

from clements.judge import verdicts
from clements.judge.attempts import Attempt, Attempts, Earlier, points_of
from clements.judge.evidence import all_pass
from clements.judge.first_tries import first_tries
from clements.judge.kernel import Kernel, Workspace
from clements.judge.key import ExerciseKey, Key, Verdict
from clements.judge.program import Program, answer_in
from clements.judge.replay import confirmed
from clements.judge.wording import judged_code, unreadable
from clements.sandbox.statements import Statement


def judge_functions(workspace: Workspace, program: Program, whole: Key) -> dict[str, Verdict]:
    """A verdict for each function and class."""
    tries = first_tries(workspace, program, whole)
    unseen = [
        first.key
        for first in tries
        if all(results.failures for results in first.deciding)
        and not program.answer(first.key.name)
    ]
    blank = _blank_among(workspace, program, unseen)
    evidence = confirmed(workspace, program, tries)

    found: dict[str, Verdict] = {}
    for first in tries:
        key = first.key
        answer, points = program.answer(key.name), points_of(key, first.deciding)
        attempted = [name for name in key.uses if name in found and found[name].attempted]
        wrong = [name for name in attempted if not found[name].passed]
        if all_pass(first.deciding):
            verdict = verdicts.uniform(key, None)
        elif first.blamed and set(first.blamed) <= set(wrong):
            verdict = verdicts.passed(key, first.blamed, wrong)
        elif key.name in blank:
            verdict = verdicts.blank(key)
        elif key.name in evidence:
            attempt = Attempt(program.definitions(), first.deciding, points)
            verdict = verdicts.failed(key, attempt, evidence[key.name], wrong=())
        else:
            earlier = Earlier(whole.reference, attempted, wrong)
            verdict, answer = _alone(workspace, program, key, earlier, points)
        verbatim = answer is not None and answer.body_digest in key.copies
        found[key.name] = replace(verdict, verbatim=verbatim, answer=judged_code(answer))
    return found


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
    workspace: Workspace, program: Program, key: ExerciseKey, earlier: Earlier, at_first: float
) -> tuple[Verdict, Statement | None]:
    """The verdict on an exercise that failed at first, and the definition that it is about."""
    answer = program.answer(key.name)
    with Attempts(workspace, program, key, earlier) as attempts:
        best = attempts.best(at_first)
        answer = answer_in(best.reading, key.name) or answer
        if best.passed:
            return verdicts.passed(key, best.stand_ins, earlier.wrong), answer
        if not best.found_function and answer is None:
            return verdicts.blank(key), None
        if not best.found_function and answer and answer.kind == "broken":
            return verdicts.uniform(key, unreadable(answer)), None
        return verdicts.failed(key, best, attempts.evidence(best.reading), earlier.wrong), answer
