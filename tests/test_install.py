"""Both distributions, built and installed away from the checkout.

Their dependencies are borrowed from this environment, so nothing is downloaded.
"""

import os
import subprocess
import sys
import sysconfig
import venv
import zipfile

from support import ROOT


def installed(project, folder):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=project, check=True)
    (wheel,) = folder.glob("*.whl")
    venv.create(folder / "env", symlinks=True)
    python = folder / "env" / "bin" / "python"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-deps", wheel]
    subprocess.run([*pip, "--no-index"], check=True)
    (site,) = folder.glob("env/lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return python, zipfile.ZipFile(wheel).namelist()


def say(*command, cwd):
    environment = os.environ | {"PATH": os.defpath}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def test_the_demo_runs_from_a_wheel_that_is_not_activated(tmp_path):
    python, _ = installed(ROOT, tmp_path)
    where = say(python, "-c", "import clements; print(clements.__file__)", cwd=tmp_path).stdout
    assert where.startswith(str(tmp_path))
    enabled = tmp_path / "env/etc/jupyter/jupyter_server_config.d/clements.json"
    assert '"clements.marking": true' in enabled.read_text()
    done = say(python.parent / "clements", "demo", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "30 graded" in done.stdout and "unconfined" not in done.stderr
    assert len(list(tmp_path.glob("demo/release/*/*.ipynb"))) == 12
    assert (tmp_path / "demo" / "reports" / "logistic_regression.html").exists()


def test_the_student_distribution_checks_and_holds_no_solution(tmp_path):
    python, files = installed(ROOT / "datasets", tmp_path)
    assert {name.partition("/")[0].partition("-")[0] for name in files} == {
        "clements_datasets",
        "clements_hub",
        "clements_student",
    }
    script = """
import numpy as np, clements_datasets, clements_student.plots
print(clements_datasets.load_digits().X.shape)
sigmoid = lambda z: 1 / (1 + np.exp(-np.asarray(z)))
clements_student.Checks("logistic_regression", globals())("sigmoid", "ordinary")
import clements_solutions
"""
    done = say(python, "-c", script, cwd=ROOT / "assignments" / "logistic_regression")
    assert "64)" in done.stdout and "✓ sigmoid" in done.stdout
    assert "No module named 'clements_solutions'" in done.stderr


def test_nbgrader_loads_without_setuptools_and_can_still_unzip(tmp_path):
    script = """
import sys, zipfile
from clements.slow_imports import skip_slow_imports
skip_slow_imports()
from nbgrader.utils import unzip
assert "setuptools" not in sys.modules
with zipfile.ZipFile("work.zip", "w") as archive:
    archive.writestr("answer.txt", "7")
unzip("work.zip", ".")
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert (tmp_path / "answer.txt").read_text() == "7"
