"""An IPython shell that runs a cell as a kernel would, and returns its outputs as data."""

import base64
import contextlib
import io
import json
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from clements.limits import MB, Limits
from clements_student.values import Json

MAX_CELL_OUTPUT = 4 * MB


class _Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, shell: "Shell", name: str) -> None:
        self.shell, self.name, self.room = shell, name, shell.text_limit

    def write(self, text: str) -> int:
        if self.room > 0 and text:
            self.room -= len(text)
            outputs = self.shell.outputs
            if not (outputs and outputs[-1].get("name") == self.name):
                outputs.append({"output_type": "stream", "name": self.name, "text": ""})
            outputs[-1]["text"] += text[: self.shell.text_limit + 1]
        return len(text)


class _Publisher(DisplayPublisher):
    def publish(self, data: Any, *args: Any, **kwargs: Any) -> None:
        Shell.instance().show("display_data", data)

    def clear_output(self, wait: bool = False) -> None:
        Shell.instance().outputs.clear()


class _ResultHook(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        Shell.instance().show("execute_result", format_dict)


class Shell(InteractiveShell):
    text_limit = 0
    room = 0
    outputs: list[Json]

    def outputs_of(self, source: str) -> list[Json]:
        self.outputs, self.room = [], MAX_CELL_OUTPUT
        with (
            contextlib.redirect_stdout(_Stream(self, "stdout")),
            contextlib.redirect_stderr(_Stream(self, "stderr")),
        ):
            result = self.run_cell(source)
        if (error := result.error_before_exec or result.error_in_exec) is not None:
            name, message = type(error).__name__, str(error)[:1000]
            self.outputs.append({"output_type": "error", "ename": name, "evalue": message})
        return self.outputs

    def show(self, kind: str, formats: dict[str, Any]) -> None:
        data = {"text/plain": str(formats.get("text/plain", ""))[: self.text_limit + 1]}
        if png := formats.get("image/png"):
            data["image/png"] = png if isinstance(png, str) else base64.b64encode(png).decode()
        self.room -= len(json.dumps(data)) + 100
        if self.room > 0:
            self.outputs.append({"output_type": kind, "data": data})

    def showtraceback(self, *args: Any, **kwargs: Any) -> None:
        """A traceback would take 100 ms, and quote the hidden tests."""

    def showsyntaxerror(self, *args: Any, **kwargs: Any) -> None:
        pass

    def showindentationerror(self) -> None:
        pass

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def ask_exit(self) -> None:
        pass

    def init_virtualenv(self) -> None:
        pass


def warm(limits: Limits, draw: bool) -> None:
    """Make the shell, and pay once for all that a first cell and a first figure load."""
    config = Config()
    config.HistoryManager.enabled = False
    config.DisplayFormatter.active_types = ["text/plain", "image/png"]
    shell = Shell.instance(
        config=config, display_pub_class=_Publisher, displayhook_class=_ResultHook
    )
    shell.text_limit = limits.output_kb * 1000
    shell.outputs_of("%matplotlib inline\n1")
    if draw:
        shell.outputs_of(
            "import matplotlib.pyplot as plt\n"
            "plt.plot([0, 1], label='$x$'); plt.scatter([0], [1]); plt.legend(); plt.title('x')\n"
            "del plt"
        )
