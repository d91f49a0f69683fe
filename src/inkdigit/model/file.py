"""The model file: one ONNX graph with inkdigit's metadata inside."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from inkdigit.datasets.arrays import mnist_form
from inkdigit.datasets.dataset import Images
from inkdigit.datasets.overlap import Sketch
from inkdigit.model.probability import Floats as Floats
from inkdigit.runtime.arguments import checked
from inkdigit.runtime.errors import InkdigitError
from inkdigit.runtime.files import ASSETS, StrPath, read_file, write_file
from inkdigit.runtime.outputs import Kind
from inkdigit.runtime.parallel import blocks, ordered_map
from inkdigit.runtime.versions import require_readable

# Classifiers are still written in format 1, which every release opens. Format 2 added the readers.
NEWEST_FORMAT = 2
METADATA_KEY = "inkdigit"
MODEL_FILE = "model.onnx"
GENERAL = "general"  # The name that stands for the shipped classifier.
SHIPPED_CLASSIFIER = ASSETS / "models" / "general.onnx"
SHIPPED_DETECTOR = ASSETS / "models" / "detector.onnx"
SHIPPED_RECOGNISER = ASSETS / "models" / "recogniser.onnx"
CHUNK = 32  # Images a call: few enough that the activations stay in a core's cache.


class Versioned(msgspec.Struct, frozen=True, kw_only=True):
    format_version: int = 1


class Metadata(Versioned, frozen=True, kw_only=True):
    kind: Literal["classifier", "detector", "recogniser", "finder"]
    classes: tuple[str, ...]
    recipe: dict[str, Any] = {}
    data: str = ""
    calibration: dict[str, float] = {}
    accuracy: dict[str, float] = {}  # By the name of the split that it was measured on.
    members: tuple["Metadata", ...] = ()
    seen: Sketch = Sketch()

    def without_sketch(self) -> "Metadata":
        return msgspec.structs.replace(self, seen=Sketch())


@dataclass(frozen=True, repr=False)
class Model:
    """A model file, ready to run. Threads may share one."""

    content: bytes
    name: str
    session: onnxruntime.InferenceSession
    metadata: Metadata

    @property
    def classes(self) -> tuple[str, ...]:
        return self.metadata.classes

    def save(self, path: StrPath) -> None:
        """Write the model file.

        Args:
            path: Where to write it.
        """
        write_file(path, self.content)

    def __reduce__(self) -> tuple[Any, ...]:
        """Lets joblib and `copy` carry a model, whose session they could not."""
        return open_model, (self.content, self.name)

    def __repr__(self) -> str:
        return f"<{self.metadata.kind} {self.name}>"


class Classifier(Model):
    """Names 28x28 digits."""

    def probabilities(self, images: NDArray[Any]) -> Floats:
        """Each class's probability for each image, as [N, classes].

        Args:
            images: One image or many, of any size and polarity, in 0..255 or 0..1.
        """
        return self.run(mnist_form(images))

    def run(self, images: Images) -> Floats:
        """The fastest way to the probabilities, which checks nothing.

        Args:
            images: uint8 [N, 28, 28], in MNIST form.
        """
        if not len(images):
            return np.empty((0, len(self.classes)), np.float32)
        if len(images) <= CHUNK:
            return self._run_chunk(images)
        if len(images) <= 16 * CHUNK:
            return np.concatenate([self._run_chunk(images[b]) for b in blocks(len(images), CHUNK)])
        # Threads get many chunks at a time, to spread the cost of handing work over.
        shares = (images[block] for block in blocks(len(images), 16 * CHUNK))
        return np.concatenate(list(ordered_map(self.run, shares)))

    def _run_chunk(self, images: Images) -> Floats:
        probabilities: Floats = self.session.run(["probabilities"], {"image": images})[0]
        return probabilities


ModelSource = StrPath | Model


class ForeignModelError(InkdigitError):
    """A sound ONNX file without inkdigit's metadata."""


def open_session(content: bytes, name: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Whole inputs go to threads, which scales better.
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(
            content, options, ["CPUExecutionProvider"], enable_fallback=False
        )
    except Exception as error:  # ONNX Runtime's errors have no narrower common base.
        if _has_external_weights(content):
            raise InkdigitError(
                f"{name} keeps its weights in another file. Export it with external_data=False."
            ) from error
        raise InkdigitError(
            f"{name} is truncated or is not an ONNX model. Copy it again, or check the path."
        ) from error


def _has_external_weights(content: bytes) -> bool:
    import onnx

    with contextlib.suppress(Exception):  # What cannot be parsed has none.
        tensors = onnx.load_from_string(content).graph.initializer
        return any(map(onnx.external_data_helper.uses_external_data, tensors))
    return False


def open_model(content: bytes, name: str) -> Model:
    session = open_session(content, name)
    metadata = _metadata(session.get_modelmeta().custom_metadata_map.get(METADATA_KEY), name)
    kind = Classifier if metadata.kind == "classifier" else Model
    return kind(content, name, session, metadata)


def _metadata(text: str | None, name: str) -> Metadata:
    if text is None:
        raise ForeignModelError(
            f"{name} was not made by inkdigit. Use it with `evaluate`, `predict` or `ensemble`."
        )
    try:
        version = msgspec.json.decode(text, type=Versioned).format_version
        require_readable(version, NEWEST_FORMAT, name)
        return msgspec.json.decode(text, type=Metadata)
    except msgspec.MsgspecError as error:
        raise InkdigitError(f"{name} has damaged metadata ({error}). Copy it again.") from error


def model_path(source: StrPath) -> Path:
    path = Path(source)
    if str(source) == GENERAL and not path.exists():
        return SHIPPED_CLASSIFIER
    if path.is_dir() and not (path / MODEL_FILE).exists():
        raise InkdigitError(
            f"{path} holds no {MODEL_FILE}. If it is a run, finish it with --resume."
        )
    return path / MODEL_FILE if path.is_dir() else path


@checked
def load_model(source: ModelSource = GENERAL) -> Model:
    """Load a model.

    Args:
        source: A model file, a run folder, or `general`, the shipped classifier.
    """
    if isinstance(source, Model):
        return source
    return open_model(read_file(model_path(source)), str(Path(source)))


def kind_of_model(name: str, fits: Callable[[Metadata], bool]) -> Kind:
    def recognises(path: Path) -> bool:
        with contextlib.suppress(InkdigitError):
            return fits(load_model(path).metadata)
        return False

    return Kind(name, recognises)


def load_classifier(source: ModelSource) -> Classifier:
    model = load_model(source)
    if not isinstance(model, Classifier):
        raise InkdigitError(
            f"{model.name} is a {model.metadata.kind}. Use it with `read`, or give a classifier."
        )
    return model


def require_same_classes(models: Sequence[Model]) -> None:
    first = models[0]
    for other in models[1:]:
        if other.classes != first.classes:
            odd = sorted(set(first.classes) ^ set(other.classes))
            reason = f"only one has {odd[0]!r}" if odd else "they are in another order"
            raise InkdigitError(
                f"{first.name} and {other.name} have different classes ({reason}), "
                "so they cannot be combined or compared."
            )
