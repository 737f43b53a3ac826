"""The judge's end of the conversation with one child: lines of JSON, within limits.

A line may enclose further texts of JSON, each after a tab. Those are passed on without being read.
"""

import contextlib
import json
import os
import signal
import socket
import time
from collections.abc import Callable, Sequence

from clements.limits import MB
from clements.sandbox import refusals
from clements.sandbox.usage import POLL_SECONDS, Budget, Usage, too_much_memory
from clements_student.values import Json

MAX_REPLY = 32 * MB
CHUNK = 2**16  # Bytes. A larger buffer is mapped afresh for each reply.
INTERRUPT_SECONDS = 2


class Stopped(Exception):
    """The child crashed, or broke a limit or the protocol. The message is in our own words."""


class OverLimit(Stopped):
    """The child broke a limit."""


class TooSlow(OverLimit):
    """The child has not answered in time. It is still running, and can be interrupted."""


class Child:
    """One child. Nothing that it says is trusted, and nothing that it does can block the judge.

    `patrol` is called while we wait, so that the other children are watched too.
    """

    def __init__(
        self,
        channel: socket.socket,
        usage: Usage,
        budget: Budget,
        patrol: Callable[[], None] = lambda: None,
    ) -> None:
        channel.settimeout(POLL_SECONDS)
        self._channel, self._usage, self.budget, self._patrol = channel, usage, budget, patrol
        self._asked, self._received = 0, bytearray()
        self._searched = 0  # So much of what was received has no end of a line.
        self._broken_limit = ""
        self.knows_secrets = False
        self.last_refused: list[str] = []  # What the sandbox refused during the last request.

    def ask(
        self,
        verb: str,
        args: Json,
        seconds: float,
        public: bool = False,
        shortcut: bool = False,
        enclosed: Sequence[bytes] = (),
    ) -> Json:
        """Call a method of `child.Requests`. With `public`, the student may know the arguments.

        A `shortcut` that breaks a limit costs no point, since its steps are then taken one by one.
        The reply to `enclosed` texts is a list of texts, and no longer than theirs.
        """
        self._asked += 1
        self.knows_secrets |= not public
        self.last_refused = []
        request = b"\t".join([json.dumps([self._asked, verb, args]).encode(), *enclosed])
        try:
            reply, texts = self._exchange(request + b"\n", seconds)
        except OverLimit as limit:
            if not shortcut:
                self._record([str(limit)])
            raise
        return texts.split(b"\t", len(enclosed) - 1) if enclosed else reply

    def interrupt(self) -> Json:
        """After `TooSlow`, do what Jupyter's stop button does, and return the late answer."""
        self._signal_all(signal.SIGINT)
        return self._exchange(b"", INTERRUPT_SECONDS)[0]

    def enforce_limits(self) -> None:
        if time.monotonic() - self._usage.measured >= POLL_SECONDS and not self._broken_limit:
            self._broken_limit = self._usage.measure(self.budget)
            if self._broken_limit:
                self._signal_all(signal.SIGKILL)

    def _record(self, refused: list[str]) -> None:
        self.last_refused += refused
        self.budget.record(*refused)

    def _exchange(self, request: bytes, seconds: float) -> tuple[Json, bytes]:
        unsent, began = memoryview(request), self._usage.seconds
        while True:
            self.enforce_limits()
            self._patrol()
            self.budget.require_time_left()
            if self._broken_limit:
                raise OverLimit(self._broken_limit)
            # The first measurement may include a little of the request before this one.
            if self._usage.seconds - began > seconds + POLL_SECONDS:
                raise TooSlow(
                    f"It was too slow, and was stopped after {seconds:g} s. Does every loop end?"
                )
            try:
                if unsent:
                    unsent = unsent[self._channel.send(unsent) :]
                    continue
                message, texts = self._next_message()
            except TimeoutError:
                continue
            except OSError:
                raise Stopped("It ended or crashed the Python process.") from None
            match message:
                case {"number": self._asked, "reply": reply, "refused": refused}:
                    self._record(refusals.read(refused, not self.knows_secrets))
                    return reply, texts
                case {"signal": [int(pid), int(number)]}:
                    self._signal_one(pid, number)
                case {"memory": True}:
                    raise OverLimit(too_much_memory(self._usage.limits))
                case _:
                    raise Stopped("It interfered with the grader.")

    def _next_message(self) -> tuple[Json, bytes]:
        """Raise TimeoutError unless a whole line has come."""
        if self._received.find(b"\n", self._searched) < 0:
            self._searched = len(self._received)
            chunk = self._channel.recv(CHUNK)
            if not chunk:
                raise ConnectionError
            self._received += chunk
            if len(self._received) > MAX_REPLY:
                raise Stopped("Its result is far too large to be the answer.")
            if b"\n" not in chunk:
                raise TimeoutError
        line, _, self._received = self._received.partition(b"\n")
        self._searched = 0
        message, _, texts = bytes(line).partition(b"\t")
        try:
            return json.loads(message), texts
        except (ValueError, RecursionError):
            return None, b""

    def _signal_one(self, pid: int, number: int) -> None:
        """A confined process can send no signal, so it asks us. Only its own group gets one."""
        with contextlib.suppress(OSError, OverflowError):
            if pid > 0 and os.getpgid(pid) == self._usage.group:
                os.kill(pid, number)

    def _signal_all(self, number: int) -> None:
        with contextlib.suppress(OSError):
            os.killpg(self._usage.group, number)
