"""ipykernel's own shell, run in this process. Only its sockets and its terminal are replaced."""

import asyncio
import builtins
import contextlib
import functools
import getpass
import os
import signal
import subprocess
import sys
from typing import Any, NoReturn

from ipykernel.compiler import XCachingCompiler
from ipykernel.zmqshell import ZMQInteractiveShell
from IPython.core.error import StdinNotImplementedError
from IPython.core.pylabtools import print_figure
from jupyter_client.session import Session
from matplotlib.figure import Figure
from traitlets.config import Config

from clements.sandbox.optional_imports import OptionalImports
from clements.sandbox.outputs import Outputs, Stream
from clements_student.values import Json

FIRST_FIGURE = """\
import matplotlib.pyplot as plt
plt.plot([0, 1], label='$x$'); plt.scatter([0], [1]); plt.legend(); plt.title('x')
del plt"""
REHEARSALS = 8  # Python rewrites a function for speed once it has been called this often.


class Shell:
    """Runs cells as a kernel does, and returns their outputs as data."""

    @classmethod
    @functools.cache
    def instance(cls) -> "Shell":
        return cls()

    def __init__(self) -> None:
        config = Config()
        config.HistoryManager.enabled = False
        config.InteractiveShell.xmode = "Minimal"  # A traceback would quote the hidden tests.
        ipython: Any = ZMQInteractiveShell.instance(config=config, compiler_class=XCachingCompiler)
        self._ipython = ipython
        self.names: dict[str, Any] = ipython.user_ns
        self._outputs = Outputs()
        self._complaints: list[str] = []
        self._owner = 0  # The process that the streams and the event loop belong to.
        self._draw = True

        session = Session()
        vars(session).update(msg=self._outputs.msg, send=self._outputs.send)
        ipython.displayhook.session = ipython.display_pub.session = session
        self._format = ipython.display_formatter.format
        ipython.display_formatter.format = self._format_for_marking
        ipython.system = self._run_command
        ipython.enable_gui = ipython.ask_exit = lambda *_: None
        builtins.input = getpass.getpass = _no_input

    def warm(self, draw: bool = False) -> None:
        """Pay once for all that a first cell, a first error and a first figure load."""
        descriptors, streams = (os.dup(1), os.dup(2)), (sys.stdout, sys.stderr)
        for cell in (
            "%matplotlib inline\n1",
            *["1 / 0", "pass"] * REHEARSALS,
            *[FIRST_FIGURE] * draw,
        ):
            self.run(cell, judged=not draw, remember=False)
        self._loop.close()
        self._owner = 0
        for number, saved in enumerate(descriptors, 1):
            os.dup2(saved, number)
            os.close(saved)
        sys.stdout, sys.stderr = streams

    def run(self, source: str, judged: bool, remember: bool = True) -> list[Json]:
        """A `judged` cell is run only for what it defines, and its outputs are not kept.

        Its figures are not rendered, which is most of their cost, and its imports are optional.
        """
        if self._owner != os.getpid():
            self._owner, self._loop = os.getpid(), asyncio.new_event_loop()
            asyncio.set_event_loop(self._loop)
            self._streams = Stream("stdout", 1, self._outputs), Stream("stderr", 2, self._outputs)
            sys.stdout, sys.stderr = self._streams
        self._outputs.begin_cell()
        self._draw = not judged
        self._ipython.ast_transformers = (
            [OptionalImports()] if judged and "import" in source else []
        )
        between_cells = signal.signal(signal.SIGINT, signal.default_int_handler)
        task = self._loop.create_task(self._execute(source, remember))
        try:
            error = self._loop.run_until_complete(task)
        except BaseException as interruption:
            task.cancel()
            error = interruption
        signal.signal(signal.SIGINT, between_cells)
        if self._owner != os.getpid():  # The cell forked, and this is the copy.
            os._exit(0)
        for stream in self._streams:
            with contextlib.suppress(OSError):
                stream.flush()
        name = type(error).__name__
        # As nbgrader does, record an error that the shell did not show, such as an unknown magic.
        if error is not None and all(shown.get("ename") != name for shown in self._outputs.kept):
            self._outputs.add_error(name, str(error))
        return self._outputs.kept

    async def _execute(self, source: str, remember: bool) -> BaseException | None:
        """As in ipykernel, every cell runs within the event loop."""
        ipython = self._ipython
        plain = None
        if "await" in source or "async" in source:
            with contextlib.suppress(Exception):  # Then `run_cell` reports what is wrong with it.
                plain = ipython.transform_cell(source)
        if plain and ipython.should_run_async(source, transformed_cell=plain):
            result = await ipython.run_cell_async(source, remember, transformed_cell=plain)
            ipython.events.trigger("post_execute")
            ipython.events.trigger("post_run_cell", result)
        else:
            result = ipython.run_cell(source, store_history=remember)
        before = result.error_before_exec
        return result.error_in_exec if before is None else before

    def _format_for_marking(self, value: Any, *args: Any, **keywords: Any) -> Any:
        """A figure always comes as PNG too: SVG and PDF can hold script, so they are not kept."""
        if not isinstance(value, Figure):
            return self._format(value, *args, **keywords)
        if not self._draw:
            return {"text/plain": repr(value)}, {}
        data, metadata = self._format(value, *args, **keywords)
        if "image/png" not in data and (picture := print_figure(value, "png", base64=True)):
            data["image/png"] = picture
        return data, metadata

    def _run_command(self, command: str) -> None:
        """A `!` line. IPython would use a terminal, but rights to those would reach the TA's."""
        if command.rstrip().endswith("&"):
            raise OSError("Background processes not supported.")
        with subprocess.Popen(
            self._ipython.var_expand(command, depth=1),
            shell=True,
            executable="/bin/bash",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            assert process.stdout
            ending = ""
            for line in process.stdout:
                text = line.decode(errors="replace")
                sys.stdout.write(text.replace("\n", "\r\n"))  # As a terminal does.
                ending = (ending + text)[-2000:]
        sys.stdout.flush()
        self.names["_exit_code"] = process.returncode
        if process.returncode:
            self._complaints.append(ending)

    def take_complaints(self) -> list[str]:
        """The last words of each `!` line that has failed. Failing raises no exception there."""
        complaints, self._complaints = self._complaints, []
        return complaints


def _no_input(*_: object, **__: object) -> NoReturn:
    raise StdinNotImplementedError(
        "raw_input was called, but this frontend does not support input requests."
    )
