"""Build a recipe's layers as a PyTorch network."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional

from inkdigit.model import layers
from inkdigit.model.recipe import Recipe
from inkdigit.training.kernels.srelu import SReLU
from inkdigit.training.kernels.winograd import Conv2d

BATCH_NORM = {"pytorch": (1e-5, 0.1), "keras": (1e-3, 0.01)}  # Epsilon and momentum.


class Residual(nn.Module):
    def __init__(self, *branch: nn.Module) -> None:
        super().__init__()
        self.branch = nn.Sequential(*branch)

    def forward(self, value: Tensor) -> Tensor:
        return torch.add(value, self.branch(value))


class GlobalAverage(nn.Module):
    def forward(self, value: Tensor) -> Tensor:
        # Averaging in memory order keeps the gradient channels-last too.
        return value.permute(0, 2, 3, 1).mean((1, 2))[..., None, None]


class Dropout(nn.Module):
    """Draws from its own run's generator, so that runs side by side stay repeatable."""

    def __init__(self, rate: float, random: torch.Generator) -> None:
        super().__init__()
        self.kept, self.random = 1 - rate, random
        self.highest = math.ceil(self.kept * 2**16) - 2**15 - 1  # Of the draws that keep a value.

    def forward(self, value: Tensor) -> Tensor:
        if not self.training:
            return value
        mask = torch.empty_like(value)
        if mask.is_cpu:  # 64 random bits serve four values, several times faster than `bernoulli_`.
            bits = value.new_empty(math.ceil(value.numel() / 4), dtype=torch.int64)
            draws = bits.random_(-(2**63), None, generator=self.random).view(torch.int16)
            torch.le(draws.as_strided(mask.shape, mask.stride()), self.highest, out=mask)
        else:
            mask.bernoulli_(self.kept, generator=self.random)
        return value * mask.div_(self.kept)


class PixelDense(nn.Linear):
    """A dense layer on the pixels. It skips those blank in a whole batch, about a third."""

    def __init__(self, pixels: int, units: int, bias: bool) -> None:
        super().__init__(pixels, units, bias)
        self.weight.data = self.weight.data.T.contiguous().T  # A pixel's weights lie together.

    def forward(self, input: Tensor) -> Tensor:
        if not input.is_cpu:  # Counting the inked pixels would make a GPU wait.
            return super().forward(input)
        inked = input.sum(0).nonzero()[:, 0]
        weight = functional.embedding(inked, self.weight.T).T
        return functional.linear(input.index_select(1, inked), weight, self.bias)


def build_network(recipe: Recipe, classes: int, random: torch.Generator) -> nn.Sequential:
    """A network from pixels in 0..1, [N, 1, 28, 28], to logits [N, classes]."""
    stages = recipe.stages(classes)
    modules = [m for s in stages for m in _modules(s, s is stages[0], recipe, random)]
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


def _modules(
    stage: layers.Stage, first: bool, recipe: Recipe, random: torch.Generator
) -> Iterator[nn.Module]:
    layer = stage.layer
    match layer:
        case layers.Conv(filters, size, stride, padding, batch_norm):
            yield Conv2d(stage.input[0], filters, size, stride, padding, bias=not batch_norm)
        case layers.Dense(units, batch_norm):
            yield nn.Flatten()
            dense = PixelDense if first else nn.Linear
            yield dense(math.prod(stage.input), units, bias=not batch_norm)
        case layers.Pool(size):
            yield nn.MaxPool2d(size)
        case layers.GlobalAverage():
            yield GlobalAverage()
            yield nn.Flatten()
        case layers.Dropout(rate):
            yield Dropout(rate, random)
    if isinstance(layer, layers.BatchNorm) or getattr(layer, "batch_norm", False):
        kind = nn.BatchNorm2d if len(stage.output) > 1 else nn.BatchNorm1d
        yield kind(stage.output[0], *BATCH_NORM[recipe.conventions])
    if isinstance(layer, layers.Conv | layers.Dense):
        yield SReLU(stage.output) if layer.activation == "srelu" else nn.ReLU(inplace=True)
