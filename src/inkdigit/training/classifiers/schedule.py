"""How long a run is, how its rate changes, and which epoch it keeps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from inkdigit.model.recipe import Recipe

FULL_SIZE = 50_000  # Recipes' lengths are written for about this many training images.


class Epoch(TypedDict):
    epoch: int
    images: int
    seconds: float
    rate: float
    loss: float
    accuracy: float
    validation_loss: float
    validation_accuracy: float
    validation_precision: float
    validation_recall: float
    within: list[tuple[float, float]]  # In a very short run: loss and accuracy through the epoch.


@dataclass(frozen=True)
class EpochPlan:
    repeats: int  # How many times a full epoch shows each image.
    sizes: list[int]  # Images shown, by epoch.
    batches: list[int]  # Steps, by epoch.
    first_clean: int  # The epoch, from 0, at which augmentation stops.


def plan(recipe: Recipe, images: int) -> EpochPlan:
    # A small set needs more passes, though fewer images in all: 200 images get a sixth of the work.
    repeats = max(1, round((FULL_SIZE / images) ** (2 / 3))) if recipe.adapt_length else 1
    full = images * repeats
    batch = recipe.batch_size
    if repeats > 1:
        batch = max(min(batch, 32), round(batch * min(1, full / FULL_SIZE) ** 0.5))
    sizes = []
    for epoch in range(math.ceil(recipe.epochs)):  # The first skips none; a fraction stops early.
        share = min(1.0, recipe.epochs - epoch) * (1 - recipe.skip_easy if epoch else 1)
        sizes.append(max(2, round(full * share)))
    # Batches are evened out, so that batch normalisation never meets a stub of one image.
    batches = [max(1, min(round(size / batch), size // 2)) for size in sizes]
    fewest, most = sorted(recipe.clean_epochs)
    clean = int(np.random.default_rng(recipe.seed).integers(fewest, most, endpoint=True))
    return EpochPlan(repeats, sizes, batches, len(sizes) - min(clean, len(sizes) // 2))


def linear_scale(step: int, steps: int, warm_up: float) -> float:
    """Up from zero over the `warm_up` share of the steps, then down to zero."""
    peak = warm_up * steps + 1
    return min((step + 1) / peak, (steps - step) / max(1.0, steps - peak), 1.0)


def plateau_scale(recipe: Recipe, history: Sequence[Epoch]) -> float:
    """Cut the rate each time that validation accuracy has gone `patience` epochs without a gain."""
    schedule, scale, best, waited = recipe.schedule, 1.0, -1.0, 0
    for epoch in history:
        waited = 0 if epoch["validation_accuracy"] > best else waited + 1
        best = max(best, epoch["validation_accuracy"])
        if waited == schedule.patience:
            scale, waited = scale * schedule.factor, 0
    return max(scale, min(1.0, schedule.lowest_rate / max(recipe.optimiser.rate, 1e-30)))


def kept_epoch(recipe: Recipe, history: Sequence[Epoch]) -> int:
    """The epoch, from 1, whose weights the run keeps. Only validation images have a say."""

    def merit(epoch: Epoch) -> float:
        return {
            "last": epoch["epoch"],
            "loss": -epoch["validation_loss"],
            "accuracy": epoch["validation_accuracy"],
            "precision": epoch["validation_precision"],
        }[recipe.keep]

    return max(history, key=merit)["epoch"]
