"""Spare a command the slowest of nbgrader's imports, which it has no use for."""

import importlib
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

ARCHIVES = "setuptools.archive_util"


def skip_slow_imports() -> None:
    """Call this before nbgrader is imported."""
    # jsonschema imports this for a format that no notebook uses, and it takes 1.6 s.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    # nbgrader imports all of setuptools for these, which only its `zip_collect` calls.
    deferred = ModuleType(ARCHIVES)
    for name in ("unpack_archive", "unpack_tarfile", "unpack_zipfile"):
        setattr(deferred, name, _imported_when_called(name, deferred))
    sys.modules.setdefault(ARCHIVES, deferred)


def _imported_when_called(name: str, deferred: ModuleType) -> Callable[..., Any]:
    def call(*args: Any, **keywords: Any) -> Any:
        if sys.modules.get(ARCHIVES) is deferred:
            del sys.modules[ARCHIVES]
        return getattr(importlib.import_module(ARCHIVES), name)(*args, **keywords)

    return call
