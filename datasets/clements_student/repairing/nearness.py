"""How near a wrong result is to the right one, from 0 to 1, so that a search has a slope."""

import math
import pickle
from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np

from clements_student.comparing import all_numbers

MOST_DIGITS = 20
LONGEST_LIST = 100


class Target:
    """An expected result. Being near says nothing of a lone label or position, so there it is 0."""

    def __init__(self, expected: Any) -> None:
        self.numbers = all_numbers(expected)
        self.has_fractions = bool((self.numbers != self.numbers.round()).any())
        self.traits = Counter[Any]() if self.has_fractions else _traits(expected)

    def in_digits(self, seen: Any) -> float:
        """By the number of binary digits to which its numbers are right."""
        if not self.has_fractions or len(got := all_numbers(seen)) != len(self.numbers):
            return 0
        error = np.abs(got - self.numbers).sum() / np.abs(self.numbers).sum()
        return min(int(-math.log2(error)), MOST_DIGITS) / MOST_DIGITS if 0 < error < 1 else 0

    def in_items(self, seen: Any) -> float:
        """By the items that two lists share, and the neighbors that these have.

        For [1, 2, 3], then, [3, 2, 1] is nearer than [3, 1], which is nearer than [].
        """
        if not self.traits:
            return 0
        traits = _traits(seen)
        return (traits & self.traits).total() / (traits | self.traits).total()


def _traits(value: Any) -> Counter[Any]:
    if not isinstance(value, list | tuple) or len(value) > LONGEST_LIST:
        return Counter()
    items = [pickle.dumps(item) for item in value]  # `repr` of nested lists may never end.
    pairs = list(pairwise([b"", *items, b""]))
    return Counter([*items, *pairs, *map(frozenset, pairs)])
