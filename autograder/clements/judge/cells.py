"""Run every cell of a notebook, as a kernel would, and collect the outputs."""

from collections.abc import Mapping, Sequence

from clements.errors import NeedsAttention
from clements.sandbox.host import Sandbox, Stopped
from clements_student.values import Json

MAX_FATAL_CELLS = 20


def run_cells(sandbox: Sandbox, cells: Sequence[str], files: Mapping[str, bytes]) -> list[Json]:
    """A cell that hangs or crashes fails alone: the others are run again without it.

    The outputs are as the child reported them, and still to be sanitized.
    """
    seconds = sandbox.policy.limits.cell_seconds
    fatal: dict[int, Json] = {}
    while len(fatal) <= MAX_FATAL_CELLS:
        outputs: list[Json] = []
        with sandbox.child(files) as child:
            try:
                for index, cell in enumerate(cells):
                    outputs.append(fatal.get(index) or child.ask("run_cell", [cell], seconds))
                return outputs
            except Stopped as stop:
                error = {"output_type": "error", "ename": "Stopped", "evalue": str(stop)}
                fatal[len(outputs)] = [error]
    raise NeedsAttention(f"More than {MAX_FATAL_CELLS} of its cells hang or crash Python.")
