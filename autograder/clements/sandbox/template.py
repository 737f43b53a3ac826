"""The template: started fresh so that it holds no secret, warmed once, and forked into launchers.

Its standard input is a socket, on which it gets one further socket for each launcher.
"""

import ctypes
import gc
import importlib
import multiprocessing
import os
import pkgutil
import signal
import socket
import sys
import tempfile
import traceback
from pathlib import Path

# Matplotlib imports contourpy only when it draws a contour, which is too late to be allowed.
USUAL_PACKAGES = ("numpy.random", "matplotlib.pyplot", "contourpy", "clements_datasets", "tqdm")
MADV_COLLAPSE = 25
MAX_CORES = 4  # So that a pool of one process per core stays within the limit on processes.


def main(requests: socket.socket) -> None:
    gc.disable()  # Imports leave little garbage, and looking for it slows them.
    _warm()
    gc.freeze()
    gc.enable()
    if sys.platform == "linux":
        _use_huge_pages()
    from clements.sandbox import launcher

    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Launchers that end need not be waited for.
    while descriptors := socket.recv_fds(requests, 1, 1)[1]:
        with socket.socket(fileno=descriptors[0]) as control:
            if os.fork() == 0:
                try:
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    os.dup2(control.fileno(), requests.fileno())
                    launcher.main(control)
                except BaseException:
                    traceback.print_exc()
                finally:
                    os._exit(0)


def _warm() -> None:
    # jsonschema imports this for a format that no notebook uses, and it takes 1.6 s.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    cores = min(os.cpu_count() or 1, MAX_CORES)
    vars(os).update(
        dict.fromkeys({"cpu_count", "process_cpu_count"} & set(vars(os)), lambda: cores)
    )
    # Python 3.14 would use a server, which listens on a socket and knows no notebook's functions.
    vars(multiprocessing.context._default_context)["_default_context"] = (
        multiprocessing.get_context("fork")
    )
    import clements_student
    from clements.sandbox import child, shell

    with tempfile.TemporaryDirectory(prefix="clements-") as folder:
        os.environ["IPYTHONDIR"] = folder
        kernel_shell = shell.Shell.instance()  # Libraries look for it as they are imported.
        for name in USUAL_PACKAGES:
            importlib.import_module(name)
        for module in pkgutil.walk_packages(clements_student.__path__, "clements_student."):
            importlib.import_module(module.name)
        kernel_shell.warm()
    child.rehearse()


def _use_huge_pages() -> None:
    """The kernel then forks and ends a child sooner. Before Linux 6.1 it declines, harmlessly."""
    for mapping in Path("/proc/self/maps").read_text(errors="replace").splitlines():
        addresses, rights, _, _, inode, *_ = mapping.split()
        if rights == "rw-p" and inode == "0":
            start, end = (int(address, 16) for address in addresses.split("-"))
            span = ctypes.c_void_p(start), ctypes.c_size_t(end - start)
            ctypes.CDLL(None).madvise(*span, MADV_COLLAPSE)


if __name__ == "__main__":
    main(socket.socket(fileno=sys.stdin.fileno()))
    os._exit(0)
