"""Shows that opening a model and running it once take time in proportion to its nodes."""

import argparse
import time
from collections.abc import Sequence

import numpy as np
import onnx
from onnx import helper

from table import Column, Table

# A link is an operator and its other inputs. It also reads the link before it.
Link = tuple[str, ...]
CHAINS: dict[str, list[Link]] = {
    "mixed": [("Add", "one"), ("Relu",), ("Transpose",), ("Add", "x")],
    "element-wise": [("Sin",)],
    "matrix products": [("MatMul", "matrix"), ("Relu",)],
    "transposes to cancel": [("Transpose",)],
    "reshapes to merge": [("Reshape", "row"), ("Reshape", "column")],
}
CONSTANTS = {
    "one": np.array(1, np.float32),
    "matrix": np.array([[0, 1], [1, 0]], np.float32),
    "row": np.array([4]),
    "column": np.array([4, 1]),
}


def model_of(nodes: Sequence[onnx.NodeProto]) -> onnx.ModelProto:
    x, y = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [2, 2]), helper.make_empty_tensor_value_info("y")
    constants = [onnx.numpy_helper.from_array(value, name) for name, value in CONSTANTS.items()]
    graph = helper.make_graph(nodes, "long", [x], [y], constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)


def linked(links: Sequence[Link], names: Sequence[str]) -> list[onnx.NodeProto]:
    repeated = (links[index % len(links)] for index in range(len(names) - 1))
    return [helper.make_node(op, [names[n], *others], [names[n + 1]]) for n, (op, *others) in enumerate(repeated)]


def chain(links: Sequence[Link], nodes: int) -> onnx.ModelProto:
    return model_of(linked(links, ["x", *map(str, range(nodes - 1)), "y"]))


def wide(nodes: int) -> onnx.ModelProto:
    """x + 1, x + 2 and so on, all kept until they are joined."""
    names = list(map(str, range(nodes)))
    return model_of([*linked([("Add", "one")], ["x", *names]), helper.make_node("Concat", names, ["y"], axis=0)])


def seconds_for(model: onnx.ModelProto) -> float:
    import triga  # Late, since the tests of the command use the graphs alone.

    content = model.SerializeToString()
    start = time.process_time()
    triga.Session(content, ["cpu"], threads=1).run({"x": np.ones((2, 2), np.float32)})
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=100_000)
    sizes = (parser.parse_args().nodes // 10, parser.parse_args().nodes)
    table = Table(
        "CPU seconds to open and run once", *(Column(f"{size} nodes") for size in sizes), Column("ratio", ".1f")
    )
    for name in [*CHAINS, "wide"]:
        short, long = (seconds_for(chain(CHAINS[name], size) if name in CHAINS else wide(size)) for size in sizes)
        table.add(name, short, long, long / short)


if __name__ == "__main__":
    main()
