"""Each special-case speed-up, on against off. One stays only if it gains 15% on a recipe.

Every measurement has a process of its own, since the allocator's settings outlast a switch.
"""

import contextlib
import sys
import time
from statistics import median
from unittest.mock import patch

import torch
import typer
from common import measure, show

import inkdigit
from inkdigit.training import hardware
from inkdigit.training.classifiers import loop
from inkdigit.training.kernels import dropout, srelu, winograd

SECONDS, ROUNDS = 1.5, 3

app = typer.Typer()


def plain_dropout(self, value):
    kept = torch.empty_like(value).bernoulli_(self.kept, generator=self.random)
    return value * kept.div_(self.kept)


def plain_srelu(self, value):
    low, low_slope, high, high_slope = (p.to(value.dtype) for p in self.parameters())
    return value + (low - value).relu() * (1 - low_slope) + (value - high).relu() * (high_slope - 1)


# Each has the recipe that it helps most, and what switches it off.
SWITCHES = {
    "cropping": ("column", (loop, "side_in_use", lambda stages: 28)),
    "dropout": ("mlp-dropout", (dropout.Dropout, "forward", plain_dropout)),
    "memory": ("cnn-srelu", (hardware, "freed_memory_kept", contextlib.nullcontext)),
    "srelu": ("cnn-srelu", (srelu.SReLU, "forward", plain_srelu)),
    "winograd": ("cnn-deep", (winograd.Conv2d, "forward", torch.nn.Conv2d.forward)),
}


class Enough(Exception):
    pass


@app.command(hidden=True)
def step(name: str, recipe: str, on: bool) -> None:
    """Print the seconds that a step takes in float32."""
    images, moments = inkdigit.load_data().train.take(slice(50_000)), []

    def on_step(done: int, total: int) -> None:
        moments.append(time.perf_counter())
        if len(moments) > 5 and moments[-1] - moments[2] > SECONDS:
            raise Enough

    chosen = hardware.choose_hardware("cpu", "float32")
    switch = contextlib.nullcontext() if on else patch.object(*SWITCHES[name][1])
    with contextlib.suppress(Enough), switch, chosen.claimed():
        settings = inkdigit.load_recipe(recipe)
        loop.Trainer(settings, images, images.take(slice(9)), 10, chosen).run_epoch(on_step)
    print((moments[-1] - moments[2]) / (len(moments) - 3))  # The first steps warm up.


@app.command()
def compare(names: list[str], recipe: str | None = None, rounds: int = ROUNDS) -> None:
    """NAMES are from this file's table. `--recipe` tries them on another recipe."""
    for name in names:
        command = sys.executable, __file__, "step", name, recipe or SWITCHES[name][0]
        ratios = [measure(*command, 0).json / measure(*command, 1).json for _ in range(rounds)]
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
        show(f"{name} on {command[-1]}", f"{median(ratios):.2f}x", spread)


if __name__ == "__main__":
    app()
