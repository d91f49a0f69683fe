"""The layers that a recipe can name, and the shapes that they give."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta

Count = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, lt=1)]
Activation = Literal["relu", "srelu"]
Shape = tuple[int, ...]  # (channels, height, width), or (units,) after flattening


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table of a recipe. Mistyped fields are errors, not silently ignored."""


class Conv(Section, frozen=True, tag="conv"):
    filters: Count
    size: Count = 3
    stride: Count = 1
    padding: Annotated[int, Meta(ge=0, le=28)] = 0
    batch_norm: bool = False
    activation: Activation = "relu"


class Dense(Section, frozen=True, tag="dense"):
    units: Count
    batch_norm: bool = False
    activation: Activation = "relu"


class Pool(Section, frozen=True, tag="pool"):
    size: Count = 2


class GlobalAverage(Section, frozen=True, tag="global_average"):
    pass


class BatchNorm(Section, frozen=True, tag="batch_norm"):
    pass


class Dropout(Section, frozen=True, tag="dropout"):
    rate: Share


Layer = Conv | Dense | Pool | GlobalAverage | BatchNorm | Dropout


class Stage(NamedTuple):
    layer: Layer
    input: Shape
    output: Shape
    parameters: int
    label: str

    @property
    def shape(self) -> str:
        """The output as height x width x channels, or as a count of units."""
        return "x".join(map(str, (*self.output[1:], self.output[0])))


def stages_of(layers: Sequence[Layer], classes: int) -> list[Stage]:
    """Every layer with its shapes, ending with the dense layer that scores the classes."""
    stages: list[Stage] = []
    shape: Shape = (1, 28, 28)
    for number, layer in enumerate((*layers, Dense(classes)), 1):
        stages.append(_stage(layer, shape, number))
        shape = stages[-1].output
    stages[-1] = stages[-1]._replace(label="dense, softmax")
    return stages


def _stage(layer: Layer, shape: Shape, number: int) -> Stage:
    if len(shape) == 1 and isinstance(layer, Conv | Pool | GlobalAverage):
        raise ValueError(f"layer {number} needs an image, but its input is already flat")
    output, weights = shape, 0
    match layer:
        case Conv(filters, size, stride, padding):
            side = (shape[1] + 2 * padding - size) // stride + 1
            output, weights = (filters, side, side), filters * shape[0] * size * size
            label = f"conv {size}x{size}" + (f" stride {stride}" if stride > 1 else "")
        case Dense(units):
            output, weights, label = (units,), units * math.prod(shape), "dense"
        case Pool(size):
            output, label = (
                (shape[0], shape[1] // size, shape[2] // size),
                f"max pool {size}x{size}",
            )
        case GlobalAverage():
            output, label = shape[:1], "global average"
        case BatchNorm():
            weights, label = 2 * shape[0], "batch norm"
        case Dropout(rate):
            label = f"dropout {rate:g}"
    if min(output) < 1:
        raise ValueError(f"layer {number} is larger than its {shape[1]}x{shape[2]} input")
    if isinstance(layer, Conv | Dense):
        # A scale and a shift, or a bias; SReLU adds two thresholds and two slopes.
        weights += output[0] * (1 + layer.batch_norm + 4 * (layer.activation == "srelu"))
        label += ", batch norm" * layer.batch_norm + f", {layer.activation}"
    return Stage(layer, shape, output, weights, label)
