"""What the sandbox refused to a student's code, so that it is never taken for their mistake."""

import os
import re
import socket
import sys
from enum import StrEnum
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from clements_student.values import Json

MAX_REFUSALS = 10
ENGINE = str(Path(__file__).parents[1]) + os.sep


class Refusal(StrEnum):
    """A kind of thing that students' code cannot have. The value completes "Grading refused"."""

    NETWORK = "the network"
    FILE = "a file outside the assignment's folder"
    PACKAGE = "a package that it does not offer"
    MEMORY = "more memory than the limit"
    SPACE = "a file larger than the limit"
    OTHER = "something that confined code may not do"


# How a refusal reads when it ends in an exception, or in the message of a program.
SIGNS = {
    Refusal.NETWORK: r"name resolution|resolve host|service not known|Failed to connect to",
    Refusal.PACKAGE: r"No module named '\w+'|optional dependency|No matching distribution",
    Refusal.MEMORY: r"^[\w.]*MemoryError|Cannot allocate memory",
    Refusal.SPACE: r"File too large|File size limit exceeded",
    Refusal.FILE: r"Permission denied|No such file or directory: '\.\./",
    Refusal.OTHER: r"Operation not permitted|Function not implemented|Too many open files",
}
PATTERNS = {kind: re.compile(sign) for kind, sign in SIGNS.items()}


def recognize(message: str) -> Refusal | None:
    return next((kind for kind, sign in PATTERNS.items() if sign.search(message)), None)


def sentence(kind: Refusal, detail: str = "") -> str:
    return f"Grading refused {kind}" + (f" ({detail[:100]})." if detail else ".")


def read(reported: Json, with_details: bool) -> list[str]:
    """In the judge: a child's report as sentences. A detail is text of the student's choosing."""
    said = []
    for item in reported[:MAX_REFUSALS] if isinstance(reported, list) else ():
        match item:
            case [str(name), str(detail)] if name in Refusal.__members__:
                said.append(sentence(Refusal[name], detail if with_details else ""))
    return said


class Witness:
    """In the child: notices refusals as they happen, even those that the code then catches."""

    def __init__(self) -> None:
        # Tracebacks look for our own source too, and do well without it.
        self.expected = (str(Path.cwd()), ENGINE)
        self.seen: dict[Refusal, str] = {}

    def watch(self) -> None:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        sys.addaudithook(self._audit)

    def note(self, message: str) -> None:
        kind = recognize(message)
        if kind and not (kind is Refusal.OTHER and self.seen):  # That one was told more exactly.
            self.seen.setdefault(kind, "")

    def report(self) -> Json:
        seen, self.seen = self.seen, {}
        return [[kind.name, detail] for kind, detail in seen.items()]

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        """Landlock refuses a package with an error that no `except ImportError` would catch."""
        spec = PathFinder.find_spec(name, path, target)
        refused = spec and spec.has_location and _is_refused(spec.origin, os.O_RDONLY)
        if (refused or not (spec or path)) and _imported_by_notebook():
            self.seen.setdefault(Refusal.PACKAGE, name)
        if refused:
            raise ModuleNotFoundError(f"No module named {name!r} is offered in grading", name=name)
        return spec

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open":
            self._opening(args[0], args[2])
        elif event == "socket.getaddrinfo" or (
            event == "socket.__new__" and args[1] in (socket.AF_INET, socket.AF_INET6)
        ):
            self.seen.setdefault(Refusal.NETWORK, "")

    def _opening(self, file: object, flags: int) -> None:
        if not isinstance(file, str | os.PathLike) or flags & os.O_NOCTTY:
            return
        path = os.path.abspath(file)  # noqa: PTH100 - this runs for every file that is opened
        outside = isinstance(path, str) and not path.startswith(self.expected)
        if outside and _is_refused(path, flags & os.O_ACCMODE):
            self.seen.setdefault(Refusal.FILE, str(file))


def _is_refused(path: Any, mode: int) -> bool:
    try:
        os.close(os.open(path, mode | os.O_NONBLOCK | os.O_NOCTTY))  # The last marks it as ours.
    except (OSError, ValueError) as error:
        return isinstance(error, PermissionError)
    return False


def _imported_by_notebook() -> bool:
    """Libraries try optional packages all the time, and that is nobody's concern."""
    frame: Any = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("importlib", "_frozen")):
        frame = frame.f_back
    return frame.f_globals.get("__name__") == "__main__"
