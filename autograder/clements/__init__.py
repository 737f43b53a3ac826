"""Build, judge and run auto-graded assignments on nbgrader."""
