"""Operators that the application computes in Python."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from triga._errors import InvalidArgumentError

Attributes = dict[str, Any]
Inputs = list[NDArray[Any]]
T = TypeVar("T")


class CustomOp(ABC):
    """Subclass this, and give the class to Session(custom_ops=[...]).

    Each node gets an instance of its own, which may keep state until Session.reset_state. Attributes are ints, floats,
    bytes, or lists of ints or floats. An input that the node leaves out is None.
    """

    name: ClassVar[str]
    """"domain::Type" for ONNX, or the custom code for TFLite."""

    def __init__(self, attributes: Attributes) -> None:
        self.attributes = attributes

    @staticmethod
    @abstractmethod
    def infer(attributes: Attributes, inputs: Inputs) -> Sequence[tuple[DTypeLike, Sequence[int]]]:
        """The dtype and shape of each output.

        Called before every run, and also while the model is read, with zeros in which lengths not yet known are 1.
        """

    @abstractmethod
    def run(self, inputs: Inputs) -> Sequence[ArrayLike]:
        """The outputs, of the dtypes and shapes that `infer` gave."""


def _one_for_each_output(method: str, results: Sequence[T], count: int) -> Sequence[T]:
    if not isinstance(results, list | tuple) or len(results) != count:
        raise InvalidArgumentError(f"{method} must return a list with one item for each of the {count} outputs")
    return results


class Adapter:
    """A CustomOp class as the native module calls it."""

    def __init__(self, op: type[CustomOp]) -> None:
        if not (isinstance(op, type) and issubclass(op, CustomOp) and hasattr(op, "name")):
            raise InvalidArgumentError(
                f"{op!r} is neither a subclass of triga.CustomOp with a name nor a library's path"
            )
        self._op = op
        self.name = op.name

    def infer(self, attributes: Attributes, inputs: Inputs, count: int) -> list[tuple[str, tuple[int, ...]]]:
        types = _one_for_each_output("infer", self._op.infer(attributes, inputs), count)
        return [(np.dtype(dtype).name, tuple(map(operator.index, shape))) for dtype, shape in types]

    def create(self, attributes: Attributes) -> Callable[[Inputs, int], Sequence[ArrayLike]]:
        kernel = self._op(attributes)
        return lambda inputs, count: _one_for_each_output("run", kernel.run(inputs), count)
