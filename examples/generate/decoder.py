"""Drives a decoder that takes its past keys and values as inputs, as ONNX Runtime's and Optimum's exports do."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

import triga

# A run gives the logits of every token, so a long prompt goes in pieces.
MOST_TOKENS_IN_A_RUN = 256


def zero_caches(session: triga.Session, tokens: int) -> dict[str, NDArray[Any]]:
    """Keys and values for one text of that length, by the names of their outputs."""
    return {
        info.name: np.zeros((1, int(info.shape[1]), tokens, int(info.shape[3])), info.dtype)
        for info in session.outputs
        if info.name.startswith("present.") and info.shape
    }


class Decoder:
    def __init__(self, session: triga.Session) -> None:
        self._session = session
        self._input_names = {info.name for info in session.inputs}
        self._length = 0
        for present, nothing in zero_caches(session, 0).items():
            session.bind_state(present, present.replace("present", "past_key_values"), nothing)

    def reset(self) -> None:
        self._session.reset_state()
        self._length = 0

    def feed(self, tokens: Sequence[int]) -> NDArray[Any]:
        """Adds at least one token to the text, and returns the logits for the next."""
        for first in range(0, len(tokens), MOST_TOKENS_IN_A_RUN):
            piece = tokens[first : first + MOST_TOKENS_IN_A_RUN]
            total = self._length + len(piece)
            inputs = {
                "input_ids": np.array([piece], np.int64),
                "attention_mask": np.ones((1, total), np.int64),
                "position_ids": np.arange(self._length, total)[np.newaxis],
            }
            outputs = self._session.run({name: value for name, value in inputs.items() if name in self._input_names})
            self._length = total
        logits: NDArray[Any] = outputs["logits"][0, -1]
        return logits

    def continue_greedily(self, prompt: Sequence[int]) -> Iterator[int]:
        """The likeliest next token, again and again."""
        while True:
            prompt = [int(self.feed(prompt).argmax())]
            yield prompt[0]
