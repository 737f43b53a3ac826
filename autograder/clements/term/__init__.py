"""Around grading: the roster, deadlines, exported grades and the class report."""
