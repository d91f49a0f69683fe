"""Vary a batch of strips that is shown again, so that it cannot be learned by heart."""

import torch
from torch import Tensor
from torch.nn import functional

from inkdigit.reading.maps import WRITING_HEIGHT

UNCHANGED = 0.35  # The share of rows that stay as sharp and as straight as the reader cuts them.
# Spreads. They are small enough to leave each character in its frame and near its box.
BEND, SLANT, SWELL = 0.04 * WRITING_HEIGHT, 0.1, 0.04
BEND_LENGTH = WRITING_HEIGHT // 2
GAMMA, GRAIN = 0.25, 0.03


def jittered(inputs: Tensor) -> Tensor:
    """Bend, slant, fade and roughen ink maps of shape [rows, 3, height, width]."""
    maps = inputs.float()
    rows, _, height, width = maps.shape

    def noise(*shape: int) -> Tensor:
        return torch.randn(rows, *shape, device=maps.device)

    def clouds(channels: int, down: int, length: int) -> Tensor:
        coarse = noise(channels, down, width // length)
        return functional.interpolate(coarse, (height, width), mode="bilinear")

    def places(count: int) -> Tensor:
        return torch.arange(count, device=maps.device) + 0.5 - count / 2

    x, y = places(width), places(height)[:, None]
    across, down = (clouds(2, height // BEND_LENGTH + 1, BEND_LENGTH) * BEND).unbind(1)
    slant, swell, gamma = clouds(3, 1, 4 * WRITING_HEIGHT).unbind(1)
    grid = torch.stack(
        [(x + across + SLANT * slant * y) * 2 / width, (y + down + SWELL * swell * y) * 2 / height],
        3,
    )
    bent = functional.grid_sample(maps, grid, "bicubic", "border", align_corners=False).relu_()
    grain = GRAIN * noise(1, 1, 1) * noise(1, height, width) * (bent[:, 2:] > 0.01)
    bent[:, :2] = (bent[:, :2] ** (GAMMA * gamma[:, None]).exp() + grain).relu_()
    changed = torch.rand(rows, 1, 1, 1, device=maps.device) > UNCHANGED
    return torch.where(changed, bent, maps).to(inputs.dtype, memory_format=torch.channels_last)
