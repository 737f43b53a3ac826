"""Run commands warm, and measure them."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

BIN = Path(sys.executable).parent
ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"} | {
    "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
    "PYTHONPATH": str(Path(__file__).parents[1]),
}
CLASS = 200


@dataclass(frozen=True)
class Cost:
    """The time that some commands took, and their peak memory."""

    seconds: float
    megabytes: float


def measure(folder: Path, commands: Sequence[Sequence[object]], memory: bool = False) -> Cost:
    """Run commands side by side. Memory is the peak proportional set size of all processes."""
    os.sync()  # Or they would share the cores with the writing of earlier steps' files.
    peak, began = 0, time.perf_counter()
    with tempfile.TemporaryFile("w+") as log:
        running = [
            subprocess.Popen(
                list(map(str, command)),
                cwd=folder,
                env=ENVIRONMENT,
                stdout=log,
                stderr=log,
            )
            for command in commands
        ]
        while memory and running[0].poll() is None:
            peak = max(peak, _memory_in_use())
            with contextlib.suppress(subprocess.TimeoutExpired):
                running[0].wait(0.25)
        if any([process.wait() for process in running]):  # noqa: C419 - wait for all
            log.seek(0)
            raise SystemExit(f"{commands} failed:\n{log.read()[-3000:]}")
    return Cost(time.perf_counter() - began, peak / 2**20)


def _memory_in_use() -> int:
    total = 0
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total


def seconds(folder: Path, *command: object) -> float:
    return measure(folder, [command]).seconds


def best_of_three(folder: Path, *command: object) -> float:
    return min(seconds(folder, *command) for _ in range(3))


def for_whole_class(taken: float, start_up: float, sample: int) -> float:
    """Extrapolate from a sample. Start-up is paid once."""
    return start_up + (taken - start_up) * CLASS / sample


def ungraded_copy(course: Path, label: str, students: int | None = None) -> Path:
    """A copy of a course that was never graded, with only its first `students`."""
    kept = sorted(path.name for path in (course / "submitted").iterdir())[:students]
    copy = course.with_name(f"{course.name}-{label}")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(course, copy, ignore=shutil.ignore_patterns("submitted"))
    for student in kept:
        shutil.copytree(course / "submitted" / student, copy / "submitted" / student)
    return copy
