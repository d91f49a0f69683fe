"""Parts that the classifiers' and the reader's networks share."""

import torch
from torch import Tensor, nn


class Residual(nn.Module):
    def __init__(self, *branch: nn.Module) -> None:
        super().__init__()
        self.branch = nn.Sequential(*branch)

    def forward(self, value: Tensor) -> Tensor:
        return torch.add(value, self.branch(value))


class Parallel(nn.ModuleList):
    def forward(self, value: Tensor) -> Tensor:
        return torch.cat([branch(value) for branch in self], 1)


def channels_last(network: nn.Sequential) -> nn.Sequential:
    """The faster layout, except on Apple's GPU, where it breaks batch normalisation."""
    is_apple = next(network.parameters()).is_mps
    network.to(memory_format=torch.contiguous_format if is_apple else torch.channels_last)  # type: ignore[call-overload]
    return network
