"""Read a student's notebook, relying on as little of the format as possible."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from typing import Any

import nbformat
from nbgrader.utils import compute_checksum

from clements.errors import NeedsAttention
from clements.submission.added_cells import is_added
from clements_student.values import Json

MAX_CELLS = 2000
DEFINES = re.compile(r"^(?:def|class) +(\w+)", re.M)


@dataclass(frozen=True, eq=False)
class Cell:
    """A cell as a student handed it in. Its `outputs` and `attachments` are not yet sanitized."""

    kind: str
    source: str
    grade_id: str = ""
    ids: tuple[str, ...] = ()
    outputs: Json = field(default_factory=list)
    attachments: Json = field(default_factory=dict)
    flags: Json = None

    @property
    def is_as_released(self) -> bool:
        """By its own checksum. That can be forged, so it decides only what the TA is told."""
        cell = {"cell_type": self.kind, "source": self.source, "metadata": {"nbgrader": self.flags}}
        try:
            return compute_checksum(nbformat.from_dict(cell)) == self.flags["checksum"]
        except Exception:  # The metadata can be any JSON.
            return False

    @property
    def is_supplied(self) -> bool:
        """Whether it is a figure or a check, just as some release of the lesson had it.

        Forging this gains nothing: the judge only runs such a cell less often.
        """
        if self.flags is None:
            return content_id(self.source) in self.ids
        is_check = _field(self.flags, "grade") and not _field(self.flags, "solution")
        return bool(is_check) and self.is_as_released


def content_id(source: str) -> str:
    """The id that a lesson gives to a cell with no name."""
    return hashlib.sha256(source.encode()).hexdigest()[:8]


def text(value: Any) -> str:
    """A notebook's string or list of lines, as text that can be written as UTF-8."""
    if isinstance(value, list):
        value = "".join(line for line in value if isinstance(line, str))
    if not isinstance(value, str):
        return ""
    if "\r" in value:  # In a picture, that is a hundred times quicker than looking for both.
        value = value.replace("\r\n", "\n")
    return value if value.isascii() else value.encode(errors="replace").decode()


def parse(name: str, content: bytes) -> list[Cell]:
    """The cells that we added end here, so that no copy of one is run, shown or stored."""
    try:
        notebook = json.loads(content, strict=False)
    except (ValueError, RecursionError):
        raise NeedsAttention(f"{name!r} {_what_it_is(content)}. Ask for it again.") from None
    cells = _field(notebook, "cells")
    if not isinstance(cells, list):
        raise NeedsAttention(f"{name!r} is not a notebook of format 4. Ask for it again.")
    if len(cells) > MAX_CELLS:
        raise NeedsAttention(f"{name!r} has over {MAX_CELLS} cells. Have the spare ones deleted.")
    found = (_cell(cell) for cell in cells if isinstance(cell, dict))
    return [cell for cell in found if not is_added(cell.source, cell.ids)]


def _field(value: Json, *path: str) -> Json:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _cell(cell: Json) -> Cell:
    return Cell(
        "code" if cell.get("cell_type") == "code" else "markdown",
        text(cell.get("source")),
        text(_field(cell, "metadata", "nbgrader", "grade_id")),
        (text(cell.get("id")), text(_field(cell, "metadata", "id"))),
        cell.get("outputs"),
        cell.get("attachments"),
        _field(cell, "metadata", "nbgrader"),
    )


def _what_it_is(content: bytes) -> str:
    start = content[:1000].lstrip(b"\xef\xbb\xbf \t\r\n")
    if not start:
        return "is empty"
    if b"\n<<<<<<< " in b"\n" + content:
        return "holds git conflict markers"
    if start.startswith(b"%PDF"):
        return "is a PDF, not a notebook"
    if start.startswith(b"<"):
        return "is a web page, not a notebook"
    return "is cut short or damaged" if start.startswith(b"{") else "is not a notebook"
