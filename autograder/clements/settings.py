"""A course's `clements.toml`."""

import tomllib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from clements.errors import ClementsError
from clements.limits import Limits


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class AssignmentSettings(Section):
    written: Literal["graded", "ungraded"] = "graded"
    packages: tuple[str, ...] = ()


class Settings(Section):
    confine: bool = True
    limits: Limits = Limits()
    assignments: dict[str, AssignmentSettings] = {}

    @classmethod
    def read(cls, path: Path) -> "Settings":
        try:
            text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
            return cls.model_validate(tomllib.loads(text))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise ClementsError(f"{path} is not valid TOML in UTF-8: {error}.") from None
        except ValidationError as errors:
            first = errors.errors()[0]
            key = ".".join(map(str, first["loc"]))
            unknown = first["type"] in ("extra_forbidden", "unexpected_keyword_argument")
            cause = "there is no such setting" if unknown else first["msg"]
            raise ClementsError(f"{path}: {key}: {cause.removeprefix('Value error, ')}.") from None

    def assignment(self, name: str) -> AssignmentSettings:
        return self.assignments.get(name, AssignmentSettings())
