"""Cases that are run in one request, and their results.

A class gives few different results: the right ones, and those of its common mistakes. So a reply
that the judge has read before, byte for byte, is not read again. Every student's code still runs.
"""

import hashlib
import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from cachetools import LRUCache, cached

from clements.limits import MB
from clements_student.cases import Case, Outcome, Trial, failures
from clements_student.values import encode

REMEMBERED_TEXT = 10 * MB
OVERHEAD = 1000  # What remembering even an empty reply costs, in the same unit.


@dataclass(frozen=True)
class Results:
    """What a function did on one batch. Results are equal when the replies that told them were."""

    digest: str
    trials: list[Trial] = field(compare=False)
    size: int = field(default=0, compare=False)

    @cached_property
    def failures(self) -> list[Trial]:
        return failures(self.trials)

    @cached_property
    def stopped(self) -> bool:
        return any(outcome.stopped for _, outcome in self.trials)

    def __add__(self, other: "Results") -> "Results":
        return Results(f"{self.digest}+{other.digest}", self.trials + other.trials)


NOT_TRIED = Results("", [])


def deciding(hidden: Results, public: Results) -> Results:
    """What decides a part: its hidden results, and after them the public ones if only they fail."""
    return hidden + public if public.failures and not hidden.failures else hidden


@dataclass(frozen=True, eq=False)
class Batch:
    """Cases of one part, which share a time limit."""

    cases: Sequence[Case]

    @cached_property
    def request(self) -> bytes:
        driver = self.cases[0].rule.driver if self.cases else None
        return json.dumps([[case.call for case in self.cases], encode(driver)]).encode()

    def read(self, text: bytes) -> Results:
        """Trust nothing in the reply's text, which should be that of a list."""
        return _read(self, hashlib.sha256(text).hexdigest(), text)

    def stopped(self, cause: str) -> Results:
        return Results(cause, [(case, Outcome(stopped=cause)) for case in self.cases])


@cached(
    LRUCache(REMEMBERED_TEXT, getsizeof=lambda results: results.size + OVERHEAD),
    key=lambda batch, digest, text: (batch, digest),
    lock=threading.Lock(),
)
def _read(batch: Batch, digest: str, text: bytes) -> Results:
    try:
        replies = json.loads(text)
    except (ValueError, RecursionError):
        replies = None
    if not isinstance(replies, list) or len(replies) != len(batch.cases):
        replies = [None] * len(batch.cases)
    pairs = zip(batch.cases, replies, strict=True)
    trials = [(case, case.rule.read(reply, case.call)) for case, reply in pairs]
    return Results(digest, trials, len(text))
