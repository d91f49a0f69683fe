"""Train a recipe's networks on a cluster.

Each trains in legs, and its checkpoint comes home after every one. So workers need no shared disk,
and a killed worker or client costs one leg at most.
"""

import dataclasses
import math
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from inkdigit.datasets.dataset import Dataset
from inkdigit.model.file import Classifier
from inkdigit.model.recipe import Recipe
from inkdigit.runtime.files import read_file, write_file
from inkdigit.runtime.parallel import Workers
from inkdigit.training.checkpoint import load_checkpoint
from inkdigit.training.classifiers.member import NetworkRun, NetworkSetup, Trained
from inkdigit.training.classifiers.schedule import Epoch
from inkdigit.training.classifiers.watching import Watcher
from inkdigit.training.hardware import Hardware, choose_hardware

LEG_SECONDS = 30  # Setting a leg up takes about half a second.


class Leg(NamedTuple):
    recipe: Recipe
    start: Classifier | None
    checkpoint: bytes | None


class Outcome(NamedTuple):
    checkpoint: bytes
    share: float  # Of the epochs that are done.
    history: list[Epoch]
    earlier: int  # The epochs that were done before this leg.
    trained: Trained | None


def worker_hardware(precision: str, device: str) -> Hardware:
    """A network takes one of a worker's slots, which is one core."""
    return dataclasses.replace(choose_hardware(device, precision), threads=1)


def train_remotely(
    workers: Workers,
    setups: Sequence[NetworkSetup],
    dataset: Dataset,
    hardware: Hardware,
    watcher: Watcher,
) -> tuple[list[Trained], float]:
    """The networks in order, and the seconds on the clock."""
    waiting, shares = deque(range(len(setups))), [0.0] * len(setups)
    running: dict[Future[Outcome], int] = {}
    results: dict[int, Trained] = {}
    # What was trained before an interruption is counted as if these workers had shared it.
    earlier = sum(map(_seconds_so_far, setups)) / min(workers.count, len(setups))
    without_test = dataclasses.replace(dataset, test=dataset.test.take(slice(0)))
    started = time.perf_counter()
    with workers.running(partial(_run_leg, without_test, hardware)) as submit:
        while waiting or running:
            while waiting and len(running) < workers.count:
                index = waiting.popleft()
                running[submit(_next_leg(setups[index]))] = index
            for future in wait(running, 1, FIRST_COMPLETED).done:  # New workers may join meanwhile.
                index = running.pop(future)
                checkpoint, shares[index], history, before, trained = future.result()
                write_file(_checkpoint(setups[index]), checkpoint)
                for count in range(before + 1, len(history) + 1):
                    watcher.epoch_ended(index, history[:count])
                if trained is None:
                    waiting.appendleft(index)
                else:
                    results[index] = trained
                watcher.on_progress(math.floor(1000 * sum(shares)), 1000 * len(setups))
    return [results[index] for index in range(len(setups))], earlier + time.perf_counter() - started


def _checkpoint(setup: NetworkSetup) -> Path:
    assert setup.checkpoint is not None
    return setup.checkpoint


def _seconds_so_far(setup: NetworkSetup) -> float:
    path = _checkpoint(setup)
    history = load_checkpoint(path, list[Epoch])[1] if path.exists() else []
    return sum(epoch["seconds"] for epoch in history)


def _next_leg(setup: NetworkSetup) -> Leg:
    path = _checkpoint(setup)
    return Leg(setup.recipe, setup.start(), read_file(path) if path.exists() else None)


def _run_leg(dataset: Dataset, wanted: Hardware, leg: Leg) -> Outcome:
    hardware = worker_hardware(wanted.precision, wanted.device)
    with TemporaryDirectory() as folder, hardware.claimed():
        path = Path(folder, "checkpoint")
        if leg.checkpoint is not None:
            path.write_bytes(leg.checkpoint)
        member = NetworkRun(NetworkSetup(leg.recipe, path), leg.start, dataset, hardware)
        trainer, earlier = member.trainer, len(member.trainer.history)
        member.train(lambda done, total: None, LEG_SECONDS)
        share = len(trainer.history) / len(trainer.plan.sizes)
        trained = member.result() if trainer.finished else None
        return Outcome(path.read_bytes(), share, trainer.history, earlier, trained)
