"""Build a recipe's layers as a PyTorch network."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from inkdigit.model import layers
from inkdigit.model.recipe import Recipe
from inkdigit.runtime.errors import UsageError
from inkdigit.training.classifiers.own import Own
from inkdigit.training.kernels.dropout import Dropout
from inkdigit.training.kernels.srelu import SReLU
from inkdigit.training.kernels.winograd import Conv2d
from inkdigit.training.modules import Parallel, Residual, channels_last

BATCH_NORM = {"pytorch": (1e-5, 0.1), "keras": (1e-3, 0.01)}  # Epsilon and momentum.


class GlobalAverage(nn.Module):
    def forward(self, value: Tensor) -> Tensor:
        # Averaging in memory order keeps the gradient channels-last too.
        return value.permute(0, 2, 3, 1).mean((1, 2))[..., None, None]


def build_network(
    recipe: Recipe, classes: int, random: torch.Generator, own: nn.Module | None = None
) -> nn.Sequential:
    """A network from pixels in 0..1, [N, 1, 28, 28], to logits [N, classes]."""
    match recipe.layers:
        case [layers.OwnNetwork(name)]:
            if own is None:
                raise UsageError(f"{name} is a PyTorch module. Give it to `train` as `network`.")
            return nn.Sequential(Own(own)).to(random.device)
    network = _sequence(recipe.stages(classes), recipe, random).to(random.device)
    for module in network.modules():
        if isinstance(module, nn.Conv2d | nn.Linear):
            _initialise(module, recipe, random)
    return channels_last(network)


def to_pixels(images: Tensor) -> Tensor:
    """uint8 [N, 28, 28] to float [N, 1, 28, 28] in 0..1."""
    return images.unsqueeze(1) * (1 / 255)


def _initialise(module: nn.Conv2d | nn.Linear, recipe: Recipe, random: torch.Generator) -> None:
    if recipe.conventions == "keras":
        nn.init.xavier_uniform_(module.weight, generator=random)
    else:
        nn.init.kaiming_uniform_(module.weight, math.sqrt(5), generator=random)
    if module.bias is not None:
        nn.init.zeros_(module.bias)


def _sequence(stages: list[layers.Stage], recipe: Recipe, random: torch.Generator) -> nn.Sequential:
    modules = [module for stage in stages for module in _modules(stage, recipe, random)]
    for index in range(len(modules) - 1):  # Pooling first gives the same values for less work.
        if isinstance(modules[index], nn.ReLU) and isinstance(modules[index + 1], nn.MaxPool2d):
            modules[index], modules[index + 1] = modules[index + 1], modules[index]
    return nn.Sequential(*modules)


def _modules(stage: layers.Stage, recipe: Recipe, random: torch.Generator) -> Iterator[nn.Module]:
    layer = stage.layer
    match layer:
        case layers.Conv(filters, size, stride, padding, batch_norm):
            yield Conv2d(stage.input[0], filters, size, stride, padding, bias=not batch_norm)
        case layers.Dense(units, batch_norm):
            yield nn.Flatten()
            yield nn.Linear(math.prod(stage.input), units, bias=not batch_norm)
        case layers.Pool(size):
            yield nn.MaxPool2d(size)
        case layers.AveragePool(size):
            yield nn.AvgPool2d(size)
        case layers.Residual():
            yield Residual(*_sequence(stage.branches[0], recipe, random))
        case layers.Parallel():
            yield Parallel(_sequence(branch, recipe, random) for branch in stage.branches)
        case layers.GlobalAverage():
            yield GlobalAverage()
            yield nn.Flatten()
        case layers.Dropout(rate):
            yield Dropout(rate, random)
    if isinstance(layer, layers.BatchNorm) or getattr(layer, "batch_norm", False):
        kind = nn.BatchNorm2d if len(stage.output) > 1 else nn.BatchNorm1d
        yield kind(stage.output[0], *BATCH_NORM[recipe.conventions])
    if isinstance(layer, layers.Conv | layers.Dense):
        match layer.activation:
            case "relu":
                yield nn.ReLU(inplace=True)
            case "srelu":
                yield SReLU(stage.output)
            case "tanh":
                yield nn.Tanh()
            case "sigmoid":
                yield nn.Sigmoid()
