"""The two Python environments: the staff's, which is this one, and the students'."""

import hashlib
import io
import sys
import tempfile
import zipfile
from base64 import urlsafe_b64encode
from importlib.metadata import requires, version
from importlib.resources import files
from pathlib import Path

from clements.hub.system import run

STUDENT_PACKAGES = ("clements_datasets", "clements_student")
STUDENT_NEEDS = ("matplotlib", "numpy")
SERVER_NEEDS = ("ipykernel", "jupyterhub", "jupyterlab", "nbgrader")


def secret_folders() -> list[Path]:
    """Where this installation keeps solutions and hidden checks."""
    engine, solutions = (Path(str(files(name))) for name in ("clements", "clements_solutions"))
    checkout = engine.parents[1]
    editable = engine.parent != solutions.parent and solutions.parents[1] == checkout

    return [checkout] if editable else [engine, solutions]  # A checkout has them in .git too.


def write_student_wheel(folder: Path) -> Path:
    """Pack the student distribution from the installed packages, so no checkout is needed."""
    wheel = folder / f"clements_student-{version('clements')}-py3-none-any.whl"
    wheel.write_bytes(_student_wheel())
    return wheel


def is_current(env: Path) -> bool:
    stamp = env / "clements.stamp"
    return stamp.exists() and stamp.read_text() == _stamp()


def build_student_env(env: Path) -> None:
    """Create or update the environment. Packages that an administrator added stay."""
    if not (env / "bin" / "pip").exists():
        run(sys.executable, "-m", "venv", env)
    install = (env / "bin" / "python", "-I", "-m", "pip", "install", "--disable-pip-version-check")
    run(*install, *_pins())
    with tempfile.TemporaryDirectory() as folder:
        run(*install, "--force-reinstall", "--no-deps", write_student_wheel(Path(folder)))
    (env / "clements.stamp").write_text(_stamp())


def _pins() -> list[str]:
    # Students compute with the versions that grade them, and their servers match the hub.
    return [f"{name}=={version(name)}" for name in STUDENT_NEEDS + SERVER_NEEDS]


def _stamp() -> str:
    return "\n".join([*_pins(), hashlib.sha256(_student_wheel()).hexdigest()])


def _student_wheel() -> bytes:
    contents = {}
    for package in STUDENT_PACKAGES:
        root = Path(str(files(package)))
        for path in sorted(root.rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                contents[path.relative_to(root.parent).as_posix()] = path.read_bytes()
    info = f"clements_student-{version('clements')}.dist-info"
    needs = [line for line in requires("clements") or [] if line.startswith(STUDENT_NEEDS)]
    contents[f"{info}/METADATA"] = (
        f"Metadata-Version: 2.1\nName: clements-student\nVersion: {version('clements')}\n"
        + "".join(f"Requires-Dist: {line}\n" for line in needs)
    ).encode()
    contents[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    record = ""
    for name, data in contents.items():
        digest = urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        record += f"{name},sha256={digest},{len(data)}\n"
    contents[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as wheel:
        for name, data in contents.items():
            entry = zipfile.ZipInfo(name)  # Its fixed date keeps the stamp stable.
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, data)
    return buffer.getvalue()
