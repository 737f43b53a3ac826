"""The keys of values and choices, and the drawing of a value's data."""

import contextlib
import functools
import hashlib
import io
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from clements.authoring import source
from clements.authoring.declaration import Function, summary, where
from clements.authoring.inputs import encoded
from clements.authoring.kinds import Choice, Value
from clements.errors import ClementsError
from clements.judge.kinds import AnswerKey, WrongAnswer
from clements_student.answers import LIST, NUMBER, OPTION, WHOLE, AnswerForm, Unfit
from clements_student.values import Json, decode, encode

PUBLIC_SEED = 0
MAX_DRAWS = 40

Data = dict[str, Json]


def secret_rng(seed: int, *labels: object) -> np.random.Generator:
    """NumPy's own seeding can be run backward from the numbers drawn. A hash cannot."""
    digest = hashlib.sha256(repr((seed, *labels)).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))


def choice_key(choice: Choice) -> AnswerKey:
    form = AnswerForm(OPTION, tuple(option.name for option in choice.options))
    (right,) = (option.name for option in choice.options if not option.hint)
    wrong = [
        WrongAnswer("_".join(["chose", *item.name.split()]), item.name, item.hint)
        for item in choice.options
        if item.hint
    ]
    return AnswerKey(choice.name, choice.points, form, right, wrong, {}, "", [])


def value_key(value: Value, data: Data, earlier: list[str]) -> AnswerKey:
    form, right = _reference(value, data)
    wrong = [
        WrongAnswer(name, _answer(value, mistake, form, data), summary(mistake))
        for name, mistake in value.mistakes.items()
    ]
    experiment = source.as_answer(value.function, value.function, frozenset(earlier))
    uses = [name for name in earlier if name in source.names_in(experiment)]
    return AnswerKey(value.name, value.points, form, right, wrong, data, experiment, uses)


@dataclass(frozen=True)
class ValueData:
    """A value's data, with the reference's result on it, and the form which that sets."""

    data: Data
    form: AnswerForm
    right: Any


@functools.lru_cache(maxsize=64)
def drawn(value: Value, seed: int) -> ValueData:
    """Data on which the value is beyond doubt, and differs from the one on the public data."""
    assert value.draw
    place = f"{where(value.draw)}: in the data of `{value.name}`"
    public = None if seed == PUBLIC_SEED else drawn(value, PUBLIC_SEED).right
    flaws: Counter[str] = Counter()
    for attempt in range(MAX_DRAWS):
        call = value.draw(secret_rng(seed, value.name, attempt))
        arguments = encoded(call, value.function, None, place)
        if len(arguments) != len(value.variables):
            raise ClementsError(f"{place}, return call({', '.join(value.variables)}).")
        data = dict(zip(value.variables, arguments, strict=True))
        draw = ValueData(data, *_reference(value, data))
        flaw = _flaw(value, draw, public)
        if not flaw:
            return draw
        flaws[flaw] += 1
    raise ClementsError(f"{place}, none of {MAX_DRAWS} draws will do: {flaws.most_common(1)[0][0]}")


def _flaw(value: Value, draw: ValueData, public: Any) -> str:
    data, form, right = draw.data, draw.form, draw.right
    if public is not None and form.same(right, public):
        return "the value is that of the public data. Let `rng` change the data more."
    for name, mistake in value.mistakes.items():
        if form.same(right, _answer(value, mistake, form, data)):
            return f"the mistake `{name}` finds the right value. Draw data that exposes it."
    for name, alternative in value.alternatives.items():
        if not form.same(right, _answer(value, alternative, form, data)):
            return f"`{name}` should be right, and finds another value. Correct it, or avoid ties."
    return ""


def _run(function: Function, data: Data) -> Any:
    with contextlib.redirect_stdout(io.StringIO()):
        return function(*decode(list(data.values())))


def _reference(value: Value, data: Data) -> tuple[AnswerForm, Any]:
    """The form that the reference's result sets, and that result."""
    result = _run(value.function, data)
    place = f"{where(value.function)}: in `{value.name}`"
    kind = np.asarray(result).dtype.kind
    if value.among:
        form = AnswerForm(OPTION, value.among)
    elif kind not in "iuf":
        raise ClementsError(f"{place}, return a number or a list of numbers, or give among=[...].")
    elif kind == "f" and not value.within:
        raise ClementsError(f"{place}, say how near is right, as in Value(..., within=0.005).")
    else:
        single = NUMBER if value.within else WHOLE
        form = AnswerForm(LIST if np.ndim(result) else single, within=value.within)
    return form, _read(value, value.function, form, result)


def _answer(value: Value, function: Function, form: AnswerForm, data: Data) -> Any:
    return _read(value, function, form, _run(function, data))


def _read(value: Value, function: Function, form: AnswerForm, result: Any) -> Any:
    try:
        return form.read(encode(result))
    except Unfit as unfit:
        raise ClementsError(
            f"{where(function)}: in `{value.name}`, the result of `{function.__name__}` is no "
            f"possible answer. {unfit}"
        ) from None
