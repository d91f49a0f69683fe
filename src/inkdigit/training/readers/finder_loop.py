"""Train the finder on scenes that are made as they are needed."""

import copy
from collections import deque
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn

from inkdigit.model.recipe import Optimiser
from inkdigit.reading.maps import network_input
from inkdigit.training.classifiers.schedule import linear_scale
from inkdigit.training.hardware import Hardware, training_threads
from inkdigit.training.optimiser import Stepper
from inkdigit.training.readers.finder_network import finder_loss
from inkdigit.training.readers.scenes.canvas import Dice
from inkdigit.training.readers.scenes.scene import Scene
from inkdigit.training.readers.scenes.targets import targets_for

SceneMaker = Callable[[Dice, int, int], Scene]  # From dice, a height and a width.

WARM_UP = 0.02
# Single lines pack the most digits into a pixel; taller scenes show neighbouring lines and rules.
SHAPES = (
    ((32, 256), 3),
    ((48, 192), 3),
    ((64, 160), 2),
    ((96, 128), 2),
    ((144, 96), 0.6),
    ((32, 32), 0.15),
    ((48, 48), 0.2),
)
FRESH_EVERY = 2  # Making scenes costs nearly as much as learning from them, so each serves twice.
MOST_WORKERS = 4  # More would leave each too few scenes for its batch statistics.
REMEMBERED = 150  # Batches a core.


class Worker:
    """One core's part of each step: it makes its own scenes, and takes their gradient."""

    def __init__(self, network: nn.Sequential, hardware: Hardware, pixels: int, seed: int) -> None:
        self.network, self.hardware, self.pixels = network.train(), hardware, pixels
        self.dice = Dice(seed)
        self.batches: deque[list[Tensor]] = deque(maxlen=REMEMBERED)
        self.steps = 0

    def gradients(self, scenes: SceneMaker) -> tuple[float, tuple[Tensor, ...]]:
        fresh = self.steps % FRESH_EVERY == 0 or len(self.batches) < REMEMBERED // 5
        self.steps += 1
        if fresh:
            self.batches.append(self._batch(scenes))
        inputs, *targets = self.batches[-1] if fresh else self.dice.choice(self.batches)
        with self.hardware.autocast():
            output = self.network(inputs)
        loss = finder_loss(output.float(), *targets)
        return loss.item(), torch.autograd.grad(loss, list(self.network.parameters()))

    def _batch(self, scenes: SceneMaker) -> list[Tensor]:
        height, width = self.dice.weighted(SHAPES)
        count = max(2, round(self.pixels / (height * width)))
        batch = [scenes(self.dice, height, width) for _ in range(count)]
        examples = [(network_input(scene.picture), *targets_for(scene)) for scene in batch]
        inputs, *targets = (
            torch.from_numpy(np.stack(part)).to(self.hardware.device)
            for part in zip(*examples, strict=True)
        )
        return [inputs.contiguous(memory_format=torch.channels_last), *targets]


class FinderTrainer(nn.Module):
    """`pixels` is the area of all the scenes in one step."""

    def __init__(
        self, network: nn.Sequential, settings: Optimiser, hardware: Hardware, pixels: int
    ) -> None:
        super().__init__()
        self.network = network.to(hardware.device)
        self.stepper = Stepper(self.network, settings, hardware.dtype)
        self.hardware, self.pixels = hardware, pixels

    def run(self, scenes: SceneMaker, steps: range, total: int) -> Iterator[float]:
        """Take these steps of a run of `total`, and yield the loss of each."""
        parameters = list(self.network.parameters())
        count = min(self.hardware.threads, MOST_WORKERS)
        # Copies share the weights, and keep their batch statistics to themselves.
        copies = [
            copy.deepcopy(self.network, {id(parameter): parameter for parameter in parameters})
            for _ in range(count - 1)
        ]
        workers = [
            Worker(network, self.hardware, self.pixels // count, steps.start * count + index)
            for index, network in enumerate((self.network, *copies))
        ]
        with training_threads(count, self.hardware.threads // count) as threads:
            for step in steps:
                results = list(threads.map(lambda worker: worker.gradients(scenes), workers))
                for parameter, *gradients in zip(parameters, *(g for _, g in results), strict=True):
                    parameter.grad = sum(gradients[1:], gradients[0])
                self.stepper.step(step, linear_scale(step, total, WARM_UP))
                yield sum(loss for loss, _ in results) / count
