"""The roster, export and report commands. Each imports what it needs, so --help is instant."""

import gc
from dataclasses import asdict
from pathlib import Path

import click

from clements.errors import ClementsError


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--id-column", metavar="HEADING", help="The column that has the login names.")
@click.option("--dry-run", is_flag=True, help="Show the changes without making them.")
def roster(file: Path, id_column: str | None, dry_run: bool) -> None:
    """Import a class list: CSV, .xlsx, or an export from Canvas or Moodle."""
    from clements.course import Course
    from clements.term.roster import import_roster, read_roster

    people = read_roster(file, id_column)
    changes = import_roster(Course.open(Path.cwd()), people, dry_run)
    lines = [f"added {new.id}: {new.name} {new.email}".rstrip(": ") for new in changes.added]
    for before, after in changes.changed:
        old, new = asdict(before), asdict(after)
        edits = (f"{key} {old[key]!r} -> {new[key]!r}" for key in old if old[key] != new[key])
        lines.append(f"changed {after.id}: {', '.join(edits)}")
    lines += [f"kept {person.id!r}, who is not on this list" for person in changes.absent]
    students = sum(person.role == "student" for person in people)
    lines += [f"{students} students: {len(changes.added)} added, {len(changes.changed)} changed."]
    if staff := len(people) - students:
        lines.append(f"{staff} staff are left out of the gradebook.")
    click.echo("\n".join(lines + ["This was a dry run: nothing was written."] * dry_run))


@click.command()
@click.argument("names", nargs=-1)
@click.option("--format", "layout", type=click.Choice(["csv", "canvas", "moodle"]), default="csv")
@click.option("--to", type=click.Path(path_type=Path), help="[default: grades[-FORMAT].csv]")
def export(names: tuple[str, ...], layout: str, to: Path | None) -> None:
    """Write grades for a spreadsheet, Canvas or Moodle.

    Without NAMES, it takes every assignment with submissions. Only final grades are filled in.
    """
    from clements.course import Course
    from clements.term.export import Sheet

    if to and to.suffix.lower() in (".xlsx", ".xls", ".ods", ".db"):
        raise ClementsError(f"{to} would hold CSV. Give a name that ends in .csv.")
    course, path = Course.open(Path.cwd()), to or Path(f"grades-{layout}.csv".replace("-csv", ""))
    gc.disable()  # A large term has half a million marks, which the collector would keep scanning.
    click.get_current_context().call_on_close(gc.enable)
    with course.gradebook() as book:
        begun = (a.name for a in book.assignments if a.num_submissions or course.submitters(a.name))
        chosen = [name.rstrip("/") for name in names or begun]
        if not chosen:
            raise ClementsError("No assignment has submissions. Collect and grade one first.")
        sheet = Sheet.read(course, book, chosen, course.settings.zone)
    # Without a byte-order mark, Excel garbles accented names.
    sheet.write(path, layout, "utf-8-sig" if layout == "csv" else "utf-8")
    click.echo("\n".join([*sheet.summary(), f"Wrote {path}."]))


@click.command()
@click.argument("name")
def report(name: str) -> None:
    """Write a page on what the class got wrong, and what is left to mark."""
    from clements.course import Course
    from clements.term.report import write_report

    click.echo(f"Wrote {write_report(Course.open(Path.cwd()), name.rstrip('/'))}")
