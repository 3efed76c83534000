"""How runs share the NPU's cores. The stand-in holds each run until the test lets one go."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import triga
from hosts import wait_until
from support import assert_same_outputs, parse_model, random_array, run_onnxruntime, save_model

X = {"x": random_array(1, 8, 4, 4)}


def model(seed):
    return parse_model(
        "g (float[1, 8, 4, 4] x) => (float[1, 8, 4, 4] y) { y = Conv (x, w) }", w=random_array(8, 8, 1, 1, seed=seed)
    )


def session_of(board, folder, seed=0, priority="normal", **options):
    package = board.compile(save_model(model(seed), folder, f"{seed}.onnx"))
    # A run that the test holds is not hung.
    options = board.options | {f"rknn.{key}": value for key, value in options.items()}
    patience = {} if options.get("rknn.isolate") == 0 else {"rknn.deadline_ms": 600_000}
    return triga.Session(package, ["rknn"], options=options | patience, priority=priority)


def assert_each_core_has_one_run_at_a_time(board):
    busy = 0
    for line in board.journal("run", "ran"):
        cores = int(line.split("cores=")[1].split()[0]) or 1
        assert (busy & cores == 0) == line.startswith("run ")
        busy ^= cores


def run_in_step(board, sessions, callers, enough):
    """Has that many threads keep calling each session, and lets runs end only while nearly all of them wait."""
    stop, calls = threading.Event(), []

    def keep_calling(session):
        while not stop.is_set():
            calls.append(session)
            outputs = session.run(X)
        return outputs

    with ThreadPoolExecutor(callers * len(sessions)) as threads:
        results = [threads.submit(keep_calling, session) for session in sessions for _ in range(callers)]
        try:
            wait_until(lambda: len(calls) == len(results))
            for released in range(10_000):
                if enough():
                    break
                # An allocation waits for the runs on all three cores to end, and none of them returns before it.
                wait_until(lambda released=released: len(calls) - len(results) > released - 3)
                board.release()
        finally:
            stop.set()
            board.release(len(results))
        return [result.result() for result in results]


def test_one_stream_keeps_to_one_context(board, tmp_path):
    session = session_of(board, tmp_path)
    for _ in range(5):
        session.run(X)
    assert len(set(board.values("run", "cores"))) == 1
    assert board.journal("load", "duplicate") == ["load"]


@pytest.mark.parametrize(
    ("chip", "options", "masks"),
    [
        ("rk3588", {}, {"1", "2", "4"}),
        ("rk3588", {"cores": "0, 2"}, {"1", "4"}),
        ("rk3588", {"join_cores": 1}, {"7"}),
        ("rk3576", {}, {"1", "2"}),
        ("rk3568", {"join_cores": 1}, {"0"}),
    ],
)
def test_runs_at_once_get_a_context_on_each_core_with_the_same_weights(make_board, tmp_path, chip, options, masks):
    board = make_board(chip, gate=True)
    session = session_of(board, tmp_path, **options)
    for outputs in run_in_step(board, [session], 8, lambda: set(board.values("run", "cores")) >= masks):
        assert_same_outputs(outputs, run_onnxruntime(model(0), X), rtol=1e-2, atol=1e-2)
    assert set(board.values("run", "cores")) == masks
    assert board.journal("load", "duplicate") == ["load"] + ["duplicate"] * (len(masks) - 1)
    assert_each_core_has_one_run_at_a_time(board)


def test_cores_that_cannot_be_joined(board, tmp_path):
    with pytest.raises(triga.InvalidArgumentError, match="can join only the cores 0,1 or 0,1,2"):
        session_of(board, tmp_path, cores="1,2", join_cores=1)


@pytest.mark.parametrize("isolate", [1, 0])
def test_four_models_share_three_cores_by_priority(make_board, tmp_path, isolate):
    board = make_board(gate=True)
    priorities = ["high", "normal", "low", "low"]
    sessions = [
        session_of(board, tmp_path, seed, priority, isolate=isolate) for seed, priority in enumerate(priorities)
    ]
    runs = 500
    run_in_step(board, sessions, 8, lambda: len(board.journal("run")) >= runs)
    high, normal, low = (board.values("run", "priority")[:runs].count(flag) for flag in "012")
    assert high > normal > low / 2 > 0
    assert len(set(board.values("run", "blob")[:runs])) == 4
    assert set(board.values("run", "cores")) == {"1", "2", "4"}
    assert_each_core_has_one_run_at_a_time(board)
