"""Average classifiers into one model file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import onnx

from inkdigit.datasets.overlap import Sketch
from inkdigit.model.file import (
    Classifier,
    Metadata,
    ModelSource,
    kind_of_model,
    load_classifier,
    open_model,
    require_same_classes,
)
from inkdigit.model.foreign import load_any_classifier
from inkdigit.model.graph import Graph, opset_of
from inkdigit.runtime.arguments import checked
from inkdigit.runtime.errors import InkdigitError, LimitError, UsageError
from inkdigit.runtime.files import StrPath
from inkdigit.runtime.outputs import check_output, files_of

MAX_BYTES = 2_000_000_000  # ONNX's own limit is 2 GiB.
ENSEMBLE = kind_of_model("an ensemble", lambda metadata: bool(metadata.members))


def require_room(size: int) -> None:
    if size > MAX_BYTES:
        raise LimitError(
            f"The ensemble would take {size / 1e9:.1f} GB, and a model file holds 2. "
            "Use fewer or smaller members."
        )


def member_prefix(index: int) -> str:
    return f"member{index}/"


def networks_in(metadata: Metadata, prefix: str = "") -> Iterator[tuple[str, Metadata]]:
    """Each single network in a model, with the prefix of its names in the graph."""
    if not metadata.members:
        yield prefix, metadata
    for index, member in enumerate(metadata.members):
        yield from networks_in(member, prefix + member_prefix(index))


@checked
def ensemble(models: Sequence[ModelSource], out: StrPath | None = None) -> Classifier:
    """Make a classifier whose probabilities are the mean of several.

    Args:
        models: Model files, run folders, classifiers or other tools' ONNX files, all with the
            same classes.
        out: A file to save it in.
    """
    if isinstance(models, str) or not models:
        raise UsageError("An ensemble needs a list of models.")
    check_output(out, ENSEMBLE, files_of(models))
    members = [load_any_classifier(model) for model in models]
    require_room(sum(len(member.content) for member in members))
    require_same_classes(members)
    graph, parts = Graph(), [onnx.load_from_string(member.content) for member in members]
    graph.opsets[""] = max(map(opset_of, parts))
    try:
        outputs = [graph.include(part, member_prefix(i), "image") for i, part in enumerate(parts)]
    except (RuntimeError, onnx.version_converter.ConvertError) as error:
        raise InkdigitError(
            "The models' ONNX opsets cannot be joined. Export each with the same one, such as 18."
        ) from error
    graph.node("Mean", *outputs, name="probabilities")
    metadata = Metadata(
        kind="classifier",
        classes=members[0].classes,
        data=", ".join(dict.fromkeys(member.metadata.data for member in members)),
        members=tuple(member.metadata.without_sketch() for member in members),
        seen=Sketch.union([member.metadata.seen for member in members]),
    )
    name = "ensemble" if out is None else str(Path(out))
    combined = load_classifier(open_model(graph.as_classifier(metadata), name))
    if out is not None:
        combined.save(out)
    return combined
