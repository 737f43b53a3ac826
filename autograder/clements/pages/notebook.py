"""Feedback as a notebook: the student's own, with the cards of their page among its cells."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pydantic_core import from_json

from clements.gradebook.standing import Standing
from clements.pages.feedback import Block, cell_blocks, page_pieces, told_blocks
from clements.submission.added_cells import FEEDBACK_END, FEEDBACK_START
from clements.submission.master import nbgrader_metadata
from clements.submission.notebook import text
from clements_student.values import Json


def feedback_notebook(path: Path, standing: Standing) -> Json:
    """From the autograded notebook at `path`. Like the page, it shows no more than blocks do."""
    graded, title = from_json(path.read_bytes()), path.stem
    whole = cell_blocks(graded, title, standing)
    told = [block for block in told_blocks(whole, title, standing) if block.mark or block.comment]
    # The student's answer is in the cell above a card, so the card need not repeat it.
    bare = [replace(block, source="", outputs=()) for block in told]
    summary, *cards = page_pieces(title, standing, bare)
    below = {block.name: (block, card) for block, card in zip(told, cards, strict=True)}

    cells = [_feedback_cell(summary)]
    for cell, block in whole:
        cells.append(_own_cell(cell, block, is_judged=bool(standing.verdicts)))
        if block.name in below:
            result, card = below[block.name]
            cells += [_feedback_cell(card), *_failing_calls(result)]
    for number, cell in enumerate(cells):
        cell["id"] = f"returned-{number}"
    metadata = {key: value for key, value in graded["metadata"].items() if key != "clements"}
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}


def _own_cell(cell: Json, block: Block, is_judged: bool) -> Json:
    metadata = {key: value for key, value in cell["metadata"].items() if key != "clements"}
    own = cell | {"source": block.source, "metadata": metadata}
    if "outputs" in cell:  # What the judge wrote under a test is on the card.
        on_card = is_judged and block.is_test and nbgrader_metadata(cell).get("grade")
        own["outputs"] = [] if on_card else list(block.outputs)
    return own


def _feedback_cell(html: str) -> Json:
    """Markdown leaves alone what is on one line and has no $. Headings would fold the lesson."""
    plain = re.sub(r"<(/?)h\d>", r"<\1strong>", text(html).strip())
    source = FEEDBACK_START + plain.replace("\n", "&#10;").replace("$", "&#36;") + FEEDBACK_END
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def _failing_calls(block: Block) -> Iterator[Json]:
    examples = (dict(part.finding.example) for part, _ in block.parts if part.finding)
    expected = {one["Called"]: one.get("Expected") for one in examples if "Called" in one}
    for call, value in expected.items():
        remark = "# From your feedback. Run the cells above, then this call."
        remark += f"\n# Expected: {' '.join(value.split())}" if value else ""
        yield {
            "cell_type": "code",
            "metadata": {"tags": ["raises-exception"]},
            "source": f"{remark}\n{call}",
            "execution_count": None,
            "outputs": [],
        }
