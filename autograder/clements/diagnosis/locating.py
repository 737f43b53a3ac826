"""Search for a repair in a confined child, and turn it into places in the student's code.

The search has right solutions as ingredients, so nothing that its child says is shown to a student:

1. The child runs none of the notebook but one function and what that needs, and only if all of it
   is harmless. It sees no hidden input. It replies with the repaired code.
2. A second child runs that code on every input, and the judge compares the results.
3. Here, the code is compared with the student's. A place is one of the student's own lines, as the
   judge read it, with one of a fixed list of phrases. The repair itself is for staff.
"""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from clements.diagnosis.excerpt import Excerpt, excerpt
from clements.diagnosis.repairs import described
from clements.errors import NeedsAttention
from clements.judge.kernel import Kernel, Workspace
from clements.judge.key import ExerciseKey, Verdict
from clements.judge.notebook import Judge
from clements.judge.program import Origin, Step
from clements.sandbox.channel import Stopped
from clements_student.cases import NOT_IMPLEMENTED
from clements_student.checks_file import cases_to_json
from clements_student.repairing.places import places
from clements_student.repairing.program import Listing, read, source_of

# Clocks behind the search's own budget, which is counted in work and takes a second or two.
SECONDS_PER_SEARCH, SECONDS_PER_SUBMISSION = 10, 40


def with_places(judge: Judge, cells: Sequence[str], verdicts: list[Verdict]) -> list[Verdict]:
    """The same verdicts, with places where a part fails and no known mistake is why."""
    keys = {key.name: key for key in judge.key.exercises}
    wanted = [one.exercise for one in verdicts if one.exercise in keys and _is_unexplained(one)]
    found = {verdict.exercise: verdict for verdict in verdicts}
    if wanted:
        workspace = Workspace(judge.sandbox, judge.given.files)
        with judge.sandbox.budget(SECONDS_PER_SUBMISSION), contextlib.suppress(NeedsAttention):
            program = judge.parse(cells)
            for name in wanted:
                if code := excerpt(program, judge.key, found[name]):
                    found[name] = _located(workspace, keys[name], code, found[name])
    return list(found.values())


def _is_unexplained(verdict: Verdict) -> bool:
    """A function that is unwritten, or lacks a package, has no line that is at fault."""
    unnamed = [part.finding for part in verdict.parts if part.finding and not part.mistake]
    return bool(verdict.answer and unnamed) and not any(
        item.problem == NOT_IMPLEMENTED or item.detail.startswith("ModuleNotFoundError")
        for item in unnamed
    )


def _located(workspace: Workspace, key: ExerciseKey, code: Excerpt, verdict: Verdict) -> Verdict:
    listing = read(code.functions)
    repaired = listing and _search(workspace, key, code)
    if not (listing and repaired and _passes(workspace, key, code, repaired)):
        return verdict
    if where := places(listing, repaired.program):
        repair = described(listing.program, repaired.program)
        return replace(verdict, places=tuple(where), repair=repair)
    return verdict


@contextlib.contextmanager
def _kernel(workspace: Workspace, statements: Sequence[str]) -> Iterator[Kernel]:
    with Kernel(workspace) as kernel, contextlib.suppress(Stopped):
        kernel.load([Step(text, [], Origin.SETUP, is_cell=False) for text in statements])
        yield kernel


def _search(workspace: Workspace, key: ExerciseKey, code: Excerpt) -> Listing | None:
    parts = [
        cases_to_json([replace(case, mistakes={}) for case in part.examples + part.showable])
        for part in key.parts
    ]
    with _kernel(workspace, [*code.given, *code.own]) as kernel:
        # Without something that it needs, the search would mend a fault that is not there.
        if not any(step.source in code.own for step, _ in kernel.failed):
            request = key.name, code.functions, [key.solution, *key.also_right], parts
            reply = kernel.ask("repair", *request, seconds=SECONDS_PER_SEARCH)
            return read(reply) if isinstance(reply, str) else None
    return None


def _passes(workspace: Workspace, key: ExerciseKey, code: Excerpt, repaired: Listing) -> bool:
    with _kernel(workspace, [*code.given, *code.own, source_of(repaired.program)]) as kernel:
        return not any(
            kernel.try_part(key.name, part).failures
            or kernel.try_batch(key.name, part.quotable_batch).failures
            for part in key.parts
        )
    return False
