"""What a worker does with a submission, wherever it runs."""

import contextlib
import pickle
import signal
import threading
from collections.abc import Callable, Iterator
from typing import NoReturn

from clements.errors import ClementsError, NeedsAttention
from clements.gradebook.digests import engine_digest
from clements.gradebook.result import Result
from clements.grading.grader import Grader
from clements.submission.files import Submission

JUDGE_SECONDS = 30

Grade = Callable[[Submission], Result]  # `grade`, once it has been given its job.

_local = threading.local()


def grade(engine: str, job: bytes, submission: Submission) -> Result:
    """`job` is a pickled `Job`, from the TA's own process. Each thread keeps its grader warm."""
    if engine != engine_digest():
        raise ClementsError(
            "A worker has another version of Clements, NumPy or Python. Install yours on each."
        )
    if getattr(_local, "job", None) != job:
        retire()
        try:
            _local.grader = Grader(pickle.loads(job))
        except NeedsAttention as cause:
            _local.grader = Result(attention=str(cause))
        _local.job = job
    if isinstance(_local.grader, Result):
        return _local.grader
    try:
        with _judge_time_limit():
            return _local.grader(submission)
    except NeedsAttention as cause:
        return Result(attention=str(cause))
    except Exception as error:
        retire()
        return Result(attention=f"The grader failed on it ({error!r:.300}). Grade it again.")


def retire() -> None:
    grader, _local.grader, _local.job = getattr(_local, "grader", None), None, None
    if isinstance(grader, Grader):
        grader.close()


@contextlib.contextmanager
def _judge_time_limit() -> Iterator[None]:
    """An author's view runs in the judge, and a student's result could send it into a loop."""

    def stop(*_: object) -> NoReturn:
        raise NeedsAttention("Comparing its results took too long. Look at what it returns.")

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, JUDGE_SECONDS, 1)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
