"""Carry a learner from the child that ran its notebook to one that can read no dataset.

Only those two children pickle and unpickle it. To the judge between them it is opaque text.
"""

import base64
import functools
import io
import pickle
import random
from typing import Any

import cloudpickle
import numpy as np


class _Packer(cloudpickle.Pickler):
    """A pickler that also carries the notebook's functions under `functools.cache`."""

    def reducer_override(self, item: Any) -> Any:
        if hasattr(type(item), "cache_info") and getattr(item, "__module__", "") == "__main__":
            return _cached, (item.cache_parameters(),), item.__wrapped__, None, None, _fill
        return super().reducer_override(item)


def _cached(parameters: dict[str, Any]) -> Any:
    """A function under `functools.cache`. Its body comes later, since it may call itself."""

    def forward(*args: Any, **keywords: Any) -> Any:
        return cached.__wrapped__(*args, **keywords)

    cached = functools.lru_cache(**parameters)(forward)
    return cached


def _fill(cached: Any, function: Any) -> None:
    cached.__wrapped__ = function


def pack(learner: Any) -> str:
    """The learner, with the helpers and variables of the notebook that it uses."""
    file = io.BytesIO()
    _Packer(file).dump(learner)
    return base64.b64encode(file.getvalue()).decode()


def unpack(packed: str) -> Any:
    """From now on `default_rng()` repeats too, so a learner that is run again trains as before."""
    np.random.bit_generator.randbits = random.Random(0).getrandbits  # type: ignore[attr-defined]
    return pickle.loads(base64.b64decode(packed))
