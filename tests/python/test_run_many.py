import itertools
import threading

import numpy as np
import pytest

import triga
from support import counting_model, open_model, parse_model

DIVIDE = parse_model("""
    g (int64[n] divisor, int64[1] total) => (int64[n] quotient, int64[1] next) <int64[1] one = {1}> {
        quotient = Div(total, divisor)
        next = Add(total, one)
    }""")


def feed(divisor):
    return {"divisor": [divisor], "total": [60]}


@pytest.mark.parametrize("depth", [0, 1, 5])
def test_results_come_in_order_from_an_array_that_is_reused(depth):
    def frames():
        total = np.zeros(1, np.int64)
        for index in range(40):
            total[0] = index
            yield {"total": total, "divisor": np.ones(index % 4, np.int64)}

    results = list(open_model(DIVIDE).run_many(frames(), depth=depth))
    assert [result["quotient"].tolist() for result in results] == [[index] * (index % 4) for index in range(40)]


@pytest.mark.parametrize(
    ("bad", "message"),
    [(feed(0), "zero"), ({"total": [1]}, '"divisor" is missing'), ({"x": [1]}, 'no input "x"'), ([1], "a dict")],
)
def test_an_error_comes_after_the_results_before_it(bad, message):
    results = open_model(DIVIDE).run_many([feed(2), feed(3), bad, feed(4)], depth=4)
    assert [next(results)["quotient"][0] for _ in range(2)] == [30, 20]
    with pytest.raises(triga.Error, match=message):
        next(results)


def test_an_endless_stream_can_be_left_early():
    session = open_model(counting_model())
    results = session.run_many(itertools.chain([{"turns": 3}], itertools.repeat({"turns": 2**62})))
    assert next(results)["count"] == 3
    results.close()
    assert list(session.run_many([])) == []


def test_cancel_reaches_pending_runs():
    session = open_model(counting_model())

    def inputs():
        yield {"turns": 2**62}
        threading.Thread(target=session.cancel).start()

    with pytest.raises(triga.CancelledError):
        list(session.run_many(inputs()))


def test_state_carries_from_one_run_to_the_next():
    session = open_model(DIVIDE)
    session.bind_state("next", "total")
    assert [result["quotient"][0] for result in session.run_many([{"divisor": [1]}] * 4)] == [0, 1, 2, 3]
