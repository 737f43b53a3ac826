"""A launcher: a fork of the template that takes one policy, and is forked for each child.

It never reads anything that a student wrote.
"""

import contextlib
import gc
import importlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clements.cores import keep_to, own_cores
from clements.limits import Limits
from clements.sandbox import child, resources
from clements.sandbox.policy import STAFF_PACKAGES, Policy
from clements.sandbox.shell import Shell

if TYPE_CHECKING:
    from clements.sandbox.isolation import Isolation


def main(control: socket.socket) -> None:
    """`control` leads to the judge."""
    with (
        tempfile.TemporaryDirectory(prefix="clements-") as temporary,
        contextlib.suppress(ConnectionError),
    ):
        _serve(control, Path(temporary).resolve())


def _serve(control: socket.socket, folder: Path) -> None:
    def answer(message: Any) -> None:
        control.sendall(json.dumps(message).encode() + b"\n")

    if not (wanted := json.loads(control.recv(2**16) or "null")):
        return None
    fields, all_cores = wanted["policy"], own_cores()
    policy = Policy(**fields | {"limits": Limits(**fields["limits"])})
    root, support = folder / "scratch", folder / "support"
    root.mkdir()
    support.mkdir()
    os.environ["IPYTHONDIR"] = str(folder)
    try:
        _import_packages(policy)
    except ImportError as error:
        return answer({"missing": str(error)})
    try:
        isolation = _prepare_isolation(root, support, policy) if policy.confine else None
    except (OSError, RuntimeError, ValueError) as error:
        return answer({"unconfined": str(error).partition("\n")[0]})
    ceilings = resources.ceilings(policy.limits)
    keep_to(wanted["cores"])  # It takes turns with its judge, so they can share a core.
    sys.dont_write_bytecode = True
    gc.freeze()  # Children then copy far fewer pages.
    answer({"root": str(root)})

    running: set[int] = set()
    try:
        while True:
            message, descriptors, _, _ = socket.recv_fds(control, 2**16, 1)
            match json.loads(message or "null"):
                case {"start": scratch}:
                    pid = _start(descriptors[0], Path(scratch), ceilings, all_cores, isolation)
                    running.add(pid)
                    answer(pid)
                case {"end": pid}:
                    answer(None)
                    running.remove(pid)
                    _end(pid)
                case {"remove": scratch}:
                    answer(None)
                    _remove(scratch)
                case _:
                    return
    finally:
        for pid in running:
            _end(pid)
        _remove(str(root))


def _import_packages(policy: Policy) -> None:
    importlib.invalidate_caches()  # A package may be newer than the template.
    for name in policy.packages:
        importlib.import_module(name)
    for name in policy.preload:
        with contextlib.suppress(Exception):  # It may be the assignment's own, or a stale import.
            importlib.import_module(name)
    if policy.all_packages:
        Shell.instance().warm(draw=True)


def _prepare_isolation(root: Path, support: Path, policy: Policy) -> "Isolation":
    from clements.sandbox import sitecustomize
    from clements.sandbox.isolation import Isolation

    sitecustomize.install()
    shutil.copy(sitecustomize.__file__, support)
    os.environ["PYTHONPATH"] = f"{support}:{os.environ.get('PYTHONPATH', '')}".rstrip(":")
    isolation = Isolation(root, support, policy)
    # `%autoreload` reads the file of every loaded module, and would complain of ours on stderr.
    for name, module in sys.modules.items():
        if name.partition(".")[0] in STAFF_PACKAGES:
            vars(module).pop("__file__", None)
    return isolation


def _start(
    channel: int,
    scratch: Path,
    ceilings: dict[int, int],
    cores: list[int],
    isolation: "Isolation | None",
) -> int:
    """Fork a child, in a process group of its own, which confinement keeps it from leaving."""
    pid = os.fork()
    if pid == 0:
        try:
            os.setpgid(0, 0)
            os.chdir(scratch)
            resources.apply(ceilings)
            keep_to(cores)  # All of them, as a student's kernel has.
            child.main(channel, isolation.enter(scratch) if isolation else None)
        finally:
            os._exit(0)
    with contextlib.suppress(OSError):
        os.setpgid(pid, pid)  # Here too, so that the group exists once the judge knows of it.
    os.close(channel)
    return pid


def _end(group: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(group, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):
        while True:
            os.waitpid(-group, 0)


def _remove(folder: str) -> None:
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):  # Folders without rights, or nested beyond Python's reach.
        subprocess.run(["chmod", "-R", "u+rwx", folder], check=False)
        subprocess.run(["rm", "-rf", folder], check=True)
