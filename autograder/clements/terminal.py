"""What every command shows in the same way."""

from collections.abc import Iterable
from typing import TypeVar

import click

from clements.errors import CannotConfine

T = TypeVar("T")


def progress(items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    from tqdm import tqdm

    return tqdm(items, desc=label, total=total, leave=False, disable=None)


def say_unconfined(cause: CannotConfine) -> None:
    click.echo(
        f"This machine cannot confine code ({cause.args[0]}). No student wrote any of this, so it "
        "runs unconfined.",
        err=True,
    )
