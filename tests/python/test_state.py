from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import triga
from support import open_model, parse_model

DIVIDE_AND_ADD = parse_model("""
    g (int64[1] divisor, int64[1] total) => (int64[1] next, int64[1] quotient) <int64[1] twelve = {12}> {
        next = Add(total, divisor)
        quotient = Div(twelve, divisor)
    }""")
APPEND = parse_model("g (float[1] x, float[n] past) => (float[m] present) { present = Concat<axis = 0>(past, x) }")


@pytest.fixture
def summing():
    session = open_model(DIVIDE_AND_ADD)
    session.bind_state("next", "total")
    return session


def test_state_starts_as_zeros_carries_over_and_resets(summing):
    assert summing.run({"divisor": [3]}) == {"quotient": [4]}
    summing.run({"divisor": [4]})
    assert summing.state("total") == [7]
    summing.reset_state()
    assert summing.state("total") == [0]


def test_a_failed_run_leaves_the_state_as_it_was(summing):
    summing.run({"divisor": [3]})
    with pytest.raises(triga.Error, match="by zero"):
        summing.run({"divisor": [0], "total": [50]})
    assert summing.state("total") == [3]


def test_a_given_input_replaces_the_state(summing):
    summing.run({"divisor": [3], "total": [50]})
    summing.run({"divisor": [1]})
    assert summing.state("total") == [54]


def test_a_fork_has_state_of_its_own(summing):
    summing.run({"divisor": [3]})
    fork = summing.fork()
    fork.run({"divisor": [2]})
    assert (summing.state("total"), fork.state("total")) == ([3], [2])


def test_threads_take_turns(summing):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(summing.run, [{"divisor": [1]}] * 500))
    assert summing.state("total") == [500]


def test_a_cache_grows():
    session = open_model(APPEND)
    session.bind_state("present", "past", np.zeros(0, np.float32))
    for value in range(100):
        session.run({"x": [value]})
    assert session.state("past").tolist() == list(range(100))


def test_what_cannot_be_state_is_refused():
    session = open_model(APPEND)
    with pytest.raises(triga.Error, match=r'"past" takes float32\[n\], so its first value must be given'):
        session.bind_state("present", "past")
    with pytest.raises(triga.Error, match='"past" is not bound'):
        session.state("past")
    session.bind_state("present", "x")
    with pytest.raises(triga.Error, match=r'the state for input "x" came out as float32\[2\]'):
        session.run({"past": [1]})
