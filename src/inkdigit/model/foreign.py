"""Run an MNIST classifier that Keras or PyTorch exported to ONNX."""

import math
from dataclasses import dataclass, replace

import numpy as np

from inkdigit.datasets.dataset import Images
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
    "tensor(float)": np.float32,
    "tensor(double)": np.float64,
    "tensor(float16)": np.float16,
}
TRIAL_IMAGES = 1000


@dataclass(frozen=True, repr=False)
class ForeignClassifier(Classifier):
    scaling: str = "0..1"

    def _run_chunk(self, images: Images) -> Floats:
        (given,) = self.session.get_inputs()
        offset, divisor = SCALINGS[self.scaling]
        pixels = ((images - offset) / divisor).astype(FLOAT_TYPES[given.type])
        pixels = pixels.reshape(-1, *given.shape[1:])
        size = (
            given.shape[0]
            if isinstance(given.shape[0], int) and given.shape[0] > 0
            else len(pixels)
        )
        # A fixed batch size is met by repeating images.
        batches = np.resize(pixels, (math.ceil(len(pixels) / size), size, *pixels.shape[1:]))
        outputs = [self.session.run(None, {given.name: batch})[0] for batch in batches]
        scores = np.concatenate(outputs).reshape(-1, 10)[: len(images)].astype(np.float32)
        if scores.min() >= 0 and np.allclose(scores.sum(1), 1, atol=0.01):
            return scores
        return softmax(scores)


def load_any_classifier(source: ModelSource) -> Classifier:
    try:
        return load_classifier(source)
    except ForeignModelError:
        assert not isinstance(source, Model)
        return _foreign(read_file(model_path(source)), str(source))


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
    model = ForeignClassifier(
        content, name, session, Metadata(kind="classifier", classes=tuple("0123456789"))
    )
    # The file does not say how its pixels were scaled. MNIST's training images settle it.
    trial = load_data().train.take(slice(TRIAL_IMAGES))

    def loss(candidate: ForeignClassifier) -> float:
        chances = candidate.run(trial.images)[np.arange(len(trial)), trial.labels]
        return float(-np.log(np.nan_to_num(chances) + 1e-12).mean())

    return min((replace(model, scaling=scaling) for scaling in SCALINGS), key=loss)
