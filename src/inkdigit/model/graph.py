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
WEIGHTS = "weights/"  # Learned values keep their PyTorch names under this, for fine-tuning.

IMAGE = helper.make_tensor_value_info("image", TensorProto.UINT8, ["N", 28, 28])


class Graph:
    """Collects ONNX nodes. Each method returns the name of the value that it made."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.functions: list[onnx.FunctionProto] = []
        self.opsets = {"": OPSET}

    def include(self, model: onnx.ModelProto, prefix: str, value: str) -> str:
        """Run a whole model on a value. The graph takes that model's opset, if it is newer."""
        if opset_of(model) < self.opsets[""]:
            model = onnx.version_converter.convert_version(model, self.opsets[""])
        self.opsets |= {each.domain: each.version for each in model.opset_import}
        part = onnx.compose.add_prefix_graph(model.graph, prefix)
        for node in part.node:  # Exporters note the source files' paths there.
            node.ClearField("metadata_props")
            node.ClearField("doc_string")
        self.node("Identity", value, name=part.input[0].name)
        self.nodes += part.node
        self.constants += part.initializer
        self.functions += [each for each in model.functions if each not in self.functions]
        return str(part.output[0].name)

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
        opsets = [helper.make_opsetid(*each) for each in self.opsets.items()]
        model = helper.make_model(
            helper.make_graph(self.nodes, "inkdigit", inputs, outputs, self.constants),
            producer_name="inkdigit",
            opset_imports=opsets,
            functions=self.functions,
            # The oldest that has these opsets, so that older runtimes open the file too.
            ir_version=helper.find_min_ir_version_for(opsets, ignore_unknown=True),
        )
        return _with_metadata(model, metadata) if metadata else bytes(model.SerializeToString())

    def as_classifier(self, metadata: Metadata) -> bytes:
        shape: list[str | int] = ["N", len(metadata.classes)]
        output = helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, shape)
        return self.serialise([IMAGE], [output], metadata)


def opset_of(model: onnx.ModelProto) -> int:
    return int(next(each.version for each in model.opset_import if not each.domain))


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
