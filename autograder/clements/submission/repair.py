"""Put a student's cells back into the frame of the released notebook.

The frame, with its points and tests, is always the instructor's. Every cell of the student's own
is kept, as an answer or as scratch work beside the cell it followed.
"""

import difflib
import re
from collections import defaultdict
from dataclasses import dataclass, replace

from clements.submission.master import nbgrader_metadata
from clements.submission.notebook import DEFINES, Cell
from clements_student.values import Json

START = -1
ALIKE = 0.5  # Code this similar to a missing plain cell, and in its place, is that cell.
OPENING = 25  # Prose that begins alike for this many characters is taken for the same cell.


@dataclass(frozen=True)
class Slot:
    """A released cell, the student's cell in its place, or both."""

    original: Json | None
    own: Cell | None

    @property
    def source(self) -> str:
        if self.original is None or (self.own and not _locked(self.original)):
            assert self.own
            return self.own.source
        return self.original["source"]

    @property
    def kind(self) -> str:
        return self.original["cell_type"] if self.original else self.own.kind if self.own else ""

    @property
    def untouched(self) -> bool:
        return bool(self.original) and _same(self.source, self.original)


@dataclass(frozen=True)
class Repaired:
    """A student's notebook in the released frame.

    `code` is in the student's own order, and `submitted_order` lists the slots that they handed in
    in that order. `stray_prose` tells that there is text which may be an answer in the wrong place.
    `superseded` is code that an earlier release supplied, and that the lesson has since changed.
    """

    slots: list[Slot]
    code: list[str]
    repairs: list[str]
    stray_prose: bool
    submitted_order: list[int]
    superseded: set[str]


def _locked(original: Json) -> bool:
    flags = nbgrader_metadata(original)
    return not flags.get("solution") and any(map(flags.get, ("locked", "grade", "task")))


def _same(source: str, original: Json) -> bool:
    return source.strip() == original["source"].strip()


def _identify(cells: list[Cell], originals: list[Json]) -> dict[Cell, int]:
    """Which released cell each of the student's cells is, by the surest sign that it still has."""
    by_grade_id = {
        nbgrader_metadata(c)["grade_id"]: i
        for i, c in enumerate(originals)
        if "grade_id" in nbgrader_metadata(c)
    }
    by_id = {cell["id"]: i for i, cell in enumerate(originals) if cell.get("id")}
    by_text, by_opening = defaultdict(list), defaultdict(list)
    for index, original in enumerate(originals):
        by_text[original["source"].strip()].append(index)
        if original["cell_type"] == "markdown" and not nbgrader_metadata(original).get("solution"):
            by_opening[original["source"].strip()[:OPENING]].append(index)
    all_ids = [cell.ids[0] for cell in cells]
    ids_are_sound = len(set(all_ids)) > len(all_ids) / 2

    places, last = {}, START
    for cell in cells:
        source = cell.source.strip()
        twins = by_text.get(source, []) if source else []
        found = by_grade_id.get(cell.grade_id)
        if found is None and len(twins) != 1 and ids_are_sound:
            found = next((by_id[name] for name in cell.ids if name in by_id), None)
        if found is None and cell.kind == "markdown":
            twins = twins or by_opening.get(source[:OPENING], [])
        if found is None and twins:
            found = next((index for index in twins if index > last), twins[-1])
        if found is not None:
            places[cell] = last = found
    return _with_edited_plain_cells(cells, originals, places)


def _with_edited_plain_cells(
    cells: list[Cell], originals: list[Json], places: dict[Cell, int]
) -> dict[Cell, int]:
    """Old notebooks have no cell ids, so `NAME = ''` filled in is known by its place and looks."""
    taken, last = set(places.values()), START
    found = {}
    for cell in cells:
        at = places.get(cell, last + 1)
        if cell in places or (
            at < len(originals) and at not in taken and _is_edit_of(cell, originals[at])
        ):
            found[cell] = last = at
    return found


def _is_edit_of(cell: Cell, original: Json) -> bool:
    is_plain = not nbgrader_metadata(original).get("grade_id")
    if not (is_plain and cell.kind == original["cell_type"] == "code"):
        return False
    return (
        difflib.SequenceMatcher(None, cell.source[:500], original["source"][:500]).ratio() > ALIKE
    )


def repair(cells: list[Cell], master: Json) -> Repaired:
    originals = master["cells"]
    places = _identify(cells, originals)
    found: dict[int, list[Cell]] = defaultdict(list)
    following: dict[int, list[Cell]] = defaultdict(list)
    last = START
    for cell in cells:
        if cell in places:
            last = places[cell]
            found[last].append(cell)
        elif cell.source.strip():
            following[last].append(cell)

    repairs = []
    grade_ids = [nbgrader_metadata(original).get("grade_id") for original in originals]
    if any(grade_ids[index] and not cell.grade_id for cell, index in places.items()):
        repairs.append("Recognized cells that had lost their nbgrader metadata.")
    if list(places.values()) != sorted(places.values()):
        repairs.append("Put cells back in order.")

    frame: list[list[Slot]] = []
    for index, original in enumerate(originals):
        name, copies = grade_ids[index], found.get(index, [])
        edited = [
            cell for cell in copies if cell.source.strip() and not _same(cell.source, original)
        ]
        if name and len(copies) > 1:
            repairs.append(f"Cell {name} was duplicated.")
        if _locked(original):
            edited = [cell for cell in edited if not cell.is_as_released]  # It was since corrected.
            if edited or not copies:
                repairs.append(
                    f"Restored cell {name}, which was {'changed' if edited else 'missing'}."
                )
            frame.append([*(Slot(None, cell) for cell in edited), Slot(original, None)])
            continue
        if nbgrader_metadata(original).get("solution") and not edited:
            near = next((i for i in range(index, START, -1) if i in found), START)
            if edited := _take_answer(original, following, near, bool(copies)):
                repairs.append(f"Found the answer to {name} in another cell.")
        if (
            nbgrader_metadata(original).get("solution")
            and original["cell_type"] == "markdown"
            and edited
        ):
            edited = [_joined(edited)]
        own = (edited or copies)[-1] if edited or copies else None
        frame.append([*(Slot(None, cell) for cell in edited[:-1]), Slot(original, own)])

    slots = [Slot(None, cell) for cell in following[START]]
    for index, group in enumerate(frame):
        slots += group + [Slot(None, cell) for cell in following[index]]
    as_code = {slot.own for slot in slots if slot.kind == "code"}
    stray = any(
        slot.kind == "markdown" and slot.own and len(slot.source) > _own_length(slot.original)
        for slot in slots
        if not (slot.original and nbgrader_metadata(slot.original).get("solution"))
    )
    code = [cell.source for cell in cells if cell.kind == "code" or cell in as_code]
    order = _submitted_order(cells, originals, places, slots)
    return Repaired(slots, code, repairs, stray, order, _superseded(cells, originals))


def _superseded(cells: list[Cell], originals: list[Json]) -> set[str]:
    current = {original["source"] for original in originals}
    changed = (cell for cell in cells if cell.kind == "code" and cell.source not in current)
    return {cell.source for cell in changed if cell.is_supplied}


def _submitted_order(
    cells: list[Cell], originals: list[Json], places: dict[Cell, int], slots: list[Slot]
) -> list[int]:
    """As in nbgrader, the last copy of a locked cell is replaced by the instructor's."""
    slot_of = {slot.own: index for index, slot in enumerate(slots)}
    frame = [index for index, slot in enumerate(slots) if slot.original]
    last_copies = {place: cell for cell, place in places.items() if _locked(originals[place])}
    slot_of |= {cell: frame[place] for place, cell in last_copies.items()}
    return [slot_of[cell] for cell in cells if cell in slot_of]


def _own_length(original: Json | None) -> int:
    return len(original["source"]) + 3 if original else 0


def _take_answer(
    original: Json, following: dict[int, list[Cell]], near: int, stub_is_there: bool
) -> list[Cell]:
    """Remove from the scratch cells, and return, what answers a missing or untouched cell."""
    if original["cell_type"] == "markdown":
        taken = [cell for cell in following[near] if cell.kind == "markdown" or _is_comment(cell)]
    elif asked := set(DEFINES.findall(original["source"])):
        scratch = (cell for cells in following.values() for cell in cells if cell.kind == "code")
        taken = [cell for cell in scratch if asked & set(DEFINES.findall(cell.source))][-1:]
    else:
        nearby = [cell for cell in following[near] if cell.kind == "code"]
        taken = nearby if not stub_is_there or nbgrader_metadata(original).get("grade") else []
    for cells in following.values():
        cells[:] = [cell for cell in cells if cell not in taken]
    return taken


def _is_comment(cell: Cell) -> bool:
    return not re.search(r"^[ \t]*[^#\s]", cell.source, re.M)


def _joined(cells: list[Cell]) -> Cell:
    texts = dict.fromkeys(cell.source for cell in cells)
    pictures = [cell.attachments for cell in cells if isinstance(cell.attachments, dict)]
    attachments = {name: item for group in pictures for name, item in group.items()}
    return replace(cells[-1], source="\n\n".join(texts), attachments=attachments)
