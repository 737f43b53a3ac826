"""The judge's end of the sandbox: get a launcher, and have it start and end children."""

import contextlib
import json
import math
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from clements.cores import own_cores
from clements.errors import CannotConfine, ClementsError, NeedsAttention
from clements.limits import MB
from clements.sandbox import self_test
from clements.sandbox.channel import Child, Stopped
from clements.sandbox.policy import Policy
from clements.sandbox.starting import new_launcher
from clements.sandbox.usage import Budget, Usage
from clements_student.values import Json

__all__ = ["Policy", "Sandbox", "Scratch", "Stopped"]


@dataclass(frozen=True)
class Scratch:
    """The one folder in which a child can write. `given` is the size of the files put there."""

    path: Path
    given: int


class Sandbox:
    """A warm launcher process, which forks a confined child on request."""

    def __init__(self, policy: Policy) -> None:
        if sys.platform == "win32" or (policy.confine and sys.platform != "linux"):
            raise CannotConfine(f"it runs {sys.platform}")
        self.policy = policy
        self._budget = Budget(math.inf)
        self._children: list[Child] = []
        self._beside: dict[Policy, Sandbox] = {}
        self._reader: Child | None = None
        self._until_reader_ends = contextlib.ExitStack()
        self._control = new_launcher()
        self._answers = self._control.makefile("rb")
        try:
            self._root = self._wait_until_ready()
            if policy.confine:
                with self.child() as child:
                    self_test.require_passed(child, policy)
        except BaseException:
            self.close()
            raise

    def _wait_until_ready(self) -> Path:
        ready = self._request({"policy": asdict(self.policy), "cores": own_cores()})
        if "missing" in ready:
            raise NeedsAttention(
                f"The assignment needs a package that does not load here ({ready['missing']}). "
                "Install it in the grading environment."
            )
        if "unconfined" in ready:
            raise CannotConfine(ready["unconfined"])
        return Path(ready["root"])

    def _request(self, message: Json, *descriptors: int) -> Json:
        with contextlib.suppress(ConnectionError):
            socket.send_fds(self._control, [json.dumps(message).encode()], descriptors)
            if line := self._answers.readline():
                return json.loads(line)
        raise ClementsError("The sandbox's launcher ended. Run the command again.")

    @contextlib.contextmanager
    def budget(self, seconds: float | None = None) -> Iterator[Budget]:
        """The children started within this block share one budget, by default a submission's."""
        outer, self._budget = self._budget, Budget(seconds or self.policy.limits.submission_seconds)
        try:
            yield self._budget
        finally:
            self._budget = outer

    def beside(self, policy: Policy) -> "Sandbox":
        """A sandbox with other rules and this one's budget. It starts once, and closes with it."""
        if policy not in self._beside:
            self._beside[policy] = Sandbox(policy)
        self._beside[policy]._budget = self._budget
        return self._beside[policy]

    @contextlib.contextmanager
    def scratch(self, files: Mapping[str, bytes]) -> Iterator[Scratch]:
        folder = Path(tempfile.mkdtemp(dir=self._root))
        try:
            for name, content in files.items():
                path = folder / name
                # A student's file and the assignment's folder can have one name. The first stays.
                with contextlib.suppress(FileExistsError, IsADirectoryError, NotADirectoryError):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)
                    if content.startswith(b"#!"):
                        path.chmod(0o755)
            yield Scratch(folder, sum(map(len, files.values())))
        finally:
            self._request({"remove": str(folder)})

    @contextlib.contextmanager
    def child_in(self, scratch: Scratch) -> Iterator[Child]:
        """A fresh child. At the end it is killed, with every process that it started."""
        with self._launched(scratch) as child:
            self._children.append(child)
            try:
                yield child
            finally:
                self._children.remove(child)

    @contextlib.contextmanager
    def _launched(self, scratch: Scratch) -> Iterator[Child]:
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                pid = self._request({"start": str(scratch.path)}, theirs.fileno())
            limits = self.policy.limits
            usage = Usage(pid, scratch.path, scratch.given + limits.scratch_mb * MB, limits)
            try:
                yield Child(ours, usage, self._budget, self._patrol)
            finally:
                with contextlib.suppress(OSError):
                    os.killpg(pid, signal.SIGKILL)  # The launcher does too, unless it is gone.
                self._request({"end": pid})

    @contextlib.contextmanager
    def child(self, files: Mapping[str, bytes] | None = None) -> Iterator[Child]:
        """A fresh child, in a fresh scratch folder that holds `files`."""
        with self.scratch(files or {}) as scratch, self.child_in(scratch) as child:
            yield child

    def parse(self, cells: list[str], seconds: float) -> Json:
        """The statements of each cell. One child reads them all, since it runs none of them."""
        if self._reader is None:
            scratch = self._until_reader_ends.enter_context(self.scratch({}))
            self._reader = self._until_reader_ends.enter_context(self._launched(scratch))
        self._reader.budget = self._budget
        try:
            return self._reader.ask("parse", [cells], seconds, public=True)
        except BaseException:
            self._reader = None
            self._until_reader_ends.close()
            raise

    def _patrol(self) -> None:
        for child in self._children:
            child.enforce_limits()

    def close(self) -> None:
        for other in self._beside.values():
            other.close()
        with contextlib.suppress(ClementsError):
            self._until_reader_ends.close()
        with self._control, self._answers, contextlib.suppress(OSError):
            self._control.shutdown(socket.SHUT_WR)
            self._answers.read()  # Until the launcher has cleaned up, and ended.
