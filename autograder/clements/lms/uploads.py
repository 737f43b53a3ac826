"""Grade files for Canvas and Moodle. Both read a blank as "erase", so no file has one."""

import glob
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from clements.course import Course
from clements.errors import ClementsError
from clements.gradebook.class_list import Person
from clements.lms.columns import Column, LmsGradebook, as_number
from clements.lms.export import GradeTable, number, write_csv
from clements.lms.exported import Exported
from clements.lms.layouts import Platform
from clements.lms.matching import Roster
from clements.lms.record import Record, gradebook_copy, worksheet_copy
from clements.lms.worksheet import Worksheet

MOODLE_DEFAULT_POINTS = 100  # Of a new assignment, and of an item that an import makes.
WHERE = {
    Platform.CANVAS: "Import it in Canvas's Gradebook.",
    Platform.MOODLE: "Import it under Grades in Moodle, and map each column to its item.",
}


@dataclass(frozen=True)
class Upload:
    """One file for the LMS. `label` tells it from the others, and `how` says where it goes."""

    label: str
    rows: list[list[str]]
    how: str


@dataclass(frozen=True)
class Target:
    """An assignment's place in the LMS, and the `grades` to put there, out of `points`."""

    name: str
    heading: str
    points: float
    grades: dict[str, str]


@dataclass
class Uploads:
    """Plans an export. `todays` is our copy of the file that was given with `--into`."""

    course: Course
    table: GradeTable
    platform: Platform
    overwrite: bool
    todays: Path | None = None
    notes: list[str] = field(default_factory=list)
    exported: Exported = field(init=False)

    def __post_init__(self) -> None:
        self.exported = Exported.read(self.course, self.platform)

    def take(self, path: Path) -> None:
        """Go by this gradebook or worksheet from now on."""
        book = LmsGradebook.read(path, Roster([]))
        if book and book.platform == self.platform:
            self.todays = gradebook_copy(self.course)
        elif book or self.platform == Platform.CANVAS:
            raise ClementsError(f"{path} is not a gradebook as {self.platform} exports it.")
        else:
            self.todays = worksheet_copy(self.course, self._owner(path))
        self.course.write(self.todays, path.read_bytes())

    def _owner(self, worksheet: Path) -> str:
        """Moodle numbers participants anew for each assignment, so the numbers tell whose it is."""
        numbers, names = Worksheet.read(worksheet).rows.keys(), list(self.table.points)
        for name in names:
            receipts = Record.read(self.course, name, Platform.MOODLE).receipts.values()
            known = {receipt.key for receipt in receipts}
            if known & numbers or (names == [name] and not known):
                return name
        raise ClementsError(
            f"{worksheet} is not the worksheet of {' or '.join(names)}. Name its own."
        )

    def write(self, path: Path) -> list[str]:
        """The first file is `path`, and any others stand beside it. Return what to tell."""

        def beside(name: str) -> Path:
            return path.with_name(f"{path.stem}.more-{name}{path.suffix}")

        self._require_todays_grades()
        uploads = self._files()
        for earlier in path.parent.glob(f"{glob.escape(path.stem)}.more-*{path.suffix}"):
            earlier.unlink()  # It would bring back older grades.
        for upload in uploads:
            target = path if upload is uploads[0] else beside(upload.label)
            write_csv(target, upload.rows)
            self.notes.append(f"Wrote {target}. {upload.how}")
        self.exported.write(self.course)
        if uploads[1:]:
            self.notes.append(
                f"Upload all {len(uploads)} files. In one, a blank would erase a grade."
            )
        if not (self.todays or self.overwrite):
            self.notes.append(
                f"If any of these grades is already in {self.platform}, export again with --into "
                "and today's gradebook or worksheet, to keep it."
            )
        return self.notes

    def _source(self, name: str) -> Path:
        """Our copy of the LMS's file that has this assignment's grades."""
        sheet = worksheet_copy(self.course, name)
        by_worksheet = self.platform == Platform.MOODLE and sheet.exists()
        return sheet if by_worksheet else gradebook_copy(self.course)

    def _require_todays_grades(self) -> None:
        """Since its last export, a grade may have been changed in the LMS, or never imported.

        To send it again would undo the change, and to leave it out would lose it. Only the LMS's
        own file says which it is.
        """
        again = filter(self.exported.has, self.table.points)
        unknown = [name for name in again if self._source(name) != self.todays]
        if self.overwrite or not unknown:
            return
        by_worksheet = self._source(unknown[0]) != gradebook_copy(self.course)
        remedy = (
            f"Export {unknown[0]} alone, with --into and today's worksheet"
            if by_worksheet
            else "Download today's gradebook, and give it with --into"
        )
        new = [name for name in self.table.points if not self.exported.has(name)]
        raise ClementsError(
            f"Exported before: {', '.join(unknown)}. Another import could replace grades that were "
            f"changed in {self.platform} since, so no file was written. {remedy}. "
            "If none was changed there, use --overwrite."
            + (f" Or name only what is new: {' '.join(new)}." if new else "")
        )

    def _files(self) -> list[Upload]:
        roster, copy = Roster(self.table.people), gradebook_copy(self.course)
        book = LmsGradebook.read(copy, roster) if copy.exists() else None
        book = book if book and book.platform == self.platform else None
        worksheets, targets = [], []
        for name in self.table.points:
            if self._source(name) != copy:
                worksheets.append(self._worksheet(name, roster))
                continue
            setting = self.course.settings.assignment(name).lms_column
            column = book and book.column_for(name, setting)
            targets.append(self._target(name, column or Column(setting or name)))
            if not (column or setting):
                self.notes.append(
                    f"  No {self.platform} column of that name is known. If it has one, give the "
                    "gradebook's export with --into, or set lms_column in clements.toml."
                )
        if len({target.heading for target in targets}) < len(targets):
            raise ClementsError("Two assignments lead to one column. Set lms_column for each.")
        return [*self._tables(targets), *worksheets]

    def _target(self, name: str, column: Column) -> Target:
        """A grade in the LMS that no export put there was entered by hand, and stays."""
        own = self.table.points[name]
        default = MOODLE_DEFAULT_POINTS if self.platform == Platform.MOODLE else own
        points = column.points or self.course.settings.assignment(name).lms_points or default
        is_todays = self._source(name) == self.todays
        grades, kept, capped, unseen = {}, [], [], []
        for student, score in self.table.final_scores(name).items():
            scaled = score * points / own if own else 0
            if self.platform == Platform.MOODLE and round(scaled, 2) > points:
                scaled = points
                capped.append(student)
            grade, entered = number(scaled), column.entered.get(student, "").strip("-")
            held, ours = number(as_number(entered)), (grade, *self.exported.of(name, student))
            if entered and held not in ours and not self.overwrite:
                kept.append(f"{student} has {entered}, not {grade}")
            elif is_todays and column.title and not (student in column.entered or self.overwrite):
                unseen.append(student)  # As in the export of one section.
            else:
                grades[student] = grade
                self.exported.add(name, student, grade, seen=held if is_todays else "")

        scaling = f", scaled from {number(own)}" if points != own else ""
        self.notes.append(f"{name} goes in {column.heading!r}, out of {number(points)}{scaling}.")
        if kept:
            self.notes.append(
                f"  Kept what was entered in {self.platform}: {'; '.join(kept)}. "
                "--overwrite replaces those."
            )
        if unseen:
            self.notes.append(f"  Left out, since the gradebook lacks them: {', '.join(unseen)}.")
        if capped:
            self.notes.append(f"  Moodle takes no more than the maximum: {', '.join(capped)}.")
        return Target(name, column.heading, points, grades)

    def _tables(self, targets: list[Target]) -> Iterator[Upload]:
        """Students with every grade share one file. The others go in a file per assignment."""
        people = self.table.people
        whole = {person.id for person in people if all(person.id in t.grades for t in targets)}
        rest = [target for target in targets if target.grades.keys() - whole]
        if targets and (whole or not rest):
            yield self._table("", targets, [person for person in people if person.id in whole])
        for target in rest:
            chosen = target.grades.keys() - whole
            yield self._table(target.name, [target], [p for p in people if p.id in chosen])

    def _table(self, label: str, targets: list[Target], people: list[Person]) -> Upload:
        headings = [target.heading for target in targets]
        if self.platform == Platform.CANVAS:  # It requires these five columns.
            rows = [
                ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", *headings],
                ["Points Possible", "", "", "", "", *(number(t.points) for t in targets)],
            ]
        else:
            rows = [["Email address", "Username", "First name", "Last name", *headings]]
        for person in people:
            if self.platform == Platform.CANVAS:
                name = ", ".join(filter(None, [person.last_name, person.first_name])) or person.id
                who = [name, person.lms_user_id, "", person.id, ""]
            else:
                who = [person.email, person.id, person.first_name, person.last_name]
            rows.append([*who, *(target.grades[person.id] for target in targets)])
        how = WHERE[self.platform] if people else "It has no grade, so there is nothing to import."
        return Upload(label, rows, how)

    def _worksheet(self, name: str, roster: Roster) -> Upload:
        """It has no column of comments, since a blank there would erase one."""
        sheet = Worksheet.read(worksheet_copy(self.course, name))
        numbers = sheet.students(roster, Record.read(self.course, name, Platform.MOODLE).matches)
        entered = {who: sheet.rows[row][sheet.grade] for who, row in numbers.items()}
        column = Column(sheet.header[sheet.grade], points=sheet.points, entered=entered)
        grades = self._target(name, column).grades
        if absent := sorted(grades.keys() - numbers.keys()):
            self.notes.append(f"  Left out, since the worksheet lacks them: {', '.join(absent)}.")
        columns = [0, 1, sheet.grade, sheet.maximum, *sheet.times]
        rows = [[sheet.header[index] for index in columns]]
        for student in (student for student in grades if student in numbers):
            cells = dict(enumerate(sheet.rows[numbers[student]])) | {sheet.grade: grades[student]}
            rows.append([cells[index] for index in columns])
        return Upload(name, rows, f"Use Upload grading worksheet in Moodle's {name} assignment.")


def keep_gradebook(course: Course, path: Path) -> None:
    """If a class list is an LMS's gradebook, later exports go by its columns."""
    if LmsGradebook.read(path, Roster([])):
        course.write(gradebook_copy(course), path.read_bytes())
