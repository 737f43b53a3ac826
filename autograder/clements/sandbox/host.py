"""The judge's end of the sandbox: start children, ask them things, and stop them."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

from clements.errors import CannotConfine, ClementsError, NeedsAttention
from clements.limits import MB, Limits
from clements_student.values import Json

POLL_SECONDS = 0.05
MAX_REPLY = 8 * MB
MAX_SCRATCH_FILES = 10_000
WALL_CLOCK_FACTOR = 120

ENVIRONMENT = {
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
}
INHERITED = ("HOME", "PYTHONPATH", "PYTHONUSERBASE", "LD_LIBRARY_PATH", "MPLCONFIGDIR", "TMPDIR")


@dataclass(frozen=True)
class Policy:
    """What children may see: `packages` beyond the usual few, or all that are installed."""

    limits: Limits
    packages: tuple[str, ...] = ()
    all_packages: bool = False
    secrets: tuple[str, ...] = ()
    confine: bool = True


class Stopped(Exception):
    """The child broke a limit or the protocol, and is of no more use. The message is our own."""


class Sandbox:
    """A warm template process, which forks a confined child on request."""

    def __init__(self, policy: Policy) -> None:
        if sys.platform == "win32" or (policy.confine and sys.platform != "linux"):
            raise CannotConfine(f"it runs {sys.platform}")
        self.policy = policy
        self._control, theirs = socket.socketpair()
        with theirs:
            self._template = subprocess.Popen(
                [sys.executable, "-P", "-m", "clements.sandbox.template"],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env={key: os.environ[key] for key in INHERITED if key in os.environ} | ENVIRONMENT,
                start_new_session=True,
            )
        self._answers = self._control.makefile("rb")
        try:
            ready = self._request(asdict(policy))
            if "missing" in ready:
                raise NeedsAttention(
                    f"The assignment needs a package that does not load here ({ready['missing']}). "
                    "Install it in the grading environment."
                )
            if "unconfined" in ready:
                raise CannotConfine(ready["unconfined"])
            if policy.confine:
                self._prove_confinement()
        except BaseException:
            self.close()
            raise

    def _request(self, message: Json, *descriptors: int) -> Json:
        with contextlib.suppress(ConnectionError):
            socket.send_fds(self._control, [json.dumps(message).encode()], descriptors)
            if line := self._answers.readline():
                return json.loads(line)
        raise ClementsError("The sandbox's template process ended. Run the command again.")

    def _prove_confinement(self) -> None:
        with tempfile.NamedTemporaryFile() as bait:
            try:
                with self.child() as child:
                    targets = [bait.name, __file__, *self.policy.secrets]
                    holes = child.ask("probe", [targets, os.getpid()], seconds=10)
            except Stopped:
                holes = ["the self-test did not finish"]
        if holes:
            raise CannotConfine(", ".join(holes))

    @contextlib.contextmanager
    def child(self, files: Mapping[str, bytes] | None = None) -> Iterator["Child"]:
        """A fresh child, whose scratch folder holds `files`."""
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                pid, scratch = self._request("fork", theirs.fileno())
            try:
                for name, content in (files or {}).items():
                    path = Path(scratch, name)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)
                given = sum(map(len, (files or {}).values()))
                yield Child(ours, pid, scratch, given, self.policy.limits)
            finally:
                self._request(pid)

    def close(self) -> None:
        self._answers.close()
        self._control.close()
        self._template.wait()


class Child:
    """One child. Nothing that it says is trusted, and nothing that it does can block the judge."""

    def __init__(
        self, channel: socket.socket, pid: int, scratch: str, given: int, limits: Limits
    ) -> None:
        channel.settimeout(POLL_SECONDS)
        self._channel, self._scratch, self._limits = channel, scratch, limits
        self._room = given + limits.scratch_mb * MB
        self._process = psutil.Process(pid)
        self._asked = 0

    def cpu_seconds(self) -> float:
        return sum(self._process.cpu_times()[:2])

    def ask(
        self, verb: str, args: Json, seconds: float, lend: Callable[[Json], Json] | None = None
    ) -> Json:
        """Run one of `child.VERBS`. On the way, `lend` answers what the child asks in return."""
        self._asked += 1
        watch = self._watch(seconds)
        message: Json = [self._asked, verb, args]
        while True:
            match self._exchange(message, watch):
                case {"number": self._asked, "reply": reply}:
                    return reply
                case {"memory": True}:
                    raise Stopped(f"It needed more than {self._limits.memory_mb} MB of memory.")
                case {"borrow": request} if lend:
                    message = lend(request)
                case _:
                    raise Stopped("It interfered with the grader.")

    def _exchange(self, message: Json, watch: Iterator[None]) -> Json:
        unsent = memoryview(json.dumps(message).encode() + b"\n")
        received = bytearray()
        while not received.endswith(b"\n"):
            next(watch)
            try:
                if unsent:
                    unsent = unsent[self._channel.send(unsent) :]
                    continue
                chunk = self._channel.recv(MB // 8)
            except TimeoutError:
                continue
            except OSError:
                chunk = b""
            if not chunk:
                raise Stopped("It ended or crashed the Python process.")
            received += chunk
            if len(received) > MAX_REPLY:
                raise Stopped("Its result is far too large to be the answer.")
        try:
            return json.loads(received)
        except (ValueError, RecursionError):
            return None

    def _watch(self, seconds: float) -> Iterator[None]:
        """Enforce limits in CPU time and time asleep, which a busy machine does not inflate."""
        started = polled = time.monotonic()
        first_cpu = last_cpu = None
        asleep = 0.0
        while True:
            yield
            now = time.monotonic()
            if now - polled < POLL_SECONDS:
                continue
            polled = now
            with self._process.oneshot():
                cpu, state = self.cpu_seconds(), self._process.status()
                threads = self._process.num_threads()
            first_cpu = cpu if first_cpu is None else first_cpu
            idle = cpu == last_cpu and state not in (
                psutil.STATUS_RUNNING,
                psutil.STATUS_DISK_SLEEP,
            )
            asleep, last_cpu = asleep + POLL_SECONDS * idle, cpu
            if threads > self._limits.threads:
                raise Stopped(f"It started more than {self._limits.threads} threads.")
            if self._scratch_is_full():
                raise Stopped(
                    f"It wrote more than {self._limits.scratch_mb} MB, or too many files."
                )
            if cpu - first_cpu > seconds or asleep > 2 * seconds:
                raise Stopped(
                    f"It was too slow, and was stopped after {seconds:g} s. Does every loop end?"
                )
            if now - started > WALL_CLOCK_FACTOR * max(seconds, 1):
                raise NeedsAttention("The machine was too busy to run it. Grade it again.")

    def _scratch_is_full(self) -> bool:
        used = count = 0
        folders = [self._scratch]
        while folders:
            try:
                for entry in os.scandir(folders.pop()):
                    used, count = used + entry.stat(follow_symlinks=False).st_size, count + 1
                    folders += [entry.path] * entry.is_dir(follow_symlinks=False)
                    if used > self._room or count > MAX_SCRATCH_FILES:
                        return True
            except FileNotFoundError:
                continue
            except OSError:  # Nested too deep, or made unreadable, to hide what it holds.
                return True
        return False
