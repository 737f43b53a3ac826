"""The outcome of `clements collect`."""

from dataclasses import dataclass, field

from clements.lms.layouts import Platform
from clements.lms.matching import Sender


@dataclass
class Collection:
    """What collecting did, by student id. `problems` are sentences for the instructor."""

    platform: Platform
    new: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    older: list[str] = field(default_factory=list)
    untimed: list[str] = field(default_factory=list)
    marked_late: list[str] = field(default_factory=list)
    unmatched: list[Sender] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
