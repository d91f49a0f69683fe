"""Write a classifier for an app: no record of its training, and optionally 8-bit weights."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper

from inkdigit.model.file import (
    Classifier,
    Metadata,
    ModelSource,
    kind_of_model,
    load_classifier,
    open_model,
)
from inkdigit.model.graph import Graph
from inkdigit.runtime.arguments import checked
from inkdigit.runtime.files import StrPath
from inkdigit.runtime.outputs import check_output, files_of

DATA = "exported"  # In place of the data's name, it marks such a file.
EXPORTED = kind_of_model("a model that `export` wrote", lambda metadata: metadata.data == DATA)
FEWEST_QUANTISED = 1024  # Weights. A smaller layer saves little, and each of its weights matters.


@checked
def export(model: ModelSource, out: StrPath, *, int8: bool = False) -> Classifier:
    """Write a bare ONNX file, whose metadata has only the names of the classes.

    Args:
        model: A model file, a run folder or a classifier.
        out: The file to write.
        int8: Store the weights in 8 bits. The arithmetic stays in float32.
    """
    check_output(out, EXPORTED, files_of([model]))
    classifier, graph = load_classifier(model), Graph()
    whole = onnx.load_from_string(classifier.content)
    for tensor in whole.graph.initializer:
        weights = numpy_helper.to_array(tensor)
        is_large = weights.ndim > 1 and weights.size >= FEWEST_QUANTISED
        if int8 and is_large and weights.dtype == np.float32:
            _add_quantised(graph, tensor.name, weights)
        else:
            graph.constants.append(tensor)
    graph.nodes += whole.graph.node
    graph.functions += whole.functions
    graph.opsets = {each.domain: each.version for each in whole.opset_import}
    metadata = Metadata(kind="classifier", classes=classifier.classes, data=DATA)
    bare = load_classifier(open_model(graph.as_classifier(metadata), str(Path(out))))
    bare.save(out)
    return bare


def _add_quantised(graph: Graph, name: str, weights: np.ndarray) -> None:
    """Each output channel has its own scale. A runtime multiplies them out once, as it loads."""
    largest = np.abs(weights).max(tuple(range(1, weights.ndim)), keepdims=True)
    scales = np.maximum(largest, 1e-30) / 127
    steps = graph.constant(np.rint(weights / scales), np.int8, f"{name}/steps")
    floats = graph.node("Cast", steps, to=TensorProto.FLOAT, name=f"{name}/floats")
    graph.node("Mul", floats, graph.constant(scales, name=f"{name}/scales"), name=name)
