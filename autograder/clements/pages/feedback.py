"""A student's feedback page, made from their standing and their autograded notebook."""

import hashlib
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic_core import from_json

from clements.gradebook.standing import Mark, Standing
from clements.judge.key import PartVerdict, Verdict, grade_id
from clements.pages.html import TEMPLATES, render
from clements.pages.markdown import Pictures
from clements.submission.files import is_picture, walk
from clements.submission.master import nbgrader_metadata
from clements.submission.notebook import text
from clements.submission.sanitize import SIGNATURES, Sanitizer
from clements_student.values import Json


@dataclass(frozen=True)
class Block:
    """One piece of feedback: an "exercise" with its parts, "markdown", "code", or "figures".

    `name` is the grade id of its cell, and `label` is what the student knows it by.
    """

    kind: str
    source: str = ""
    name: str = ""
    label: str = ""
    mark: Mark | None = None
    comment: str = ""
    attachments: Json = None
    outputs: Sequence[Json] = ()
    is_test: bool = False
    verdict: Verdict | None = None
    parts: Sequence[tuple[PartVerdict, Mark]] = field(default_factory=list)


def blocks(notebook: Json, title: str, standing: Standing) -> list[Block]:
    """What a student is told of an autograded notebook. `standing` must have its verdicts.

    A judged notebook is cut down to its exercises, questions and figures. Any other is shown whole.
    """
    return told_blocks(cell_blocks(notebook, title, standing), title, standing)


def told_blocks(whole: list[tuple[Json, Block]], title: str, standing: Standing) -> list[Block]:
    """The same, from the notebook's `cell_blocks`."""
    if not standing.verdicts:
        return [block for _, block in whole]
    return list(_judged_blocks(whole, title, standing))


def cell_blocks(notebook: Json, title: str, standing: Standing) -> list[tuple[Json, Block]]:
    """Each cell that a student may see, with what they may see of it."""
    cells = (cell for cell in notebook["cells"] if not _origin(cell).get("staff"))
    return [(cell, _cell_block(cell, title, standing)) for cell in cells]


def _origin(cell: Json) -> Json:
    """What `submission.autograded` noted: whether it is the student's, and how it was released."""
    return cell["metadata"].get("clements", {})


def _cell_block(cell: Json, title: str, standing: Standing) -> Block:
    flags, origin, outputs = nbgrader_metadata(cell), _origin(cell), cell.get("outputs", ())
    name = flags.get("grade_id", "")
    if "clements" not in cell["metadata"]:  # Stock nbgrader leaves the hidden parts unmarked.
        origin = {"released": ""} if name and not flags.get("solution") else {}
        outputs = Sanitizer(20_000).outputs(outputs)
    if "released" in origin:  # What a hidden test prints could give it away.
        outputs = [output for output in outputs if output["output_type"] == "error"]
    return Block(
        cell["cell_type"],
        origin.get("released", text(cell["source"])),
        name,
        name,
        standing.marks.get((title, name)),
        standing.comments.get((title, name), ""),
        cell.get("attachments"),
        outputs,
        is_test=not (flags.get("solution") or flags.get("task")),
    )


def _judged_blocks(
    whole: list[tuple[Json, Block]], title: str, standing: Standing
) -> Iterator[Block]:
    verdicts = {verdict.exercise: verdict for verdict in standing.verdicts}
    question = Block("markdown")
    for cell, block in whole:
        if verdict := verdicts.get(block.name):
            yield _exercise_block(verdict, title, standing)
        elif block.mark and nbgrader_metadata(cell).get("solution"):
            yield Block("markdown", question.source, attachments=question.attachments)
            heading = question.source.partition("(")[0].strip("# ")[:20]
            answer = block.source if _origin(cell).get("own") else "*No answer was found here.*"
            yield replace(block, kind="markdown", source=answer, label=heading or block.name)
        elif figures := [
            shown for shown in block.outputs if SIGNATURES.keys() & shown.get("data", ())
        ]:
            yield Block("figures", outputs=figures)
        question = block


def _exercise_block(verdict: Verdict, title: str, standing: Standing) -> Block:
    name = verdict.exercise
    marks = [standing.marks[title, grade_id(name, part.name)] for part in verdict.parts]
    is_held = any(mark.score is None for mark in marks)
    return Block(
        "exercise",
        verdict.answer,
        name,
        name,
        Mark(
            sum(mark.points for mark in marks),
            None if is_held else sum(mark.score or 0 for mark in marks),
            extra=sum(mark.extra for mark in marks),
        ),
        standing.comments.get((title, name), ""),
        verdict=verdict,
        parts=list(zip(verdict.parts, marks, strict=True)),
    )


def compile_templates() -> None:
    for name in ("feedback.html", "page.html"):
        TEMPLATES.get_template(name)


def feedback_html(path: Path, standing: Standing) -> str:
    """The page on the autograded notebook at `path`, with the assignment's pictures inside it."""
    notebook = from_json(path.read_bytes())
    beside = walk(path.parent, ignore=())
    files = {name: file for name, file in beside if is_picture(name) and not file.is_symlink()}
    found = blocks(notebook, path.stem, standing)
    return _render(path.stem, standing, found, page_digest(standing), Pictures(files))


def scores_html(title: str, standing: Standing) -> str:
    """The page of a student whose notebook cannot be shown: their marks and comments alone."""
    found = []
    for notebook, cell in sorted({*standing.marks, *standing.comments}):
        if notebook == title:
            mark, comment = standing.marks.get((title, cell)), standing.comments.get((title, cell))
            found.append(Block("markdown", "", cell, cell, mark, comment or ""))
    notice = "Your notebook could not be shown on this page. That changes no score."
    standing = replace(standing, notices=[*standing.notices, notice])
    return _render(title, standing, found, "", Pictures())


def pending_html(title: str, standing: Standing) -> str:
    """The page of a student whose result is not current. It has no number."""
    return render("pending.html", title=title, student=standing.student)


def page_pieces(title: str, standing: Standing, found: list[Block]) -> list[str]:
    """The HTML of the page's top, and then of each block."""
    cut = secrets.token_hex(16)
    return _render(title, standing, found, "", Pictures(), cut).split(cut)


def _render(
    title: str,
    standing: Standing,
    found: list[Block],
    digest: str,
    pictures: Pictures,
    cut: str = "",
) -> str:
    own = [mark for (notebook, _), mark in standing.marks.items() if notebook == title]
    return render(
        "feedback.html",
        title=title,
        student=standing.student,
        digest=digest,
        score=sum(mark.score or 0 for mark in own),
        extra=sum(mark.extra for mark in own if mark.score is not None),
        points=sum(mark.points for mark in own),
        awaiting=sum(mark.points for mark in own if mark.score is None and not standing.is_refused),
        partners=standing.partners,
        filed_under=standing.filed_under,
        penalty=standing.penalty,
        untimed=standing.needs_time,
        notices=standing.notices,
        whole_assignment=len(standing.notebook_ids) == 1,
        rerun=standing.rerun,
        blocks=found,
        pictures=pictures,
        cut=cut,
    )


def page_digest(standing: Standing) -> str:
    """Changes with anything that the page shows. `standing.digest` answers for the verdicts."""
    shown = vars(replace(standing, verdicts=[], notebook_ids={})).values()
    ordered = [sorted(value.items()) if isinstance(value, dict) else value for value in shown]
    return hashlib.sha256(ascii(ordered).encode()).hexdigest()[:16]


def is_up_to_date(page: Path, standing: Standing) -> bool:
    try:
        with page.open("rb") as file:
            return page_digest(standing).encode() in file.read(200)
    except OSError:
        return False
