"""Load an assignment's folder, and compute its key."""

import contextlib
import json
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from clements.authoring import copies, source
from clements.authoring.answer_keys import choice_key, drawn, value_key
from clements.authoring.challenge_keys import challenge_key
from clements.authoring.declaration import (
    Exercise,
    reference_path,
    run_file,
    summary,
)
from clements.authoring.kinds import Challenge, Choice, Declaration, Value, what_it_lacks
from clements.authoring.parts import PartCases
from clements.authoring.wording import model_answer
from clements.errors import ClementsError
from clements.judge.key import ExerciseKey, Key
from clements_student.values import Json

PACKAGE = Path(__file__).parents[1]
KIT = PACKAGE / "kit" if (PACKAGE / "kit").is_dir() else PACKAGE.parents[1] / "assignments"


def names_in(folder: Path) -> list[str]:
    return sorted(path.parent.name for path in folder.glob("*/checks.py"))


@contextlib.contextmanager
def blaming(*files: Path) -> Iterator[None]:
    """Report an exception by the line of the author's files that raised it."""
    try:
        yield
    except ClementsError:
        raise
    except SyntaxError as error:
        raise ClementsError(f"{error.filename}:{error.lineno}: {error.msg}.") from None
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        places = [f"{at.filename}:{at.lineno}" for at in frames if Path(at.filename) in files]
        place = places[-1] if places else files[0]
        cause = " ".join([str(error), *getattr(error, "__notes__", ())])
        if isinstance(error, TypeError) and frames[-1].name == "<module>":  # A wrong keyword.
            cause += f", in `{frames[-1].line}`. See docs/authoring.md."
        raise ClementsError(f"{place}: {type(error).__name__}: {cause}") from None


@dataclass(frozen=True)
class Assignment:
    """An assignment's folder, with the exercises of every kind that its checks.py declares."""

    folder: Path
    declared: list[Declaration]

    @classmethod
    def load(cls, folder: Path) -> "Assignment":
        checks = folder / "checks.py"
        if not checks.is_file():
            known = ", ".join(names_in(folder.parent)) or "none"
            raise ClementsError(f"There is no assignment {folder.name}. There are: {known}.")
        with blaming(checks, reference_path(folder)):
            found = vars(run_file(checks)).values()
        declared = list(dict.fromkeys(item for item in found if isinstance(item, Declaration)))
        if not declared:
            raise ClementsError(f"{checks} declares nothing. Write `name = Exercise(ref.name)`.")
        names = [exercise.name for exercise in declared]
        for exercise in declared:
            if lack := what_it_lacks(exercise):
                raise ClementsError(f"{checks}: `{exercise.name}` needs {lack}.")
            if names.count(exercise.name) > 1:
                raise ClementsError(f"{checks}: `{exercise.name}` is declared twice. Rename one.")
        return cls(folder, declared)

    @property
    def exercises(self) -> list[Exercise]:
        """The functions and classes, whose results are compared with the reference's."""
        return [item for item in self.declared if isinstance(item, Exercise)]

    @cached_property
    def parts(self) -> dict[str, list[PartCases]]:
        """By exercise. Kept, so that the public cases are made once for any number of seeds."""
        return {e.name: [PartCases(e, part) for part in e.parts] for e in self.exercises}

    @property
    def values(self) -> list[Value]:
        return [item for item in self.declared if isinstance(item, Value)]

    @property
    def mistake_count(self) -> int:
        """A choice's wrong options are its mistakes."""
        return sum(
            len(item.options) - 1 if isinstance(item, Choice) else len(item.mistakes)
            for item in self.declared
        )

    @property
    def reference(self) -> dict[str, Any]:
        """The names that solution.py defines."""
        return vars(run_file(reference_path(self.folder)))

    def blaming(self) -> contextlib.AbstractContextManager[None]:
        return blaming(self.folder / "checks.py", reference_path(self.folder))

    @property
    def name(self) -> str:
        return self.folder.name

    def course_seed(self) -> int:
        path = self.folder / "seed.txt"
        try:
            return int(path.read_text(), 16)
        except (OSError, ValueError):
            raise ClementsError(
                f"{path} is missing or damaged. Restore it, or delete it and run "
                f"`clements build {self.name}` to draw new hidden inputs for the whole class."
            ) from None

    def uses(self, exercise: Exercise | Value | Challenge) -> list[Exercise]:
        before = self.declared[: self.declared.index(exercise)]
        earlier = [item for item in before if isinstance(item, Exercise)]
        return [item for item in earlier if exercise.uses is None or item in exercise.uses]

    def solved(self, released: Json) -> list[str]:
        """The code cells of the released notebook, with the reference in place of each stub."""
        right = {exercise.name: model_answer(exercise) for exercise in self.declared}
        cells = [cell for cell in released["cells"] if cell["cell_type"] == "code"]
        return [right.get(cell["id"], cell["source"]) for cell in cells]

    def key(self, seed: int) -> Key:
        """The key of the functions and classes alone, which is quick to make."""
        exercises = []
        solution = reference_path(self.folder)
        with self.blaming():
            for exercise in self.exercises:
                exercises.append(
                    ExerciseKey(
                        exercise.name,
                        source.text(exercise.function),
                        [part.key(seed) for part in self.parts[exercise.name]],
                        {name: summary(wrong) for name, wrong in exercise.mistakes.items()},
                        [item.name for item in self.uses(exercise)],
                        copies.of_body(exercise),
                        self._also_right(exercise),
                    )
                )
        return Key(exercises, solution.read_text(encoding="utf-8"))

    def _also_right(self, exercise: Exercise) -> tuple[str, ...]:
        earlier = frozenset(item.name for item in self.exercises[: self.exercises.index(exercise)])
        variants = exercise.alternatives.values()
        return tuple(source.as_answer(item, exercise.function, earlier) for item in variants)

    def whole_key(self, seed: int, checks: str | bytes | None = None) -> Key:
        """The key of every kind. A value is found on the data in the released `checks`, if given.

        So it is the value of the data that students hold, whatever a new draw would give.
        """
        answers, challenges = [], []
        with self.blaming():
            for exercise in self.declared:
                if isinstance(exercise, Choice):
                    answers.append(choice_key(exercise))
                    continue
                earlier = [item.name for item in self.uses(exercise)]
                if isinstance(exercise, Value):
                    if checks:
                        data = self._released(exercise, checks)
                    else:
                        data = drawn(exercise, seed).data
                    answers.append(value_key(exercise, data, earlier))
                elif isinstance(exercise, Challenge):
                    known = copies.of_learner(exercise, earlier, KIT / self.name / "checks.py")
                    challenges.append(challenge_key(exercise, seed, earlier, known))
        order = [exercise.name for exercise in self.declared]
        return replace(self.key(seed), answers=answers, challenges=challenges, order=order)

    def _released(self, value: Value, checks: str | bytes) -> Json:
        data = json.loads(checks).get(value.name, {}).get("data", {})
        if len(data) != len(value.variables):
            raise ClementsError(
                f"checks.py and the release disagree on the data of `{value.name}`. "
                f"Run `clements build {self.name}`."
            )
        return data
