"""Follow-through: answer for a student's wrong function with the reference's result.

The reference runs in a child of its own. Its code never meets the student's, and the judge is
safe from whatever arguments it is given.
"""

import contextlib
from collections.abc import Collection

from clements.judge.key import Key
from clements.judge.session import Session
from clements.sandbox.host import Stopped
from clements.sandbox.statements import Statement
from clements_student.values import Json, NotData, decode

MAX_LOANS = 20_000
MAX_LENT_SECONDS = 10


class Lender:
    def __init__(self, session: Session, key: Key, exercises: Collection[str]) -> None:
        session.plan = [Statement(key.reference, "definition")]
        self.session, self.fixtures, self.exercises = session, key.fixtures, exercises
        self.lent: set[str] = set()
        self.loans = 0

    def __call__(self, request: Json) -> Json:
        self.loans += 1
        match request:
            case [str(name), list(call)] if name in self.exercises and self.loans <= MAX_LOANS:
                with contextlib.suppress(NotData):
                    decode(call, self.fixtures)
                    return self._answer(name, call)
        return {}

    def _answer(self, name: str, call: Json) -> Json:
        self.lent.add(name)
        try:
            (reply,) = self.session.ask("call", name, [call], None)
            if self.session.child.cpu_seconds() > MAX_LENT_SECONDS * self.session.seconds:
                self.loans = MAX_LOANS
        except Stopped:
            self.loans = MAX_LOANS
            return {}
        # An error would quote a line of the reference.
        return {key: reply[key] for key in ("value", "rngs") if key in reply}
