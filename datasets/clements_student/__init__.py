"""What students run: public checks, and plots in `clements_student.plots`."""

from clements_student.checking import Checks

__all__ = ["Checks"]
