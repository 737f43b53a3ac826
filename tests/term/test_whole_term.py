"""One term, through the commands. New York's clocks go forward on 14 March 2027."""

import json

from term_support import configure, outcomes, table, told

from support import NAME, RIGHT, answered, clements, edit, mark, nbgrader

SETTINGS = f"""
timezone = "America/New_York"
[late]
percent_per_day = 10
grace_minutes = 15
[assignments.{NAME}]
due = "2027-03-13 23:00"
extensions = {{ "005" = 2 }}
"""
NO_AXIS = RIGHT | {"centered": "def centered(X):\n    return X - X.mean()"}
STRICT = RIGHT | {"error_rate": "def error_rate(X, y, w):\n    return np.mean(y * (X @ w) < 0)"}


def test_a_whole_term(course, tmp_path):
    exchange = tmp_path / "exchange"
    exchange.mkdir()
    with (course / "nbgrader_config.py").open("a") as file:
        file.write(f"\nc.Exchange.root = {str(exchange)!r}\n")
    configure(course, SETTINGS)

    def hand_in(student, utc, answers=RIGHT):
        stamp = f"2027-03-{utc}:00.000000 UTC"
        folder = exchange / "course" / "inbound" / f"{student}+{NAME}+{stamp}+x"
        folder.mkdir()
        (folder / "timestamp.txt").write_text(stamp)
        content = json.dumps(answered(course, answers)) if answers else "no notebook"
        (folder / f"{NAME}.ipynb").write_text(content)

    rows = "".join(f"{n:03};Simulated;Zoë {n}\r\n" for n in range(1, 12))
    (course / "class.csv").write_text("ID;Last name;First name\r\n" + rows, encoding="utf-8-sig")
    assert "11 students: 11 added" in clements(course, "roster", "class.csv")

    # The reference goes out with a fault: it takes a margin of 0 for right.
    solution = course / "assignments" / NAME / "solution.py"
    edit(solution, "w) <= 0", "w) < 0")
    clements(course, "build", NAME)
    nbgrader(course, "release_assignment", NAME)

    hand_in("001", "14 04:00")  # At the deadline, 23:00 EST.
    hand_in("002", "14 04:15")  # At the end of the grace.
    hand_in("003", "15 03:00")  # 23:00 EDT: a day late.
    hand_in("004", "15 03:30")  # 23:30 EDT: into the second day, after only 23.5 hours.
    hand_in("005", "16 02:59")  # Within the extension.
    hand_in("006", "12 12:00", NO_AXIS)
    hand_in("007", "12 12:00", STRICT)
    hand_in("008", "12 12:00")  # Never marked.
    hand_in("009", "12 12:00", None)
    hand_in("010", "12 12:00", {"centered": "# To do."})
    nbgrader(course, "collect", NAME)
    assert "needs attention 009" in clements(course, "grade", NAME, check=False)
    assert "not marked yet" in told(course, "001")
    marks = {"001": 2, "002": 1.5, "003": 2, "004": 1, "005": 0, "006": 2, "007": 2}
    for student, score in marks.items():
        mark(course, student, score)

    hand_in("006", "14 15:00")  # Put right, but a day late.
    nbgrader(course, "collect", NAME, "--update")
    clements(course, "export")
    midway = outcomes(course / "grades.csv")
    assert (midway["001"], midway["006"], midway["007"]) == (9, "not graded yet", 10)

    edit(solution, "w) < 0", "w) <= 0")
    clements(course, "build", NAME)
    assert "changed 007" in nbgrader(course, "autograde", NAME, check=False)
    by_nbgrader = tmp_path / "by-nbgrader.csv"
    nbgrader(course, "export", "--to", by_nbgrader)
    assert "0 graded, 9 unchanged" in clements(course, "grade", NAME, check=False)
    clements(course, "export")

    # Code is worth 8 points, the written answer 2, and a day costs 1.
    final = {
        "001": 8 + 2,
        "002": 8 + 1.5,
        "003": 8 + 2 - 1,
        "004": 8 + 1 - 2,
        "005": 8 + 0,
        "006": 8 + 2 - 1,
        "007": 7 + 2,
        "008": "awaiting a manual mark",
        "009": "needs attention",
        "010": 0,
        "011": "not submitted",
    }
    assert outcomes(course / "grades.csv") == final
    assert outcomes(by_nbgrader) == final
    assert table(course / "grades.csv")[3]["timestamp"] == "2027-03-14 23:30:00-04:00"
    assert table(by_nbgrader)[3]["timestamp"] == "2027-03-15 03:30:00"
    late = told(course, "004")
    assert "7 / 10 Late penalty: −2" in late
    assert "Submitted on Sun 14 Mar 2027 at 23:30 EDT" in late
    assert "deadline was Sat 13 Mar 2027 at 23:00 EST. That is 2 days late" in late
    assert "15 minutes of grace" in told(course, "002")
    assert "With your extension, the deadline was Mon 15 Mar 2027 at 23:00" in told(course, "005")

    # Only a deadline changes, and nothing is graded again.
    configure(course, SETTINGS.replace('"005" = 2', '"005" = 2, "004" = 1'))
    assert "0 graded, 9 unchanged" in nbgrader(course, "autograde", NAME, check=False)
    assert "8 / 10 Late penalty: −1" in told(course, "004")
