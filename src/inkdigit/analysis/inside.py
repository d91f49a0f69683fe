"""Look inside a classifier: its filters, its feature maps, and what decides its answers.

An ensemble is shown by its first member, except where only answers are needed.
"""

from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
import onnx
from numpy.typing import NDArray

from inkdigit.analysis.galleries import Gallery
from inkdigit.analysis.scores import Ids, Scores
from inkdigit.datasets.dataset import Images
from inkdigit.model.file import CHUNK, Classifier, Floats, open_session
from inkdigit.model.recipe import SHIFTS
from inkdigit.runtime.parallel import blocks

DENSE = ("Gemm", "MatMul")
ACTIVATIONS = ("Relu", "Tanh", "Sigmoid", "LeakyRelu", "Elu", "Gelu")
PATCH, STEP = 6, 2  # Pixels. A patch is twice as wide as a stroke, so it breaks one.
MOST_FILTERS, MOST_MAPS = 40, 9  # With the input, the maps of a layer fill a row of a gallery.
MOST_LAYERS = 4


class Network:
    """The nodes of one network of a classifier's graph, in the order in which they run."""

    def __init__(self, model: Classifier) -> None:
        self.file = onnx.load_from_string(model.content)
        nodes = list(self.file.graph.node)
        ends = [i for i, node in enumerate(nodes) if node.output[0].endswith("probabilities")]
        self.nodes = nodes[: ends[0]]
        self.weights = {tensor.name: tensor for tensor in self.file.graph.initializer}

    def filters(self) -> Gallery:
        """Grey is zero. A dense first layer has a weight for each pixel."""
        first = next((node for node in self.nodes if node.op_type in ("Conv", *DENSE)), None)
        if first is None or first.input[1] not in self.weights:
            return _gallery([], [], 0)
        weights = onnx.numpy_helper.to_array(self.weights[first.input[1]]).astype(np.float32)
        if first.op_type in DENSE:
            by_unit = weights if weights.shape[1] == 784 else weights.T
            weights = by_unit.reshape(-1, 1, 28, 28) if by_unit.shape[1] == 784 else weights[:0]
        shown = [
            128 + 127 * each[0] / (np.abs(each).max() + 1e-12) for each in weights[:MOST_FILTERS]
        ]
        return _gallery(shown, [f"filter {i}" for i in range(len(shown))], len(weights))

    def feature_maps(self, image: Images) -> Gallery:
        """The first channels of the first convolutions, where each responds."""
        names = [self._activated(node) for node in self.nodes if node.op_type == "Conv"]
        maps, captions = list[NDArray[Any]](), []
        for number, layer in enumerate(self._watching(names[:MOST_LAYERS])(image[None]), 1):
            maps.append(image)
            captions.append("input")
            for index, channel in enumerate(layer[0, :MOST_MAPS]):
                maps.append(255 * (channel - channel.min()) / (np.ptp(channel) + 1e-12))
                captions.append(f"conv {number}\nchannel {index}")
        return _gallery(maps, captions, len(maps))

    def embedding(self, images: Images) -> Floats | None:
        """What the last layer is given, as [N, features]. None unless each image has a row."""
        last = next((node for node in reversed(self.nodes) if node.op_type in DENSE), None)
        if last is None:
            return None
        values = self._watching([last.input[0]])
        if values(images[:1])[0].shape[:-1] not in ((1,), (len(SHIFTS),)):
            return None
        chunks = (images[block] for block in blocks(len(images), CHUNK))
        # With shifted views, the images themselves come first.
        return np.concatenate([values(each)[0][: len(each)] for each in chunks], dtype=np.float32)

    def _activated(self, convolution: onnx.NodeProto) -> str:
        """The value after a convolution's normalisation, pooling and activation."""
        value = convolution.output[0]
        for node in self.nodes:
            if value in node.input[:1] and node.op_type in ("BatchNormalization", "MaxPool"):
                value = node.output[0]
            elif value in node.input[:1] and node.op_type in ACTIVATIONS:
                return str(node.output[0])
        return str(value)

    def _watching(self, names: Sequence[str]) -> Callable[[Images], list[Floats]]:
        """A function from images to these values of the graph."""
        if not names:
            return lambda images: []
        self.file.graph.ClearField("node")
        self.file.graph.node.extend(self.nodes)
        self.file.graph.ClearField("output")
        self.file.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, names))
        session = open_session(self.file.SerializeToString(), "The network")
        return lambda images: session.run(None, {"image": images})


def deciding_pixels(scores: Scores, ids: Ids) -> Gallery:
    """Each digit, then where ink favours the model's answer (light) or its rival (dark).

    The rival is the label, or the runner-up if the answer is right. Ink is rubbed out a patch at
    a time (Zeiler and Fergus 2014).
    """
    assert scores.classifier is not None
    starts = range(STEP - PATCH, 28, STEP)
    patches = np.zeros((len(starts), len(starts), 28, 28), bool)
    for row, column in np.ndindex(patches.shape[:2]):
        top, left = starts[row], starts[column]
        patches[row, column, max(0, top) : top + PATCH, max(0, left) : left + PATCH] = True
    pictures, captions = [], []
    for id in ids.tolist():
        image, said = scores.split.images[id], scores.predicted[id]
        runner_up = scores.probabilities[id].argsort()[-2]
        rival = runner_up if scores.right[id] else scores.split.labels[id]
        inked = patches[(patches * image).any((2, 3))]
        rubbed = np.concatenate([image[None], ~inked * image])
        logs = np.log(scores.classifier.run(rubbed) + 1e-30)
        lead = logs[:, said] - logs[:, rival]
        effect = np.tensordot(lead[0] - lead[1:], inked, 1) * (image / 255)
        pictures += [image, 128 + 127 * effect / (np.abs(effect).max() + 1e-12)]
        answer, other = scores.classes[said], scores.classes[rival]
        true = scores.classes[scores.split.labels[id]]
        captions += [f"{true} → {answer}\nid {scores.split.ids[id]}"]
        captions += [f"why\nlight: {answer}\ndark: {other}"]
    return _gallery(pictures, captions, len(pictures))


def _gallery(pictures: Sequence[NDArray[Any]], captions: list[str], total: int) -> Gallery:
    method = cv2.INTER_NEAREST_EXACT
    enlarged = [cv2.resize(p.astype(np.uint8), (28, 28), interpolation=method) for p in pictures]
    return Gallery(np.array(enlarged, np.uint8).reshape(-1, 28, 28), captions, total)
