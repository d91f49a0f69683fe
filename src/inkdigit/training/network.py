"""Build a recipe's layers as a PyTorch network."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from inkdigit import layers
from inkdigit.recipe import Recipe

BATCH_NORM = {"pytorch": (1e-5, 0.1), "keras": (1e-3, 0.01)}  # Epsilon and momentum.


class Residual(nn.Module):
    def __init__(self, *branch: nn.Module) -> None:
        super().__init__()
        self.branch = nn.Sequential(*branch)

    def forward(self, value: Tensor) -> Tensor:
        return torch.add(value, self.branch(value))


class Dropout(nn.Module):
    """Draws from its own run's generator, so that runs side by side stay repeatable."""

    def __init__(self, rate: float, random: torch.Generator) -> None:
        super().__init__()
        self.kept, self.random = 1 - rate, random

    def forward(self, value: Tensor) -> Tensor:
        if not self.training:
            return value
        mask = torch.empty_like(value).bernoulli_(self.kept, generator=self.random)
        return value * mask.div_(self.kept)


class SReLU(nn.Module):
    """The identity between two learned thresholds, with a learned slope beyond each."""

    def __init__(self, shape: layers.Shape) -> None:
        super().__init__()
        each_channel = torch.zeros(shape[0], *[1] * (len(shape) - 1))
        self.low, self.low_slope, self.high, self.high_slope = (
            nn.Parameter(each_channel + start) for start in (0, 0, 1, 1)
        )  # It starts as a ReLU.

    def forward(self, value: Tensor) -> Tensor:
        low, low_slope, high, high_slope = (p.to(value.dtype) for p in self.parameters())
        below, above = (low - value).relu_(), (value - high).relu_()
        return value.addcmul(below, 1 - low_slope).addcmul_(above, high_slope - 1)


def build_network(recipe: Recipe, classes: int, random: torch.Generator) -> nn.Sequential:
    """A network from pixels in 0..1, [N, 1, 28, 28], to logits [N, classes]."""
    stages = recipe.stages(classes)
    modules = [module for stage in stages for module in _modules(stage, recipe, random)]
    modules.pop()  # No ReLU after the logits.
    for index in range(len(modules) - 1):  # Pooling first gives the same values for less work.
        if isinstance(modules[index], nn.ReLU) and isinstance(modules[index + 1], nn.MaxPool2d):
            modules[index], modules[index + 1] = modules[index + 1], modules[index]
    network = nn.Sequential(*modules).to(random.device)
    for module in modules:
        if isinstance(module, nn.Conv2d | nn.Linear):
            _initialise(module, recipe, random)
    return channels_last(network)


def channels_last(network: nn.Sequential) -> nn.Sequential:
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network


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


def _modules(stage: layers.Stage, recipe: Recipe, random: torch.Generator) -> Iterator[nn.Module]:
    layer = stage.layer
    match layer:
        case layers.Conv(filters, size, stride, padding, batch_norm):
            yield nn.Conv2d(stage.input[0], filters, size, stride, padding, bias=not batch_norm)
        case layers.Dense(units, batch_norm):
            yield nn.Flatten()
            yield nn.Linear(math.prod(stage.input), units, bias=not batch_norm)
        case layers.Pool(size):
            yield nn.MaxPool2d(size)
        case layers.GlobalAverage():
            yield nn.AdaptiveAvgPool2d(1)
            yield nn.Flatten()
        case layers.Dropout(rate):
            yield Dropout(rate, random)
    if isinstance(layer, layers.BatchNorm) or getattr(layer, "batch_norm", False):
        kind = nn.BatchNorm2d if len(stage.output) > 1 else nn.BatchNorm1d
        yield kind(stage.output[0], *BATCH_NORM[recipe.conventions])
    if isinstance(layer, layers.Conv | layers.Dense):
        yield SReLU(stage.output) if layer.activation == "srelu" else nn.ReLU(inplace=True)
