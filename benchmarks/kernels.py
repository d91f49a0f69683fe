"""Each special-case speed-up, on against off. One stays only if it gains 15% on a recipe."""

import contextlib
import time
from statistics import median
from unittest.mock import MagicMock, patch

import torch
import typer
from common import show

import inkdigit
from inkdigit.training import hardware
from inkdigit.training.classifiers import loop
from inkdigit.training.kernels import dropout, srelu, winograd

SECONDS, ROUNDS = 1.0, 3


def plain_dropout(self, value):
    return value * torch.empty_like(value).bernoulli_(self.kept, generator=self.random).div_(
        self.kept
    )


def plain_srelu(self, value):
    low, low_slope, high, high_slope = (p.to(value.dtype) for p in self.parameters())
    return value + (low - value).relu() * (1 - low_slope) + (value - high).relu() * (high_slope - 1)


# Each has the recipe that it helps most, and what switches it off.
SWITCHES = {
    "cropping": ("column", lambda: patch.object(loop, "side_in_use", lambda stages: 28)),
    "dropout": ("mlp-dropout", lambda: patch.object(dropout.Dropout, "forward", plain_dropout)),
    "memory": (
        "cnn-deep",
        lambda: patch.object(hardware, "freed_memory_kept", contextlib.nullcontext),
    ),
    "srelu": ("cnn-srelu", lambda: patch.object(srelu.SReLU, "forward", plain_srelu)),
    "winograd": (
        "cnn-deep",
        lambda: patch.object(winograd, "_tiling", MagicMock(return_value=None)),
    ),
}


class Enough(Exception):
    pass


def step_seconds(recipe: str, precision: str, images: inkdigit.Split) -> float:
    moments = []

    def on_step(done: int, total: int) -> None:
        moments.append(time.perf_counter())
        if len(moments) > 5 and moments[-1] - moments[0] > SECONDS:
            raise Enough

    chosen = hardware.choose_hardware("cpu", precision)
    with chosen.claimed(), contextlib.suppress(Enough):
        trainer = loop.Trainer(
            inkdigit.load_recipe(recipe), images, images.take(slice(9)), 10, chosen
        )
        trainer.run_epoch(on_step)
    return (moments[-1] - moments[2]) / (len(moments) - 3)  # The first steps warm up.


def main(precision: str = "float32") -> None:
    images, _ = inkdigit.load_data().train.set_aside(0.1)
    for name, (recipe, off) in SWITCHES.items():
        ratios = []
        for _ in range(ROUNDS):
            on = step_seconds(recipe, precision, images)
            with off():
                ratios.append(step_seconds(recipe, precision, images) / on)
        show(
            f"{name} on {recipe}",
            f"{median(ratios):.2f}x",
            f"{min(ratios):.2f} to {max(ratios):.2f}",
        )


if __name__ == "__main__":
    typer.run(main)
