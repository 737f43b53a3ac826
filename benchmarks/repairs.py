"""How often real students' wrong programs get a place: python -m benchmarks.repairs FOLDER

FOLDER is `data` from data.zip in github.com/githubhuyang/refactory (Hu, Ahmed, Mechtaev, Leong and
Roychoudhury, ASE 2019). Each program goes through the real judge and the real search, confined.
`--every 10` takes each tenth program.
"""

import argparse
import ast
import contextlib
import random
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from clements.diagnosis.locating import with_places
from clements.judge.key import ExerciseKey, Key, PartKey
from clements.judge.notebook import Judge
from clements.judge.program import Given
from clements.limits import Limits
from clements.sandbox.host import Policy, Sandbox
from clements_student.cases import Case, Outcome, Rule
from clements_student.comparing import Tolerance
from clements_student.values import Fixture, encode

ALSO_RIGHT = 20
# That course let a function change its argument, as its own reference does.
ON_COPIES = Fixture(
    "on_copies",
    "def on_copies(function, *arguments):\n"
    "    return function(*[list(item) if type(item) is list else item for item in arguments])",
)


@dataclass
class Figures:
    """The counts for one question. `wrong` leaves out the programs that call a sorting function.

    A program is `placed` if every function of it that fails has a place. `passing` ones are wrong
    by the data's label and pass here, as when a tuple is returned for a list.
    """

    right: int = 0
    right_losing: list[str] = field(default_factory=list)
    wrong: int = 0
    passing: int = 0
    placed: int = 0
    search_seconds: float = 0


def measure(question: Path, every: int = 1) -> Figures:
    setup = "".join(path.read_text() for path in question.glob("code/global.py"))
    figures, limits = Figures(), Limits(check_seconds=0.25)
    with contextlib.closing(Sandbox(Policy(limits))) as sandbox:
        judge = Judge(sandbox, _key(question, setup), Given([setup or "pass"], [], [], {}))
        for path in sorted(question.glob("code/correct/*.py"))[::every]:
            figures.right += 1
            if not all(verdict.passed for verdict in judge([path.read_text()])):
                figures.right_losing.append(path.name)
        for path in sorted(question.glob("code/wrong/*.py"))[::every]:
            cells = [path.read_text()]
            if _sorts(cells[0]):
                continue
            verdicts, before = judge(cells), _cpu_seconds()
            failing = [one for one in with_places(judge, cells, verdicts) if not one.passed]
            figures.search_seconds += _cpu_seconds() - before
            figures.wrong += 1
            figures.passing += not failing
            figures.placed += bool(failing) and all(one.places for one in failing)
    return figures


def _key(question: Path, setup: str) -> Key:
    (reference,) = (path.read_text() for path in question.glob("code/reference/*.py"))
    right = random.Random(0).sample(sorted(question.glob("code/correct/*.py")), ALSO_RIGHT)
    tests = list(_tests(question, setup))
    names = [name for name in _functions(reference) if name in dict(tests)]
    exercises = []
    for index, name in enumerate(names):
        cases = [case for called, case in tests if called == name]
        solution, *others = (
            _with_helpers(text, name, names) for text in (reference, *map(Path.read_text, right))
        )
        parts = [PartKey("tests", "", 1, cases, [], cases)]
        exercises.append(
            ExerciseKey(name, solution, parts, {}, names[:index], frozenset(), tuple(others))
        )
    return Key(exercises, f"{setup}\n{reference}")


def _tests(question: Path, setup: str) -> Iterator[tuple[str, Case]]:
    steps = (step for step in ast.parse(setup).body if isinstance(step, ast.Assign))
    constants = {ast.unparse(step.targets[0]): step.value for step in steps}
    for path in sorted(question.glob("ans/input_*.txt")):
        call = ast.parse(path.read_text().strip(), mode="eval").body
        assert isinstance(call, ast.Call)
        arguments = [ast.literal_eval(constants.get(ast.unparse(arg), arg)) for arg in call.args]
        result = ast.literal_eval(path.with_name(path.name.replace("input", "output")).read_text())
        rule = Rule(Tolerance(), driver=ON_COPIES)
        yield ast.unparse(call.func), Case([*map(encode, arguments)], rule, Outcome(seen=result))


def _functions(source: str) -> dict[str, ast.FunctionDef]:
    return {node.name: node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)}


def _with_helpers(source: str, name: str, exercises: list[str]) -> str:
    functions, needed = _functions(source), [name]
    for current in needed:
        called = {node.id for node in ast.walk(functions[current]) if isinstance(node, ast.Name)}
        needed += sorted(called & functions.keys() - {*needed, *exercises})
    return "\n".join(ast.unparse(functions[each]) for each in reversed(needed))


def _sorts(source: str) -> bool:
    calls = (node.func for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call))
    return any(ast.unparse(call).rpartition(".")[2] in ("sort", "sorted") for call in calls)


def _cpu_seconds() -> float:
    """Of this process, the template, the launcher, and every child that has ended."""
    own = psutil.Process()
    return sum(sum(process.cpu_times()[:4]) for process in (own, *own.children(recursive=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--questions", nargs="+", type=int, default=[1, 2, 3, 4, 5])
    parser.add_argument("--every", type=int, default=1)
    options = parser.parse_args()
    for number in options.questions:
        found = measure(options.folder / f"question_{number}", options.every)
        print(
            f"Question {number}: {found.placed} of {found.wrong} wrong programs placed "
            f"({found.passing} pass here), {found.search_seconds / found.wrong:.2f} CPU s each. "
            f"{len(found.right_losing)} of {found.right} right ones lose points.",
            *found.right_losing,
            flush=True,
        )


if __name__ == "__main__":
    main()
