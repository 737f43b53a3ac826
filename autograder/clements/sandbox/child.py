"""The child: already confined, it does what the judge asks until it is killed."""

import __future__

import ast
import fcntl
import json
import linecache
import os
import signal
import site
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np

from clements.sandbox import packing, self_test, sitecustomize
from clements.sandbox.dependencies import dependencies, harmless_dependencies
from clements.sandbox.likeness import likeness
from clements.sandbox.optional_imports import OptionalImports
from clements.sandbox.refusals import Witness
from clements.sandbox.repair import repair
from clements.sandbox.shell import REHEARSALS, Shell
from clements.sandbox.stand_ins import StandIns
from clements.sandbox.statements import parse_cell
from clements_student.answers import written
from clements_student.baggage import baggage
from clements_student.calling import cautions, invoke
from clements_student.values import Json, encode

CHANNEL, HELD = 3, 4


def main(channel: int, held: int | None) -> None:
    """`held` is a descriptor that isolation needs open, or None when the child is unconfined."""
    _keep_only(channel, held)
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(Path.cwd())
    packages = [*site.getsitepackages(), site.USER_SITE]
    # Where a kernel puts the notebook's folder: after the standard library, before the packages.
    sys.path.insert(next((i for i, entry in enumerate(sys.path) if entry in packages), 0), "")
    signal.signal(signal.SIGINT, lambda *_: None)  # Only a running cell can be interrupted.
    Requests(confined=held is not None).serve()


def rehearse() -> None:
    """In the template, pay once for what the first calls would cost every child."""
    call = [encode(np.ones((2, 2)))]
    for _ in range(REHEARSALS):
        OptionalImports().visit(ast.parse("import a\nfrom numpy import b"))
        cautions(rehearse)
        for function in (np.mean, np.sum, np.unique, np.argsort, np.ndarray.tolist):
            invoke(function, call)
    np.random.seed()


def _keep_only(channel: int, held: int | None) -> None:
    null = os.open(os.devnull, os.O_RDWR)
    wanted = [null, null, null, channel, null if held is None else held]
    out_of_the_way = [fcntl.fcntl(descriptor, fcntl.F_DUPFD, HELD + 1) for descriptor in wanted]
    for number, descriptor in enumerate(out_of_the_way):
        os.dup2(descriptor, number, inheritable=number < CHANNEL)
    os.closerange(HELD + 1, 256)


class Requests:
    """What the judge can ask of a child. Each public method below `serve` is one request."""

    def __init__(self, confined: bool) -> None:
        self.shell = Shell.instance()
        self.names = self.shell.names
        self.stand_ins = StandIns(self.names)
        self.witness = Witness()
        self._pid, self._sending = os.getpid(), threading.Lock()
        os.register_at_fork(after_in_child=self._leave_channel)
        if confined:
            self.witness.watch()
            os.kill = self._ask_judge_to_signal
            os.register_at_fork(after_in_child=sitecustomize.hide_own_maps)

    def _leave_channel(self) -> None:
        """A process that the student's code forks must not answer the judge too."""
        os.dup2(0, CHANNEL, inheritable=False)
        self._sending = threading.Lock()

    def _ask_judge_to_signal(self, pid: int, number: int) -> None:
        if os.getpid() != self._pid or os.getpgid(pid) != self._pid:
            raise PermissionError(1, "Operation not permitted")
        self._send({"signal": [pid, int(number)]})

    def _send(self, message: Json, *enclosed: str) -> None:
        unsent = memoryview("\t".join([_dumps(message), *enclosed]).encode() + b"\n")
        with self._sending:
            while unsent:
                unsent = unsent[_write(CHANNEL, unsent) :]

    def serve(self) -> None:
        for line in open(CHANNEL, "rb", closefd=False):  # noqa: SIM115
            request, *enclosed = line.split(b"\t")
            number, verb, args = _loads(request)
            try:
                found = getattr(self, verb)(*args, *enclosed)
                reply, texts = (None, found) if enclosed else (found, ())
                refused = self.witness.report()
                self._send({"number": number, "reply": reply, "refused": refused}, *texts)
            except MemoryError:
                self._send({"memory": True})

    def self_test(self, secrets: list[str], judge: int, packages: list[str]) -> list[str]:
        return self_test.faults(secrets, judge, packages)

    def parse(self, cells: list[str]) -> Json:
        return [[vars(statement) for statement in parse_cell(cell)] for cell in cells]

    def run_statement(self, source: str) -> str:
        """Return the error, if there is one."""
        filename = f"<statement {len(linecache.cache)}>"
        linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
        try:
            flags = __future__.annotations.compiler_flag
            code = OptionalImports().visit(ast.parse(source)) if "import " in source else source
            exec(compile(code, filename, "exec", flags), self.names)
        except BaseException as error:
            self.witness.note(said := f"{type(error).__name__}: {error}")
            return said
        return ""

    def run_until_error(self, sources: list[str]) -> int:
        """Return how many ran without one."""
        failing = (at for at, source in enumerate(sources) if self.run_statement(source))
        return next(failing, len(sources))

    def run_cell(self, source: str, judged: bool) -> Json:
        outputs = self.shell.run(source, judged)
        for output in outputs:
            if output["output_type"] == "error":
                self.witness.note("{ename}: {evalue}".format_map(output))
            elif output.get("name") == "stderr":  # Where a program says what it was refused.
                self.witness.note(output["text"])
        for complaint in self.shell.take_complaints():
            self.witness.note(complaint)
        return outputs

    def cautions(self, exercise: str, packages: list[str]) -> list[str]:
        return cautions(self.names.get(exercise, len), packages)

    def dependencies(self, exercise: str) -> list[str] | None:
        return dependencies(exercise, self.names)

    def harmless_dependencies(self, exercise: str) -> list[str] | None:
        return harmless_dependencies(exercise, self.names)

    def call_batches(self, exercise: str, *requests: bytes) -> list[str]:
        """Each reply is text, by which the judge knows one that it has read before."""
        return [_dumps(self.call(exercise, *_loads(request))) for request in requests]

    def call(self, exercise: str, calls: list[Json], driver: Json) -> Json:
        if not callable(function := self.names.get(exercise)):
            missing = {"error": f"NameError: {exercise} is not a function", "line": ""}
            return [missing for _ in calls]
        replies = [invoke(function, call, driver) for call in calls]
        for reply in replies:
            if "error" in reply:
                self.witness.note(reply["error"])
        return replies

    def written(self, exercise: str) -> Json:
        return written(self.names, exercise)

    def likeness(self, sources: list[str], exercise: str, skip: list[str]) -> str:
        return likeness(sources, exercise, skip)

    def pack(self, exercise: str) -> Json:
        if not callable(learner := self.names.get(exercise)):
            return None
        weighed, packed, error = baggage(exercise, self.names), "", ""
        try:
            packed = "" if weighed.fault() else packing.pack(learner)
        except Exception as cause:
            error = f"{type(cause).__name__}: {cause}"
        return {"baggage": vars(weighed), "packed": packed, "error": error}

    def learn(self, packed: str, call: Json, driver: Json) -> Json:
        try:
            learner = packing.unpack(packed)
        except Exception as cause:  # It imports a module that lies beside the notebook, say.
            return {"error": f"{type(cause).__name__}: {cause}", "line": ""}
        reply = invoke(learner, call, driver)
        self.witness.note(reply.get("error", ""))
        return reply

    def repair(self, exercise: str, source: str, solutions: list[str], parts: list[Json]) -> str:
        return repair(self.names, exercise, source, solutions, parts)

    def use_stand_ins(self, source: str, exercises: list[str]) -> list[str]:
        """Return which of the stand-ins that were in use until now were called."""
        return self.stand_ins.use(source, exercises)


# Bound here, so that a notebook which patches these modules does not cut itself off.
_dumps, _loads, _write = json.dumps, json.loads, os.write
