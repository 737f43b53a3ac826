"""The one path from a submission to its result. Every command and every worker takes it."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic_core import to_json

from clements.errors import NeedsAttention
from clements.gradebook.result import Graded, Result
from clements.grading.job import Job
from clements.grading.kit import KitTester
from clements.grading.ordinary import OrdinaryTester
from clements.grading.tested import Tested
from clements.judge.key import grade_id
from clements.sandbox.host import Sandbox
from clements.submission.answers import answer_digests
from clements.submission.autograded import autograded_notebook
from clements.submission.choose import Chosen, choose
from clements.submission.files import Submission, is_notebook
from clements.submission.master import Master, nbgrader_metadata
from clements.submission.repair import Repaired, repair
from clements.submission.sanitize import Sanitizer, plain

MAX_REFUSALS_TOLD = 4
RENAMED = "Graded"  # No other repair begins with this word.


class Grader:
    """Grades each submission of one assignment: choose the files, repair, test, and score."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.sandbox = sandbox = Sandbox(job.policy)
        try:
            self.test = (
                KitTester(sandbox, job, job.key) if job.key else OrdinaryTester(sandbox, job)
            )
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.sandbox.close()

    def __call__(self, submission: Submission) -> Result:
        masters, chosen = self.job.masters, self._choose(submission)
        repaired = {name: _repaired(name, chosen.get(name), masters[name]) for name in masters}
        with self.sandbox.budget() as budget:
            tested = self.test({name: repaired[name] for name in chosen}, submission)

        notices = [said for name, found in chosen.items() for said in _choice_notices(found)]
        notices += [said for notebook in tested.values() for said in notebook.notices]
        if budget.refusals and any(notebook.failed for notebook in tested.values()):
            refusals = plain(" ".join(budget.refusals[:MAX_REFUSALS_TOLD]), 1000)
            notices.append(f"A limit or a refusal may have cost points. {refusals}")
        return Result(
            {
                name: self._scored(name, repaired[name], tested.get(name), submission)
                for name in masters
            },
            [verdict for notebook in tested.values() for verdict in notebook.verdicts],
            [note for notebook in repaired.values() for note in notebook.repairs],
            notices,
        )

    def _choose(self, submission: Submission) -> dict[str, Chosen]:
        masters = self.job.masters
        chosen = {
            name: found
            for name, master in masters.items()
            if (found := choose(submission, name, master.released, set(masters) - {name}))
        }
        if not chosen:
            links = (f" {name!r} is a link, and was not followed." for name in submission.links)
            raise NeedsAttention(
                f"It holds no notebook of this assignment.{''.join(links)} Ask for it again."
            )
        return chosen

    def _scored(
        self, name: str, repaired: Repaired, tested: Tested | None, submission: Submission
    ) -> Graded:
        """`tested` is None for a notebook that was not handed in."""
        run = tested or Tested({}, {}, [])
        tests = {grade_id(v.exercise, p.name): v.exercise for v in run.verdicts for p in v.parts}
        others = {key: data for key, data in submission.files.items() if not is_notebook(key)}
        answers = answer_digests(repaired, others | submission.beside, tests)
        master = self.job.masters[name]
        scores: dict[str, float | None] = {}
        for flags in map(nbgrader_metadata, master.released["cells"]):
            if flags.get("grade") or flags.get("task"):
                cell = flags["grade_id"]
                is_blank = flags.get("solution") and not answers[cell]
                earns_nothing = is_blank or not tested or not flags["points"]
                scores[cell] = 0 if earns_nothing else run.scores.get(cell)

        sanitizer = Sanitizer(self.job.policy.limits.output_kb * 1000)
        outputs = {slot: sanitizer.outputs(raw) for slot, raw in run.outputs.items()}
        notebook = autograded_notebook(master, repaired, outputs, sanitizer)
        return Graded(to_json(notebook), scores, answers)


def _repaired(name: str, chosen: Chosen | None, master: Master) -> Repaired:
    if chosen is None:
        return replace(repair([], master.released), repairs=[f"{name}.ipynb was not submitted."])
    repaired = repair(chosen.cells, master.released)
    if chosen.filename != f"{name}.ipynb":
        repaired.repairs.insert(0, f"{RENAMED} {_quoted(chosen.filename)} as {name}.ipynb.")
    return repaired


def only_renamed(repairs: Sequence[str]) -> bool:
    """Whether there are repairs, and all say that a file was graded under another name."""
    return bool(repairs) and all(note.startswith(RENAMED) for note in repairs)


def _choice_notices(chosen: Chosen) -> list[str]:
    others = " and ".join(map(_quoted, chosen.passed_over[:5]))
    said = f"{_quoted(chosen.filename)} was graded, as the fullest notebook, and not {others}."
    return [said] if others else []


def _quoted(filename: str) -> str:
    return repr(plain(filename, 200))
