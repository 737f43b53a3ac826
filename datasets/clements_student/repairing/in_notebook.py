"""The search as it runs in a student's own kernel: on public examples, by general edits alone."""

import contextlib
import inspect
import textwrap
import types
from collections.abc import Callable, Container, Sequence
from typing import Any

from clements_student.calling import names_used
from clements_student.cases import Case
from clements_student.repairing.bench import Bench
from clements_student.repairing.places import Place, places
from clements_student.repairing.program import UNSAFE_WORD, read
from clements_student.repairing.search import find_repair
from clements_student.repairing.sheltering import sheltered
from clements_student.trying import TookTooLong, time_limit

PATIENCE = 15  # More than in grading, where a whole class waits.
LONGEST_SEARCH = 6  # CPU seconds. The budget ends a search sooner, unless a callee hangs.


def find_places(
    function: Callable[..., Any], cases: Sequence[Case], exercises: Container[str]
) -> list[Place]:
    """Helpers that stand in the function's own cell are searched with it."""
    if not isinstance(function, types.FunctionType) or function.__name__ == "<lambda>":
        return []
    notebook, used = function.__globals__, sorted(names_used(function))
    helpers = [
        helper
        for helper in (notebook.get(name) for name in used if name not in exercises)
        if isinstance(helper, types.FunctionType)
        and helper.__code__.co_filename == function.__code__.co_filename
    ]
    try:
        sources = (inspect.getsource(item) for item in dict.fromkeys([*helpers, function]))
        listing = read("\n".join(map(textwrap.dedent, sources)))
    except OSError:
        return []
    if listing is None or listing.origins[-1].function != function.__name__:
        return []
    if any(map(UNSAFE_WORD.fullmatch, used)):
        return []
    with sheltered(), contextlib.suppress(TookTooLong), time_limit(LONGEST_SEARCH):
        bench = Bench(function.__name__, listing.program, notebook, cases)
        if repaired := find_repair(bench, listing.program, patience=PATIENCE):
            return places(listing, repaired)
    return []
