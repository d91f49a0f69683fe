"""SReLU (Jin et al. 2016), with its own backward pass. `cnn-srelu` trains 1.18 times as fast."""

from typing import Any

import torch
from torch import Tensor, nn

from inkdigit.model.layers import Shape


class SReLU(nn.Module):
    """The identity between two learned thresholds, with a learned slope beyond each."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        each_channel = torch.zeros(shape[0], *[1] * (len(shape) - 1))
        # It starts as a ReLU.
        self.low, self.low_slope, self.high, self.high_slope = (
            nn.Parameter(each_channel + start) for start in (0, 0, 1, 1)
        )

    def forward(self, value: Tensor) -> Tensor:
        low, low_slope, high, high_slope = (p.to(value.dtype) for p in self.parameters())
        bent: Tensor = _Bend.apply(value, low, low_slope - 1, high, high_slope - 1)  # type: ignore[no-untyped-call]
        return bent


class _Bend(torch.autograd.Function):
    """Steepen a value below `low` and above `high`."""

    @staticmethod
    def forward(context: Any, *inputs: Tensor) -> Tensor:
        value, low, low_gain, high, high_gain = inputs
        below, above = (low - value).relu_(), (value - high).relu_()
        context.save_for_backward(below, low_gain, above, high_gain)
        return value.addcmul(below, -low_gain).addcmul_(above, high_gain)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, ...]:
        below, low_gain, above, high_gain = context.saved_tensors
        gradient = gradients[0]
        if gradient.dim() == 4:
            gradient = gradient.contiguous(memory_format=torch.channels_last)
        under, over = (torch.ops.aten.threshold_backward(gradient, x, 0) for x in (below, above))
        (by_below, all_under), (by_above, all_over) = _sums(under, below), _sums(over, above)
        total = torch.addcmul(gradient, under, low_gain, out=under).addcmul_(over, high_gain)
        return total, -low_gain * all_under, -by_below, -high_gain * all_over, by_above


def _sums(gradient: Tensor, excess: Tensor) -> list[Tensor]:
    """By channel, the sums of `gradient * excess` and of `gradient`.

    They are the gradients of a batch normalisation's scale and shift, which take a single pass.
    """
    ones = torch.ones(excess.shape[1], device=excess.device)
    _, *sums = torch.ops.aten.native_batch_norm_backward(
        gradient, excess, ones, ones * 0, ones, ones * 0, ones, False, 0.0, [False, True, True]
    )
    return [each.view(-1, *[1] * (excess.dim() - 2)) for each in sums]
