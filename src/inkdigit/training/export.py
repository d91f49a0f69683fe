"""Turn a PyTorch network into a model file, and a model file's weights back into a network."""

from typing import Any

import numpy as np
import torch
from onnx import TensorProto, helper
from torch import nn

from inkdigit.model.file import Metadata, Model
from inkdigit.model.graph import WEIGHTS, Graph, weights_of
from inkdigit.model.recipe import SHIFTS
from inkdigit.runtime.errors import InkdigitError
from inkdigit.training.classifiers.network import GlobalAverage
from inkdigit.training.classifiers.own import Own
from inkdigit.training.classifiers.width import normalise_width
from inkdigit.training.kernels.dropout import Dropout
from inkdigit.training.kernels.srelu import SReLU
from inkdigit.training.modules import Parallel, Residual


def export_classifier(network: nn.Sequential, metadata: Metadata) -> bytes:
    """Scaling and calibration go into the graph, so that plain ONNX Runtime can use the file."""
    graph = Graph()
    value = graph.node("Cast", "image", to=TensorProto.FLOAT)
    if width := metadata.recipe.get("digit_width"):
        value = normalise_width(graph, value, width)
    value = graph.unsqueeze(graph.node("Mul", value, graph.constant(1 / 255)), 1)
    if metadata.recipe.get("shifted_views"):
        value = _add(graph, network, _shifted(graph, value), WEIGHTS)
        shape = graph.constant([len(SHIFTS), -1, len(metadata.classes)], np.int64)
        value = graph.node("ReduceMean", graph.node("Reshape", value, shape), axes=[0], keepdims=0)
    else:
        value = _add(graph, network, value, WEIGHTS)
    value = graph.node("Div", value, graph.constant(metadata.calibration["temperature"]))
    graph.node("Softmax", value, name="probabilities")
    return graph.as_classifier(metadata)


def _shifted(graph: Graph, pixels: str) -> str:
    """From [N, 1, 28, 28] to [5N, 1, 28, 28]. A negative pad crops."""
    pads = (graph.constant([0, 0, y, x, 0, 0, -y, -x], np.int64) for y, x in SHIFTS)
    return graph.node("Concat", *[graph.node("Pad", pixels, each) for each in pads], axis=0)


def export_reader(network: nn.Sequential, metadata: Metadata) -> bytes:
    """A detector or a recogniser."""
    graph = Graph()
    graph.node("Identity", _add(graph, network, "ink", WEIGHTS), name="maps")
    describe = helper.make_tensor_value_info
    return graph.serialise(
        [describe("ink", TensorProto.FLOAT, [1, 3, "height", "width"])],
        [describe("maps", TensorProto.FLOAT, [1, "channels", "rows", "columns"])],
        metadata,
    )


def import_weights(
    network: nn.Sequential, model: Model, member: str = "", head: bool = True
) -> None:
    """Copy a model's weights into a network of the same layers, with or without the last."""
    stored, last = weights_of(model, member), f"{len(network) - 1}."
    for name, tensor in network.state_dict().items():
        if not tensor.is_floating_point() or (name.startswith(last) and not head):
            continue
        if name not in stored or stored[name].shape != tensor.shape:
            raise InkdigitError(f"{model.name} has other layers than the network to be trained.")
        tensor.copy_(torch.tensor(stored[name]))


def _add(graph: Graph, module: nn.Module, value: str, path: str) -> str:
    if isinstance(module, nn.Sequential):
        for index, child in enumerate(module):
            value = _add(graph, child, value, f"{path}{index}.")
        return value
    if isinstance(module, Own):
        return graph.include(module.to_onnx(), "network/", value)
    if isinstance(module, Residual):
        return graph.node("Add", value, _add(graph, module.branch, value, f"{path}branch."))
    if isinstance(module, Parallel):
        ends = [_add(graph, branch, value, f"{path}{i}.") for i, branch in enumerate(module)]
        return graph.node("Concat", *ends, axis=1)
    weights = [
        graph.constant(tensor.cpu().numpy(), name=path + name)
        for name, tensor in module.state_dict().items()
        if tensor.is_floating_point()
    ]
    node = graph.node
    match module:
        case nn.Conv2d():
            steps: dict[str, Any] = {"strides": module.stride, "dilations": module.dilation}
            return node("Conv", value, *weights, pads=module.padding * 2, **steps)
        case nn.Linear():
            return node("Gemm", value, *weights, transB=1)
        case nn.BatchNorm1d() | nn.BatchNorm2d():
            return node("BatchNormalization", value, *weights, epsilon=module.eps)
        case nn.MaxPool2d() | nn.AvgPool2d():
            operator = "MaxPool" if isinstance(module, nn.MaxPool2d) else "AveragePool"
            size = [module.kernel_size] * 2
            return node(operator, value, kernel_shape=size, strides=size)
        case GlobalAverage():
            return node("GlobalAveragePool", value)
        case nn.Upsample():
            scales = graph.constant([1, 1, module.scale_factor, module.scale_factor])
            rule = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
            return node("Resize", value, "", scales, **rule)
        case nn.PixelShuffle():
            return node("DepthToSpace", value, blocksize=module.upscale_factor, mode="CRD")
        case nn.ReLU():
            return node("Relu", value)
        case nn.Tanh() | nn.Sigmoid():
            return node(type(module).__name__, value)
        case SReLU():
            low, low_slope, high, high_slope = weights
            one = graph.constant(1)
            below = node("Mul", node("Relu", node("Sub", low, value)), node("Sub", one, low_slope))
            above = node(
                "Mul", node("Relu", node("Sub", value, high)), node("Sub", high_slope, one)
            )
            return node("Sum", value, below, above)
        case nn.Flatten():
            return node("Flatten", value)
        case Dropout() | nn.Dropout2d():
            return value
    raise TypeError(f"no ONNX form for {module}")
