"""The layers that a recipe can name, and the shapes that they give."""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta

Count = Annotated[int, Meta(ge=1)]
Share = Annotated[float, Meta(ge=0, lt=1)]
Activation = Literal["relu", "srelu", "tanh", "sigmoid", "none"]
Shape = tuple[int, ...]  # (channels, height, width), or (units,) after flattening

IMAGE: Shape = (1, 28, 28)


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


class AveragePool(Section, frozen=True, tag="average_pool"):
    size: Count = 2


class GlobalAverage(Section, frozen=True, tag="global_average"):
    pass


class BatchNorm(Section, frozen=True, tag="batch_norm"):
    pass


class Dropout(Section, frozen=True, tag="dropout"):
    rate: Share


class Residual(Section, frozen=True, tag="residual"):
    """Adds what its layers give to its input."""

    layers: Annotated[tuple["Layer", ...], Meta(min_length=1)]


class Parallel(Section, frozen=True, tag="parallel"):
    """Gives its input to each branch, and stacks their channels or units."""

    branches: Annotated[tuple[tuple["Layer", ...], ...], Meta(min_length=2)]


class OwnNetwork(Section, frozen=True, tag="module"):
    """Stands for a user's `torch.nn.Module`, which is the whole network."""

    name: str
    parameters: int


Layer = (
    Conv | Dense | Pool | AveragePool | GlobalAverage | BatchNorm | Dropout
    | Residual | Parallel | OwnNetwork
)  # fmt: skip


class Stage(NamedTuple):
    layer: Layer
    input: Shape
    output: Shape
    parameters: int  # With those of its branches.
    label: str
    branches: tuple[list["Stage"], ...] = ()

    @property
    def shape(self) -> str:
        """The output as height x width x channels, or as a count of units."""
        return _written(self.output)


def _written(shape: Shape) -> str:
    return "x".join(map(str, (*shape[1:], shape[0])))


def stages_of(layers: Sequence[Layer], classes: int) -> list[Stage]:
    """Every layer with its shapes, ending with the dense layer that scores the classes."""
    match layers:
        case [OwnNetwork(name, parameters) as own]:
            return [Stage(own, IMAGE, (classes,), parameters, f"{name}, softmax")]
    *stages, last = _chained((*layers, Dense(classes, activation="none")), IMAGE, "")
    return [*stages, last._replace(label="dense, softmax")]


def outline(stages: Sequence[Stage]) -> Iterator[Stage]:
    """Each stage, with a block's own layers set in below it. Those carry its parameters."""
    for stage in stages:
        yield stage._replace(parameters=0) if stage.branches else stage
        for number, branch in enumerate(stage.branches, 1):
            margin = f"  {number}: " if len(stage.branches) > 1 else "  "
            yield from (each._replace(label=margin + each.label) for each in outline(branch))


def _chained(layers: Sequence[Layer], shape: Shape, within: str) -> list[Stage]:
    stages = []
    for number, layer in enumerate(layers, 1):
        make = _block if isinstance(layer, Residual | Parallel) else _stage
        stages.append(make(layer, shape, f"{within}{number}"))
        shape = stages[-1].output
    return stages


def _block(layer: Layer, shape: Shape, number: str) -> Stage:
    assert isinstance(layer, Residual | Parallel)
    lists = (layer.layers,) if isinstance(layer, Residual) else layer.branches
    branches = tuple(_chained(layers, shape, f"{number}.") for layers in lists)
    ends = [branch[-1].output if branch else shape for branch in branches]
    parameters = sum(stage.parameters for branch in branches for stage in branch)
    if isinstance(layer, Residual):
        if ends[0] != shape:
            raise ValueError(
                f"layer {number} cannot add {_written(ends[0])} to its {_written(shape)} input, "
                "so set `filters` and `padding` to keep the shape"
            )
        return Stage(layer, shape, shape, parameters, "residual", branches)
    if len({end[1:] for end in ends}) > 1:
        raise ValueError(
            f"layer {number} cannot stack {' and '.join(map(_written, ends))}, "
            "so give each branch the same height and width"
        )
    output = (sum(end[0] for end in ends), *ends[0][1:])
    return Stage(layer, shape, output, parameters, "parallel", branches)


def _stage(layer: Layer, shape: Shape, number: str) -> Stage:
    if len(shape) == 1 and isinstance(layer, Conv | Pool | AveragePool | GlobalAverage):
        raise ValueError(f"layer {number} needs an image, but its input is already flat")
    output, weights = shape, 0
    match layer:
        case Conv(filters, size, stride, padding):
            side = (shape[1] + 2 * padding - size) // stride + 1
            output, weights = (filters, side, side), filters * shape[0] * size * size
            label = f"conv {size}x{size}" + (f" stride {stride}" if stride > 1 else "")
        case Dense(units):
            output, weights, label = (units,), units * math.prod(shape), "dense"
        case Pool(size) | AveragePool(size):
            output = (shape[0], shape[1] // size, shape[2] // size)
            label = f"{'max' if isinstance(layer, Pool) else 'average'} pool {size}x{size}"
        case GlobalAverage():
            output, label = shape[:1], "global average"
        case BatchNorm():
            weights, label = 2 * shape[0], "batch norm"
        case Dropout(rate):
            label = f"dropout {rate:g}"
        case OwnNetwork():
            raise ValueError(f"layer {number} is a module, which must be the only layer")
    if min(output) < 1:
        raise ValueError(f"layer {number} is larger than its {shape[1]}x{shape[2]} input")
    if isinstance(layer, Conv | Dense):
        # A scale and a shift, or a bias; SReLU adds two thresholds and two slopes.
        weights += output[0] * (1 + layer.batch_norm + 4 * (layer.activation == "srelu"))
        label += ", batch norm" * layer.batch_norm
        label += f", {layer.activation}" * (layer.activation != "none")
    return Stage(layer, shape, output, weights, label)
