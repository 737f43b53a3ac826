"""Start the template, and have it fork launchers. This loads quickly, so it can be done first."""

import functools
import os
import socket
import subprocess
import sys
from pathlib import Path

ENVIRONMENT = {
    "PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
    "LANG": "C.UTF-8",
    "PYTHONHASHSEED": "0",
    "PYTHONBREAKPOINT": "0",
    "PYTHONUTF8": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "2",
    "JOBLIB_MULTIPROCESSING": "0",
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "NBGRADER_EXECUTION": "autograde",
    # `!pip install` then answers at once, in place of retrying a network that is not there.
    "PIP_NO_INDEX": "1",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
}
INHERITED = ("HOME", "PYTHONPATH", "PYTHONUSERBASE", "LD_LIBRARY_PATH", "MPLCONFIGDIR", "TMPDIR")


class Template:
    """A process that warms up beside this one, and ends when this one and its forks have."""

    def __init__(self, environment: dict[str, str]) -> None:
        self.requests, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "clements.sandbox.template"],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env=environment,
                start_new_session=True,
            )


def start_template() -> Template:
    """Return at once. Workers that are forked after this share the one template."""
    return _template(tuple((key, os.environ[key]) for key in INHERITED if key in os.environ))


@functools.lru_cache(maxsize=1)
def _template(inherited: tuple[tuple[str, str], ...]) -> Template:
    return Template(dict(inherited) | ENVIRONMENT)


def new_launcher() -> socket.socket:
    """The socket to a fresh launcher, which waits for its policy."""
    ours, theirs = socket.socketpair()
    with theirs:
        try:
            socket.send_fds(start_template().requests, [b"."], [theirs.fileno()])
        except ConnectionError:  # It was killed since a server last graded.
            _template.cache_clear()
            socket.send_fds(start_template().requests, [b"."], [theirs.fileno()])
    return ours
