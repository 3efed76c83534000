"""Small models and samples for the quantizer's tests."""

import numpy as np

import triga
from support import parse_model, random_array, save_model

SHAPE = (1, 4, 8, 8)


def samples(count=20, shape=SHAPE, first_seed=100):
    return [{"x": random_array(*shape, seed=first_seed + index)} for index in range(count)]


def chain(channel_sizes=1.0, activation="Relu"):
    """Three convolutions. The second undoes the `channel_sizes` that the first gives its 8 channels."""
    sizes = np.broadcast_to(np.float32(channel_sizes), 8)
    return parse_model(
        f"""g (float[1, 4, 8, 8] x) => (float[1, 5, 8, 8] y) {{
            [first] a = Conv <pads = [1, 1, 1, 1]> (x, w1, b1)
            hidden = {activation}(a)
            [second] b = Conv <pads = [1, 1, 1, 1], group = 8> (hidden, w2)
            late = Relu(b)
            [third] y = Conv(late, w3)
        }}""",
        w1=random_array(8, 4, 3, 3, seed=1) * sizes[:, None, None, None] / 6,
        b1=random_array(8, seed=2) * sizes / 4,
        w2=random_array(8, 1, 3, 3, seed=3) / sizes[:, None, None, None] / 3,
        w3=random_array(5, 8, 1, 1, seed=4) / 3,
    )


def dense(width=4, outputs=3):
    return parse_model(
        f"g (float[1, {width}] x) => (float[1, {outputs}] y) {{ [dense] y = MatMul(x, w) }}",
        w=random_array(width, outputs),
    )


class Compiled:
    """A model in `folder`, and what triga.compile makes of it."""

    def __init__(self, model, folder, name="model.triga", **options):
        self.source = save_model(model, folder, "source.onnx")
        self.path = folder / name
        self.report = triga.compile(self.source, self.path, **options)

    def tensor(self, name):
        (found,) = [tensor for tensor in self.report.tensors if tensor.name == name]
        return found

    def outputs(self, inputs, device="cpu"):
        """Those of the source, then those of the result, each stacked over the inputs."""
        sessions = (triga.Session(path, devices=[device], threads=1) for path in (self.source, self.path))
        return [np.stack([session.run(sample)["y"] for sample in inputs]) for session in sessions]

    def error(self, shape=SHAPE, device="cpu"):
        """The relative RMS error on samples that it was not calibrated on."""
        expected, actual = self.outputs(samples(8, shape, first_seed=900), device)
        return np.linalg.norm(actual - expected) / np.linalg.norm(expected)
