"""Every address of the marking page, below a server's base URL."""

from urllib.parse import quote

HOME = "marking/"
REPORT = "marking/{}/report"
QUESTION = "marking/{}/{}/{}/"
IN_FORMGRADER = "formgrader/submissions/{}/"  # The whole of one submitted notebook.
READS = ("", "list", "name", "nearby")  # Below a question's address.
WRITES = ("open", "save", "hold", "rubric")


def filled(address: str, *names: str) -> str:
    return address.format(*(quote(name, safe="") for name in names))


def examples(assignment: str, notebook: str, cell: str) -> list[tuple[str, str]]:
    """Each method and path, for checking who can reach them."""
    question = filled(QUESTION, assignment, notebook, cell)
    reads = [HOME, filled(REPORT, assignment), *(question + end for end in (*READS, "rubric"))]
    return [("GET", path) for path in reads] + [("POST", question + end) for end in WRITES]
