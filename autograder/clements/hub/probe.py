"""Run by the students' Python under a student's account: what do their server and kernel see?"""

import ast
import json
import os
import sys
import tempfile
from typing import Any

IN_KERNEL = """
def _has(name):
    try:
        return bool(__import__(name).__file__)
    except Exception:
        return False
"""
PACKAGES = ("clements_student", "clements_datasets", "clements_solutions")


def main() -> None:
    from jupyter_client.manager import run_kernel
    from nbgrader.apps import NbGrader
    from nbgrader.exchange.default import Exchange

    app = NbGrader()
    app.load_config_file()
    kernel: Any
    with run_kernel(kernel_name="python3", startup_timeout=120) as kernel:
        question = {"found": f"[name for name in {PACKAGES} if _has(name)]"}
        reply = kernel.execute_interactive(IN_KERNEL, user_expressions=question, timeout=120)
    found = ast.literal_eval(reply["content"]["user_expressions"]["found"]["data"]["text/plain"])
    print("\n" + json.dumps({"exchange": Exchange(config=app.config).root, "packages": found}))


if __name__ == "__main__":
    # As in clements.slow_imports, which the students' Python does not have.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    with tempfile.TemporaryDirectory() as scratch:  # Leave nothing in the student's home.
        os.environ.update(IPYTHONDIR=scratch, JUPYTER_RUNTIME_DIR=scratch, MPLCONFIGDIR=scratch)
        main()
