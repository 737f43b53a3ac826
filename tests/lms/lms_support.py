"""What students' editors and learning platforms do to files, for simulated students."""

import base64
import contextlib
import copy
import io
import json
import os
import re
import sqlite3
import sys
import sysconfig
import zipfile

import nbformat
from click.testing import CliRunner

from clements.cli import main
from support import NAME, RIGHT, execute


def command(course, *args, code=0):
    """Run `clements` in this process."""
    with contextlib.chdir(course):
        done = CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)
    assert done.exit_code == code, done.output
    return done.output


def handout(course, answers=RIGHT, name=NAME):
    notebook = json.loads((course / "handouts" / f"{name}.ipynb").read_bytes())
    for cell in notebook["cells"]:
        grade_id = cell["metadata"].get("nbgrader", {}).get("grade_id")
        cell["source"] = answers.get(grade_id, "".join(cell["source"]))
    return notebook


def saved_by_colab(notebook):
    """As format 4.0, with each id in the cell's metadata."""
    notebook = copy.deepcopy(notebook)
    for number, cell in enumerate(notebook["cells"]):
        del cell["id"]
        cell["metadata"]["id"] = f"c{number:011}"
        cell["source"] = cell["source"].splitlines(keepends=True)
        if cell.get("outputs"):
            cell["metadata"]["outputId"] = f"{number:032}"
    kernel = {"name": "python3", "display_name": "Python 3"}
    metadata = {"colab": {"provenance": []}, "kernelspec": kernel}
    return json.dumps(notebook | {"nbformat_minor": 0, "metadata": metadata}).encode()


def run_without_clements(notebook, folder):
    """Run it in the Python that COLAB_PYTHON names, or in this one without its .pth files."""
    python, env = [os.environ.get("COLAB_PYTHON")], dict(os.environ)
    if not python[0]:
        python, env["PYTHONPATH"] = [sys.executable, "-S"], sysconfig.get_path("purelib")
    notebook = nbformat.reads(json.dumps(notebook), 4)
    absent = "import importlib.util as u; assert not u.find_spec('clements_student'); del u"
    notebook.cells.insert(0, nbformat.v4.new_code_cell(absent))
    execute(notebook, folder, python=python, env=env)
    assert notebook.cells.pop(0).outputs == []
    return notebook


def outputs(notebook, kind):
    found = (output for cell in notebook["cells"] for output in cell.get("outputs", ()))
    return [output for output in found if output["output_type"] == kind]


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def snapshot(folder):
    """Every file's bytes. Of a gradebook, its rows, since taking its lock changes a counter."""

    def content(path):
        if path.suffix != ".db":
            return path.read_bytes()
        with contextlib.closing(sqlite3.connect(path)) as database:
            return list(database.iterdump())

    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): content(path) for path in files}


def packed_files(notebook):
    packed = re.search(r"clements-handout:([\w+/=]+)", json.dumps(notebook))[1]
    return unzipped(io.BytesIO(base64.b64decode(packed)))
