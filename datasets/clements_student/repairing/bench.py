"""Run changed programs on an exercise's cases, quickly, and never for long."""

import contextlib
import copy
import pickle
import sys
import time
import types
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from clements_student.calling import changed
from clements_student.cases import Case
from clements_student.comparing import all_numbers, difference
from clements_student.repairing.edits import Scope
from clements_student.repairing.nearness import Target
from clements_student.repairing.program import Program, names_in, parameters
from clements_student.trying import try_case
from clements_student.values import decode

CRASHES, WRONG_FORM, WRONG_VALUE, PASSES = range(4)

PLAIN = (int, float, str, list, tuple, dict, set)
FILENAME = "<changed function>"
TURN = "next(_turns)"  # Put at the top of every loop and function, so that none runs forever.
FEWEST_TURNS, MOST_TURNS = 200, 50_000
LARGEST_INPUT = 1000
LONGEST_CALL = 0.05  # CPU seconds. Only for what turns do not bound, such as a list that doubles.


class Result(NamedTuple):
    """How well one call went.

    `nearness` ranks results of one level. For a crash it is the index of the line, counted from
    the end as in `program[-1]`. `ending` is a hash of the value, or of the type of the exception.
    """

    level: int
    nearness: float = 0
    ending: int = 0

    def beats(self, other: "Result") -> bool:
        return (self.level, self.nearness) > (other.level, other.nearness)


class Bench:
    """The function `name`, its cases, and the global names that its code can use.

    Only the light cases are in `cases`. `work` counts what has been done, in units of about one
    call, so that a search can stop at the same point on any machine. `is_plain` says that the
    function works on Python's own values, without arrays or a random generator.
    """

    def __init__(
        self, name: str, program: Program, outer: Mapping[str, Any], cases: Sequence[Case]
    ) -> None:
        self.name, self.work = name, 0.0
        self.all_cases = cases
        self.cases = [case for case in cases if is_light(case)]
        self.outer = outer
        self.names: dict[str, Any] = {"np": np, "print": lambda *args, **keywords: None}
        self.arguments = [pickle.dumps(decode(case.call)) for case in self.cases]
        self.targets = [Target(case.expected.seen) for case in self.cases]
        self._compared: dict[tuple[int, int], Result] = {}
        header = next(line for line in program if line.text.startswith(f"def {name}("))
        given = dict(zip(parameters(header), decode(cases[0].call), strict=False))
        arrays = tuple(key for key, value in given.items() if isinstance(value, np.ndarray))
        sized = tuple(key for key, value in given.items() if hasattr(value, "__len__"))
        if "np" in {name for line in program for name in names_in(line.text)[1]}:
            arrays = arrays or tuple(given)[:1]
        code = {key for key, value in outer.items() if not isinstance(value, np.ndarray)}
        self.scope = Scope(name, code | {"np"}, arrays, sized)
        self.is_plain = not arrays and all(isinstance(value, PLAIN) for value in given.values())
        self.limit = MOST_TURNS
        self._turns_taken = 0

    def allow_for(self, programs: Sequence[Program]) -> None:
        """Limit the turns to a few times what the hungriest of these takes, where it finishes."""
        most = 0
        for function in filter(None, map(self.define, programs)):
            for index in range(len(self.cases)):
                if self.run(function, index).level > CRASHES:
                    most = max(most, self._turns_taken)
        self.limit = min(MOST_TURNS, max(FEWEST_TURNS, 4 * most) if most else 10 * FEWEST_TURNS)
        self.work = 0

    def define(self, program: Program) -> Callable[..., Any] | None:
        """Each line goes on an odd line of the source, with room below it for a turn."""
        self.work += len(program) / 3
        source = "\n".join(
            f"{' ' * depth}{text}\n"
            + (f"{' ' * depth} {TURN}" if text.startswith(("for ", "while ", "def ")) else "")
            for depth, text in program
        )
        try:
            code = compile(source, FILENAME, "exec", dont_inherit=True)
            self._bring_names(code)
            namespace: dict[str, Any] = dict(self.names, _lines=len(program))
            exec(code, namespace)
        except Exception:
            return None
        return namespace.get(self.name)

    def _bring_names(self, code: types.CodeType) -> None:
        """Copy the globals that it uses, so that no changed program can spoil the notebook's."""
        for name in code.co_names:
            if name not in self.names and name in self.outer:
                value = self.outer[name]
                data = isinstance(value, list | dict | set | np.ndarray | np.random.Generator)
                self.names[name] = copy.deepcopy(value) if data else value
        for constant in code.co_consts:
            if isinstance(constant, types.CodeType):
                self._bring_names(constant)

    def _turns(self, limit: int) -> Iterator[None]:
        look_at, cpu = time.perf_counter() + LONGEST_CALL / 10, None
        for self._turns_taken in range(limit):
            if time.perf_counter() > look_at:  # Reading the CPU's clock is slower.
                cpu = cpu or time.process_time()
                if time.process_time() > cpu + LONGEST_CALL:
                    self.work += 2000
                    return
            yield

    def run(self, function: Callable[..., Any], index: int) -> Result:
        """A quick form of `try_case`, which skips the trip through JSON."""
        case, arguments = self.cases[index], pickle.loads(self.arguments[index])
        rule = case.rule
        function.__globals__["_turns"] = self._turns(self.limit)
        try:
            seen = rule.driver(function, *arguments) if rule.driver else function(*arguments)
        except (Exception, SystemExit) as error:
            trace, line = error.__traceback__, 1
            while trace:
                line = trace.tb_lineno if trace.tb_frame.f_code.co_filename == FILENAME else line
                trace = trace.tb_next
            from_end = (line - 1) // 2 - function.__globals__["_lines"]
            return Result(CRASHES, from_end, hash(type(error).__name__))
        finally:
            self.work += 1 + self._turns_taken / (12 if self.scope.arrays else 40)
        # Most edits give a result that another gave before, and comparing costs more than a call.
        ending = _fingerprint(seen)
        if not ending or (index, ending) not in self._compared:
            self._compared[index, ending] = Result(*self._compare(index, seen), ending)
        result = self._compared[index, ending]
        if result.level == PASSES and any(map(changed, arguments, case.call)):
            return Result(WRONG_VALUE, 1)
        return result

    def _compare(self, index: int, seen: Any) -> tuple[int, float]:
        case, target = self.cases[index], self.targets[index]
        self.work += 1
        try:
            if case.rule.view:
                seen = case.rule.view(seen, *pickle.loads(self.arguments[index]))
            wrong = difference(case.expected.seen, seen, case.rule.tolerance)
            if wrong is None:
                return PASSES, 0
            if shared := target.in_items(seen):
                return WRONG_VALUE, shared
            if wrong.kind == "The result is wrong.":
                return WRONG_VALUE, target.in_digits(seen)
        except Exception:
            pass
        return WRONG_FORM, 0

    def passes_each(self, function: Callable[..., Any], indices: list[int]) -> bool:
        """A case that fails moves to the front of `indices`, since it may fail the next too."""
        for index in indices:
            if self.run(function, index).level < PASSES:
                indices.insert(0, indices.pop(indices.index(index)))
                return False
        return True

    def passes(self, program: Program, cases: Sequence[Case]) -> bool:
        """Whether it is right on these cases, by the very comparison that a check makes."""
        function = self.define(program)
        if function is None:
            return False
        for case in cases:
            self.work += 3
            function.__globals__["_turns"] = self._turns(MOST_TURNS)
            if case.fault(try_case(function, case)):
                return False
        return True

    def lines_run(self, program: Program, indices: Sequence[int]) -> set[int]:
        """The positions of the lines that run for some of these cases."""
        function, before = self.define(program), sys.gettrace()
        reached: set[int] = set()
        if function is None:
            return reached

        def note(frame: types.FrameType, event: str, argument: Any) -> Any:
            if frame.f_code.co_filename != FILENAME:
                return None
            reached.add((frame.f_lineno - 1) // 2)
            return note

        sys.settrace(note)
        try:
            for index in indices:
                self.run(function, index)
        finally:
            sys.settrace(before)
        return reached


def _fingerprint(value: Any) -> int:
    try:
        return hash(pickle.dumps(value))
    except Exception:
        return 0


def is_light(case: Case) -> bool:
    """Whether a changed program can be risked on it: one stray axis turns n numbers into n²."""
    arguments = decode(case.call)
    counts = [abs(argument) for argument in arguments if type(argument) is int]
    sizes = [len(all_numbers(value)) for value in (*arguments, case.expected.returned)]
    has_generator = any(isinstance(argument, np.random.Generator) for argument in arguments)
    return max(sizes + counts * has_generator) <= LARGEST_INPUT


@contextlib.contextmanager
def silence() -> Iterator[None]:
    """Changed programs overflow and divide by zero all the time."""
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        yield
