"""Search for a small repair, within a fixed amount of work, so that the search repeats."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, combinations

from clements_student.repairing.bench import CRASHES, PASSES, Bench, Result, silence
from clements_student.repairing.edits import general_edits
from clements_student.repairing.fragments import Fragments, in_students_names
from clements_student.repairing.honesty import bypasses, is_blank, is_honest
from clements_student.repairing.leads import Lead, Leads, Results, merit
from clements_student.repairing.places import MOST_PLACES, changes, distinct, is_small
from clements_student.repairing.program import Edit, Program, block_end, edited, read, source_of
from clements_student.repairing.rare_edits import rare_edits

BUDGET = 80_000  # In the bench's units of work.
MOST_STEPS = 5
LAST_STEP_FOR_A_DETOUR = 2
PATIENCE = 3  # A narrow search ends after so many leads in a row that bring no progress.
PROGRESS = 0.02  # The least gain in merit that counts.
MOST_CHANGES = 7  # Of those that lead to one solution, how many are tried in part.
NEAREST = 8  # How many solutions a program is turned into.


class _Spent(Exception):
    """The budget is used up."""


def find_repair(
    bench: Bench, program: Program, solutions: Sequence[Program] = (), patience: int = PATIENCE
) -> Program | None:
    """A program that passes every case, and differs from the student's in a few places."""
    with silence():
        try:
            return next(_Search(bench, program, solutions).repairs(patience), None)
        except _Spent:
            return None


class _Search:
    """A best-first search over edited programs.

    Each program is expanded around one case that it fails. An edit is tried on that case alone, and
    most fail there at once. One that mends the case, or gets further in it, is tried on the others,
    and is a lead for further edits if it breaks none of them. So `<` for `<=` together with a
    missing last `return` is found in two steps, one for each failing case.

    On plain values the search is wide: it also tries rare edits, and detours that only change what
    goes wrong. On arrays it is narrow. There a try costs more, nearly every edit gives new numbers,
    and a repair seldom comes from any but the first few leads.
    """

    def __init__(self, bench: Bench, program: Program, solutions: Sequence[Program]) -> None:
        self.bench, self.original = bench, program
        self.is_wide = bench.is_plain
        self.solutions = [in_students_names(right, program, bench.name) for right in solutions]
        self.fragments = Fragments(self.solutions)
        self.everything = range(len(bench.cases))
        self.leads = Leads(program)
        self.tried = {program}
        self.judged: set[Program] = set()
        self.harmful: set[tuple[Program, Program]] = set()  # Old lines, and what replaced them.
        self.endings: set[tuple[int, Result]] = set()  # A case, and how a call on it ended.

    def repairs(self, patience: int) -> Iterator[Program]:
        bench, program = self.bench, self.original
        if is_blank(program):
            return
        bench.allow_for([program, *self.solutions[:3]])
        start = Lead(program, 0, self.results(program))
        if _all_pass(start.results):
            return
        yield from self.expand(start, self.edits(start))
        yield from self.toward_solutions()
        if self.is_wide:
            yield from self.expand(start, self.edits(replace(start, rare=True)))
        best, idle = merit(start.results), 0
        for lead in filter(self.is_open, self.leads):
            lead = replace(lead, results=lead.results or self.results(lead.program))
            idle = 0 if merit(lead.results) > best + PROGRESS else idle + 1
            best = max(best, merit(lead.results))
            if not self.is_wide and idle > patience:
                return
            if self.is_wide and not lead.rare:
                self.leads.add_for_rare_edits(lead)
            yield from self.expand(lead, self.edits(lead))

    def edits(self, lead: Lead) -> Iterator[Edit]:
        program = lead.program
        if lead.rare:
            borrowed = self.fragments.rare_edits(program)
            return chain(rare_edits(program), self.partway(program), borrowed)
        return chain(general_edits(program, self.bench.scope), self.fragments.edits(program))

    def results(self, program: Program) -> Results:
        function = self.bench.define(program)
        return tuple(self.bench.run(function, at) for at in self.everything) if function else ()

    def is_open(self, lead: Lead) -> bool:
        """Whether further edits could still make a small and honest repair of it."""
        made = changes(self.original, lead.program)
        if not is_small(self.original, made):
            return False
        stops_early = any(result.level == CRASHES for result in lead.results)
        return stops_early or not bypasses(self.bench, self.original, made)

    def expand(self, lead: Lead, edits: Iterable[Edit]) -> Iterator[Program]:
        """Yield the repairs that one more edit makes, and queue the new leads."""
        bench, results = self.bench, lead.results
        failing = [at for at in self.everything if results[at].level < PASSES]
        if not failing:
            return
        # The longest input is the hardest to get right by luck.
        focus = max(failing, key=lambda at: len(bench.arguments[at]))
        before = results[focus]
        self.endings.add((focus, before))
        # A program that fails most cases passes the rest by luck, and an edit may lose those.
        lucky = 3 * len(failing) >= 2 * len(results)
        guards = [] if lucky else [at for at in self.everything if at not in failing]
        may_detour = self.is_wide and lead.steps < LAST_STEP_FOR_A_DETOUR

        for change, program in self.candidates(lead.program, edits, focus):
            if (function := bench.define(program)) is None:
                continue
            after = bench.run(function, focus)
            is_new = (focus, after) not in self.endings
            self.endings.add((focus, after))
            if after.level < before.level:
                # A right condition can lead on to another bug, so conditions get another chance.
                if not self.is_wide and not any(line.opens_block for line in change[0]):
                    self.harmful.add(change)
            elif after.beats(before) and bench.passes_each(function, guards):
                outcome = tuple(
                    results[at] if at in guards else bench.run(function, at)
                    for at in self.everything
                )
                if _all_pass(outcome):
                    yield from self.accepted(program)
                elif lead.steps + 1 < MOST_STEPS:
                    self.leads.add(Lead(program, lead.steps + 1, outcome))
            elif may_detour and (is_new or after.beats(before)):
                self.leads.add_detour(program, lead)

    def candidates(
        self, program: Program, edits: Iterable[Edit], focus: int
    ) -> Iterator[tuple[tuple[Program, Program], Program]]:
        """Each change that is worth a try on the case `focus`, with the program that it makes."""
        old, reached = self.original, self.bench.lines_run(program, [focus])
        if len(distinct(old, changes(old, program))) == MOST_PLACES:
            reached = {at for at in reached if program[at] not in old}
        for edit in edits:
            if self.bench.work > BUDGET:
                raise _Spent
            # A new line is known by the line above it.
            change = program[min(edit.start, edit.stop - 1) : edit.stop], edit.lines
            if change not in self.harmful and _can_matter(program, edit, reached):
                candidate = edited(program, [edit])
                if candidate not in self.tried:
                    self.tried.add(candidate)
                    yield change, candidate

    def toward_solutions(self) -> Iterator[Program]:
        """Turn the program into each similar solution, then undo every change that is not needed.

        This finds repairs whose steps help only together.
        """
        found = [repair for target in self.targets for repair in self.accepted(target)]
        yield from sorted(found, key=lambda repair: len(changes(self.original, repair)))

    @cached_property
    def targets(self) -> list[Program]:
        """The student's program with each of the nearest solutions in place of its function."""
        old, name = self.original, self.bench.name
        start = next(at for at, line in enumerate(old) if line.text.startswith(f"def {name}("))
        own = start, block_end(old, start)
        targets = [edited(old, [Edit(*own, solution)]) for solution in self.solutions]
        return sorted(targets, key=lambda target: len(changes(old, target)))[:NEAREST]

    def partway(self, program: Program) -> Iterator[Edit]:
        """Up to three of the changes that would turn a program into a solution, made at once."""
        for target in self.targets:
            needed = changes(program, target)[:MOST_CHANGES]
            for count in range(1, MOST_PLACES + 1):
                for some in combinations(needed, count):
                    yield Edit(0, len(program), edited(program, some))

    def accepted(self, program: Program) -> Iterator[Program]:
        """The program without its needless changes, if it is then a small and honest repair."""
        bench, old = self.bench, self.original
        edits = changes(old, program)
        bench.work += len(old) * len(program) / 10
        cases = list(self.everything)
        for edit in edits[::-1] * 2:  # Undoing one can make another needless.
            fewer = [other for other in edits if other is not edit]
            function = bench.define(edited(old, fewer)) if 0 < len(fewer) < len(edits) else None
            if function and bench.passes_each(function, cases):
                edits = fewer
        program = edited(old, edits)
        if program in self.judged:
            return
        self.judged.add(program)
        edits = changes(old, program)
        if not (is_small(old, edits) and _is_small_once_read(old, program)):
            return
        if bench.passes(program, bench.all_cases) and is_honest(bench, old, edits):
            yield program


def _is_small_once_read(old: Program, new: Program) -> bool:
    """The judge reads a repair from its text, which evens out indentation and joins `else: if`."""
    listing = read(source_of(new))
    return listing is not None and is_small(old, changes(old, listing.program))


def _all_pass(results: Results) -> bool:
    return all(result.level == PASSES for result in results)


def _can_matter(program: Program, edit: Edit, reached: set[int]) -> bool:
    """Whether an edit is in reach of a call that runs the lines `reached`."""
    if edit.start < edit.stop:
        touched = range(edit.start, edit.stop)
        return program[edit.start].keyword == "else" or not reached.isdisjoint(touched)
    above = (
        at
        for at in reversed(range(edit.start))
        if program[at].depth <= edit.lines[0].depth and program[at].keyword not in ("else", "elif")
    )
    return next(above) in reached
