"""The `clements` command. Each command imports what it needs, so that `--help` is instant."""

import atexit
import contextlib
import gc
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from clements.commands.collect import collect
from clements.commands.export import export
from clements.commands.mark import mark
from clements.commands.report import report
from clements.commands.returning import return_feedback
from clements.commands.roster import roster
from clements.commands.update import update
from clements.errors import CannotConfine, ClementsError, NeedsAttention
from clements.hub.cli import hub
from clements.plurals import count_text
from clements.sandbox.starting import start_template
from clements.slow_imports import skip_slow_imports
from clements.terminal import progress, say_unconfined

if TYPE_CHECKING:
    from clements.authoring.assignment import Assignment
    from clements.course import Course

ALLOCATIONS_PER_COLLECTION = 500_000  # More than all the imports make.
LARGEST_KEPT_BLOCK = 2**24  # Bytes.


def _tune_process() -> None:
    # By default, much of a command's time goes to looking for garbage among its imports.
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    atexit.register(gc.freeze)
    # Our work is spread over processes. NumPy's own threads would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Having freed a block this large, glibc keeps smaller ones for reuse. Or else it would give
    # each notebook's memory back to the kernel, and get it afresh for the next. See `man mallopt`.
    bytes(LARGEST_KEPT_BLOCK)


class Commands(click.Group):
    """The group of all commands. It turns an error that we foresaw into one line."""

    def invoke(self, ctx: click.Context) -> Any:
        skip_slow_imports()
        _tune_process()
        try:
            return super().invoke(ctx)
        except (ClementsError, NeedsAttention) as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            if isinstance(error, BrokenPipeError):
                raise
            raise click.ClickException(f"{error}. Put that right, then run this again.") from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="clements")
def main() -> None:
    """Auto-graded assignments on classification, for nbgrader.

    Apart from demo and init, run these commands in your course folder.
    """


def here() -> "Course":
    from clements.course import Course

    return Course.open(Path.cwd())


def authored(names: tuple[str, ...]) -> tuple["Course | None", list["Assignment"]]:
    """The named assignments, or all, of this course; or of the kit, when in its checkout."""
    from clements.authoring.assignment import KIT, Assignment, names_in

    course = None if Path("assignments").resolve() == KIT else here()
    folder = course.root / "assignments" if course else KIT
    return course, [Assignment.load(folder / name) for name in names or names_in(folder)]


@main.command()
@click.argument("folder", default="demo", type=click.Path(file_okay=False, path_type=Path))
def demo(folder: Path) -> None:
    """Make a course, simulate a class, and grade it. FOLDER is demo by default."""
    from clements.trials.demo import demo

    sys.exit(not demo(folder))


@main.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--only", multiple=True, metavar="NAME", help="Add only this assignment. Repeatable.")
@click.option(
    "--from",
    "earlier",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Start from this course of an earlier term, with new seeds and no students.",
)
def init(folder: Path, only: tuple[str, ...], earlier: Path | None) -> None:
    """Make an nbgrader course with the kit's assignments, or add them to yours."""
    from clements.building import next_term, scaffold
    from clements.course import Course

    if earlier and only:
        raise click.UsageError("--from takes every assignment of that course. Leave out --only.")
    if earlier:
        term = next_term.copy_course(Course.open(earlier), folder)
        for name in list(progress(term.build(), "Building", len(term.names))):
            click.echo(f"copied {name}")
        if term.left_out:
            click.echo(f"Set these anew in clements.toml: {', '.join(term.left_out)}.")
        click.echo("Run `clements update` there to take the kit's changes.")
    else:
        names = scaffold.kit_names(only)
        for line in list(progress(scaffold.init(folder, names), "Building", len(names))):
            click.echo(line)
    click.echo(f"Students get {folder / 'release'} on a hub, or a file of {folder / 'handouts'}.")


@main.command()
@click.argument("name")
def new(name: str) -> None:
    """Start an assignment of your own."""
    from clements.building import scaffold

    folder = scaffold.new(here(), name)
    click.echo(f"Edit the three files in {folder}.")
    click.echo(f"Then run `clements verify {name} --figures` and `clements build {name}`.")


@main.command()
@click.argument("names", nargs=-1)
@click.option("--force", is_flag=True, help="Overwrite a source notebook that was edited by hand.")
@click.option("--redraw", is_flag=True, help="Draw the data of values anew. Only before release.")
def build(names: tuple[str, ...], force: bool, redraw: bool) -> None:
    """Build notebooks from lessons and checks."""
    from clements.authoring.build import build_in_kit
    from clements.authoring.public import values_with_old_data
    from clements.building.in_course import build_in_course

    course, assignments = authored(names)
    for assignment in assignments:
        if course is None:
            click.echo(f"built {build_in_kit(assignment)}")
            continue
        folder = build_in_course(course, assignment, force, redraw=redraw)
        click.echo(f"built {folder}")
        checks = (folder / f"{assignment.name}.checks.json").read_text(encoding="utf-8")
        for value in values_with_old_data(checks, assignment):
            click.echo(
                f"  `{value}` keeps its earlier data, which students may hold. If none has the "
                "notebook yet, build with --redraw."
            )


@main.command()
@click.argument("names", nargs=-1)
@click.option("--seeds", default=5, type=click.IntRange(1), help="Draws of the hidden inputs.")
@click.option("--figures", is_flag=True, help="Also run the solved notebook from top to bottom.")
@click.option("--accept", is_flag=True, help="Record what the lesson prints now as right.")
@click.option("--mutants", is_flag=True, help="List the changes to the reference that can pass.")
def verify(names: tuple[str, ...], seeds: int, figures: bool, accept: bool, mutants: bool) -> None:
    """Test that assignments are fair and their mistakes are recognized."""
    start_template()
    from clements.sandbox.host import Policy, Sandbox
    from clements.settings import Settings
    from clements.trials.verify import problems

    course, assignments = authored(names)
    settings = course.settings if course else Settings()
    packages = {name for item in assignments for name in settings.assignment(item.name).packages}
    try:
        sandbox = Sandbox(Policy(settings.limits, tuple(packages)))
    except CannotConfine as cause:
        say_unconfined(cause)
        sandbox = Sandbox(Policy(settings.limits, tuple(packages), confine=False))
    failed = False
    with contextlib.closing(sandbox):
        for assignment in assignments:
            remarks: list[str] = []
            found = problems(assignment, sandbox, seeds, figures, accept, remarks, mutants)
            failed |= bool(found)
            sizes = {"exercise": len(assignment.declared), "mistake": assignment.mistake_count}
            counts = ", ".join(count_text(n, noun) for noun, n in sizes.items())
            click.echo(f"{'FAILED' if found else 'ok'} {assignment.name}: {counts}")
            for problem in found + remarks:
                click.echo(f"  {problem}")
    sys.exit(failed)


@main.command()
@click.argument("name")
@click.option(
    "--students", default=30, type=click.IntRange(1, 9999), help="How many.  [default: 30]"
)
@click.option("--seed", default=0, help="Another seed gives another class.")
def simulate(name: str, students: int, seed: int) -> None:
    """Fill submitted/ with a simulated class."""
    from clements.trials.simulate import simulate

    for _ in progress(simulate(here(), name, students, seed), "Simulating", students):
        pass
    click.echo(f"{students} simulated submissions. simulated/{name}.csv has the scores they earn.")


@main.command()
@click.argument("name")
@click.option(
    "--student", "students", multiple=True, metavar="ID", help="Only this student. Repeatable."
)
@click.option(
    "--workers", type=click.IntRange(1), help="Processes to use.  [default: one per core]"
)
@click.option("--force", is_flag=True, help="Also regrade work that has not changed.")
@click.option("--rerun", is_flag=True, help="Also run every cell, to draw the figures afresh.")
@click.option("--scheduler", metavar="ADDRESS", help="Grade on this Dask cluster.")
def grade(name: str, students: tuple[str, ...], **options: Any) -> None:
    """Grade what has changed, and write feedback."""
    if not options["scheduler"]:
        start_template()
    from clements.authoring.course_key import early_key
    from clements.parallel import meanwhile

    name = name.rstrip("/")
    # The template warms up, and the key is made, while nbgrader is imported.
    with meanwhile(early_key(Path.cwd(), name)) as early:
        from clements.grading.command import grade
        from clements.grading.run import Options

        run = grade(here(), name, students, Options(**options, early_key=early))
    sys.exit(bool(run.failures))


for command in (update, roster, collect, return_feedback, mark, report, export, hub):
    main.add_command(command)
