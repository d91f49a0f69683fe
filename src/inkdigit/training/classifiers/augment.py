"""Distort a whole batch with one matrix product and one resampling."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from inkdigit.datasets.dataset import Images
from inkdigit.model.recipe import Augmentation
from inkdigit.training.classifiers.network import to_pixels

PIXEL = 2 / 28  # The sampling grid runs from -1 to 1.
KNOTS = 5  # Control points a side of the elastic field.


class Augmenter:
    def __init__(self, settings: Augmentation, random: torch.Generator) -> None:
        self.settings, self.random = settings, random
        centres = torch.linspace(-1 + PIXEL / 2, 1 - PIXEL / 2, 28)
        y, x = torch.meshgrid(centres, centres, indexing="ij")
        knots = torch.eye(KNOTS**2).view(1, -1, KNOTS, KNOTS)
        bumps = functional.interpolate(knots, (28, 28), mode="bicubic", align_corners=True)[0]
        # Every sampling grid is a weighted sum of these fields: x, y, 1 and the smooth bumps.
        fields = torch.cat([torch.stack([x, y, torch.ones_like(x)]), bumps])
        fields = fields if settings.elastic else fields[:3]
        self.fields = fields.flatten(1).to(random.device)  # [3 + KNOTS², 784]

    def __call__(self, pixels: Tensor, progress: float) -> Tensor:
        """Distort [N, 1, 28, 28]. `progress` runs from 0 to 1 over the training."""
        settings = self.settings
        if not settings.active:
            return pixels
        # Easing off over the second half lets the network settle on digits as they really are.
        strength = 1 - (1 - settings.final_strength) * max(0.0, 2 * progress - 1)
        draws = pixels.new_empty(len(pixels), 2, len(self.fields))
        draws.uniform_(-strength, strength, generator=self.random)
        angle = draws[:, 0, 0] * math.radians(settings.rotation)
        shear = draws[:, 1, 0] * settings.shear
        cos, sin = angle.cos(), angle.sin()
        turn = torch.stack([cos, cos * shear - sin, sin, sin * shear + cos], 1).view(-1, 2, 2)
        # The zoom stays positive, and so does the determinant: no digit is ever mirrored.
        linear = turn * (1 + draws[:, :, 1:2] * settings.zoom)
        shift = draws[:, :, 2:3] * (settings.shift * PIXEL)
        elastic = draws[:, :, 3:] * (settings.elastic * PIXEL)
        grid = torch.cat([linear, shift, elastic], 2) @ self.fields  # [N, 2, 784]
        grid = grid.view(-1, 2, 28, 28).permute(0, 2, 3, 1)
        return functional.grid_sample(pixels, grid, align_corners=False)


def variations(image: Images, settings: Augmentation, count: int) -> Images:
    """`count` distortions of one 28x28 digit, at full strength."""
    pixels = to_pixels(torch.tensor(image).expand(count, 28, 28))
    distorted = Augmenter(settings, torch.Generator().manual_seed(0))(pixels, progress=0)
    return (distorted[:, 0] * 255).round().byte().numpy()
