"""The slow way in, for a value that the library cannot read in place."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from triga._errors import InvalidArgumentError


def to_dense(value: Any, wanted: str, name: str) -> NDArray[Any]:
    """A dense array in this machine's byte order. Python's own numbers and lists take the type `wanted`."""
    try:
        array = np.asarray(value)
        if hasattr(value, "dtype") or array.dtype.kind not in "biuf":
            return np.array(array, dtype=array.dtype.newbyteorder("="), order="C")
        converted = array.astype(wanted)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InvalidArgumentError(f'"{name}" is not an array: {error}') from error
    if converted.dtype.kind != "f" and not np.array_equal(converted, array):
        raise InvalidArgumentError(f'"{name}" has values that {wanted} cannot hold')
    return converted
