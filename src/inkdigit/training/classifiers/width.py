"""Width normalisation (Ciresan et al. 2012). It is a graph, so training and the model share it."""

import numpy as np
from onnx import TensorProto, helper

from inkdigit.datasets.dataset import Split
from inkdigit.model.file import open_session
from inkdigit.model.graph import IMAGE, Graph
from inkdigit.runtime.parallel import blocks

NARROW = 10  # Digits narrower than this many pixels, such as 1, are left alone.
INKED = 25


def normalise_width(graph: Graph, pixels: str, width: int) -> str:
    """Stretch the ink of float [N, 28, 28], in 0..255, to `width` pixels about the centre."""
    node, constant = graph.node, graph.constant

    def as_float(value: str) -> str:
        return node("Cast", value, to=TensorProto.FLOAT)

    inked = as_float(node("Greater", node("ReduceMax", pixels, axes=[1]), constant(INKED)))
    left = as_float(node("ArgMax", inked, axis=2))  # [N, 1, 1]
    right = node("Add", as_float(node("ArgMax", inked, axis=2, select_last_index=1)), constant(1))
    span = node("Sub", right, left)
    narrow = node("Less", span, constant(NARROW))
    step = node("Where", narrow, constant(1), node("Div", span, constant(width)))
    centre = node("Where", narrow, constant(14), node("Mean", left, right))
    columns = np.arange(28) + 0.5
    sources = node("Add", centre, node("Mul", step, constant(columns - 14)))  # [N, 1, 28]
    reach = node("Max", step, constant(1))
    distance = node("Div", node("Abs", node("Sub", sources, constant(columns[:, None]))), reach)
    weights = node("Div", node("Relu", node("Sub", constant(1), distance)), reach)  # [N, 28, 28]
    return node("Round", node("Min", node("MatMul", pixels, weights), constant(255)))


def with_width(split: Split, width: int) -> Split:
    if not width:
        return split
    graph = Graph()
    stretched = normalise_width(graph, graph.node("Cast", "image", to=TensorProto.FLOAT), width)
    graph.node("Cast", stretched, to=TensorProto.UINT8, name="stretched")
    output = helper.make_tensor_value_info("stretched", TensorProto.UINT8, ["N", 28, 28])
    session = open_session(graph.serialise([IMAGE], [output]), "width")
    parts = [session.run(None, {"image": split.images[b]})[0] for b in blocks(len(split), 256)]
    return Split(np.concatenate(parts), split.labels)
