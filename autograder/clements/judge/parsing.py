"""Split cells into statements. That is done in a child, since it parses students' text."""

from clements.errors import NeedsAttention
from clements.sandbox.channel import Stopped
from clements.sandbox.host import Sandbox
from clements.sandbox.statements import Statement

MAX_UNPARSABLE_CELLS = 4
PARSE_SECONDS = 10


def statements_of(sandbox: Sandbox, cells: list[str]) -> list[list[Statement]]:
    """A cell that defeats the parser, even in a fresh child, has no statements."""
    unparsable = 0

    def parse(some: list[str], is_fresh: bool = True) -> list[list[Statement]]:
        nonlocal unparsable
        try:
            parsed = sandbox.parse(some, PARSE_SECONDS)
            return [[Statement(**fields) for fields in cell] for cell in parsed]
        except Stopped:
            if len(some) > 1 or not is_fresh:
                half = len(some) // 2
                return parse(some[:half]) + parse(some[half:])
            unparsable += 1
            if unparsable > MAX_UNPARSABLE_CELLS:
                raise NeedsAttention("Many of its cells are too large to parse.") from None
            return [[]]

    return parse(cells, is_fresh=False)
