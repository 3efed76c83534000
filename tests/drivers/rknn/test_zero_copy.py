"""An application's own buffers, through the C API, which is where dma-bufs come in."""

import ctypes
import mmap
import os
from contextlib import ExitStack
from ctypes import byref, c_size_t, c_void_p

import numpy as np
import pytest

import triga
from support import BUILD
from tflite_models import constant, given, model_of, options, result, serialize, single

LIBRARY = ctypes.CDLL(BUILD / "lib" / "libtriga.so")
LIBRARY.triga_last_error.restype = ctypes.c_char_p
LIBRARY.triga_buffer_data.restype = c_void_p
INT8 = 4


class Tensor(ctypes.Structure):
    _fields_ = (
        ("dtype", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("shape", ctypes.c_int64 * 12),
        ("data", c_void_p),
        ("size", c_size_t),
    )


def call(function, *arguments):
    assert getattr(LIBRARY, f"triga_{function}")(*arguments) == 0, LIBRARY.triga_last_error()


class Application(ExitStack):
    def __init__(self, package, driver_options):
        super().__init__()
        settings = self.make("options_create", "options_destroy")
        call("options_add_device", settings, b"rknn")
        for key, value in driver_options.items():
            call("options_set", settings, key.encode(), value.encode())
        session = self.make("session_open", "session_close", os.fsencode(package), settings)
        self.request = self.make("request_create", "request_destroy", session)

    def make(self, create, destroy, *arguments):
        handle = c_void_p()
        call(create, *arguments, byref(handle))
        self.callback(getattr(LIBRARY, f"triga_{destroy}"), handle)
        return handle

    def buffer(self, kind, shape):
        """Triga's handle, an int8 array in it, and its inode. The stand-in takes a memfd named "dmabuf" for one."""
        size, descriptor = int(np.prod(shape)), os.memfd_create(kind, os.MFD_ALLOW_SEALING)
        self.callback(os.close, descriptor)
        os.ftruncate(descriptor, size)
        handle = self.make("buffer_import", "buffer_destroy", descriptor, c_size_t(size))
        return (
            handle,
            np.frombuffer(mmap.mmap(descriptor, size), np.int8).reshape(shape),
            str(os.fstat(descriptor).st_ino),
        )

    def run(self, source, shape, target, size):
        tensor = Tensor(INT8, len(shape), shape, LIBRARY.triga_buffer_data(source), int(np.prod(shape)))
        call("request_set_input_buffer", self.request, c_size_t(0), byref(tensor), source)
        call("request_set_output_buffer", self.request, c_size_t(0), target, c_size_t(0), c_size_t(size))
        call("request_run", self.request)


def pixels(shape, seed):
    return np.random.default_rng(seed).integers(-128, 128, shape, np.int8)


def convolution(folder, shape, channels):
    """An int8 model that is channels-last at both ends, as a camera's pipeline has."""
    graph = single(
        "CONV_2D",
        given(pixels(shape, 0), scale=0.02, zero=3),
        constant(pixels((channels, 3, 3, shape[3]), 1) // 2, scale=0.004),
        constant(np.zeros(channels), "int32", scale=0.02 * 0.004),
        out=result("int8", 0.03, -5),
        options=options("Conv2D", strideW=1, strideH=1),
    )
    (folder / "model.tflite").write_bytes(serialize(model_of(graph)))
    return folder / "model.tflite"


@pytest.mark.parametrize(
    ("kind", "isolate", "width", "channels", "in_place"),
    [
        ("dmabuf", 1, 32, 32, ["input", "output"]),
        ("dmabuf", 0, 32, 32, ["input", "output"]),
        ("dmabuf", 1, 30, 32, ["output"]),
        ("dmabuf", 1, 32, 20, ["input"]),
        ("plain", 1, 32, 32, []),
    ],
)
def test_native_tensors_in_dma_bufs_are_never_copied(board, tmp_path, kind, isolate, width, channels, in_place):
    shape = (1, 12, width, 3)
    package = board.compile(convolution(tmp_path, shape, channels))
    reference = triga.Session(package, ["reference"])
    with Application(package, board.options | {"rknn.isolate": str(isolate)}) as application:
        frames = [application.buffer(kind, shape) for _ in range(2)]
        target, output, output_inode = application.buffer(kind, (*shape[:3], channels))
        for turn in range(6):
            source, frame, input_inode = frames[turn % 2]
            frame[:], output[:] = pixels(shape, turn), turn
            application.run(source, shape, target, output.size)
            (expected,) = reference.run({"t0": frame}).values()
            np.testing.assert_allclose(output.astype(int), expected, atol=1)

            # Where the NPU used the application's own file, nobody can have copied.
            used = dict(zip(board.values("use", "tensor"), board.values("use", "inode"), strict=True))
            own = {"input": input_inode, "output": output_inode}
            assert [tensor for tensor in own if used[tensor] == own[tensor]] == in_place
            if turn == 1:
                steady = board.journal("allocate", "import", "refused")
        assert board.journal("allocate", "import", "refused") == steady
    assert board.journal("copy") == []
    assert bool(board.journal("refused")) == (kind == "plain")
