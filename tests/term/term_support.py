"""Run a command in this process, which spares its start-up, and read what it wrote."""

import contextlib
import csv

from bs4 import BeautifulSoup
from click.testing import CliRunner

from clements.cli import main
from support import NAME, feedback


def command(course, *args, check=True):
    """With `check=False`, the command must fail."""
    with contextlib.chdir(course):
        done = CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)
    assert "Traceback" not in done.output, done.output
    assert (done.exit_code == 0) == check, done.output
    return done.output


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def exported(course):
    command(course, "export", NAME)
    return outcomes(course / "grades.csv")


def outcomes(path):
    """Each student's score, or the status that stands in place of one."""
    rows = table(path)
    assert all(bool(row["score"]) == (row["status"] == "graded") for row in rows)
    return {r["student_id"]: float(r["score"]) if r["score"] else r["status"] for r in rows}


def reported(course, name=NAME):
    command(course, "report", name)
    return BeautifulSoup((course / "reports" / f"{name}.html").read_text(), "html.parser")


def words(element):
    return " ".join(element.get_text(" ").split())


def told(course, student):
    return words(BeautifulSoup(feedback(course, student), "html.parser").body)


def configure(course, text):
    (course / "clements.toml").write_text(text)
