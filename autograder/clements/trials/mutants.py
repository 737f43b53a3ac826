"""Test an exercise's checks with wrong answers that nobody wrote: mutants, and nonsense.

A mutant is the reference with one general edit. The public checks and the hidden inputs must agree
about it, or a student who makes that slip is misled by the notebook, or can hard-code a way out.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from clements.authoring import source
from clements.authoring.assignment import Assignment
from clements.authoring.declaration import Exercise, Function, where
from clements.judge.key import ExerciseKey, Key
from clements_student.cases import Case
from clements_student.checks_file import PublicExercise
from clements_student.repairing.bench import PASSES, Bench, silence
from clements_student.repairing.edits import general_edits
from clements_student.repairing.program import Edit, Program, edited, parameters, read
from clements_student.repairing.sheltering import sheltered
from clements_student.trying import try_case

SEEDS = 5
MOST_MUTANTS = 400  # For one exercise, spread evenly over the kinds of edit.
# Edits that add one of these repair a student's types and shapes, and leave a right answer right.
HARMLESS = re.compile(r"\.copy\(\)|\.astype\(|asarray\(|list\(|\.T\b|dtype=|keepdims|'stable'")


@dataclass(frozen=True)
class Mutant:
    """One edit of the reference, with how it fares in the notebook and on the hidden inputs.

    `caught` counts the seeds whose hidden inputs it fails. One that fails in public loses points
    under every seed, so its count stops at 1.
    """

    change: str
    fails_in_public: bool
    caught: int


@dataclass(frozen=True)
class Tried:
    """The wrong answers to one exercise: the `nonsense` that earns a part, and every mutant."""

    nonsense: list[tuple[str, str]]
    mutants: list[Mutant]


def tried(
    assignment: Assignment, by_seed: Sequence[Key], public: Sequence[PublicExercise]
) -> Iterator[Tried]:
    draws = zip(*(key.exercises for key in by_seed[:SEEDS]), strict=True)
    for exercise, published, keys in zip(assignment.exercises, public, draws, strict=True):
        cases = [case for part in published.parts for case in part.cases]
        yield Tried(list(nonsense(exercise, keys)), mutants(exercise, cases, keys))


def problems(
    assignment: Assignment, by_exercise: Iterable[Tried], remarks: list[str], in_full: bool
) -> Iterator[tuple[str, str]]:
    """Each fault with its evidence. `remarks` counts, or lists, the mutants that can pass."""
    count, survivors, unsteady = 0, [], []
    for exercise, found in zip(assignment.exercises, by_exercise, strict=True):
        about = f"{where(exercise.parts[0].inputs)}: `{exercise.name}`"
        for part, answer in found.nonsense:
            yield f"{about} gives the points of `{part}` for `return {answer}`.", "Compare more."
        count += len(found.mutants)
        for mutant in found.mutants:
            evidence = f"It is the reference with {mutant.change}."
            if mutant.fails_in_public and not mutant.caught:
                wrong = "passes on its hidden inputs an answer that fails a public check."
                yield f"{about} {wrong} Yield a hidden input that exposes it.", evidence
            elif not mutant.fails_in_public and 2 * mutant.caught > SEEDS:
                wrong = "takes points from an answer that passes every public check."
                yield f"{about} {wrong} Add an example that exposes it.", evidence
            elif not mutant.caught:
                survivors.append(f"`{exercise.name}` passes with {mutant.change}.")
            elif not mutant.fails_in_public:
                seeds = f"loses points under {mutant.caught} of {SEEDS} seeds"
                unsteady.append(f"`{exercise.name}` {seeds} with {mutant.change}.")
    if count:
        remarks.append(
            f"Of {count} mutants of the reference, {len(survivors)} pass everything, and "
            f"{len(unsteady)} pass in public but lose points under some seeds."
            f"{'' if in_full else ' --mutants lists them.'}"
        )
    remarks += unsteady + survivors if in_full else []


def mutants(
    exercise: Exercise, public: Sequence[Case], keys: Sequence[ExerciseKey]
) -> list[Mutant]:
    """There are none of a class, or of a reference that is too long for the search."""
    listing = read(source.text(exercise.function))
    if listing is None:
        return []
    program = listing.program
    draws = [[case for part in key.parts for case in part.hidden] for key in keys]
    cases = [case for group in (public, *draws) for case in group]
    bench = Bench(exercise.name, program, exercise.function.__globals__, cases)
    light = {id(case): at for at, case in enumerate(bench.cases)}

    def fails(mutant: Program, function: Function, group: Sequence[Case]) -> bool:
        quick = (bench.run(function, light[id(case)]) for case in group if id(case) in light)
        heavy = [case for case in group if id(case) not in light]
        return any(r.level < PASSES for r in quick) or bool(
            heavy and not bench.passes(mutant, heavy)
        )

    found = []
    with sheltered(), silence():
        bench.allow_for([program])
        for edit in _edits(program, bench) if light else ():
            mutant = edited(program, [edit])
            if (function := bench.define(mutant)) is None:
                continue
            in_public = fails(mutant, function, public)
            by_seed = (fails(mutant, function, hidden) for hidden in draws)
            caught = int(any(by_seed)) if in_public else sum(by_seed)
            found.append(Mutant(_change(program, edit), in_public, caught))
    return found


def _edits(program: Program, bench: Bench) -> list[Edit]:
    def count(lines: Program) -> int:
        return len(HARMLESS.findall(" ".join(line.text for line in lines)))

    edits = [
        edit
        for edit in dict.fromkeys(general_edits(program, bench.scope))
        if edit.start < edit.stop and count(edit.lines) <= count(program[edit.start : edit.stop])
    ]
    step = max(1, len(edits) / MOST_MUTANTS)
    return [edits[int(at * step)] for at in range(int(len(edits) / step))]


def _change(program: Program, edit: Edit) -> str:
    before, after = (
        "; ".join(line.text for line in lines)
        for lines in (program[edit.start : edit.stop], edit.lines)
    )
    if before == after:
        return f"`{before}` indented otherwise"
    return f"`{after}` for `{before}`" if after else f"no `{before}`"


def nonsense(exercise: Exercise, keys: Sequence[ExerciseKey]) -> Iterator[tuple[str, str]]:
    """Each part that is earned under every seed by an answer that does no work, and that answer."""
    listing = read(source.text(exercise.function))
    names = parameters(listing.program[0]) if listing else []
    atoms = ["[]", "0", "1", *names]
    atoms += [f"{name}.random(1)" for name in names if name == "rng"]
    pairs = [f"({one}, {other})" for one in atoms[:2] + atoms[-1:] for other in atoms]
    answers = [*atoms, *pairs, *(f"[{pair}]" for pair in pairs)] if names else []
    header = ", ".join(f"{name}=None" for name in names)
    functions: dict[str, Callable[..., object]] = {
        answer: eval(f"lambda {header}: {answer}") for answer in answers
    }
    for same in zip(*(key.parts for key in keys), strict=True):
        cases = [case for part in same for case in part.hidden]
        for answer, function in functions.items() if same[0].points else ():
            with silence():
                earns = not any(case.fault(try_case(function, case)) for case in cases)
            if earns:
                yield same[0].name, answer
                break
