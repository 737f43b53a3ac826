"""Control tasks: data on which a learner does as well as before, unless it brought answers along.

Twins. Each query moves by half of its distance to the nearest other query that has its label. A
case aged 61 with a BMI of 30, next to one aged 63 with 32, becomes a case aged 62 with 31, or 60
with 29. That is as easy to a learner, but it is nobody in the public data, so a table of answers is
no help.

Shuffled labels. The training rows then teach nothing, so what still scores came from outside.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from clements_student.frames import is_table
from clements_student.predictions import Task
from clements_student.values import decode, encode

FEWEST_QUERIES = 20
ROWS_AT_ONCE = 500
# A step toward the neighbor makes a query easier, which would mask a table. A step away makes it
# harder, which would accuse honest learners. With this share, the first twins lean to easy.
TOWARD = 0.7
LABEL_WEIGHT = 1e4  # Of a class, against one standard deviation of a column: it always decides.


def with_twins(task: Task, labels: Any, rng: np.random.Generator) -> tuple[Task, Task] | None:
    """Two tasks, in which each query moves in opposite directions.

    None unless the queries can be told: the last argument with a row for each prediction.
    """
    arguments, labels = decode(task.call), np.asarray(labels, dtype=object)
    if labels.shape != task.shape[:1] or labels.size < FEWEST_QUERIES:
        return None
    places = [at for at, item in enumerate(arguments) if _rows(item) == len(labels)]
    is_plain = all(isinstance(label, str | int | float | np.generic) for label in labels)
    if not (places and is_plain):
        return None
    queries = arguments[places[-1]]
    columns = _columns(queries)
    partner = _nearest_with_same_label(columns, labels, bool(task.among))
    steps = np.where(rng.random(len(labels)) < TOWARD, 0.5, -0.5)

    def moved_by(steps: np.ndarray) -> Task:
        moved = [_moved(column, partner, steps, rng) for column in columns]
        return _with_argument(task, places[-1], _rebuilt(queries, moved))

    return moved_by(steps), moved_by(-steps)


def with_shuffled_labels(task: Task, rng: np.random.Generator) -> Task | None:
    """None unless the labels can be told: a vector that is as long as the argument before it."""
    arguments = decode(task.call)
    for at, item in enumerate(arguments[1:], 1):
        if 0 < _rows(item) == _rows(arguments[at - 1]) and _is_vector(item):
            shuffled = rng.permutation(np.asarray(item))
            return _with_argument(task, at, _rebuilt(item, [shuffled]))
    return None


def _with_argument(task: Task, place: int, value: Any) -> Task:
    return replace(task, call=[*task.call[:place], encode(value), *task.call[place + 1 :]])


def _rows(argument: Any) -> int:
    """Of an array, a pandas table or a dict of columns. Anything else has none."""
    if isinstance(argument, dict):
        lengths = {_rows(item) if _is_vector(item) else 0 for item in argument.values()}
        return lengths.pop() if len(lengths) == 1 else 0
    has_rows = is_table(argument) or (isinstance(argument, np.ndarray) and argument.ndim)
    return len(argument) if has_rows else 0


def _is_vector(value: Any) -> bool:
    return getattr(value, "ndim", 0) == 1


def _columns(table: Any) -> list[np.ndarray]:
    if isinstance(table, dict):
        return [np.asarray(column) for column in table.values()]
    if is_table(table) and table.ndim == 2:
        return [column.to_numpy() for _, column in table.items()]
    return list(np.asarray(table).reshape(len(table), -1).T)


def _rebuilt(table: Any, columns: list[np.ndarray]) -> Any:
    """These columns in the form of `table`, with its names and types."""
    if isinstance(table, dict):
        return dict(zip(table, columns, strict=True))
    if not is_table(table):
        return np.column_stack(columns).reshape(table.shape)
    if table.ndim == 1:
        return type(table)(columns[0], table.index, table.dtype, table.name)
    new = type(table)(dict(enumerate(columns)), table.index).astype(dict(enumerate(table.dtypes)))
    return new.set_axis(table.columns, axis=1)


def _nearest_with_same_label(
    columns: list[np.ndarray], labels: np.ndarray, are_classes: bool
) -> np.ndarray:
    """For each row, the index of another. A label that is a quantity need only be near."""
    numbers = [_standardized(column) for column in columns if column.dtype.kind in "biuf"]
    ranks = np.unique(labels.astype(str) if are_classes else labels, return_inverse=True)[1]
    apart = ranks * LABEL_WEIGHT if are_classes else _standardized(ranks) * len(numbers) ** 0.5
    points = np.column_stack([*numbers, apart])
    lengths, nearest = (points**2).sum(axis=1), []
    for start in range(0, len(points), ROWS_AT_ONCE):
        distances = lengths - 2 * points[start : start + ROWS_AT_ONCE] @ points.T
        np.fill_diagonal(distances[:, start:], np.inf)
        nearest.append(distances.argmin(axis=1))
    partner = np.concatenate(nearest)
    alone = are_classes & (ranks[partner] != ranks)
    return np.where(alone, np.arange(len(partner)), partner)


def _standardized(column: np.ndarray) -> np.ndarray:
    """A gap counts as the mean."""
    known = np.isfinite(column)
    if not known.any() or not (spread := column[known].std()):
        return np.zeros(len(column))
    return np.where(known, (column - column[known].mean()) / spread, 0)


def _moved(
    column: np.ndarray, partner: np.ndarray, steps: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Words, gaps and the range stay. Whole numbers may be codes, so they get no new value."""
    if column.dtype.kind not in "iuf" or not (known := np.isfinite(column)).any():
        return column
    moved, values = column.astype(float), np.unique(column[known])
    moving = known & known[partner]
    new = moved[moving] + steps[moving] * (moved[partner[moving]] - moved[moving])
    new = new.clip(values[0], values[-1])
    if np.array_equal(values, values.round()):
        below, above = np.searchsorted(values, new, side="right") - 1, np.searchsorted(values, new)
        new = values[np.where(rng.random(len(new)) < 0.5, below, above)]
    moved[moving] = new
    return moved.astype(column.dtype)
