"""Run every measurement, print the page, and write it to docs/speed.md."""

import os
import platform
import sys
import tempfile
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

import jinja2

from benchmarks import commands, grading, lms, marking
from benchmarks.timing import CLASS, best_of_three, seconds
from clements.authoring.assignment import KIT, Assignment, names_in
from clements.authoring.kinds import Challenge

HERE = Path(__file__).parent
T = TypeVar("T")


def say(step: str, figures: T) -> T:
    print(step, figures, file=sys.stderr)
    return figures


def in_own_folder(label: str, step: Callable[[Path], object]) -> object:
    with tempfile.TemporaryDirectory() as own:
        return say(label, step(Path(own)))


def has_challenge(name: str) -> bool:
    return any(isinstance(item, Challenge) for item in Assignment.load(KIT / name).declared)


def main(folder: Path) -> str:
    seconds(folder, "clements", "demo")  # Warms both sides: bytecode, fonts and the page cache.
    start_up = say("start-up", best_of_three(folder, "nbgrader", "--version"))
    courses, kit = {}, {}
    for name in (name for name in names_in(KIT) if not has_challenge(name)):
        courses[name] = grading.simulated_course(folder, name, CLASS)
        kit[name] = say(name, grading.kit_assignment(courses[name], name, start_up))
    median = sorted(kit, key=lambda name: kit[name]["stock"] / kit[name]["ours"])[len(kit) // 2]
    figures = kit[median] | say(median, grading.in_depth(courses[median], median, start_up))
    figures |= say("ordinary", grading.ordinary_assignment(folder, start_up))
    figures |= say("real mistakes", grading.real_mistakes(courses[grading.LEARNERS_OF]))
    figures |= say("challenge", grading.challenge(folder))
    pages = {"marking": in_own_folder("marking", marking.figures)}
    figures |= say("scale", commands.at_scale(folder, median))
    figures |= say("commands", commands.small(folder, median))
    # Again, beside the commands that are compared with it: a machine's speed drifts.
    start_up = say("start-up", best_of_three(folder, "nbgrader", "--version"))
    pages["lms_small"] = in_own_folder("lms_small", lambda own: lms.figures(own, CLASS))
    pages["lms"] = in_own_folder("lms", lms.figures)

    templates = jinja2.Environment(
        trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )
    templates.filters["s"] = lambda x: f"{x:,.{0 if x >= 100 else 1 if x >= 1 else 2}f} s"
    templates.filters["x"] = lambda x: f"{x:.{0 if x >= 20 else 1}f}x"
    return templates.from_string((HERE / "speed.md.jinja").read_text()).render(
        figures | pages,
        kit=kit,
        median=median,
        start_up=start_up,
        sample=grading.SAMPLE,
        runs=grading.RUNS,
        pairs=grading.PAIRS,
        machine=f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}",
        versions={name: version(name) for name in ("nbgrader", "otter-grader")},
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        page = main(Path(scratch))
    print(page)
    (HERE.parent / "docs" / "speed.md").write_text(page)
