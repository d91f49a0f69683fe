"""Gather page scenes into batches for the detector, and score its answers."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from inkdigit.reading import maps
from inkdigit.training.readers.scenes.pages import make_page
from inkdigit.training.readers.scenes.supply import Supply

MOSAIC = 176, 240  # Height and width. Scenes are tiled into pictures of this shape.
# The shapes of scenes, with their shares of the mosaics. Small ones stand for whole crops.
SHAPES = (
    ((176, 240), 38), ((176, 112), 10), ((80, 240), 12), ((80, 112), 8), ((48, 112), 13),
    ((48, 240), 3), ((32, 112), 3), ((32, 64), 3), ((48, 48), 4), ((32, 32), 3), ((80, 48), 3),
)  # fmt: skip
HEIGHT_WEIGHT, TURN_WEIGHT, LIGHT_WEIGHT, RULE_WEIGHT = 1.0, 0.25, 0.15, 0.35
# A scene with a lone number counts extra, for it has few cells.
SPARSE_CELLS, SPARSE_WEIGHT = (80, 1.0)


class PageBatch(NamedTuple):
    inputs: Tensor  # [N, 3, *MOSAIC]
    targets: Tensor  # [N, 9, rows, columns]: a scene's, its turns and its weight.

    def loss(self, output: Tensor) -> Tensor:
        """The loss for each output cell, on average."""
        bands, across, down, height, counted, ruled, light, turns, weight = (
            self.targets.float().unbind(1)
        )

        def surprise(logits: Tensor, truth: Tensor) -> Tensor:
            return functional.binary_cross_entropy_with_logits(logits, truth, reduction="none")

        of_writing = (
            HEIGHT_WEIGHT * (output[:, maps.LOG_HEIGHT] - height).abs()
            + TURN_WEIGHT
            * functional.cross_entropy(output[:, maps.TURNS], turns.long(), reduction="none")
            + LIGHT_WEIGHT * surprise(output[:, maps.LIGHT_INK], light)
        )
        rules = surprise(output[:, maps.RULES], torch.stack([across, down], 1)).sum(1)
        each = (
            counted * surprise(output[:, maps.WRITING], bands)
            + bands * of_writing
            + RULE_WEIGHT * ruled * rules
        )
        return (each * weight).mean()


def page_batches(supply: Supply, pixels: float) -> Iterator[PageBatch]:
    """A mosaic of each shape keeps every batch alike, which batch normalisation needs."""
    count = max(2, round(pixels / (MOSAIC[0] * MOSAIC[1])))
    while True:
        inputs, targets = zip(*(_mosaic(supply) for _ in range(count)), strict=True)
        yield PageBatch(
            torch.from_numpy(np.stack(inputs)).to(torch.float16, memory_format=torch.channels_last),
            torch.from_numpy(np.stack(targets)).half(),
        )


def _mosaic(supply: Supply) -> tuple[maps.Maps, maps.Maps]:
    height, width = supply.rng.weighted(SHAPES)
    inputs = np.zeros((3, *MOSAIC), np.float32)
    targets = np.zeros((9, MOSAIC[0] // maps.STRIDE, MOSAIC[1] // maps.STRIDE), np.float32)
    # Zeros between the scenes look to the network like the edge of a picture.
    for top in range(0, MOSAIC[0] - height + 1, height + maps.ALIGNMENT):
        for left in range(0, MOSAIC[1] - width + 1, width + maps.ALIGNMENT):
            scene = make_page(supply, height, width)
            inputs[:, top : top + height, left : left + width] = maps.contrast_maps(scene.picture)
            own = targets[:, top // maps.STRIDE :, left // maps.STRIDE :]
            own = own[:, : height // maps.STRIDE, : width // maps.STRIDE]
            own[:7], own[7] = scene.targets, scene.turns
            own[8] = 1 + SPARSE_WEIGHT * (scene.targets[0].sum() < SPARSE_CELLS)
    return inputs, targets
