"""Make a classifier of an MNIST network that Keras or PyTorch exported to ONNX."""

from dataclasses import dataclass

import numpy as np
import onnx
from onnx import TensorProto, helper

from inkdigit.datasets.load import load_data
from inkdigit.model.file import (
    Classifier,
    Floats,
    ForeignModelError,
    Metadata,
    Model,
    ModelSource,
    load_classifier,
    model_path,
    open_session,
)
from inkdigit.model.graph import Graph
from inkdigit.model.probability import softmax
from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.files import read_file

# Each is (offset, divisor) for pixels in 0..255.
SCALINGS = {
    "0..1": (0.0, 255.0),
    "standardised": (0.1307 * 255, 0.3081 * 255),
    "-1..1": (127.5, 127.5),
    "0..255": (0.0, 1.0),
}
FLOAT_TYPES = {
    "tensor(float)": TensorProto.FLOAT,
    "tensor(double)": TensorProto.DOUBLE,
    "tensor(float16)": TensorProto.FLOAT16,
}
TRIAL_IMAGES = 1000
METADATA = Metadata(kind="classifier", classes=tuple("0123456789"))


@dataclass(frozen=True, repr=False)
class ForeignClassifier(Classifier):
    scaling: str


def load_any_classifier(source: ModelSource) -> Classifier:
    try:
        return load_classifier(source)
    except ForeignModelError:
        assert not isinstance(source, Model)
        return _foreign(read_file(model_path(source)), str(source))


def notes_on(model: Classifier) -> tuple[str, ...]:
    if not isinstance(model, ForeignClassifier):
        return ()
    return (f"{model.name} was given {model.scaling} pixels, the scaling that fits it best.",)


def _foreign(content: bytes, name: str) -> ForeignClassifier:
    session = open_session(content, name)
    inputs, output = session.get_inputs(), session.get_outputs()[0]
    sides = [side for side in inputs[0].shape[1:] if side != 1] if len(inputs) == 1 else []
    if (
        sides not in ([784], [28, 28])
        or inputs[0].type not in FLOAT_TYPES
        or 10 not in output.shape
    ):
        raise InkdigitError(
            f"{name} is not an MNIST classifier. It must take 28x28 floats and give 10 scores."
        )
    network = onnx.load_from_string(content)
    given = [each for each in network.graph.input if each.name == inputs[0].name]
    network.graph.ClearField("input")  # Old exporters list the weights as inputs too.
    network.graph.input.extend(given)
    network.ir_version = max(network.ir_version, onnx.IR_VERSION_2019_1_22)

    def wrapped(scaling: str, gives_logits: bool) -> ForeignClassifier:
        graph = _around(network, inputs[0].shape, FLOAT_TYPES[inputs[0].type], scaling)
        graph.node("Softmax" if gives_logits else "Identity", "scores", name="probabilities")
        whole = graph.as_classifier(METADATA)
        return ForeignClassifier(whole, name, open_session(whole, name), METADATA, scaling)

    # The file does not say how its pixels were scaled. MNIST's training images settle it.
    trial = load_data().train.take(slice(TRIAL_IMAGES))
    try:
        scores = {scaling: wrapped(scaling, False).run(trial.images) for scaling in SCALINGS}
    except (RuntimeError, onnx.version_converter.ConvertError) as error:
        raise InkdigitError(f"{name} is too old. Export it with opset 17 or later.") from error

    def loss(scaling: str) -> float:
        own = scores[scaling]
        chances = (softmax(own) if _are_logits(own) else own)[np.arange(len(trial)), trial.labels]
        return float(-np.log(np.nan_to_num(chances) + 1e-12).mean())

    best = min(SCALINGS, key=loss)
    return wrapped(best, _are_logits(scores[best]))


def _are_logits(scores: Floats) -> bool:
    return not (scores.min() >= 0 and np.allclose(scores.sum(1), 1, atol=0.01))


def _around(network: onnx.ModelProto, shape: list[int], dtype: int, scaling: str) -> Graph:
    """From `image` to `scores`, which are float32 [N, 10]."""
    graph, (offset, divisor), (batch, *sides) = Graph(), SCALINGS[scaling], shape
    value = graph.node("Cast", "image", to=TensorProto.FLOAT)
    value = graph.node("Sub", value, graph.constant(offset))
    value = graph.node("Cast", graph.node("Div", value, graph.constant(divisor)), to=dtype)
    value = graph.node("Reshape", value, graph.constant([-1, *sides], np.int64))
    if isinstance(batch, int) and batch > 0:
        value = _one_by_one(graph, network, value, [batch, *sides], dtype)
    else:
        value = graph.include(network, "network/", value)
    value = graph.node("Cast", value, to=TensorProto.FLOAT)
    graph.node("Reshape", value, graph.constant([-1, 10], np.int64), name="scores")
    return graph


def _one_by_one(
    graph: Graph, network: onnx.ModelProto, value: str, shape: list[int], dtype: int
) -> str:
    """A network with a fixed batch size gets each image in turn, repeated to fill the batch."""
    body = Graph()
    batch = body.node("Expand", "one", body.constant(shape, np.int64, "shape"), name="batch")
    scores = body.include(network, "network/", batch)
    body.node("Gather", scores, body.constant(0, np.int64, "zero"), name="first")
    graph.opsets, graph.functions = body.opsets, body.functions
    ends = (
        [helper.make_tensor_value_info("one", dtype, shape[1:])],
        [helper.make_empty_tensor_value_info("first")],
    )
    loop = helper.make_graph(body.nodes, "each", *ends, body.constants)
    return graph.node("Scan", value, body=loop, num_scan_inputs=1)
