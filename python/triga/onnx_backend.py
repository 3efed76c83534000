"""Triga behind ONNX's backend interface, which ONNX's own tests and some tools drive. Needs the `onnx` package."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx.backend import base

from triga._errors import Error, InvalidArgumentError
from triga._session import Session


class BackendRep(base.BackendRep):
    """A prepared model."""

    def __init__(self, session: Session) -> None:
        self.session = session

    def run(self, inputs: Any, **_: Any) -> tuple[Any, ...]:
        """Takes arrays by name or in order, or a single one, and gives the outputs in order."""
        if not isinstance(inputs, Mapping):
            arrays = inputs if isinstance(inputs, list | tuple) else [inputs]
            names = [info.name for info in self.session.inputs]
            if len(arrays) != len(names):
                raise InvalidArgumentError(f"the model takes {len(names)} inputs, but was given {len(arrays)}")
            inputs = dict(zip(names, arrays, strict=True))
        results = self.session.run(inputs)
        names = [info.name for info in self.session.outputs]
        outputs: tuple[Any, ...] = base.namedtupledict("Outputs", names)(*(results[name] for name in names))
        return outputs


class Backend(base.Backend):
    """ONNX's device "CPU" is Triga's `cpu`. The keyword `devices` names others, and `threads` is as for a Session."""

    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.upper().split(":")[0] == "CPU"

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **keywords: Any) -> bool:
        try:
            cls.prepare(model, device, **keywords)
        except Error:
            return False
        return True

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **keywords: Any) -> BackendRep:
        if not cls.supports_device(device):
            raise InvalidArgumentError(f'the device must be "CPU", not "{device}"; name Triga\'s own in `devices`')
        return BackendRep(Session(model.SerializeToString(), keywords.get("devices", ["cpu"]), keywords.get("threads")))

    @classmethod
    def run_model(cls, model: onnx.ModelProto, inputs: Any, device: str = "CPU", **keywords: Any) -> tuple[Any, ...]:
        return cls.prepare(model, device, **keywords).run(inputs)

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Sequence[tuple[np.dtype[Any], tuple[int, ...]]] | None = None,
        **keywords: Any,
    ) -> tuple[Any, ...]:
        """Runs one node on an array for each input that it names, in `opset_version` or else the newest opset."""
        arrays: dict[str, NDArray[Any]] = dict(zip(filter(None, node.input), map(np.asarray, inputs), strict=True))
        helper = onnx.helper
        declared = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
            for name, array in arrays.items()
        ]
        results = [helper.make_empty_tensor_value_info(name) for name in node.output if name]
        opset = helper.make_opsetid("", keywords.get("opset_version", onnx.defs.onnx_opset_version()))
        model = helper.make_model(helper.make_graph([node], "node", declared, results), opset_imports=[opset])
        return cls.run_model(model, arrays, device, **keywords)


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
