"""Write ONNX graphs by hand, which takes milliseconds where tracing a network takes seconds."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from inkdigit.model.file import METADATA_KEY, Metadata, Model

OPSET = 17
IR_VERSION = 8  # The oldest that has this opset, so that older runtimes open the file too.
WEIGHTS = "weights/"  # Learned values keep their PyTorch names under this, for fine-tuning.

IMAGE = helper.make_tensor_value_info("image", TensorProto.UINT8, ["N", 28, 28])


class Graph:
    """Collects ONNX nodes. Each method returns the name of the value that it made."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def constant(self, value: Any, dtype: type = np.float32, name: str = "") -> str:
        name = name or f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def node(self, operator: str, *inputs: str, name: str = "", **attributes: Any) -> str:
        name = name or f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def unsqueeze(self, value: str, axis: int) -> str:
        return self.node("Unsqueeze", value, self.constant([axis], np.int64))

    def serialise(
        self,
        inputs: Sequence[onnx.ValueInfoProto],
        outputs: Sequence[onnx.ValueInfoProto],
        metadata: Metadata | None = None,
    ) -> bytes:
        model = helper.make_model(
            helper.make_graph(self.nodes, "inkdigit", inputs, outputs, self.constants),
            producer_name="inkdigit",
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
        )
        return _with_metadata(model, metadata) if metadata else bytes(model.SerializeToString())

    def as_classifier(self, metadata: Metadata) -> bytes:
        shape: list[str | int] = ["N", len(metadata.classes)]
        output = helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, shape)
        return self.serialise([IMAGE], [output], metadata)


def _with_metadata(model: onnx.ModelProto, metadata: Metadata) -> bytes:
    helper.set_model_props(model, {METADATA_KEY: msgspec.json.encode(metadata).decode()})
    return bytes(model.SerializeToString())


def with_metadata(model: Model, **changes: Any) -> bytes:
    metadata = msgspec.structs.replace(model.metadata, **changes)
    return _with_metadata(onnx.load_from_string(model.content), metadata)


def weights_of(model: Model, member: str = "") -> dict[str, NDArray[np.float32]]:
    prefix = member + WEIGHTS
    return {
        tensor.name.removeprefix(prefix): numpy_helper.to_array(tensor)
        for tensor in onnx.load_from_string(model.content).graph.initializer
        if tensor.name.startswith(prefix)
    }
