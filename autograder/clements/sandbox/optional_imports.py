"""Let the import of a package that grading does not offer fail only when the package is used.

The student's own kernel may have had it. So `import pandas as pd, math` binds `math`, the cell
goes on, and `pd` raises the error at its first use.
"""

import ast
import builtins
import sys
from typing import NoReturn

from clements.sandbox.policy import STAFF_PACKAGES

MAKER = "_clements_missing"


class Missing:
    """Takes the name of what could not be imported."""

    def __init__(self, error: ModuleNotFoundError) -> None:
        self.__error = error

    def __call__(self, *args: object, **keywords: object) -> NoReturn:
        raise self.__error.with_traceback(None)

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):  # IPython and others ask every object for such names.
            raise AttributeError(name)
        self()


class OptionalImports(ast.NodeTransformer):
    """Wraps each import in `try`."""

    def __init__(self) -> None:
        setattr(builtins, MAKER, Missing)

    def visit_Try(self, node: ast.Try) -> ast.Try:
        return node  # The student has said what should happen if it fails.

    def visit_Import(self, node: ast.Import) -> list[ast.stmt]:
        return [_optional(ast.Import([alias]), alias.name, node) for alias in node.names]

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.stmt:
        return _optional(node, node.module or "", node)


def _optional(statement: ast.Import | ast.ImportFrom, module: str, place: ast.stmt) -> ast.stmt:
    no_kernel_had = module.partition(".")[0] in STAFF_PACKAGES
    if no_kernel_had or module == "__future__" or sys.modules.get(module):
        return ast.fix_missing_locations(ast.copy_location(statement, place))
    names = [
        name for alias in statement.names if (name := alias.asname or alias.name).isidentifier()
    ]
    fallback = "".join(f"{name} = " for name in names) + f"{MAKER}(_import_error)"
    wrapper = ast.parse(f"try: pass\nexcept ModuleNotFoundError as _import_error: {fallback}").body[
        0
    ]
    assert isinstance(wrapper, ast.Try)
    wrapper.body = [statement]
    for node in ast.walk(wrapper):
        ast.copy_location(node, place)
    return wrapper
