"""What goes back to one student."""

from dataclasses import dataclass, field

from clements.gradebook.standing import Status

NO_PLACE = "{platform} has no place for them; send the page in feedback/"
UNREADABLE = "their files cannot be read; run `clements grade {name} --force`"


@dataclass(frozen=True)
class Parcel:
    """A student's feedback `files`, by their names in the upload, or else why there are none.

    That `trouble` is their status, if their result is not current, or one of the two above.
    """

    student: str
    status: Status
    files: dict[str, bytes] = field(default_factory=dict)
    trouble: str = ""
