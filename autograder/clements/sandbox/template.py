"""The template: started fresh so that it holds no secret, warmed once, and forked per child.

Its standard input is a socket to the judge. It never reads anything that a student wrote.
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
from typing import Any

from clements.limits import Limits

# Matplotlib imports contourpy only when it draws a contour, which is too late to be allowed.
USUAL_PACKAGES = ("numpy.random", "matplotlib.pyplot", "contourpy", "clements_datasets", "tqdm")


def serve(control: socket.socket, root: Path) -> None:
    def answer(message: Any) -> None:
        control.sendall(json.dumps(message).encode() + b"\n")

    policy = json.loads(control.recv(2**16))
    os.environ["IPYTHONDIR"] = str(root)
    from clements.sandbox import child, shell

    try:
        for name in (*USUAL_PACKAGES, *policy["packages"]):
            importlib.import_module(name)
    except ImportError as error:
        return answer({"missing": str(error)})
    limits = Limits(**policy["limits"])
    shell.warm(limits, draw=policy["all_packages"])
    confinement = None
    if policy["confine"]:
        try:
            from clements.sandbox.confinement import Confinement

            confinement = Confinement(root, limits, policy["all_packages"], policy["secrets"])
        except (OSError, RuntimeError, ValueError) as error:
            return answer({"unconfined": str(error)})
    gc.freeze()  # Children then copy far fewer pages.
    answer({})

    children: dict[int, Path] = {}
    try:
        while True:
            message, descriptors, _, _ = socket.recv_fds(control, 100, 1)
            if not message:
                return
            if not descriptors:
                os.kill(int(message), signal.SIGKILL)
                answer(None)
                _bury(int(message), children.pop(int(message)))
                continue
            scratch = Path(tempfile.mkdtemp(dir=root))
            pid = os.fork()
            if pid == 0:
                try:
                    child.main(descriptors[0], scratch, confinement)
                finally:
                    os._exit(0)
            os.close(descriptors[0])
            children[pid] = scratch
            answer([pid, str(scratch)])
    finally:
        for pid, scratch in children.items():
            os.kill(pid, signal.SIGKILL)
            _bury(pid, scratch)


def _bury(pid: int, scratch: Path) -> None:
    os.waitpid(pid, 0)
    try:
        shutil.rmtree(scratch)
    except (OSError, RecursionError):  # Folders without rights, or nested beyond Python's reach.
        subprocess.run(["chmod", "-R", "u+rwx", scratch], check=False)
        subprocess.run(["rm", "-rf", scratch], check=True)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory(prefix="clements-") as folder,
        contextlib.suppress(ConnectionError),
    ):
        serve(socket.socket(fileno=sys.stdin.fileno()), Path(folder))
    os._exit(0)
