"""The two ways in which work stops short of a grade."""


class ClementsError(Exception):
    """A command cannot go on. The message names the cause and the remedy."""


class NeedsAttention(Exception):
    """One submission cannot be graded. The message is shown to the TA."""
