"""A client of NNAPI, over ctypes."""

import ctypes
import functools
from ctypes import POINTER, byref, c_float, c_int32, c_size_t, c_uint32, c_void_p
from dataclasses import dataclass

import numpy as np

import triga

UNEXPECTED_NULL, BAD_DATA, BAD_STATE, UNMAPPABLE, TOO_SMALL = 3, 4, 6, 7, 8
TENSOR_CODES = {"float32": 3, "int32": 4, "uint8": 5, "float16": 8, "bool": 9, "int8": 14}
SCALARS = {float: (0, np.float32), int: (1, np.int32), bool: (6, np.bool_), np.float16: (10, np.float16)}
BY_CHANNEL = 11


class OperandType(ctypes.Structure):
    _fields_ = (
        ("code", c_int32),
        ("rank", c_uint32),
        ("shape", POINTER(c_uint32)),
        ("scale", c_float),
        ("zero", c_int32),
    )


class ChannelScales(ctypes.Structure):
    _fields_ = (("axis", c_uint32), ("count", c_uint32), ("scales", POINTER(c_float)))


class NnapiError(Exception):
    pass


@functools.cache
def library():
    return ctypes.CDLL(triga.library_path("nnapi"))


def status(name, *arguments):
    """Calls ANeuralNetworks`name`. An array is passed as address and size, and a list as count and items."""
    flat = []
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            flat += [c_void_p(argument.ctypes.data), c_size_t(argument.nbytes)]
        else:
            flat += [len(argument), array_of(c_uint32, argument)] if isinstance(argument, list) else [argument]
    return getattr(library(), f"ANeuralNetworks{name}")(*flat)


def call(name, *arguments):
    if result := status(name, *arguments):
        raise NnapiError(result)


def get(name, *arguments, kind=c_void_p):
    """For a function whose last parameter receives its result."""
    result = kind()
    call(name, *arguments, byref(result))
    return result


def array_of(kind, values):
    return (kind * len(values))(*values)


def operand_type(code, shape=(), scale=0, zero=0):
    return byref(OperandType(code, len(shape), array_of(c_uint32, shape), scale, zero))


def devices(*names):
    """The arguments that stand for a list of devices."""
    handles = [get("_getDevice", index) for index in range(get("_getDeviceCount", kind=c_uint32).value)]
    by_name = {get("Device_getName", handle, kind=ctypes.c_char_p).value.decode(): handle for handle in handles}
    return array_of(c_void_p, [by_name[name] for name in names]), len(names)


@dataclass
class Operand:
    index: int
    dtype: str = "float32"


class Model:
    def __init__(self):
        self.handle, self.count, self.constants, self.operations = get("Model_create"), 0, [], 0

    def operand(self, code, *description):
        call("Model_addOperand", self.handle, operand_type(code, *description))
        self.count += 1
        return self.count - 1

    def tensor(self, shape=(), dtype="float32", scale=0, zero=0):
        return Operand(self.operand(TENSOR_CODES[dtype], shape, scale, zero), dtype)

    def constant(self, value, scale=0, zero=0, axis=None):
        """Numbers are scalars, lists int32 tensors, and None is omitted. With `axis`, each channel has a scale."""
        if value is None:
            index, value = self.tensor(dtype="int32").index, None
        elif type(value) in SCALARS:
            code, dtype = SCALARS[type(value)]
            index, value = self.operand(code), np.array(value, dtype)
        elif axis is not None:
            index = self.operand(BY_CHANNEL, value.shape)
            scales = ChannelScales(axis, len(scale), array_of(c_float, scale))
            call("Model_setOperandSymmPerChannelQuantParams", self.handle, index, byref(scales))
        else:
            value = np.ascontiguousarray(value, np.int32 if isinstance(value, list) else None)
            index = self.tensor(value.shape, value.dtype.name, scale, zero).index
        self.constants.append(value)
        call("Model_setOperandValue", self.handle, index, *([None, c_size_t(0)] if value is None else [value]))
        return Operand(index)

    def add(self, code, inputs, outputs):
        indices = [(value if isinstance(value, Operand) else self.constant(value)).index for value in inputs]
        call("Model_addOperation", self.handle, code, indices, [output.index for output in outputs])
        self.operations += 1

    def finish(self, inputs, outputs):
        call(
            "Model_identifyInputsAndOutputs",
            self.handle,
            *([port.index for port in ports] for ports in (inputs, outputs)),
        )
        call("Model_finish", self.handle)
        self.outputs = outputs
        return self

    def supported(self, *names):
        answers = (ctypes.c_bool * self.operations)()
        call("Model_getSupportedOperationsForDevices", self.handle, *devices(*names), answers)
        return list(answers)

    def compile(self, finish=True):
        compilation = get("Compilation_create", self.handle)
        if finish:
            call("Compilation_finish", compilation)
        return compilation

    def run(self, *inputs, compilation=None):
        """Gives each input's shape, and room enough for each output."""
        execution = get("Execution_create", compilation or self.compile())
        for index, value in enumerate(inputs):
            described = operand_type(TENSOR_CODES[value.dtype.name], value.shape, 1)
            call("Execution_setInput", execution, index, described, value)
        buffers = [np.zeros(4096, output.dtype) for output in self.outputs]
        for index, buffer in enumerate(buffers):
            call("Execution_setOutput", execution, index, None, buffer)
        call("Execution_compute", execution)
        shapes = [output_shape(execution, index) for index in range(len(buffers))]
        library().ANeuralNetworksExecution_free(execution)
        return [buffer[: np.prod(shape)].reshape(shape) for buffer, shape in zip(buffers, shapes, strict=True)]


def output_shape(execution, index):
    rank, lengths = c_uint32(), (c_uint32 * 12)()
    status("Execution_getOutputOperandRank", execution, index, byref(rank))
    status("Execution_getOutputOperandDimensions", execution, index, lengths)
    return tuple(lengths[: rank.value])
