import contextlib
import itertools

import pytest

from rockchip_board import Board


@pytest.fixture
def make_board(tmp_path):
    """Makes Boards, and checks after the test that none of their rules was broken."""
    numbers = itertools.count()
    with contextlib.ExitStack() as boards:
        yield lambda *chip, **settings: boards.enter_context(
            Board(tmp_path / f"board {next(numbers)}", *chip, **settings)
        )


@pytest.fixture
def board(make_board):
    return make_board()
