"""The finder's network and its loss."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from inkdigit.reading import maps
from inkdigit.training.classifiers.network import Residual, channels_last
from inkdigit.training.kernels.winograd import Conv2d

HEAT_WEIGHTS = (1.0, 0.6, 0.04, 0.3, 0.3, 0.3)  # Small writing covers many more cells than a peak.
BOX_WEIGHT = 0.1


def _conv(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    # Each batch has scenes of one shape, so the running statistics must span many batches.
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs, momentum=0.01), nn.ReLU(inplace=True))


def build_finder() -> nn.Sequential:
    """From [N, 3, height, width] to [N, CHANNELS, height / 4, width / 4].

    Nearly all the work is at strides 8 and 16, where a digit is a few cells tall and a cell sees
    its neighbours: about 7,000 multiply-adds a pixel.
    """
    head = nn.Conv2d(96, 4 * maps.CHANNELS, 1)
    assert head.bias is not None
    head.bias.data[: 4 * maps.HEATS.stop] = -4  # Most cells hold nothing.
    context = Residual(
        _conv(96, 128, stride=2),
        Residual(_conv(128, 128), _conv(128, 128)),
        _conv(128, 96, size=1),
        nn.Upsample(scale_factor=2),
    )
    return channels_last(
        nn.Sequential(
            _conv(3, 24, size=4, stride=2),
            _conv(24, 48, stride=2),
            _conv(48, 96, stride=2),
            Residual(_conv(96, 96), _conv(96, 96)),
            context,
            _conv(96, 96),
            head,
            nn.PixelShuffle(2),
        )
    )


def finder_loss(
    output: Tensor, heats: Tensor, counted: Tensor, boxes: Tensor, names: Tensor, named: Tensor
) -> Tensor:
    """The loss for each output cell, on average. The arguments are a batch of `Targets`."""
    weights = counted * output.new_tensor(HEAT_WEIGHTS).view(-1, 1, 1)
    finding = functional.binary_cross_entropy_with_logits(
        output[:, maps.HEATS], heats, weights, reduction="sum"
    )
    chosen = named > 0
    cells = output.permute(0, 2, 3, 1)[chosen]  # [chosen, CHANNELS]
    naming = functional.cross_entropy(cells[:, maps.NAMES], names[chosen], reduction="none")
    boxing = (cells[:, maps.BOX] - boxes.permute(0, 2, 3, 1)[chosen]).abs().sum(1)
    return (finding + torch.dot(naming + BOX_WEIGHT * boxing, named[chosen])) / named.numel()
