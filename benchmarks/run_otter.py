"""Grade the named notebooks with Otter, all from one warm process, into STUDENT.json."""

import json
import sys
from pathlib import Path

from otter.api import grade_submission

for notebook in map(Path, sys.argv[1:]):
    results = grade_submission(str(notebook), "autograder.zip", quiet=True)
    scores = {name: results.get_score(name) for name in results.results}
    notebook.with_suffix(".json").write_text(json.dumps(scores))
