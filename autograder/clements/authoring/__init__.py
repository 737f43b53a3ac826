"""The interface for writing assignments."""

from clements.authoring.declaration import Exercise, call, reference
from clements.authoring.in_place import hidden_test

__all__ = ["Exercise", "call", "hidden_test", "reference"]
