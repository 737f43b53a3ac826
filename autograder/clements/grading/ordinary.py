"""Run an ordinary nbgrader assignment, and score its tests as nbgrader does."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import nbformat
from nbgrader.preprocessors import IgnorePattern, LimitOutput
from nbgrader.utils import determine_grade, is_grade, is_solution

from clements.errors import NeedsAttention
from clements.grading.job import Job
from clements.grading.tested import Tested
from clements.judge.cells import CellRun, run_notebooks
from clements.sandbox.host import Sandbox
from clements.submission.files import Submission
from clements.submission.master import Master, grade_id_of, nbgrader_metadata
from clements.submission.notebook import text
from clements.submission.repair import Repaired
from clements_student.values import Json

Cells = dict[int, Json]  # The cells to run, in order, by their place in a repaired notebook.


@dataclass(frozen=True)
class SourceFault:
    """Why the source notebook fails one of its own tests. `refused` is what the sandbox denied."""

    error: str
    refused: str


class OrdinaryTester:
    """Tests the submissions of one ordinary assignment, after the instructor's own answers."""

    def __init__(self, sandbox: Sandbox, job: Job) -> None:
        self.sandbox, self.job = sandbox, job
        self.filters = IgnorePattern(config=job.config), LimitOutput(config=job.config)
        sources = {name: dict(enumerate(m.source["cells"])) for name, m in job.masters.items()}
        try:
            with sandbox.budget():
                runs = self._run(sources, job.files)
        except NeedsAttention as cause:
            raise NeedsAttention(f"The source notebook itself cannot be run. {cause}") from None
        self.source_faults = {
            name: dict(_faults(cells, runs[name], self._scored(cells, runs[name])))
            for name, cells in sources.items()
        }

    def __call__(
        self, notebooks: Mapping[str, Repaired], submission: Submission
    ) -> dict[str, Tested]:
        best = self._best_run(notebooks, submission)
        return {
            name: replace(tested, notices=list(self._notices(name, tested)))
            for name, tested in best.items()
        }

    def _best_run(
        self, notebooks: Mapping[str, Repaired], submission: Submission
    ) -> dict[str, Tested]:
        """Run them as they were handed in, as nbgrader would. Repair can then only add points."""
        masters = self.job.masters
        replaceable = self.job.student_may_replace
        given = {name: data for name, data in self.job.files.items() if name not in replaceable}
        files = submission.files | given

        def tested(plan: Mapping[str, Cells]) -> dict[str, Tested]:
            runs = self._run(plan, files)
            return {name: self._scored(cells, runs[name]) for name, cells in plan.items()}

        whole = {name: _cells(masters[name], found) for name, found in notebooks.items()}
        as_submitted = {
            name: {slot: whole[name][slot] for slot in found.submitted_order}
            for name, found in notebooks.items()
        }
        if any(_tests(whole[name]) - _tests(cells) for name, cells in as_submitted.items()):
            return tested(whole)  # A test was deleted, and only the repaired notebook has it.
        best = tested(as_submitted)
        differs = any(_code(whole[name]) != _code(cells) for name, cells in as_submitted.items())
        if differs and any(notebook.failed for notebook in best.values()):
            best = max(best, tested(whole), key=_total)
        return best

    def _notices(self, name: str, tested: Tested) -> Iterator[str]:
        """About failed tests that the instructor's own answer fails too."""
        for test in tested.failed:
            if fault := self.source_faults[name].get(test):
                if fault.refused:
                    raise NeedsAttention(
                        f"It fails {test}, and the source notebook {name}.ipynb itself fails when "
                        f"confined ({fault.error:.200}). {fault.refused} Install what is missing, "
                        "put data in the assignment's folder, or raise the limit."
                    )
                yield f"The source notebook fails the test {test} too."

    def _run(
        self, notebooks: Mapping[str, Cells], files: Mapping[str, bytes]
    ) -> dict[str, dict[int, CellRun]]:
        """Each finds itself and the others in its folder, for `%run part1.ipynb`."""
        code = {name: _code(cells) for name, cells in sorted(notebooks.items())}
        saved = {f"{name}.ipynb": _as_file(cells) for name, cells in notebooks.items()}
        sources = [[source for _, source in cells] for cells in code.values()]
        runs = run_notebooks(self.sandbox, sources, {**files, **saved})
        return {
            name: {slot: run for (slot, _), run in zip(code[name], found, strict=True)}
            for name, found in zip(code, runs, strict=True)
        }

    def _scored(self, cells: Cells, runs: Mapping[int, CellRun]) -> Tested:
        outputs, scores, failed = {}, {}, []
        for slot, run in runs.items():
            cell = nbformat.from_dict(cells[slot] | {"outputs": list(map(_typed, run.outputs))})
            for step in self.filters:
                if step.enabled:
                    cell, _ = step.preprocess_cell(cell, {}, slot)
            outputs[slot] = cell.outputs
            if _is_test(cell):
                name = cell.metadata.nbgrader.grade_id
                try:
                    scores[name], points = determine_grade(cell)
                except ValueError:
                    raise NeedsAttention(
                        f"Test {name} ends in a number above its points. Correct the test."
                    ) from None
                failed += [name] * (scores[name] < points)
        return Tested(outputs, scores, failed)


def _cells(master: Master, repaired: Repaired) -> Cells:
    """The repaired notebook's cells, with the hidden parts of its tests put back."""
    cells = {}
    for index, slot in enumerate(repaired.slots):
        cell = slot.original or {"cell_type": slot.kind, "metadata": {}}
        name = grade_id_of(cell)
        cells[index] = cell | {"source": master.locked.get(name, slot.source)}
    return cells


def _code(cells: Cells) -> list[tuple[int, str]]:
    return [(slot, cell["source"]) for slot, cell in cells.items() if cell["cell_type"] == "code"]


def _is_test(cell: Json) -> bool:
    node = nbformat.from_dict({"metadata": cell["metadata"]})
    return cell["cell_type"] == "code" and is_grade(node) and not is_solution(node)


def _tests(cells: Cells) -> set[int]:
    return {slot for slot, cell in cells.items() if _is_test(cell)}


def _total(notebooks: Mapping[str, Tested]) -> float:
    return sum(sum(filter(None, notebook.scores.values())) for notebook in notebooks.values())


def _as_file(cells: Cells) -> bytes:
    unrun: Json = {"outputs": [], "execution_count": None}
    plain = [
        {key: cell[key] for key in ("cell_type", "metadata", "source")}
        | (unrun if cell["cell_type"] == "code" else {})
        for cell in cells.values()
    ]
    return json.dumps({"cells": plain, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}).encode()


def _typed(output: Json) -> Json:
    """A child can report anything, and nbgrader's functions expect a well-formed output."""
    match output:
        case {"output_type": "stream"}:
            return output | {"name": text(output.get("name")), "text": text(output.get("text"))}
        case {"output_type": "execute_result" | "display_data", "data": dict(data)}:
            return output | {"data": data | {"text/plain": text(data.get("text/plain")) or " "}}
    return output | {"output_type": "error", "traceback": []}


def _faults(
    cells: Cells, runs: Mapping[int, CellRun], tested: Tested
) -> Iterator[tuple[str, SourceFault]]:
    """A refusal may be why a later test fails, unless the source leaves its answers unwritten."""
    refused: Sequence[str] = ()
    cause = ""
    unwritten = False
    for slot, run in runs.items():
        unwritten |= run.error.startswith("NotImplementedError")
        if run.refused and (run.error or not cause):
            refused, cause = run.refused, run.error
        name = nbgrader_metadata(cells[slot]).get("grade_id")
        if name in tested.failed and not unwritten:
            yield name, SourceFault(cause or run.error, " ".join(refused))
