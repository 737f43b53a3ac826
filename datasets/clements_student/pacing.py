"""Keep a figure quick when a student's answers are plain loops."""

import math
import time
from collections.abc import Callable

FIGURE_SECONDS = 5.0
CLOCK_TICK = 0.02  # On Windows and in some containers, a shorter time may be measured as 0.


def affordable(work: Callable[[int], object], rows: int, times: int = 1, unit: str = "rows") -> int:
    """How many of `rows` a figure can use, if it does `work(n)` about `times` times.

    That is all of them for answers that use whole arrays. For slower ones it is fewer, and the
    student is told. The work is timed on growing sizes, and may grow as n or as n². `unit`
    says what n counts, such as "steps".
    """
    n, before, step = min(rows, 4), math.inf, 2
    while True:
        start = time.process_time()
        work(n)
        seconds = max(time.process_time() - start, CLOCK_TICK)
        grows = seconds > 1.5 * before  # If not, the time is that of getting started.
        if n == rows or times * seconds * (rows / n) ** 2 < FIGURE_SECONDS:
            break
        if grows and seconds > 0.2:
            break
        step = 8 if not grows and before < math.inf and seconds > 0.1 else 2
        n, before = min(rows, step * n), seconds
    power, total = 2 if seconds > step**1.5 * before else 1, times * seconds
    if total * (rows / n) ** power < FIGURE_SECONDS:
        return rows
    most = max(min(rows, 4), int(n * (0.6 * FIGURE_SECONDS / total) ** (1 / power)))
    print(
        f"To be quick with your code, this uses {most:,} of {rows:,} {unit}, so its numbers will "
        "differ from the text's. Code that works on whole arrays gets them all."
    )
    return most
