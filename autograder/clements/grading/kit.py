"""Grade the notebook of an assignment that has a key, by way of the judge."""

from clements.diagnosis.locating import with_places
from clements.errors import NeedsAttention
from clements.grading.job import Job
from clements.grading.tested import Tested
from clements.judge.cells import run_cells
from clements.judge.key import Key, Verdict, grade_id
from clements.judge.notebook import Judge
from clements.sandbox.host import Sandbox
from clements.submission.files import Submission
from clements.submission.master import given, nbgrader_metadata
from clements.submission.repair import Repaired
from clements.submission.sanitize import error, plain
from clements_student.checking import report
from clements_student.repairing.places import advice
from clements_student.values import Json


class KitTester:
    """Tests the submissions of one such assignment, once its reference has earned full marks."""

    def __init__(self, sandbox: Sandbox, job: Job, key: Key) -> None:
        self.sandbox, self.job = sandbox, job
        (master,) = job.masters.values()
        self.judge = Judge(sandbox, key, given(master.released, job.files))
        with sandbox.budget() as budget:
            verdicts = self.judge(key.solutions)
        for verdict in verdicts:
            for finding in (part.finding for part in verdict.parts if part.finding):
                cause = " ".join([finding.problem, finding.detail, *budget.refusals])
                raise NeedsAttention(
                    f"The reference itself loses points in `{verdict.exercise}` on this machine. "
                    f"{cause:.500} Put that right, and check with `clements verify`."
                )

    def __call__(self, notebooks: dict[str, Repaired], submission: Submission) -> dict[str, Tested]:
        ((name, repaired),) = notebooks.items()
        verdicts = self.judge(repaired.code, submission.beside, repaired.superseded)
        verdicts = with_places(self.judge, repaired.code, verdicts)
        parts = [(grade_id(v.exercise, part.name), v, part) for v in verdicts for part in v.parts]
        reports = {test: _report(verdict, part.name) for test, verdict, part in parts}
        outputs = self._rerun(repaired, submission) if self.job.rerun else {}
        for index, slot in enumerate(repaired.slots):
            test = nbgrader_metadata(slot.original).get("grade_id") if slot.original else None
            if test in reports:
                outputs[index] = [reports[test]]
        scores = {test: part.score for test, _, part in parts}
        failed = [test for test, _, part in parts if part.finding]
        return {name: Tested(outputs, scores, failed, verdicts)}

    def _rerun(self, repaired: Repaired, submission: Submission) -> dict[int, list[Json]]:
        """No grade depends on this, so it has a budget of its own, and may fail."""
        code = {i: slot.source for i, slot in enumerate(repaired.slots) if slot.kind == "code"}
        files = submission.beside | self.job.files
        try:
            with self.sandbox.budget():
                outputs = run_cells(self.sandbox, list(code.values()), files)
        except NeedsAttention:
            return {}
        return dict(zip(code, outputs, strict=True))


def _report(verdict: Verdict, part_name: str) -> Json:
    """The output of a part's test cell."""
    (part,) = (part for part in verdict.parts if part.name == part_name)
    notes = "".join(f"\n{note}" for note in verdict.notes)
    title = f"{verdict.exercise}, {part.name.replace('_', ' ')}"
    if part.finding:
        hint = "\n".join(filter(None, [part.hint, advice(verdict.places)]))
        return error("Failed", plain(report(title, part.finding, hint) + notes, 10_000))
    text = plain(f"✓ {title}: right on the hidden inputs.{notes}", 10_000)
    return {"output_type": "stream", "name": "stdout", "text": text}
