"""The child: confines itself, then does what the judge asks until it is killed."""

import __future__

import contextlib
import json
import linecache
import os
import socket
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from clements.sandbox import shell
from clements.sandbox.statements import parse_cell
from clements_student.calling import cautions, invoke
from clements_student.values import Json, NotData, decode, encode

if TYPE_CHECKING:
    from clements.sandbox.confinement import Confinement

CHANNEL = 3


def main(descriptor: int, scratch: Path, confinement: "Confinement | None") -> None:
    os.chdir(scratch)
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(scratch)
    if confinement:
        confinement.enter(scratch)
    null = os.open(os.devnull, os.O_RDWR)
    for standard in range(CHANNEL):
        os.dup2(null, standard)
    os.dup2(descriptor, CHANNEL)
    os.closerange(CHANNEL + 1, 256)
    Servant().serve()


class Servant:
    def __init__(self) -> None:
        self.requests = open(CHANNEL, "rb", closefd=False)  # noqa: SIM115
        self.replies = open(CHANNEL, "wb", closefd=False)  # noqa: SIM115
        self.names = shell.Shell.instance().user_ns

    def send(self, message: Json) -> None:
        self.replies.write(json.dumps(message).encode() + b"\n")
        self.replies.flush()

    def serve(self) -> None:
        for line in self.requests:
            number, verb, args = json.loads(line)
            try:
                self.send({"number": number, "reply": getattr(self, verb)(*args)})
            except MemoryError:
                self.send({"memory": True})

    def parse(self, cells: list[str]) -> Json:
        return [[vars(statement) for statement in parse_cell(cell)] for cell in cells]

    def run_statement(self, source: str) -> str:
        """Return the error, if there is one."""
        filename = f"<statement {len(linecache.cache)}>"
        linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
        try:
            flags = __future__.annotations.compiler_flag
            exec(compile(source, filename, "exec", flags), self.names)
        except BaseException as error:
            return f"{type(error).__name__}: {error}"
        return ""

    def run_cell(self, source: str) -> Json:
        if "" not in sys.path:
            sys.path.append("")
        return shell.Shell.instance().outputs_of(source)

    def cautions(self, exercise: str) -> list[str]:
        return cautions(self.names.get(exercise, len))

    def call(self, exercise: str, calls: list[Json], driver: Json) -> Json:
        if not callable(function := self.names.get(exercise)):
            return [
                {"error": f"NameError: {exercise} is not a function", "line": ""} for _ in calls
            ]
        return [invoke(function, call, driver) for call in calls]

    def borrow(self, parameters: dict[str, list[str]]) -> None:
        """Have the judge answer for these functions from now on."""
        for name in parameters:
            self.names[name] = self._stand_in(name, parameters[name], self.names.get(name))

    def _stand_in(self, name: str, parameters: list[str], own: Any) -> Callable[..., Any]:
        def refuse(value: Any) -> Json:
            raise NotData

        def stand_in(*args: Any, **keywords: Any) -> Any:
            try:
                ordered = [
                    *args,
                    *(keywords[key] for key in parameters[len(args) :][: len(keywords)]),
                ]
                if len(ordered) != len(args) + len(keywords):
                    raise KeyError
                call = [encode(argument, refuse) for argument in ordered]
            except (NotData, KeyError):  # A student's own callable, say, cannot be sent.
                return own(*args, **keywords)
            self.send({"borrow": [name, call]})
            reply = json.loads(self.requests.readline())
            if "value" not in reply:
                raise ValueError(f"{name} cannot take these arguments")
            rngs = (argument for argument in ordered if isinstance(argument, np.random.Generator))
            for rng, advanced in zip(rngs, reply["rngs"], strict=True):
                rng.bit_generator.state = advanced["rng"]
            return decode(reply["value"])

        return stand_in

    def probe(self, secrets: list[str], judge: int) -> list[str]:
        """The self-test: try what must be impossible, harmlessly, and list what was not."""
        bait = Path(secrets[0])

        def read(path: Path) -> object:
            return list(path.iterdir()) if path.is_dir() else path.read_bytes()

        attempts: dict[str, Callable[[], object]] = {
            "a file outside is writable": lambda: bait.write_text("x"),
            "a socket can be opened": socket.socket,
            "the judge can be signaled": lambda: os.kill(judge, 0),
            "the judge can be inspected": lambda: Path(f"/proc/{judge}/environ").read_bytes(),
            "the judge's priority can be read": lambda: os.getpriority(os.PRIO_PROCESS, judge),
            "a process can be started": lambda: os.fork() or os._exit(0),
        }
        for path in map(Path, secrets):
            attempts[f"{path} is readable"] = lambda path=path: read(path)  # type: ignore[misc]
        holes = []
        for hole, attempt in attempts.items():
            with contextlib.suppress(OSError):
                attempt()
                holes.append(hole)
        return holes
