"""Builds TFLite models from LiteRT's schema classes, and runs them with LiteRT's reference kernels."""

from dataclasses import dataclass, field

import flatbuffers
import numpy as np
from ai_edge_litert import interpreter
from ai_edge_litert import schema_py_generated as schema

BUILTINS = {name: code for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
CIRCLE_BUILTINS = {"INSTANCE_NORM": -2, "RMS_NORM": -6}


@dataclass(eq=False)
class Tensor:
    """`role` is "input", "constant", "variable" or "result". `fields` override those of the schema's tensor."""

    role: str
    dtype: str
    value: np.ndarray | None = None
    scale: object = None
    zero: int = 0
    axis: int = 0
    fields: dict = field(default_factory=dict)


def given(value, dtype=None, scale=None, zero=0, **fields):
    """An input of the model, with the value that it is run on."""
    value = np.asarray(value, dtype)
    return Tensor("input", value.dtype.name, value, scale, zero, fields=fields)


def constant(value, dtype=None, scale=None, zero=0, axis=0, **fields):
    value = np.asarray(value, dtype)
    return Tensor("constant", value.dtype.name, value, scale, zero, axis, fields)


def variable(*shape, dtype="float32", scale=None, zero=0):
    return Tensor("variable", dtype, np.zeros(shape, dtype), scale, zero)


def result(dtype="float32", scale=None, zero=0, **fields):
    return Tensor("result", dtype, None, scale, zero, fields=fields)


def as_tensor(value):
    """Arrays are constants. Python's numbers and lists are constants of int32 or float32."""
    if value is None or isinstance(value, Tensor):
        return value
    if isinstance(value, np.ndarray):
        return constant(value)
    return constant(value, {"i": "int32", "f": "float32", "b": "bool"}[np.asarray(value).dtype.kind])


def options(kind, **fields):
    """options("Add", fusedActivationFunction=1)"""
    return getattr(schema, f"{kind}OptionsT")(**fields)


@dataclass
class Operator:
    name: str
    inputs: list
    outputs: list
    options: object = None  # Bytes for a custom operator.
    intermediates: tuple = ()


class Graph:
    """A subgraph. Unless set, its inputs are the `given` tensors and its outputs those of the last operator."""

    def __init__(self, inputs=None, outputs=None):
        self.operators, self.inputs, self.outputs = [], inputs, outputs

    def add(self, name, *inputs, out=None, options=None, intermediates=()):
        """Returns the output, or the list of them. By default there is one, of the type of the first input."""
        inputs = [as_tensor(value) for value in inputs]
        if out is None:
            out = result(inputs[0].dtype, inputs[0].scale, inputs[0].zero)
        out = result(out) if isinstance(out, str) else out
        self.operators.append(Operator(name, inputs, out if isinstance(out, list) else [out], options, intermediates))
        return out

    def ports(self):
        read = dict.fromkeys(t for op in self.operators for t in op.inputs if t and t.role == "input")
        inputs = list(read) if self.inputs is None else self.inputs
        return inputs, self.operators[-1].outputs if self.outputs is None else self.outputs


def single(name, *inputs, **keywords):
    graph = Graph()
    graph.add(name, *inputs, **keywords)
    return graph


def _tensor(model, tensor, index):
    stored = schema.TensorT(name=f"t{index}", type=getattr(schema.TensorType, tensor.dtype.upper()), shape=[])
    stored.isVariable = tensor.role == "variable"
    if tensor.value is not None:
        stored.shape = list(tensor.value.shape)
    if tensor.role == "constant":
        stored.buffer = len(model.buffers)
        model.buffers.append(schema.BufferT(data=np.frombuffer(tensor.value.tobytes(), np.uint8)))
    if tensor.scale is not None:
        scales = np.atleast_1d(tensor.scale).astype(np.float32)
        stored.quantization = schema.QuantizationParametersT(
            scale=scales, zeroPoint=[tensor.zero] * len(scales), quantizedDimension=tensor.axis
        )
    vars(stored).update(tensor.fields)
    return stored


def _operator(model, op, index_of):
    code = (BUILTINS | CIRCLE_BUILTINS).get(op.name, BUILTINS["CUSTOM"])
    custom_code = op.name if code == BUILTINS["CUSTOM"] else None
    stored = schema.OperatorT(opcodeIndex=len(model.operatorCodes))
    model.operatorCodes.append(schema.OperatorCodeT(min(code, 127), custom_code, builtinCode=max(code, 0)))
    if op.name == "BROADCAST_TO":
        model.operatorCodes[-1].version = 2  # LiteRT has no first version of it.
    stored.inputs, stored.outputs, stored.intermediates = map(index_of, (op.inputs, op.outputs, op.intermediates))
    kind = type(op.options).__name__[:-1]
    if isinstance(op.options, bytes):
        stored.customOptions = np.frombuffer(op.options, np.uint8)
    elif hasattr(schema.BuiltinOptions2, kind):
        stored.builtinOptions2Type, stored.builtinOptions2 = getattr(schema.BuiltinOptions2, kind), op.options
    elif op.options:
        stored.builtinOptionsType = getattr(op.options, "tag", None) or getattr(schema.BuiltinOptions, kind)
        stored.builtinOptions = op.options
    return stored


def _subgraph(model, graph):
    indices = {}

    def index_of(tensors):
        return [indices.setdefault(tensor, len(indices)) if tensor else -1 for tensor in tensors]

    inputs, outputs = map(index_of, graph.ports())
    operators = [_operator(model, op, index_of) for op in graph.operators]
    return schema.SubGraphT([_tensor(model, *entry) for entry in indices.items()], inputs, outputs, operators)


def model_of(*graphs):
    model = schema.ModelT(version=3, operatorCodes=[], buffers=[schema.BufferT()])
    model.subgraphs = [_subgraph(model, graph) for graph in graphs]
    return model


def serialize(model, mark=b"TFL3"):
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), mark)
    return bytes(builder.Output())


def feeds_of(graph):
    """The model's inputs come first among its tensors, so they are named by their order."""
    return {f"t{index}": tensor.value for index, tensor in enumerate(graph.ports()[0])}


class LiteRT:
    """Has the `run` of a triga.Session."""

    def __init__(self, content, kernels="BUILTIN_REF", delegates=None):
        self.interpreter = interpreter.Interpreter(
            model_content=content,
            experimental_delegates=delegates,
            experimental_op_resolver_type=interpreter.OpResolverType[kernels],
        )
        self.interpreter.allocate_tensors()

    def run(self, feeds):
        for port in self.interpreter.get_input_details():
            if tuple(port["shape"]) != feeds[port["name"]].shape:
                self.interpreter.resize_tensor_input(port["index"], feeds[port["name"]].shape)
                self.interpreter.allocate_tensors()
        for port in self.interpreter.get_input_details():
            self.interpreter.set_tensor(port["index"], feeds[port["name"]])
        self.interpreter.invoke()
        return {p["name"]: self.interpreter.get_tensor(p["index"]) for p in self.interpreter.get_output_details()}
