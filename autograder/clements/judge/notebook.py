"""Judge a notebook: its functions and classes first, since the other kinds may depend on them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from clements.judge.answers import judge_answer
from clements.judge.challenges import Contest
from clements.judge.functions import judge_functions
from clements.judge.kernel import Workspace
from clements.judge.key import Key, Verdict
from clements.judge.parsing import statements_of
from clements.judge.program import Given, Origin, Program, Step
from clements.sandbox.host import Sandbox
from clements.sandbox.statements import Statement


class Judge:
    """Gives verdicts on the notebooks of one assignment."""

    def __init__(self, sandbox: Sandbox, key: Key, given: Given) -> None:
        self.sandbox, self.key, self.given = sandbox, key, given
        origins = dict.fromkeys(given.stubs, Origin.OWN)
        origins |= dict.fromkeys(given.supplied, Origin.SUPPLIED)
        origins |= dict.fromkeys(given.setup, Origin.SETUP)
        parsed = zip(origins.items(), statements_of(sandbox, list(origins)), strict=True)
        self.released = {
            text.strip(): Step(text, _as_stubs(found) if whose is Origin.OWN else found, whose)
            for (text, whose), found in parsed
        }

    def __call__(
        self,
        cells: Sequence[str],
        own_files: Mapping[str, bytes] | None = None,
        superseded: Collection[str] = (),
    ) -> list[Verdict]:
        """`cells` are a notebook's code cells. `own_files` were handed in beside it.

        The `superseded` ones among the cells were supplied by an earlier release.
        """
        workspace = Workspace(self.sandbox, {**(own_files or {}), **self.given.files})
        program = self.parse(cells, superseded)
        found = judge_functions(workspace, program, self.key)

        wrong = [name for name, one in found.items() if one.attempted and not one.passed]
        for answer_key in self.key.answers:
            found[answer_key.name] = judge_answer(
                workspace, program, answer_key, wrong, self.key.reference
            )
        for challenge in self.key.challenges:
            contest = Contest(workspace, program, challenge, wrong)
            found[challenge.name] = contest.verdict(self.key.reference)
        return [found[name] for name in dict.fromkeys([*self.key.order, *found]) if name in found]

    def parse(self, cells: Sequence[str], superseded: Collection[str] = ()) -> Program:
        cells = [cell for cell in cells if cell.strip()]
        new = [cell for cell in dict.fromkeys(cells) if cell.strip() not in self.released]
        parsed = zip(new, statements_of(self.sandbox, new), strict=True)
        own = {
            text: Step(text, found, Origin.SUPPLIED if text in superseded else Origin.OWN)
            for text, found in parsed
        }
        setup = [self.released[cell.strip()] for cell in self.given.setup]
        return Program(setup, [own.get(cell) or self.released[cell.strip()] for cell in cells])


def _as_stubs(statements: Sequence[Statement]) -> list[Statement]:
    """An answer cell that is still as released answers nothing, be it a class or `best_k = ...`."""
    return [replace(item, kind="stub") if item.binds else item for item in statements]
