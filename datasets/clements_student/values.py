"""Values as JSON, the only form in which they pass between a student's code and a check.

Whatever is not plain data arrives as an `Opaque` description, so no object of a student's
making ever takes part in a comparison.
"""

import binascii
import functools
import itertools
import math
import numbers
import sys
from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Any

import numpy as np

from clements_student import frames

Json = Any

MAX_BYTES = 5_000_000
BYTES_PER_ITEM = 10
AS_THEY_ARE = (type(None), float, bool)
NESTED = (dict, list)
NUMPY_NUMBERS = (np.floating, np.integer, np.bool_)


@dataclass(frozen=True)
class Opaque:
    """Takes the place of a value that is not plain data."""

    description: str

    def __repr__(self) -> str:
        return f"<{self.description}>"


@dataclass(frozen=True)
class Fixture:
    """A function of an assignment's author, with all the source that it needs."""

    name: str
    source: str

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return _define(self)(*args, **kwargs)

    def __repr__(self) -> str:
        return self.name


@functools.cache
def _define(fixture: Fixture) -> Callable[..., Any]:
    namespace: dict[str, Any] = {}
    exec(compile(fixture.source, f"<{fixture.name}>", "exec"), namespace)
    return namespace[fixture.name]


class NotData(ValueError):
    """A value has no faithful JSON form, or some JSON is the form of no value."""


def _describe(value: Any) -> Json:
    return {"opaque": f"{type(value).__name__} object"}


def encode(value: Any, other: Callable[[Any], Json] = _describe, compact: bool = False) -> Json:
    """Return `value` as JSON data. `other` encodes what is not plain data.

    With `compact`, lists of NumPy's numbers go as one array. That form is never stored.
    """
    try:
        return _Encoder(other, compact).walk(value)
    except (NotData, RecursionError, OverflowError):
        raise NotData(f"{type(value).__name__} far too large to be the answer") from None


class _Encoder:
    """Encodes one value, until it has used up its room. The commonest types are tested first."""

    def __init__(self, other: Callable[[Any], Json], compact: bool) -> None:
        self.other, self.compact, self.room = other, compact, MAX_BYTES

    def spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise NotData("far too large to be the answer")

    def array(self, item: np.ndarray, tag: str) -> Json:
        if item.dtype.kind not in "biuf":
            self.spend(item.size)
            plain = self.walk(item.tolist())
            return {"objects": plain} if tag == "array" else plain
        self.spend(item.nbytes)
        text = binascii.b2a_base64(item.tobytes(), newline=False).decode()
        return {tag: [item.dtype.str, list(item.shape), text]}

    def scalars(self, item: list[Any]) -> Json:
        """A list, or a list of equally long lists, of np.float64 or of np.int64. Or else None."""
        numbers, nested = item, bool(item) and type(item[0]) is list
        if nested:
            if set(map(type, item)) != {list} or set(map(len, item)) != {len(item[0])}:
                return None
            if len(item) * len(item[0]) * BYTES_PER_ITEM > self.room:
                return None
            numbers = list(itertools.chain.from_iterable(item))
        if set(map(type, numbers)) not in ({np.float64}, {np.int64}):
            return None
        self.spend(BYTES_PER_ITEM * (len(numbers) + len(item) * nested))
        return self.array(np.array(item), "scalars")

    def walk(self, item: Any) -> Json:
        self.spend(BYTES_PER_ITEM)
        if type(item) in AS_THEY_ARE:
            return item
        if isinstance(item, int) and item.bit_length() < 1000:
            return int(item)
        if isinstance(item, str):
            self.spend(len(item))
            return str(item)
        if isinstance(item, np.ndarray):
            return self.array(np.asarray(item), "array")
        walk = self.walk
        if isinstance(item, dict):
            return {"dict": [[walk(key), walk(part)] for key, part in item.items()]}
        if isinstance(item, list):
            return (self.compact and self.scalars(item)) or list(map(walk, item))
        if isinstance(item, tuple):
            return {"tuple": list(map(walk, item))}
        if isinstance(item, NUMPY_NUMBERS):
            return self.array(np.asarray(item), "scalar")
        match item:
            case range():
                return list(map(walk, item))
            case set() | frozenset():
                return {"set": list(map(walk, item))}
            case numbers.Real():
                return float(item)
            case np.random.Generator() if isinstance(item.bit_generator, np.random.PCG64):
                return {"rng": item.bit_generator.state, "seed": _seed_of(item)}
            case Fixture():
                return {"fixture": [item.name, item.source]}
            case functools.partial():
                return {"partial": [walk(item.func), walk(item.args), walk(item.keywords)]}
        if frames.is_table(item):
            return {"table": walk(frames.take_apart(item))}
        return self.other(item)


def decode(data: Json, fixtures: Container[Fixture] | None = None) -> Any:
    """Rebuild a value. Data from a student may name only the given `fixtures`."""
    try:
        return _decoded(data, fixtures)
    except Exception as error:
        raise NotData(type(error).__name__) from None


def _decoded(item: Json, fixtures: Container[Fixture] | None) -> Any:
    if isinstance(item, list):
        return [_decoded(part, fixtures) if type(part) in NESTED else part for part in item]
    if item is None or isinstance(item, (int, float, str)):
        return item
    if "array" in item:
        return _array(*item["array"])
    if "scalar" in item:
        return _array(*item["scalar"])[()]
    match item:
        case {"dict": list(pairs)}:
            return dict(_decoded(pairs, fixtures))
        case {"tuple": list(parts)}:
            return tuple(_decoded(parts, fixtures))
        case {"scalars": list(parts)}:
            block = _array(*parts)
            if block.size and block.itemsize == 8:  # Or a short text could fill the memory.
                return list(map(list, block) if block.ndim == 2 else block.ravel())
        case {"set": list(parts)}:
            return set(_decoded(parts, fixtures))
        case {"objects": body}:
            table = np.array(_decoded(body, fixtures), dtype=object)
            texts = all(isinstance(part, str) and len(part) < 100 for part in table.flat)
            return table.astype(str) if texts else table
        case {"table": list(parts)}:
            return frames.put_together(*_decoded(parts, fixtures))
        case {"opaque": str(description)}:
            return Opaque(description[:100])
        case {"rng": state}:
            rng = np.random.default_rng(int(item.get("seed") or 0))
            rng.bit_generator.state = state
            return rng
        case {"fixture": [str(name), str(source)]}:
            if fixtures is None or Fixture(name, source) in fixtures:
                return Fixture(name, source)
        case {"partial": list(parts)}:
            function, args, keywords = _decoded(parts, fixtures)
            return functools.partial(function, *args, **keywords)
    raise NotData("not the form of any value")


def _array(dtype: str, shape: list[int], text: str) -> np.ndarray:
    if not (isinstance(dtype, str) and dtype[1] in "biuf" and isinstance(shape, list)):
        raise NotData("not an array of numbers")
    return np.frombuffer(binascii.a2b_base64(text), dtype[:4]).reshape(shape).copy()


def _seed_of(rng: np.random.Generator) -> int | None:
    """The one number from which `default_rng` makes this generator as it stands, if any does."""
    seed = getattr(rng.bit_generator.seed_seq, "entropy", None)
    state = rng.bit_generator.state
    return seed if type(seed) is int and np.random.PCG64(seed).state == state else None


def show(value: Any, width: int = 600, exact: bool = False) -> str:
    """Write a value as a student would type it.

    Numbers are rounded and long values are cut short. With `exact`, nothing is: the text gives
    back the very value, where `np`, `pd`, `partial` and `rng_in_state` are defined.
    """
    most = sys.maxsize if exact else 200

    def walk(item: Any, depth: int) -> str:
        if depth > 8 and not exact:
            return "..."
        match item:
            case np.ndarray() if item.size > most:
                return f"<array of shape {item.shape}>"
            case np.ndarray() if item.size == 0:
                return f"np.empty({item.shape}, dtype='{item.dtype}')"
            case np.ndarray():
                usual = item.dtype in (float, int, bool) or item.dtype.kind not in "iuf"
                dtype = "" if usual else f", dtype=np.{item.dtype}"
                return f"np.array({walk(item.tolist(), depth + 1)}{dtype})"
            case np.number() | np.bool_() if exact:  # np.float64(1) / 0 does not raise.
                return f"np.{item.dtype}({walk(item.item(), depth + 1)})"
            case np.generic():
                return walk(item.item(), depth + 1)
            case float() if not math.isfinite(item):
                return repr(item).replace("inf", "np.inf").replace("nan", "np.nan")
            case float():
                return repr(item if exact else float(f"{item:.9g}"))
            case list() | tuple():
                inside = ", ".join(walk(part, depth + 1) for part in item[:most])
                comma = "," if len(item) == 1 else ""
                return f"[{inside}]" if isinstance(item, list) else f"({inside}{comma})"
            case dict():
                pairs = (f"{walk(k, depth + 1)}: {walk(v, depth + 1)}" for k, v in item.items())
                return "{" + ", ".join(pairs) + "}"
            case np.random.Generator():
                if (seed := _seed_of(item)) is not None:
                    return f"np.random.default_rng({seed})"
                return f"rng_in_state({item.bit_generator.state})" if exact else "rng"
            case functools.partial():
                parts = [walk(part, depth + 1) for part in (item.func, *item.args)]
                parts += [f"{key}={walk(v, depth + 1)}" for key, v in item.keywords.items()]
                return f"partial({', '.join(parts)})"
        return table(item, depth + 1) if frames.is_table(item) else repr(item)

    def table(item: Any, depth: int) -> str:
        kind = "Series" if item.ndim == 1 else "DataFrame"
        if item.size > most:
            return f"<{kind} of shape {item.shape}>"
        columns = frames.columns(item)
        values = [np.asarray(frames.plain_values(column), object).tolist() for column in columns]
        rows = frames.labels(item.index)
        index = "" if rows == list(range(len(rows))) else f", index={walk(rows, depth)}"
        if item.ndim == 1:
            dtype = f", dtype='{item.dtype}'" if exact else ""
            return f"pd.Series({walk(values[0], depth)}{index}{dtype})"
        names = frames.labels(item.columns)
        types = {name: str(column.dtype) for name, column in zip(names, columns, strict=True)}
        cast = f".astype({walk(types, depth)})" if exact else ""
        return f"pd.DataFrame({walk(dict(zip(names, values, strict=True)), depth)}{index}){cast}"

    text = walk(value, 0)
    return text if exact or len(text) <= width else text[:width] + " ..."
