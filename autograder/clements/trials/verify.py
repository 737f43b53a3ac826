"""The gates that every assignment must pass."""

import ast
import contextlib
import doctest
import json
from collections.abc import Iterator

from clements.authoring import source
from clements.authoring.assignment import Assignment
from clements.authoring.build import student_notebook
from clements.authoring.declaration import CodeExercise, Exercise, Function, where
from clements.authoring.lesson import line_of, source_notebook
from clements.authoring.parts import outcome_of
from clements.authoring.public import public_checks, require_packages
from clements.judge.cells import run_cells
from clements.judge.key import ExerciseKey, Key, Verdict
from clements.judge.notebook import Judge
from clements.parallel import meanwhile
from clements.sandbox.host import Policy, Sandbox
from clements.submission.master import code_cells, given
from clements.trials import mutants, printed, verify_kinds
from clements_student.cases import Case, Trial, failures
from clements_student.checks_file import PublicExercise
from clements_student.explaining import explain
from clements_student.mistakes import name_mistakes
from clements_student.values import Json

TYPOS = ("NameError", "AttributeError: module")


def problems(
    assignment: Assignment,
    sandbox: Sandbox,
    seeds: int,
    figures: bool = False,
    accept: bool = False,
    remarks: list[str] | None = None,
    list_mutants: bool = False,
) -> list[str]:
    """Each fault once, with the file and line to change. What is no fault is added to `remarks`.

    With `accept`, what the lesson prints now is recorded as right.
    """
    remarks = [] if remarks is None else remarks
    released, checks = student_notebook(source_notebook(assignment)), public_checks(assignment)
    require_packages(checks, assignment, sandbox.policy.packages)
    entries = json.loads(checks)
    public = [PublicExercise.from_json(e.name, entries[e.name]) for e in assignment.exercises]
    data = (path for path in assignment.folder.glob("data/**/*") if path.is_file())
    files = {path.relative_to(assignment.folder).as_posix(): path.read_bytes() for path in data}
    files[f"{assignment.name}.checks.json"] = checks.encode()
    runs_lesson = figures or accept or (assignment.folder / printed.RECORD).exists()
    solved = assignment.solved(released) if runs_lesson else []

    # Some gates work side by side, but each is heard only if those before it found nothing.
    with meanwhile(_outputs_of(solved, files, sandbox.policy)) as outputs:
        keys = [assignment.key(seed) for seed in range(max(seeds, mutants.SEEDS))]
        found = dict(_code_problems(assignment, keys[:seeds], public))
        found |= dict(verify_kinds.declared_problems(assignment, seeds, remarks))
        found |= dict(_leaks(assignment, released, checks))
        if assignment.exercises and not found:
            with meanwhile(mutants.tried(assignment, keys, public)) as tried:
                judged = dict(_judged_problems(assignment, keys[0], released, files, sandbox))
                found = dict(mutants.problems(assignment, tried, remarks, list_mutants)) or judged
        if len(assignment.declared) > len(assignment.exercises) and not found:
            found = dict(verify_kinds.judged_problems(assignment, released, files, sandbox))
        if runs_lesson and not found:
            found = dict(_lesson_problems(assignment, solved, outputs, accept))
    return [f"{problem} {evidence}".strip() for problem, evidence in found.items()]


def _code_problems(
    assignment: Assignment, keys: list[Key], public: list[PublicExercise]
) -> Iterator[tuple[str, str]]:
    yield from _reference_problems(assignment)
    for exercise, published in zip(assignment.exercises, public, strict=True):
        yield from _public_problems(exercise, published)
    for key in reversed(keys):
        for exercise, known, published in zip(
            assignment.exercises, key.exercises, public, strict=True
        ):
            yield from _exercise_problems(assignment, exercise, known, published)


def _with_code(assignment: Assignment) -> list[CodeExercise]:
    return [item for item in assignment.declared if isinstance(item, CodeExercise)]


def _reference_problems(assignment: Assignment) -> Iterator[tuple[str, str]]:
    exercises = _with_code(assignment)
    for index, exercise in enumerate(exercises):
        function, place = exercise.function, where(exercise.function)
        for later in exercises[index + 1 :]:
            if later.name in source.names_read(function):
                yield f"{place}: `{exercise.name}` calls `{later.name}`. Put that first.", ""
        said: list[str] = []
        runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
        for test in doctest.DocTestFinder().find(function, globs=source.module_of(function)):
            if runner.run(test, out=said.append).failed:
                evidence = " ".join(said[0].partition("Failed example:")[2].split())
                yield f"{place}: the example in the docstring is wrong.", evidence[:400]


def _trials(function: Function, cases: list[Case]) -> list[Trial]:
    return [(case, outcome_of(function, case)) for case in cases]


def _evidence(exercise: str, trials: list[Trial]) -> str:
    finding = explain(exercise, trials)
    assert finding
    example = "; ".join(f"{label}: {text[:200]}" for label, text in finding.example)
    return f"{finding.problem} {finding.detail} {example}"


def _exercise_problems(
    assignment: Assignment, exercise: Exercise, key: ExerciseKey, public: PublicExercise
) -> Iterator[tuple[str, str]]:
    name, place = exercise.name, where(exercise.parts[0].inputs)
    hidden = [case for part in key.parts for case in part.hidden]
    examples = [case for part in public.parts for case in part.cases]
    if not exercise.mistakes:
        yield f"{place}: `{name}` needs an @{name}.mistake.", ""
    if not exercise.alternatives:
        yield f"{place}: `{name}` needs an @{name}.also_right.", ""

    for function in (exercise.function, *exercise.alternatives.values()):
        if wrong := failures(_trials(function, examples + hidden)):
            problem = f"{where(function)}: `{function.__name__}` should be right, and fails."
            yield problem, _evidence(name, wrong)

    for mistake, function in exercise.mistakes.items():
        scoring = [_trials(function, part.hidden) for part in key.parts]
        about = f"{where(function)}: the mistake `{mistake}`"
        for _, outcome in (trial for trials in scoring for trial in trials):
            if outcome.error.startswith(TYPOS):
                yield f"{about} has a typo of its own.", outcome.error
        if not any(map(failures, scoring)):
            yield f"{about} can pass all the hidden inputs. Add one that exposes it.", ""
            continue
        shown = [[(c, c.mistakes[mistake]) for c in p.examples + p.showable] for p in key.parts]
        parts = [safe + trials for safe, trials in zip(shown, scoring, strict=True)]
        yield from _naming_problems(exercise, mistake, parts, "hidden inputs")

    published = {json.dumps(case.call) for case in examples}
    for part, known in zip(exercise.parts, key.parts, strict=True):
        about = f"{where(part.inputs)}: part `{part.name}` of `{name}`"
        if any(json.dumps(case.call) in published for case in known.hidden):
            yield f"{about} can yield a public example. Draw its inputs from a wider range.", ""
    for earlier in assignment.uses(exercise):
        if not failures(_trials(earlier.function, hidden[:1])) and not failures(
            _trials(earlier.function, hidden)
        ):
            yield f"{place}: `{name}` is passed by handing its arguments to `{earlier.name}`.", ""


def _public_problems(exercise: Exercise, public: PublicExercise) -> Iterator[tuple[str, str]]:
    for mistake, function in exercise.mistakes.items():
        parts = [_trials(function, part.cases) for part in public.parts]
        if any(map(failures, parts)):
            yield from _naming_problems(exercise, mistake, parts, "public examples")
        else:
            about = f"{where(function)}: the mistake `{mistake}`"
            yield f"{about} can pass all the public examples. Add one that exposes it.", ""


def _naming_problems(
    exercise: Exercise, mistake: str, parts: list[list[Trial]], inputs: str
) -> Iterator[tuple[str, str]]:
    if set(name_mistakes(parts)) - {()} == {(mistake,)}:
        return
    trials = [trial for part in parts for trial in part]
    alike = [name for name in exercise.mistakes if all(c.resembles(name, o) for c, o in trials)]
    if mistake not in alike:
        cause = "It is not repeatable."
    elif twins := [f"`{name}`" for name in alike if name != mistake]:
        cause = f"It behaves like {' and '.join(twins)}."
    else:
        return  # It matches, on too little to rule out chance. Its hint is then held back.
    about = f"{where(exercise.mistakes[mistake])}: the mistake `{mistake}`"
    yield f"{about} is not recognized on the {inputs}.", cause


def _leaks(assignment: Assignment, released: Json, checks: str) -> Iterator[tuple[str, str]]:
    def squeezed(code: str) -> str:
        with contextlib.suppress(SyntaxError):
            code = ast.unparse(ast.parse(code))
        return "".join(code.replace("\\n", "").split())

    public = squeezed(checks) + "".join(squeezed(cell["source"]) for cell in released["cells"])
    for exercise in _with_code(assignment):
        bodies = source.to_write(exercise.function, exercise.given)
        steps = max(
            (node.body[1:] for node in bodies),
            key=lambda body: len(ast.unparse(ast.Module(body, []))),
        )
        body = "".join(squeezed(ast.unparse(step)) for step in steps)
        if body in public:
            yield (
                f"{where(exercise.function)}: students are given the body of `{exercise.name}`.",
                "",
            )


def _judged_problems(
    assignment: Assignment, key: Key, released: Json, files: dict[str, bytes], sandbox: Sandbox
) -> Iterator[tuple[str, str]]:
    """Hand whole notebooks to the real judge, with its limits and the lesson's own setup cells."""
    judge = Judge(sandbox, key, given(released, files))
    exercises = assignment.exercises

    def cause(verdict: Verdict) -> str:
        finding = next(part.finding for part in verdict.parts if part.finding)
        unknown = finding.detail.startswith("NameError")
        remedy = ["Import or define it in a setup cell of lesson.md."] * unknown
        return " ".join([finding.problem, finding.detail, *verdict.notes, *remedy])

    for exercise, verdict in zip(exercises, judge(code_cells(released)), strict=True):
        if verdict.score:
            yield f"{where(exercise.function)}: the stub of `{exercise.name}` earns points.", ""
    for round_ in range(1 + max(len(exercise.alternatives) for exercise in exercises)):
        styles = [[item.function, *item.alternatives.values()] for item in exercises]
        chosen = [options[min(round_, len(options) - 1)] for options in styles]
        cells = [
            source.as_answer(function, item.function) if round_ else source.text(function)
            for function, item in zip(chosen, exercises, strict=True)
        ]
        for function, verdict in zip(chosen, judge(cells), strict=True):
            if not verdict.passed:
                problem = f"{where(function)}: `{function.__name__}` loses points in a notebook."
                yield problem, cause(verdict)
    for index, exercise in enumerate(exercises):
        for mistake, function in exercise.mistakes.items():
            verdict = judge([source.as_answer(function, exercise.function)])[index]
            if {part.mistake for part in verdict.parts if part.finding} != {mistake}:
                problem = f"{where(function)}: the mistake `{mistake}` is not named in a notebook."
                yield problem, "" if verdict.passed else cause(verdict)


def _outputs_of(cells: list[str], files: dict[str, bytes], policy: Policy) -> Iterator[list[Json]]:
    """Run the solved notebook from top to bottom."""
    if cells:
        with contextlib.closing(Sandbox(policy)) as sandbox:
            yield from run_cells(sandbox, cells, files)


def _lesson_problems(
    assignment: Assignment, cells: list[str], shown: Iterator[list[Json]], accept: bool
) -> Iterator[tuple[str, str]]:
    lesson = assignment.folder / "lesson.md"
    text = lesson.read_text(encoding="utf-8-sig")
    lines: list[printed.Line] = []
    failed = False
    for cell, outputs in zip(cells, shown, strict=True):
        at = text.find(cell.partition("\n\nfrom clements_student import Checks")[0])
        place = f"{lesson}:{line_of(text, at)}"
        lines += printed.lines_of(outputs, place) if at >= 0 else []
        for error in (output for output in outputs if output["output_type"] == "error"):
            failed = True
            yield f"{place}: this cell fails.", "{ename}: {evalue:.300}".format_map(error)
    if not failed:
        yield from printed.problems(assignment.folder, lines, accept)
