"""One submission's way: read, repair, judge, and write the autograded notebook."""
