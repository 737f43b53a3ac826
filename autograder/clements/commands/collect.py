"""`clements collect`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from clements.terminal import some

if TYPE_CHECKING:
    from clements.course import Course
    from clements.lms.collection import Collection

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("name")
@click.argument("download", type=click.Path(exists=True, path_type=Path))
@click.option("--worksheet", type=FILE, help="Moodle's grading worksheet for this assignment.")
@click.option("--times", type=FILE, help="A table of student ids and submission times.")
@click.option(
    "--match",
    "matches",
    multiple=True,
    metavar="KEY=ID",
    help="File an unmatched submission under this id, or with KEY= under nobody. Repeatable.",
)
def collect(
    name: str, download: Path, worksheet: Path | None, times: Path | None, matches: tuple[str, ...]
) -> None:
    """File the submissions that you downloaded from your LMS.

    DOWNLOAD is a zip from Canvas, Moodle, Blackboard, Brightspace or Gradescope, or a folder of
    notebooks that are named by student.
    """
    from clements.course import Course
    from clements.lms.collect import collect

    for match in matches:
        if "=" not in match:
            raise click.BadParameter(f"write {match!r} as KEY=ID.", param_hint="--match")
    course, name = Course.open(Path.cwd()), name.rstrip("/")
    pairs = {key: who for key, _, who in (match.rpartition("=") for match in matches)}
    done = collect(course, name, download, pairs, worksheet, times)
    click.echo("\n".join(_summary(course, name, done)))
    sys.exit(bool(done.unmatched or done.problems))


def _summary(course: "Course", name: str, done: "Collection") -> Iterator[str]:
    yield (
        f"{name}, from {done.platform}: {len(done.new)} new, {len(done.replaced)} replaced, "
        f"{len(done.unchanged)} unchanged."
    )
    if done.replaced:
        yield f"Replaced: {some(done.replaced)}. collected/{name}/earlier/ has their earlier work."
    if done.older:
        yield (
            f"Kept the later work that was already collected: {some(done.older)}. To take this "
            "download's instead, move that student's folder out of submitted/ and collect again."
        )
    if done.untimed:
        yield from _on_times(course, name, done)
    yield from done.problems
    if done.unmatched:
        yield "Not filed, since they match no one student of the roster:"
        yield from (f"  {sender}" for sender in done.unmatched)
        yield "Update the roster, or collect again with --match KEY=ID. KEY is first in each line."


def _on_times(course: "Course", name: str, done: "Collection") -> Iterator[str]:
    from clements.lms.layouts import Platform

    if done.platform == Platform.CANVAS:
        settings = course.settings.assignment(name)
        marked = ", ".join(done.marked_late) or "nobody"
        yield f"Canvas gives no submission times. Without one, and marked LATE: {marked}."
        if settings.waive_late is True or (settings.waive_untimed and not done.marked_late):
            return  # The instructor has chosen, and nothing is left to do.
        yield (
            "If clements.toml charges for lateness, there are two ways. Leave lateness to Canvas, "
            f"with `waive_late = true` under [assignments.{name}]. Or supply those times with "
            "--times FILE, and count the rest as on time with `waive_untimed = true`."
        )
        return
    remedies = ["supply them with --times FILE"]
    if done.platform != Platform.FOLDER and not course.settings.timezone:
        remedies.insert(0, "set timezone in clements.toml, to read the download's own")
    if done.platform == Platform.MOODLE:
        remedies.insert(0, "give Moodle's --worksheet")
    yield f"No submission time is known for {some(done.untimed)}."
    yield f"If lateness counts, {', or '.join(remedies)}."
