"""Seeded property tests of the path from a submission to its result."""

import contextlib
import json
import socket

import nbformat
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clements.errors import NeedsAttention
from clements.limits import Limits
from clements.sandbox.channel import Child, Stopped
from clements.sandbox.usage import Budget, Usage
from clements.submission.files import Submission
from clements_student.explaining import explain
from clements_student.values import NotData, decode, encode
from hand_ins import DAMAGE, FILE, World
from support import FULL, NAME, answered, cell_named, grader_of

NO_GROUP = 2**31 - 1  # Above any process id.
KEYS = """
    cells source cell_type metadata nbgrader grade_id id outputs attachments output_type data text
    value modified error line array scalar scalars objects tuple set dict opaque rng fixture partial
"""
WORDS = st.sampled_from([*KEYS.split(), "code", "markdown", "stream", "<f8", "|O", "centered"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=20) | WORDS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=12,
)

pytestmark = pytest.mark.xdist_group("properties")


@pytest.fixture(scope="module")
def grader(starter):
    with contextlib.closing(grader_of(starter)) as grader:
        yield grader


def score(grader, content):
    graded = grader(Submission("simulated", {FILE: content})).notebooks[NAME]
    nbformat.validate(json.loads(graded.notebook))
    return sum(filter(None, graded.scores.values()))


@settings(max_examples=150)
@given(st.lists(st.sampled_from(DAMAGE), min_size=2, max_size=8, unique=True))
def test_any_damage_to_a_right_notebook_keeps_full_marks(grader, starter, damage):
    notebook = answered(starter)
    for build in damage:
        build(notebook, World(starter, starter, 0))
    assert score(grader, json.dumps(notebook).encode()) == FULL


@settings(max_examples=300)
@given(st.binary() | JSON.map(lambda value: json.dumps({"cells": value}).encode()))
def test_arbitrary_bytes_are_never_a_grade(grader, content):
    with pytest.raises(NeedsAttention):
        score(grader, content)


@settings(max_examples=150)
@given(st.data())
def test_a_corrupted_notebook_is_graded_or_needs_attention(grader, starter, data):
    notebook = answered(starter)
    for _ in range(3):
        cell = data.draw(st.sampled_from(notebook["cells"]))
        cell[data.draw(WORDS)] = data.draw(JSON)
    content = bytearray(json.dumps(notebook).encode())
    at = data.draw(st.integers(0, len(content)))
    content[at:at] = data.draw(st.binary(max_size=3))
    with contextlib.suppress(NeedsAttention):
        assert 0 <= score(grader, bytes(content)) <= FULL


@settings(max_examples=300)
@given(st.binary() | JSON.map(lambda value: json.dumps(value).encode() + b"\n"))
def test_arbitrary_bytes_on_the_channel_stop_the_child(tmp_path_factory, junk):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.sendall(junk)
        theirs.shutdown(socket.SHUT_WR)
        child = Child(
            ours, Usage(NO_GROUP, tmp_path_factory.getbasetemp() / "none", 0, Limits()), Budget(60)
        )
        with pytest.raises(Stopped):
            child.ask("call", [], seconds=10)


@settings(max_examples=300)
@given(JSON | st.fixed_dictionaries({"value": JSON, "modified": st.booleans()}))
def test_an_arbitrary_reply_is_explained_as_wrong(grader, reply):
    case = grader.job.key.exercises[0].parts[0].hidden[0]
    assert explain("centered", [(case, case.rule.read(reply, case.call))]).problem


NUMBERS = (
    st.floats().map(np.float64),
    st.integers(-(2**63), 2**63 - 1).map(np.int64),
    st.floats(width=32).map(np.float32) | st.floats() | st.floats().map(np.float64),
)


@settings(max_examples=300)
@given(st.one_of(st.recursive(kind, lambda inner: st.lists(inner, max_size=3)) for kind in NUMBERS))
def test_a_compact_result_arrives_as_it_was(value):
    arrived = decode(json.loads(json.dumps(encode(value, compact=True))))
    assert repr(arrived) == repr(value)


def test_a_compact_result_has_the_same_limit():
    row = [np.float64(1)] * 1000
    assert list(encode([row] * 270, compact=True)) == ["scalars"]
    for compact in (False, True):
        with pytest.raises(NotData):
            encode([row] * 280, compact=compact)
    with pytest.raises(NotData):
        decode({"scalars": ["<f8", [10**9, 0], ""]})


@settings(max_examples=30)
@given(st.binary(min_size=1) | JSON.map(lambda value: json.dumps({"signal": value}).encode()))
def test_junk_from_a_real_child_costs_its_own_exercise(grader, starter, junk):
    notebook = answered(starter)
    cell_named(notebook, "centered")["source"] = (
        f"def centered(X):\n    import os\n    os.write(3, {junk!r} + b'\\n')"
    )
    assert score(grader, json.dumps(notebook).encode()) == FULL - 3
