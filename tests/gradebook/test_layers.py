"""The contributor's page shows the layers that import-linter holds."""

import re
import tomllib

from support import ROOT


def test_the_diagram_is_the_contract():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    (engine,) = (one for one in contracts["contracts"] if one.get("containers") == ["clements"])
    diagram = (ROOT / "docs" / "contributing.md").read_text().split("```text\n")[1].split("```")[0]
    drawn = [line[:45].split() for line in diagram.splitlines()]
    assert drawn == [re.findall(r"\w+", layer) for layer in engine["layers"]]
    assert not any(":" in layer for layer in engine["layers"])  # It would allow a cycle.
