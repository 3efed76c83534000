"""Small random ONNX graphs, rich in what the passes rewrite. A seed gives one model and its input."""

import math
import random
from typing import NamedTuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper

MOST_ELEMENTS = 2000
# At the scale of their input these land exactly between two steps, where float noise decides. They get a new scale.
AVERAGES = {"AveragePool", "ReduceMean", "Resize", "Softmax"}


class Value(NamedTuple):
    name: str
    shape: tuple


class RandomGraph:
    """Each `step_*` method adds a few nodes that read `x`, and returns their result, or None if `x` does not suit."""

    def __init__(self, seed, quantized=False):
        self.random = random.Random(seed)
        self.arrays = np.random.default_rng(seed)
        self.quantized = quantized
        self.nodes = []
        self.constants = []
        self.names = 0
        self.depth = 0
        self.encoding = None
        shape = (self.pick(1, 1, 2), self.pick(2, 4, 8), self.pick(1, 4, 6), self.pick(2, 4, 5))
        self.input = self.arrays.standard_normal(shape).astype(np.float32)
        dynamic = self.pick((), (), (0,), (0, 2, 3))
        self.declared_shape = [f"axis{axis}" if axis in dynamic else length for axis, length in enumerate(shape)]
        self.values = [self.rounded(Value("x", shape))]

    def model(self):
        self.grow(self.random.randint(3, 12))
        names = dict.fromkeys([self.values[-1].name, self.random.choice(self.values).name])
        outputs = [helper.make_empty_tensor_value_info(self.node("Identity", name)) for name in names]
        inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, self.declared_shape)]
        graph = helper.make_graph(self.nodes, "random", inputs, outputs, self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)

    def other_input(self):
        """One with other lengths on the dynamic axes."""
        return self.noise(*(self.pick(1, 2, 3, 6) if isinstance(n, str) else n for n in self.declared_shape))

    def grow(self, count, same_shape=False):
        steps = [getattr(self, name) for name in dir(self) if name.startswith("step_")]
        steps += [self.step_conv] * 5 + [self.step_transpose, self.step_binary, self.step_activation] * 2
        while count > 0:
            x = self.values[-1] if self.chance(0.8) or same_shape else self.random.choice(self.values)
            result = self.random.choice(steps)(x)
            if result is None or math.prod(result.shape) > MOST_ELEMENTS or (same_shape and result.shape != x.shape):
                continue
            self.values.append(self.rounded(result))
            count -= 1

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability=0.5):
        return self.random.random() < probability

    def name(self):
        self.names += 1
        return f"t{self.names}"

    def constant(self, array):
        self.constants.append(numpy_helper.from_array(np.asarray(array), self.name()))
        return self.constants[-1].name

    def node(self, operator, *operands, **attributes):
        """Operands are names, Values, arrays, floats, or lists of integers."""
        names = []
        for operand in operands:
            if isinstance(operand, Value):
                names.append(operand.name)
            elif isinstance(operand, str):
                names.append(operand)
            elif isinstance(operand, float | list):
                names.append(self.constant(np.array(operand, np.float32 if isinstance(operand, float) else np.int64)))
            else:
                names.append(self.constant(operand))
        if operator in AVERAGES:
            self.encoding = None
        output = self.name()
        self.nodes.append(helper.make_node(operator, names, [output], f"{operator}_{output}", **attributes))
        return output

    def noise(self, *shape):
        return np.asarray(self.arrays.standard_normal(shape), np.float32)

    def positive(self, *shape):
        return np.asarray(self.arrays.uniform(0.5, 1.5, shape), np.float32)

    def weights(self, shape, fan_in, axis):
        if not self.quantized:
            return self.noise(*shape) / np.float32(math.sqrt(fan_in))
        scales = self.positive(*self.pick((), (shape[axis],))) / np.float32(70 * math.sqrt(fan_in))
        stored = self.arrays.integers(-127, 128, shape, np.int8)
        return self.node("DequantizeLinear", stored, scales, np.zeros(scales.shape, np.int8), axis=axis)

    def rounded(self, x):
        if not self.quantized or self.chance(0.15):
            return x
        if self.encoding is None or self.chance(0.7):
            zero_point = self.pick(np.uint8(0), np.uint8(120), np.int8(-5))
            self.encoding = (self.random.uniform(0.02, 0.05), zero_point)
        stored = self.node("QuantizeLinear", x, *self.encoding)
        return Value(self.node("DequantizeLinear", stored, *self.encoding), x.shape)

    def axis(self, x):
        """An axis, and the same as a model may write it."""
        axis = self.random.randrange(len(x.shape))
        return axis, axis - self.pick(0, len(x.shape))

    def length(self, x, axis):
        return self.node("Gather", self.node("Shape", x), [axis])

    def broadcastable(self, x):
        shape = [self.pick(1, length) for length in x.shape]
        return shape[self.random.randint(0, len(shape)) :] if self.chance() else shape

    def reshaped(self, x, shape, like=None):
        """With a target that is a mixture of constants, copies, a -1, and lengths of `like`, as exporters write it."""
        like = like or x
        inferred = self.random.randrange(2 * len(shape))
        parts = []
        for axis, length in enumerate(shape):
            if axis == inferred:
                parts.append([-1])
            elif x.shape[axis : axis + 1] == (length,) and self.chance(0.3):
                parts.append([0])
            elif length in like.shape and self.chance(0.8):
                parts.append(self.length(like, self.pick(*(i for i, n in enumerate(like.shape) if n == length))))
            else:
                parts.append([length])
        return Value(self.node("Reshape", x, self.node("Concat", *parts, axis=0)), tuple(shape))

    def transposed(self, x, permutation):
        return Value(self.node("Transpose", x, perm=permutation), tuple(x.shape[axis] for axis in permutation))

    def step_conv(self, x):
        if len(x.shape) not in (3, 4):
            return None
        batch, channels, *spatial = x.shape
        groups = self.pick(1, 1, channels)
        outputs = groups * self.pick(1, 2) if groups > 1 else self.pick(1, 4, 8)
        kernel, stride = self.pick(1, 3), self.pick(1, 1, 2)
        window = {"strides": [stride] * len(spatial), "pads": [kernel // 2] * 2 * len(spatial), "group": groups}
        fan_in = channels // groups * kernel ** len(spatial)
        bias = [self.noise(outputs)] * self.pick(0, 1)
        if self.chance(0.2):
            weights = self.weights((channels, outputs // groups, *[kernel] * len(spatial)), fan_in, 1)
            name = self.node("ConvTranspose", x, weights, *bias, **window)
            return Value(name, (batch, outputs, *((n - 1) * stride + 1 for n in spatial)))
        weights = self.weights((outputs, channels // groups, *[kernel] * len(spatial)), fan_in, 0)
        name = self.node("Conv", x, weights, *bias, **window)
        return Value(name, (batch, outputs, *((n - 1) // stride + 1 for n in spatial)))

    def step_pool(self, x):
        if len(x.shape) != 4:
            return None
        operator, attributes = self.pick(("MaxPool", {}), ("AveragePool", {"count_include_pad": self.pick(0, 1)}))
        return Value(self.node(operator, x, kernel_shape=[3, 3], pads=[1] * 4, **attributes), x.shape)

    def step_pad(self, x):
        rank = len(x.shape)
        pads = [self.pick(0, 1) if axis % rank >= 2 or self.chance(0.1) else 0 for axis in range(2 * rank)]
        name = self.node("Pad", x, pads, *self.pick([], [0.0], [0.5]), mode=self.pick("constant", "constant", "edge"))
        padded = Value(name, tuple(n + pads[axis] + pads[axis + rank] for axis, n in enumerate(x.shape)))
        return self.pick(self.step_conv, self.step_pool, lambda same: same)(padded)

    def step_batch_norm(self, x):
        if len(x.shape) < 3:
            return None
        channels = x.shape[1]
        parameters = [self.noise(channels), self.noise(channels), self.noise(channels), self.positive(channels)]
        return Value(self.node("BatchNormalization", x, *parameters), x.shape)

    def step_activation(self, x):
        node = self.node
        three, half = self.pick(3.0, 3.0, 2.0), self.pick(0.5, 0.5, 0.4)  # Near misses must be left alone.

        def relu6():
            return node("Clip", node("Add", x, three), 0.0, 6.0)

        def cubic():
            return node("Mul", node("Add", x, node("Mul", node("Pow", x, 3.0), 0.044715)), 0.7978846)

        forms = [
            lambda: node(self.pick("Relu", "Sigmoid", "Tanh", "LeakyRelu", "HardSwish", "Elu", "Abs", "Identity"), x),
            lambda: node("Mul", x, node(self.pick("Sigmoid", "HardSigmoid"), x)),
            lambda: node("Div", relu6(), 6.0),
            lambda: node("Div", node("Mul", x, relu6()), 6.0),
            lambda: node("Mul", node("Mul", relu6(), 1 / 6), x),
            lambda: node("Mul", node("Mul", x, node("Add", node("Erf", node("Div", x, 1.4142135)), 1.0)), half),
            lambda: node("Mul", node("Mul", half, x), node("Add", 1.0, node("Tanh", cubic()))),
            lambda: node("Min", node("Max", x, self.pick(-1.0, 0.0, 2.0)), self.pick(-0.5, 1.0)),
            lambda: node("Pow", node("Pow", x, 2.0), 0.5),
            lambda: node("PRelu", x, self.noise(*self.broadcastable(x))),
        ]
        return Value(self.random.choice(forms)(), x.shape)

    def step_with_constant(self, x):
        operand = self.pick(self.positive(*self.broadcastable(x)), self.positive(*[1] * self.pick(0, 4)), 1.0)
        operator = self.pick("Add", "Sub", "Mul", "Div")
        operands = (operand, x) if operator != "Div" and self.chance() else (x, operand)
        return Value(self.node(operator, *operands), np.broadcast_shapes(x.shape, np.shape(operand)))

    def step_binary(self, x):
        def fits(other):
            return all(a == b or 1 in (a, b) for a, b in zip(x.shape[::-1], other.shape[::-1], strict=False))

        other = self.random.choice([x, *filter(fits, self.values)])
        if self.chance(0.2):
            name = self.node("Where", self.node("Less", x, 0.3141), other, x)
        else:
            operator = self.pick("Add", "Add", "Sub", "Mul", "Max")
            name = self.node(operator, x, self.node("Tanh", other) if operator == "Mul" else other)
        return Value(name, np.broadcast_shapes(x.shape, other.shape))

    def step_transpose(self, x):
        rank = len(x.shape)
        return self.transposed(x, self.random.sample(range(rank), rank))

    def step_reshape(self, x):
        shape = list(x.shape)
        axis, _ = self.axis(x)
        if self.chance() and len(shape) > 1:
            shape[axis : axis + 2] = [math.prod(shape[axis : axis + 2])]
        elif len(shape) < 5:
            factor = self.pick(*(n for n in (1, 2, 3) if shape[axis] % n == 0))
            shape[axis : axis + 1] = [factor, shape[axis] // factor]
        return self.reshaped(x, shape if self.chance(0.9) else shape[::-1])

    def step_squeeze(self, x):
        axis, written = self.axis(x)
        if x.shape[axis] == 1 and len(x.shape) > 1:
            return Value(self.node("Squeeze", x, [written]), x.shape[:axis] + x.shape[axis + 1 :])
        return Value(self.node("Unsqueeze", x, [axis]), (*x.shape[:axis], 1, *x.shape[axis:])) if axis < 4 else None

    def step_rearrange_channels(self, x):
        if len(x.shape) != 4 or x.shape[1] % 4:
            return None
        n, c, h, w = x.shape
        if self.chance():
            name = self.node("DepthToSpace", x, blocksize=2, mode=self.pick("DCR", "CRD"))
            return Value(name, (n, c // 4, 2 * h, 2 * w))
        return self.reshaped(self.transposed(self.reshaped(x, (n, 2, c // 2, h, w)), [0, 2, 1, 3, 4]), x.shape, x)

    def step_along_axis(self, x):
        axis, written = self.axis(x)
        length = x.shape[axis]
        before, after = x.shape[:axis], x.shape[axis + 1 :]
        others = [value for value in self.values if value.shape == x.shape] or [x]
        start, step = self.random.randrange(length), self.pick(1, 1, 2, -1)
        bounds = [start], [step * 2**61], [written], [step]
        forms = [
            lambda: (self.node("Concat", x, self.random.choice(others), axis=written), [2 * length]),
            lambda: (self.node("Slice", x, *bounds), [len(range(length)[start::step])]),
            lambda: (self.node("Gather", x, [0, -1, start], axis=written), [3]),
            lambda: (self.node("Gather", x, np.int64(start), axis=written), []),
            lambda: (self.node("Tile", x, [1 + (i == axis) for i in range(len(x.shape))]), [2 * length]),
            lambda: (self.node("Softmax", x, axis=written), [length]),
            lambda: (self.node("Expand", self.node("ReduceMax", x, [written]), self.node("Shape", x)), [length]),
        ]
        name, middle = self.random.choice(forms)()
        return Value(name, (*before, *middle, *after)) if before or middle or after else None

    def step_reduce(self, x):
        axes = self.random.sample(range(len(x.shape)), self.random.randint(1, min(2, len(x.shape))))
        keep = len(axes) == len(x.shape) or self.chance(0.7)
        shape = tuple(1 if axis in axes else n for axis, n in enumerate(x.shape) if keep or axis not in axes)
        return Value(self.node(self.pick("ReduceMean", "ReduceMin"), x, axes, keepdims=int(keep)), shape)

    def step_resize(self, x):
        if len(x.shape) != 4:
            return None
        scales = [1, 1, self.pick(1, 2), 2]
        operands = (
            ["", np.float32(scales)] if self.chance() else ["", "", self.node("Mul", self.node("Shape", x), scales)]
        )
        name = self.node("Resize", x, *operands, mode=self.pick("nearest", "linear"))
        return Value(name, tuple(n * scale for n, scale in zip(x.shape, scales, strict=True)))

    def step_dense(self, x):
        outputs = self.pick(1, 4, 6)
        weights = self.weights((x.shape[-1], outputs), x.shape[-1], 1)
        if self.chance(0.3):
            weights = self.node("Transpose", self.weights((outputs, x.shape[-1]), x.shape[-1], 0))
        name = self.node("MatMul", x, weights)
        return Value(self.node("Add", self.noise(outputs), name) if self.chance() else name, (*x.shape[:-1], outputs))

    def step_norm(self, x):
        axes = [self.axis(x)[1]]
        centered = self.node("Sub", x, self.node("ReduceMean", x, axes)) if self.chance() else x
        variance = self.node("ReduceMean", self.node("Pow", centered, 2.0), axes if self.chance(0.9) else [0])
        deviation = self.node("Sqrt", self.node("Add", variance, 0.1))
        if self.chance():
            name = self.node("Div", centered, deviation)
        else:
            name = self.node("Mul", self.node("Div", 1.0, deviation), centered)
        scaled = self.node("Mul", name, self.noise(*self.pick(x.shape[-1:], self.broadcastable(x))))
        return Value(self.node("Add", scaled, self.noise(x.shape[-1])), x.shape)

    def step_group_norm(self, x):
        if len(x.shape) < 3 or x.shape[1] % 2:
            return None
        groups = self.node("Reshape", x, [0, 2, -1])
        name = self.node("InstanceNormalization", groups, self.noise(2), self.noise(2), epsilon=0.1)
        return Value(self.node("Reshape", name, self.node("Shape", x)), x.shape)

    def step_attention(self, x):
        rank = len(x.shape)
        if rank < 2:
            return None
        keys = self.transposed(x, [*range(rank - 2), rank - 1, rank - 2])
        queries = self.node("Mul", self.node("Tanh", x), 0.7)
        shape = (*x.shape[:-1], x.shape[-2])
        scores = Value(self.node("MatMul", queries, self.node("Mul", keys, self.pick(0.5, 1.0))), shape)
        viewed = rank == 3 and self.chance()
        if viewed:
            heads = self.pick(1, shape[0])
            scores = self.reshaped(scores, (shape[0] // heads, heads, *shape[1:]), x)
        for _ in range(self.random.randrange(4)):
            mask = self.noise(*self.broadcastable(scores))
            fill = self.pick(float(np.finfo(np.float32).min) / 8, -3.0)
            operands = self.pick(("Div", scores, 2.0), ("Add", mask, scores), ("Where", mask > -1, scores, fill))
            scores = Value(self.node(*operands), scores.shape)
        weights = self.node("Softmax", self.reshaped(scores, shape, x) if viewed else scores, axis=-1)
        if self.chance():
            weights = self.node("Where", self.node("IsNaN", weights), 0.0, weights)
        return Value(self.node("MatMul", weights, x), x.shape)

    def body(self, x):
        """The nodes of a body that starts from `x`, keeps its shape and may read outer values; and its result."""
        outer = self.nodes, self.values
        self.nodes, self.values = [], [*self.values, x]
        self.depth += 1
        self.grow(self.pick(1, 3), same_shape=True)
        self.depth -= 1
        result = helper.make_tensor_value_info(self.node("Tanh", self.values[-1]), TensorProto.FLOAT, None)
        nodes = self.nodes
        self.nodes, self.values = outer
        return nodes, result

    def step_if(self, x):
        if self.depth == 2:
            return None
        branches = {}
        for name in ("then_branch", "else_branch"):
            nodes, result = self.body(x)
            branches[name] = helper.make_graph(nodes, name, [], [result])
        from_data = self.node("Less", self.node("ReduceMean", "x", keepdims=0), 0.0)
        from_shape = self.node("Equal", self.length(x, 0), [1])
        return Value(self.node("If", self.pick(from_data, from_shape, np.array(True)), **branches), x.shape)

    def step_loop(self, x):
        if self.depth > 0:
            return None
        turn = helper.make_tensor_value_info(self.name(), TensorProto.INT64, [])
        condition = helper.make_tensor_value_info(self.name(), TensorProto.BOOL, [])
        carried = helper.make_tensor_value_info(self.name(), TensorProto.FLOAT, [None] * len(x.shape))
        nodes, result = self.body(Value(carried.name, x.shape))
        body = helper.make_graph(nodes, "body", [turn, condition, carried], [condition, result])
        return Value(self.node("Loop", np.int64(self.pick(0, 2)), np.array(True), x, body=body), x.shape)
