"""`clements export`."""

from pathlib import Path

import click

from clements.errors import ClementsError


@click.command()
@click.argument("names", nargs=-1)
@click.option("--format", "layout", type=click.Choice(["csv", "canvas", "moodle"]), default="csv")
@click.option("--to", type=click.Path(path_type=Path), help="[default: grades[-FORMAT].csv]")
@click.option(
    "--into",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The LMS's gradebook export or Moodle's worksheet, as it is today.",
)
@click.option("--overwrite", is_flag=True, help="Also replace grades that were entered in the LMS.")
def export(
    names: tuple[str, ...], layout: str, to: Path | None, into: Path | None, overwrite: bool
) -> None:
    """Write grades for a spreadsheet, Canvas or Moodle.

    Without NAMES, it takes every assignment with submissions. Only final grades are filled in.
    One that was exported to Canvas or Moodle before goes again only with --into or --overwrite.
    """
    from clements.course import Course
    from clements.gradebook.book import open_gradebook
    from clements.gradebook.roster import staff
    from clements.lms.export import GradeTable
    from clements.lms.exported import Exported
    from clements.lms.layouts import Platform
    from clements.lms.uploads import Uploads

    path = to or Path(f"grades-{layout}.csv".replace("-csv", ""))
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".db"):
        raise ClementsError(f"{to} would hold CSV. Give a name that ends in .csv.")
    if layout == "csv" and (into or overwrite):
        raise click.UsageError("--into and --overwrite need --format canvas or --format moodle.")
    course = Course.open(Path.cwd())
    with open_gradebook(course) as book:
        trials = staff(book)
        begun = (
            one.name
            for one in book.assignments
            if {*course.submitters(one.name), *(work.student_id for work in one.submissions)}
            - trials
        )
        chosen = [name.rstrip("/") for name in names or begun]
        if not chosen:
            raise ClementsError("No assignment has submissions. Collect and grade one first.")
        sent = []
        if layout != "csv" and not (names or into or overwrite):
            sent = list(filter(Exported.read(course, Platform[layout.upper()]).has, chosen))
            chosen = [name for name in chosen if name not in sent] or chosen
        table = GradeTable.read(course, book, chosen, course.settings.zone)
    if layout == "csv":
        table.write(path, "utf-8-sig")  # Without a byte-order mark, Excel garbles accented names.
        told = [f"Wrote {path}."]
    else:
        uploads = Uploads(course, table, Platform[layout.upper()], overwrite)
        if into:
            uploads.take(into)
        told = uploads.write(path)
    if sent:
        told.append(
            f"Left out, as exported before: {', '.join(sent)}. To send those again, give --into "
            "and today's gradebook or worksheet."
        )
    click.echo("\n".join([*table.summary(), *told]))
