"""General changes within one line: the slips that anyone makes, undone."""

import ast
import builtins
import functools
import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import combinations, pairwise, permutations

from clements_student.repairing.program import parsed, replaced


class Kind(IntEnum):
    """What kind of thing a change is to. Those that come first are tried first."""

    COMPARISON = 1
    AXIS = 2
    FUNCTION = 3
    OPERATOR = 4
    SIGN = 5
    RANGE = 6
    INDEX = 7
    NUMBER = 8
    NAME = 9
    ORDER = 10
    TYPE = 11
    CONDITION = 12
    TERM = 13
    SHAPE = 14
    CASE = 15
    SCALE = 16
    STEP = 17


COMPARISONS = [("<", "<=", ">", ">=", "==", "!="), ("in", "not in"), ("is", "==", "is not")]
OPERATORS = {
    **{"+": "- *", "-": "+", "*": "/ @ + **", "/": "* //", "//": "/ %", "@": "*", "**": "*"},
    **{"%": "//", "&": "|", "|": "&", "^": "**"},
}
FUNCTIONS = [
    group.split()
    for group in (
        *("sum mean", "mean median", "sum prod", "sum cumsum", "sum len", "std var", "any all"),
        *("min max", "argmin argmax", "min argmin", "max argmax", "minimum maximum"),
        *("max maximum", "min minimum", "sort argsort", "log log2 log10", "log exp", "log log1p"),
        *("floor ceil round", "int round float", "zeros ones", "zeros_like ones_like"),
        *("empty zeros", "inv pinv", "dot multiply outer", "abs square sqrt", "hstack vstack"),
        *("hstack column_stack", "append extend", "remove pop", "index count", "list tuple"),
        *("split array_split", "shuffle permutation", "logical_and logical_or", "sort reverse"),
    )
]
ALONG_AN_AXIS = {
    *("sum", "mean", "std", "var", "min", "max", "argmin", "argmax", "any", "all", "prod", "norm"),
    *("sort", "argsort", "median", "cumsum", "count_nonzero", "concatenate", "average"),
}
OPTIONS = {
    "argsort": [("kind='stable'", Kind.ORDER)],
    "sort": [("reverse=True", Kind.ORDER)],
    "sorted": [("reverse=True", Kind.ORDER)],
    "cov": [("bias=True", Kind.SCALE), ("rowvar=False", Kind.AXIS)],
    "choice": [("replace=False", Kind.FUNCTION)],
    **{
        name: [("dtype=float", Kind.TYPE)]
        for name in ("zeros_like", "ones_like", "empty_like", "full_like", "array", "asarray")
    },
}

Change = tuple[ast.expr, str, Kind]  # A part of the line, and the code to put there.


@functools.lru_cache(2000)
def variants(text: str, names: tuple[str, ...], arrays: tuple[str, ...]) -> dict[str, Kind]:
    """Each changed form of a line.

    `names` are the variables that it could use. `arrays` are the parameters that hold NumPy arrays:
    with none, no change that needs NumPy is made.
    """
    found: dict[str, Kind] = {}
    for node, code, kind in sorted(_Changes(text, names, arrays).each(), key=lambda c: c[2]):
        found.setdefault(replaced(text, node, code), kind)
    found.pop(text, None)
    return found


class _Changes:
    """The changes to one line. Brackets are put around all that is moved, needed or not."""

    def __init__(self, line: str, names: tuple[str, ...], arrays: tuple[str, ...]) -> None:
        self.line, self.names, self.arrays = line.encode(), names, arrays
        self.statement = parsed(line)

    def text(self, node: ast.expr | ast.keyword) -> str:
        return self.line[node.col_offset : node.end_col_offset].decode()

    def whole(self, node: ast.expr) -> str:
        simple = isinstance(node, ast.Name | ast.Call | ast.Subscript | ast.Attribute)
        return self.text(node) if simple else f"({self.text(node)})"

    def between(self, left: ast.expr, right: ast.expr) -> str:
        return self.line[left.end_col_offset : right.col_offset].decode().strip("() ")

    def each(self) -> Iterator[Change]:
        for node in ast.walk(self.statement):
            yield from self.within(node)
        match self.statement:
            case ast.If(test=test) | ast.While(test=test):
                yield test, f"not {self.whole(test)}", Kind.CONDITION
            case ast.For(iter=over):
                yield from self.loop(over)
            case ast.Return(value=value) | ast.Assign(value=value) | ast.AugAssign(value=value):
                for item in value.elts if isinstance(value, ast.Tuple) else filter(None, [value]):
                    yield from self.result(item)

    def within(self, node: ast.AST) -> Iterator[Change]:
        match node:
            case ast.Compare():
                yield from self.comparison(node)
            case ast.BinOp():
                yield from self.arithmetic(node)
            case ast.Call():
                yield from self.call(node)
            case ast.Subscript():
                yield from self.subscript(node)
            case ast.Constant():
                yield from self.constant(node)
            case ast.BoolOp(op=op, values=values):
                parts = [self.whole(value) for value in values]
                same, other = (" and ", " or ") if isinstance(op, ast.And) else (" or ", " and ")
                yield node, f"({other.join(parts)})", Kind.CONDITION
                for rest in [*combinations(parts, len(parts) - 1), parts[::-1]]:
                    yield node, f"({same.join(rest)})", Kind.CONDITION
            case ast.UnaryOp(op=op, operand=operand):
                kind = Kind.SIGN if isinstance(op, ast.USub) else Kind.CONDITION
                yield node, self.whole(operand), kind
            case ast.IfExp(test=test):
                yield test, f"not {self.whole(test)}", Kind.CONDITION
            case ast.Name(id=name) if name in self.names:
                yield from ((node, other, Kind.NAME) for other in self.names)
            case ast.Attribute(value=value, attr="T"):
                yield node, self.whole(value), Kind.SHAPE
            case ast.Attribute(value=value, attr="size"):
                yield node, f"len({self.text(value)})", Kind.SCALE
            case ast.Tuple(elts=[item]):
                yield node, self.whole(item), Kind.SHAPE
                yield node, f"[{self.text(item)}]", Kind.SHAPE
            case ast.Tuple(elts=items) if len(items) <= 4:
                form = "({})" if self.text(node).startswith("(") else "{}"
                for order in permutations(map(self.text, items)):
                    yield node, form.format(", ".join(order)), Kind.ORDER
            case ast.List(elts=[item]):
                yield node, self.whole(item), Kind.SHAPE
                yield node, "[]", Kind.NUMBER
            case ast.comprehension(iter=over):
                yield from self.loop(over)

    def comparison(self, node: ast.Compare) -> Iterator[Change]:
        sides = [node.left, *node.comparators]
        words = [self.whole(node.left)]
        for left, right in pairwise(sides):
            words += [self.between(left, right), self.whole(right)]
        for at in range(1, len(words), 2):
            for other in (op for group in COMPARISONS if words[at] in group for op in group):
                yield node, " ".join([*words[:at], other, *words[at + 1 :]]), Kind.COMPARISON
        if len(sides) == 2:
            for at in (0, 1):
                both = [f"{self.whole(side)}[{at}]" for side in sides]
                yield node, f" {words[1]} ".join(both), Kind.INDEX
                yield from ((s, text, Kind.INDEX) for s, text in zip(sides, both, strict=True))
            yield from self.off_by_one(sides[1], Kind.COMPARISON)

    def arithmetic(self, node: ast.BinOp) -> Iterator[Change]:
        left, right = self.whole(node.left), self.whole(node.right)
        op = self.between(node.left, node.right)
        for other in OPERATORS.get(op, "").split():
            if other != "**" or right == "(2)":  # Any other power could take forever.
                yield node, f"({left} {other} {right})", Kind.OPERATOR
        if op != "**":
            yield node, f"({right} {op} {left})", Kind.ORDER
        yield node, left, Kind.TERM
        yield node, right, Kind.TERM
        if op in "+-" and not self.arrays:
            yield node.right, f"[{right}]", Kind.SHAPE
        if not self.arrays:
            return
        if isinstance(inner := node.right, ast.BinOp):  # a - b / c, for (a - b) / c.
            one, two = self.whole(inner.left), self.whole(inner.right)
            second = self.between(inner.left, inner.right)
            yield node, f"(({left} {op} {one}) {second} {two})", Kind.ORDER
        if isinstance(inner := node.left, ast.BinOp):  # a / b * c, for a / (b * c).
            one, two = self.whole(inner.left), self.whole(inner.right)
            first = self.between(inner.left, inner.right)
            yield node, f"({one} {first} ({two} {op} {right}))", Kind.ORDER
        for side in (node.left, node.right):
            if not isinstance(side, ast.Constant):
                text = self.whole(side)
                yield side, f"{text}.T" if op == "@" else f"{text}[:, None]", Kind.SHAPE
                if op in "+-":
                    yield from self.scaled(side)
        if op == "/":
            yield node.right, f"np.where({right} == 0, 1, {right})", Kind.CASE

    def call(self, node: ast.Call) -> Iterator[Change]:
        function, arguments = self.text(node.func), [self.text(item) for item in node.args]
        owner, dot, name = function.rpartition(".")
        keywords = {item.arg: self.text(item) for item in node.keywords}

        def called(arguments: list[str], keywords: dict[str | None, str]) -> str:
            return f"{function}({', '.join([*arguments, *keywords.values()])})"

        for other in (other for group in FUNCTIONS if name in group for other in group):
            prefix = owner + dot if dot or hasattr(builtins, other) else "np."
            yield node.func, prefix + other, Kind.FUNCTION
        if self.arrays and owner in ("", "math") and name in ("exp", "log", "sqrt", "log2"):
            yield node.func, f"np.{name}", Kind.FUNCTION
        if self.arrays and function in ("max", "min") and len(arguments) == 2:
            yield node.func, f"np.{name}imum", Kind.FUNCTION
        if name == "solve":
            yield node, f"np.linalg.lstsq({', '.join(arguments)})[0]", Kind.FUNCTION
        if name in ALONG_AN_AXIS and self.arrays:
            for axis in ("axis=0", "axis=1", "axis=-1"):
                yield node, called(arguments, keywords | {"axis": axis}), Kind.AXIS
            yield node, called(arguments, keywords | {"keepdims": "keepdims=True"}), Kind.SHAPE
        for option, kind in OPTIONS.get(name, ()):
            yield node, called(arguments, keywords | {option.partition("=")[0]: option}), kind
        for key in keywords:
            rest = {other: text for other, text in keywords.items() if other != key}
            kinds = {"axis": Kind.AXIS, "dtype": Kind.TYPE, "ddof": Kind.SCALE}
            yield node, called(arguments, rest), kinds.get(str(key), Kind.FUNCTION)
        for one, two in combinations(range(min(len(arguments), 4)), 2):
            swapped = list(arguments)
            swapped[one], swapped[two] = swapped[two], swapped[one]
            yield node, called(swapped, keywords), Kind.ORDER
        if node.args:
            yield node, self.whole(node.args[0]), Kind.FUNCTION
        if dot and owner not in ("np", "math", "np.linalg"):
            yield node, owner, Kind.FUNCTION
        if name in ("range", "arange"):
            yield from self.bounds(node)
        elif name in ("exp", "argsort", "log", "sqrt") and node.args:
            inner = self.whole(node.args[0])
            yield node.args[0], f"-{inner}", Kind.SIGN
            if name == "sqrt" and self.arrays:
                yield node.args[0], f"np.maximum({inner}, 0)", Kind.CASE
        elif name in ("sum", "mean") and self.arrays and node.args:
            yield node.args[0], f"{self.whole(node.args[0])} ** 2", Kind.STEP
            yield node.args[0], f"np.abs({arguments[0]})", Kind.STEP
        elif name == "append" and node.args:
            yield from self.result(node.args[0])

    def bounds(self, node: ast.Call) -> Iterator[Change]:
        for bound in node.args[:2]:
            yield from self.off_by_one(bound, Kind.RANGE)
            if isinstance(bound, ast.Name):
                yield bound, f"len({bound.id})", Kind.RANGE
        if node.args:
            stop = self.text(node.args[min(1, len(node.args) - 1)])
            for start in ("0", "1", *(f"{name} + 1" for name in self.names)):
                yield node, f"{self.text(node.func)}({start}, {stop})", Kind.RANGE

    def loop(self, over: ast.expr) -> Iterator[Change]:
        text = self.text(over)
        for form in ("range({})", "range(len({}))", "enumerate({})", "list({})"):
            yield over, form.format(text), Kind.RANGE
        if self.arrays or "set(" in text:  # Sorting a plain list may be the whole exercise.
            yield over, f"sorted({text})", Kind.RANGE
        yield over, f"list({text})[::-1]", Kind.RANGE
        for name in self.names:
            yield over, name, Kind.RANGE
            yield over, f"range(len({name}))", Kind.RANGE

    def subscript(self, node: ast.Subscript) -> Iterator[Change]:
        value, index = self.whole(node.value), node.slice
        yield node, value, Kind.INDEX
        match index:
            case ast.Slice(lower=lower, upper=upper):
                for bound in filter(None, (lower, upper)):
                    yield from self.off_by_one(bound, Kind.INDEX)
                    for form in ("{}[{}:]", "{}[:{}]", "{}[-{}:]", "{}[{}]"):
                        yield node, form.format(value, self.whole(bound)), Kind.INDEX
            case ast.Tuple(elts=items):
                yield from ((node, f"{value}[{self.text(item)}]", Kind.AXIS) for item in items)
            case _:
                yield from self.off_by_one(index, Kind.INDEX)
                yield node, self.whole(index), Kind.INDEX
                if self.arrays:
                    yield node, f"{value}[:, {self.text(index)}]", Kind.AXIS

    def constant(self, node: ast.Constant) -> Iterator[Change]:
        value = node.value
        if isinstance(value, bool):
            yield node, repr(not value), Kind.NUMBER
        if isinstance(value, int | float) and not isinstance(value, bool):
            others = [0, 1, -1, 2, value + 1, value - 1, -value]
            yield from ((node, f"({other})", Kind.NUMBER) for other in others if other != value)
            if isinstance(self.statement, ast.Assign):
                yield node, "float('inf')", Kind.NUMBER
                yield node, "-float('inf')", Kind.NUMBER
            if value not in (0, 1, 2) or not self.arrays:
                yield from ((node, name, Kind.NUMBER) for name in self.names)
        elif isinstance(self.statement, ast.Return) and self.statement.value is node:
            yield from ((node, other, Kind.NUMBER) for other in ("0", "[]", "None", *self.names))

    def off_by_one(self, node: ast.expr, kind: Kind) -> Iterator[Change]:
        if not isinstance(node, ast.Constant):
            yield from ((node, f"({self.whole(node)} {by})", kind) for by in ("+ 1", "- 1"))

    def scaled(self, node: ast.expr) -> Iterator[Change]:
        text = self.whole(node)
        for by in ("2", *(f"len({name})" for name in self.arrays[:2])):
            yield node, f"({text} / {by})", Kind.SCALE
            yield node, f"({text} * {by})", Kind.SCALE

    def result(self, node: ast.expr) -> Iterator[Change]:
        """One more step, after a value that is returned or stored."""
        text = self.whole(node)
        if isinstance(node, ast.Constant | ast.List | ast.Dict):
            return
        if isinstance(node, ast.Attribute):
            yield node, f"{text}()", Kind.FUNCTION
        if isinstance(node, ast.Name):
            yield node, f"{text}.copy()", Kind.STEP
        if isinstance(node, ast.BinOp) and self.between(node.left, node.right) == "/":
            yield node, f"({text} if {self.whole(node.right)} else 0)", Kind.CASE
        yield from self.off_by_one(node, Kind.TERM)
        yield node, f"{text}[::-1]", Kind.ORDER
        yield node, f"-{text}", Kind.SIGN
        for form in ("{}[0]", "{}[1]", "[{}]", "list({})"):
            yield node, form.format(text), Kind.SHAPE
        if self.arrays:
            yield from self.scaled(node)
        # On a count, a NumPy function would only hide a division by zero, as NaN.
        if self.arrays and not re.fullmatch(r"(len|[\w.]+\.count)\(.*\)", text):
            yield node, f"{text}.T", Kind.SHAPE
            if isinstance(node, ast.ListComp | ast.Name):
                yield node, f"np.asarray({text})", Kind.TYPE
                yield node, f"np.asarray({text}, float)", Kind.TYPE
            for form in ("np.sqrt({})", "{} ** 2", "np.abs({})", "1 - {}", "np.log({})"):
                yield node, f"({form.format(text)})", Kind.STEP
            for form in ("np.mean({})", "np.sum({})", "np.maximum({}, 0)"):
                yield node, form.format(text), Kind.STEP
