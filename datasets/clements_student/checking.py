"""The public checks that students run in their notebooks."""

import contextlib
import functools
import io
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from clements_student import checks_file, form_checks, hub, progress
from clements_student.calling import cautions, names_used
from clements_student.cases import NOT_IMPLEMENTED, Case, Trial, failures
from clements_student.checks_file import PublicExercise
from clements_student.exceptions import RUN_ABOVE
from clements_student.explaining import Finding, explain
from clements_student.kernel import CheckFailed, Companion
from clements_student.mistakes import hints_for
from clements_student.repairing.in_notebook import find_places
from clements_student.repairing.places import Place, advice
from clements_student.trying import try_case, try_quietly
from clements_student.values import Json, decode

PATIENCE = 3  # A check waits this many times as long as the grader, for a slow laptop's sake.

_fill = functools.lru_cache(1000)(textwrap.fill)  # The grader tells a class the same few things.


def report(title: str, finding: Finding, hint: str) -> str:
    def row(label: str, text: str, width: int = 88) -> str:
        indent = " " * 17
        lines = [
            _fill(
                line, width, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
            )
            for line in text.split("\n")
        ]
        return f"  {label + ':':<15}" + "\n".join(lines).lstrip()

    lines = [_fill(f"✗ {title}: {finding.problem}", 88, subsequent_indent="  ")]
    lines += [textwrap.indent(finding.detail, "  ")] if finding.detail else []
    # Code is not wrapped, and a block of it is indented evenly, so that it can be pasted.
    for label, text in finding.example:
        block = f"  {label}:\n{textwrap.indent(text, '      ')}"
        lines.append(block if "\n" in text else row(label, text, 10**6))
    lines += [row("Hint", hint)] if hint else []
    return "\n".join(lines)


class Checks:
    """`check = Checks("name", globals())`, then `check("exercise", "part")`."""

    def __init__(self, assignment: str, notebook: dict[str, Any]) -> None:
        self.assignment, self.notebook = assignment, notebook
        self.path = Path(f"{assignment}.checks.json")
        if not self.path.is_file():
            raise _missing(self.path.name)
        self.path = self.fetched = self.path.resolve()
        self._searches: dict[str, tuple[tuple[Any, ...], list[Place]]] = {}
        self._follow_release(in_full=True)
        self.companion = None
        if get_ipython := notebook.get("get_ipython"):
            self.companion = Companion(get_ipython(), lambda: self.entries)
            self.companion.install()

    @functools.cached_property
    def entries(self) -> dict[str, Json]:
        try:
            return checks_file.read(self.path)
        except FileNotFoundError:
            raise _missing(self.path.name) from None
        except ValueError:
            raise CheckFailed(f"{self.path} is damaged. Get a fresh copy of it.") from None

    def __call__(self, exercise: str, part: str) -> None:
        self._follow_release()
        title = f"{exercise}, {part.replace('_', ' ')}"
        if part not in self.entries.get(exercise, {}).get("parts", ()):
            raise CheckFailed(
                f"✗ {title}: {self.path.name} has no such check. Get the notebook and that file "
                "from the same release."
            )
        if "kind" in self.entries[exercise]:
            found = self._check_form(exercise)
            if isinstance(found, Finding):
                raise CheckFailed(report(exercise, found, ""))
            print(f"✓ {exercise}: {found}")
            return
        function = self.notebook.get(exercise)
        if not callable(function):
            raise CheckFailed(
                f"✗ {title}: `{exercise}` is not a function just now. Give no variable that name, "
                f"and {RUN_ABOVE}."
            )
        known = self._exercise(exercise)
        for caution in cautions(function, known.packages):
            print(f"! {exercise}: {caution}")
        index = [item.name for item in known.parts].index(part)
        trials = self._try(known, index)
        finding = explain(exercise, trials)
        if finding is None:
            print(f"✓ {title}: right on {len(trials)} public example{'s' * (len(trials) > 1)}.")
            return
        case, outcome = failures(trials)[0]
        if outcome.stopped:
            raise CheckFailed(report(title, finding, self._places(known)))
        printed, called = self._watch(exercise, case)
        if printed:
            finding = replace(finding, example=[*finding.example, ("It printed", printed)])
        raise CheckFailed(report(title, finding, self._hint(known, index, called))) from None

    def data(self, exercise: str) -> Any:
        """The data of a value, or the public example of a challenge. Several items are a tuple."""
        self._follow_release()
        entry = self.entries.get(exercise, {})
        arguments = (
            entry["example"]["call"] if "example" in entry else entry.get("data", {}).values()
        )
        if not (found := decode(list(arguments))):
            raise CheckFailed(f"{self.path.name} has no data for `{exercise}`.")
        return found[0] if len(found) == 1 else tuple(found)

    def _check_form(self, name: str) -> Finding | str:
        entry = self.entries[name]
        if entry["kind"] == "challenge":
            return form_checks.check_learner(name, entry, self.notebook, PATIENCE)
        return form_checks.check_answer(name, entry, self.notebook)

    def stop_if_slow(self) -> None:
        """As the first line of a figure's cell, stop that cell before it takes ten seconds."""
        if self.companion:
            self.companion.stop_if_slow()

    def summary(self) -> None:
        """Print what passes, what fails and what is blank, with the points."""
        self._follow_release(in_full=True)
        rows = [row for name in self.entries for row in self._rows(name)]
        written = progress.written_answers(self.assignment, self.notebook)
        print(progress.table(rows + (written or [])))
        if written is None:
            print(progress.NOT_FOUND)

    def _follow_release(self, in_full: bool = False) -> None:
        """On a hub, staff may correct the checks while the kernel runs."""
        if released := hub.released(self.assignment, self.fetched, in_full):
            self.path = released
            vars(self).pop("entries", None)

    def _rows(self, name: str) -> Iterator[progress.Row]:
        if "kind" in (entry := self.entries[name]):
            value = self.notebook.get(name, ...)
            points = sum(part["points"] for part in entry["parts"].values())
            if isinstance(self._check_form(name), str):
                yield progress.Row(name, "answered", points)
            else:
                yield progress.Row(
                    name, "blank" if value is ... or _is_stub(value) else "fails", points
                )
            return
        known = self._exercise(name)
        for index, part in enumerate(known.parts):
            state: progress.State = "blank"
            if callable(self.notebook.get(name)):
                finding = explain(name, self._try(known, index))
                if finding is None:
                    state = "passes"
                elif finding.problem != NOT_IMPLEMENTED or not _is_stub(self.notebook[name]):
                    state = "fails"
            yield progress.Row(f"{name}, {part.name.replace('_', ' ')}", state, part.points or 0)

    def _exercise(self, name: str) -> PublicExercise:
        return PublicExercise.from_json(name, self.entries[name])

    def _try(self, known: PublicExercise, part: int) -> list[Trial]:
        function = self.notebook[known.name]
        return try_quietly(function, known.parts[part].cases, PATIENCE * known.seconds)

    def _try_all(self, known: PublicExercise) -> list[list[Trial]]:
        """One hang is enough: the parts after it are left untried."""
        parts: list[list[Trial]] = [[] for _ in known.parts]
        for index, trials in enumerate(parts):
            trials += self._try(known, index)
            if trials[-1][1].stopped:
                break
        return parts

    def _watch(self, exercise: str, case: Case) -> tuple[str, list[str]]:
        """Repeat a failing call, to see what it prints and which other exercises it calls."""
        function, called = self.notebook[exercise], set()
        others = {
            name: self.notebook[name]
            for name in names_used(function) & self.entries.keys() - {exercise}
            if callable(self.notebook.get(name)) and "kind" not in self.entries[name]
        }

        def noting(name: str) -> Callable[..., Any]:
            def call(*args: Any, **keywords: Any) -> Any:
                called.add(name)
                return others[name](*args, **keywords)

            return others[name] if isinstance(others[name], type) else call

        called.update(name for name in others if isinstance(others[name], type))
        self.notebook.update({name: noting(name) for name in others})
        try:
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                try_case(function, case)
        finally:
            self.notebook.update(others)
        text = printed.getvalue().strip()
        text = text if len(text) < 1500 else f"{text[:1500]} ..."
        return text, [name for name in self.entries if name in called]

    def _hint(self, known: PublicExercise, index: int, called: list[str]) -> str:
        """`called` are the other exercises that the failing call reached."""
        if _is_stub(self.notebook[known.name]):
            return ""
        parts = self._try_all(known)
        own = hints_for(parts, known.hints, [part.about for part in known.parts])[index]
        suspects = []
        for other in called:
            if _is_stub(self.notebook[other]):
                return f"It calls `{other}`, which is not written yet. Write that first."
            failing = [bool(failures(trials)) for trials in self._try_all(self._exercise(other))]
            # If the other is wrong on ordinary inputs, and so is this, no result here says anything
            # of this function's own code. If not, the other is only one more suspect.
            if failing[0] and failures(parts[0]):
                return f"It calls `{other}`, which fails a check of its own. Fix that first."
            if any(failing):
                suspects.append(f"It calls `{other}`, which fails a check too, and may be why.")
        lines = [own.text, *suspects]
        if not own.mistakes and (not suspects or failures(parts[0])):
            lines.append(self._places(known))
        return "\n".join(filter(None, lines))

    def _places(self, known: PublicExercise) -> str:
        """The parts of an exercise share one search, until a cell defines some function anew."""
        function = self.notebook[known.name]
        state = function, *(self.notebook.get(name) for name in sorted(names_used(function)))
        searched, found = self._searches.get(known.name, ((), []))
        if list(map(id, searched)) != list(map(id, state)):
            cases = [case for part in known.parts for case in part.cases]
            found = find_places(function, cases, self.entries)
            self._searches[known.name] = state, found
        return advice(found)


def _missing(filename: str) -> CheckFailed:
    try:
        folder = str(Path.cwd())
    except FileNotFoundError:
        folder = "the folder that Python was started in"
    return CheckFailed(
        f"{filename} is not in {folder}. It came with this notebook: keep the two in one folder, "
        "with the data folder if there is one, then run all the cells again.\nIf you have moved "
        "the notebook, a restart is not enough: choose Kernel → Shut Down Kernel, then close the "
        "notebook and open it again."
    )


def _is_stub(function: Any) -> bool:
    """Whether it, or one of its methods, still has the line that it was released with."""
    members = vars(function).values() if isinstance(function, type) else [function]
    codes = (getattr(member, "__code__", None) for member in members)
    return any(code and "NotImplementedError" in code.co_names for code in codes)
