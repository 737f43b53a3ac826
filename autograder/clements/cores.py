"""The processor cores on which this process may run."""

import contextlib
import os
from collections.abc import Collection


def own_cores() -> list[int]:
    """The list is empty on a system that does not say."""
    return sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []


def available_cores() -> int:
    return len(own_cores()) or 1


def keep_to(cores: Collection[int]) -> None:
    """Its later forks do too. This only saves time, so a system that refuses is no fault."""
    if cores:
        with contextlib.suppress(OSError):
            os.sched_setaffinity(0, cores)
