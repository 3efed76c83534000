"""Matrix products without a model."""

from collections.abc import Sequence
from typing import Any, Literal

from numpy.typing import ArrayLike, NDArray

from triga import _native
from triga._options import DriverOptions, choice, make_options, set_placement


class MatMul:
    """Multiplies by `b` [K, N], which is prepared once. Calls release the GIL, and threads take turns.

    float32 and float16 give float32, and int8 gives int32. `a` has the type of `b`, or float32 for 4-bit weights.

    Args:
        device: a device, or several in order of preference, of which the next takes over from one that fails.
        scales: float32 [ceil(K / block), N], for 4-bit weights: a `b` of int8 values from -8 to 7.
        block: how many rows of `b` share a row of `scales`; a power of two from 16 to 256.
        threads: the CPU threads of a call; by default one for each fast core.
        options: drivers' own options, by "DEVICE.KEY".
        layout: with "native", `a` and the result are [slabs, M, width] as the device wants them; see `allocate`.
    """

    def __init__(
        self,
        b: ArrayLike,
        device: str | Sequence[str] = "cpu",
        *,
        scales: ArrayLike | None = None,
        block: int = 32,
        threads: int | None = None,
        options: DriverOptions | None = None,
        layout: Literal["rows", "native"] = "rows",
    ) -> None:
        native = make_options(options)
        set_placement(native, device, threads, pins=None, allow_fp16=False, performance="default")
        self._matmul = _native.MatMul(native, choice("layout", layout, ["rows", "native"]))
        self.set_b(b, scales=scales, block=block)

    def __call__(self, a: ArrayLike, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """`a` [..., K] times `b`, as [..., N]: in a new array, or in `out`, which is C-contiguous."""
        return self._matmul.run(a, out)

    def set_b(self, b: ArrayLike, *, scales: ArrayLike | None = None, block: int = 32) -> None:
        """Replaces `b` by a copy of one of any shape and type. After an error the old one remains."""
        self._matmul.set_b(b, scales, block)

    def allocate(self, rows: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """An `a` and an `out` of zeros with that many rows, in this layout and in memory that the device shares."""
        return self._matmul.allocate(rows)

    @property
    def device(self) -> str:
        """The one that has the product at this moment."""
        return self._matmul.device()


def matmul(
    a: ArrayLike,
    b: ArrayLike,
    device: str | Sequence[str] = "cpu",
    *,
    scales: ArrayLike | None = None,
    block: int = 32,
    threads: int | None = None,
    options: DriverOptions | None = None,
) -> NDArray[Any]:
    """`a` [..., K] times `b` [K, N]. It prepares `b` for this one call; MatMul keeps it, and has the details."""
    return MatMul(b, device, scales=scales, block=block, threads=threads, options=options)(a)
