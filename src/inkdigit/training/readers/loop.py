"""Train one of the reader's networks on scenes that are made as they are needed."""

import copy
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

import torch
from torch import Tensor, nn

from inkdigit.model.recipe import Optimiser
from inkdigit.training.hardware import Hardware, training_threads
from inkdigit.training.modules import channels_last
from inkdigit.training.optimiser import NetworkOptimiser
from inkdigit.training.readers.scenes.rng import Rng

WARM_UP = 0.01
COOL_DOWN = 0.6  # The rate is level until this share is left, so a run can be lengthened till then.
REPLAYED = 400  # Batches that each thread keeps. Drawing one costs half as much as learning it.
MOST_THREADS = 4  # More would leave each too few scenes for its batch statistics.


class Batch(Protocol):
    @property
    def inputs(self) -> Tensor: ...

    def loss(self, output: Tensor) -> Tensor: ...


Batches = Callable[
    [Rng, float], Iterator[Batch]
]  # From a generator and a share of a step's scenes.


def rate_scale(step: int, steps: int) -> float:
    return min((step + 1) / (WARM_UP * steps + 10), (steps - step) / (COOL_DOWN * steps), 1.0)


def replayed(batches: Iterator[Batch], rng: Rng) -> Iterator[Batch]:
    """Follow each new batch with an earlier one."""
    earlier: deque[Batch] = deque(maxlen=REPLAYED)
    for batch in batches:
        yield batch
        earlier.append(batch)
        if len(earlier) == REPLAYED:
            earlier.rotate(rng.randrange(REPLAYED))
            yield earlier.popleft()


class ReaderTrainer(nn.Module):
    """Each thread draws its own scenes and takes their gradient."""

    def __init__(self, network: nn.Sequential, settings: Optimiser, hardware: Hardware) -> None:
        super().__init__()
        self.network, self.hardware = channels_last(network.to(hardware.device)), hardware
        self.optimiser = NetworkOptimiser(self.network, settings, hardware.dtype)

    def run(self, batches: Batches, steps: range) -> Iterator[float]:
        """Take these steps, which end the run, and yield the loss of each."""
        parameters = list(self.network.train().parameters())
        # A GPU needs no second thread, and Apple's is not safe with one.
        count = min(self.hardware.threads, MOST_THREADS) if self.hardware.device == "cpu" else 1
        # Copies share the weights, and keep their batch statistics to themselves.
        shared = {id(parameter): parameter for parameter in parameters}
        networks = [
            self.network,
            *(copy.deepcopy(self.network, dict(shared)) for _ in range(count - 1)),
        ]
        streams = [batches(Rng(f"{steps.start} {index}"), 1 / count) for index in range(count)]
        drawn = [next(stream) for stream in streams]

        def gradients(index: int) -> tuple[float, Sequence[Tensor]]:
            # Drawing holds the interpreter's lock, so half the threads draw first and half last.
            if index % 2 == 0:
                drawn[index] = next(streams[index])
            with self.hardware.autocast():
                inputs = drawn[index].inputs.to(self.hardware.device, self.hardware.dtype)
                output = networks[index](inputs.contiguous() if inputs.is_mps else inputs)
            loss = drawn[index].loss(output.float().to(drawn[index].inputs.device))
            result = loss.item(), torch.autograd.grad(loss, parameters)
            if index % 2 == 1:
                drawn[index] = next(streams[index])
            return result

        with training_threads(count, self.hardware.threads // count) as threads:
            for step in steps:
                losses, parts = zip(*threads.map(gradients, range(count)), strict=True)
                for parameter, first, *others in zip(parameters, *parts, strict=True):
                    parameter.grad = sum(others, first)
                self.optimiser.step(step, rate_scale(step, steps.stop))
                yield sum(losses) / count
