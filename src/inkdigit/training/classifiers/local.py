"""Train a recipe's networks on this machine, side by side where there are several."""

import dataclasses
import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, wait
from functools import partial

from inkdigit.datasets.dataset import Dataset
from inkdigit.model.combine import ensemble
from inkdigit.model.file import Classifier
from inkdigit.model.recipe import AnyRecipe
from inkdigit.training.classifiers.member import NetworkRun, NetworkSetup, Trained
from inkdigit.training.classifiers.watching import Watcher
from inkdigit.training.hardware import Hardware, training_threads

MOST_AT_ONCE = 8  # Past this, the threads mostly wait for Python's interpreter lock.

OnStep = Callable[[int, int, int], None]  # A setup's index, its steps done, and its steps in all.


def train_in_memory(recipe: AnyRecipe, dataset: Dataset, hardware: Hardware) -> Classifier:
    """Silently, and with no run folder."""
    setups = [NetworkSetup(network, None) for network in recipe.networks()]
    with hardware.claimed():
        trained, _ = train_locally(setups, dataset, hardware, Watcher(recipe.networks()))
    models = [each.model for each in trained]
    return models[0] if len(models) == 1 else ensemble(models)


def train_locally(
    setups: Sequence[NetworkSetup], dataset: Dataset, hardware: Hardware, watcher: Watcher
) -> tuple[list[Trained], float]:
    """The networks in order, and the seconds of training on the clock."""
    if len(setups) == 1:
        member = NetworkRun(setups[0], setups[0].start(), dataset, hardware)
        while not member.trainer.finished:
            member.train(watcher.on_progress, seconds=0)
            watcher.epoch_ended(0, member.trainer.history)
        trained = member.result()
        return [trained], trained.seconds
    shares = [0.0] * len(setups)

    def on_step(index: int, done: int, total: int) -> None:
        shares[index] = done / total
        watcher.on_progress(round(1000 * sum(shares)), 1000 * len(setups))

    results: list[Trained] = []
    seconds = 0.0
    for wave, at_once in _waves(setups, hardware):
        own = dataclasses.replace(hardware, threads=hardware.threads // at_once)
        members = {i: NetworkRun(setups[i], setups[i].start(), dataset, own) for i in wave}
        results += _in_turns(members, at_once, own.threads, on_step, watcher)
        each = [trained.seconds for trained in results[-len(wave) :]]
        seconds += max(*each, sum(each) / at_once)
    return results, seconds


def _in_turns(
    members: dict[int, NetworkRun], at_once: int, cores: int, on_step: OnStep, watcher: Watcher
) -> list[Trained]:
    """Train an epoch of each in turn, so that three networks keep two cores busy to the end."""
    stop = threading.Event()

    def step(index: int, done: int, total: int) -> None:
        if stop.is_set():
            raise CancelledError
        on_step(index, done, total)

    def epoch(index: int) -> Trained | None:
        members[index].train(partial(step, index), seconds=0)
        return members[index].result() if members[index].trainer.finished else None

    results: dict[int, Trained] = {}
    untrained = {index for index, member in members.items() if not member.trainer.finished}
    with training_threads(at_once, cores) as threads:
        try:
            queued = {threads.submit(epoch, index): index for index in members}
            while queued:
                for future in wait(queued, return_when=FIRST_COMPLETED).done:
                    index, trained = queued.pop(future), future.result()
                    if index in untrained:
                        watcher.epoch_ended(index, members[index].trainer.history)
                    if trained is None:
                        queued[threads.submit(epoch, index)] = index
                    else:
                        results[index] = trained
        finally:
            stop.set()
    return [results[index] for index in members]


def _waves(setups: Sequence[NetworkSetup], hardware: Hardware) -> Iterator[tuple[list[int], int]]:
    """The setups that are in memory together, and how many of them run at once.

    Only networks with the same layers share a wave, or cores would idle once one is done. Those
    left over join the last wave, since another count of cores would change their rounding.
    """
    most = min(hardware.threads, MOST_AT_ONCE) if hardware.device == "cpu" else 1
    for _, group in itertools.groupby(
        range(len(setups)), lambda index: setups[index].recipe.layers
    ):
        alike = list(group)
        size = min(most, len(alike))
        starts = range(0, len(alike) - size + 1, size)
        for first, end in itertools.pairwise([*starts, len(alike)]):
            yield alike[first:end], size
