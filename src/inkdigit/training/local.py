"""Train a recipe's networks on this machine, side by side where there are several."""

import dataclasses
import itertools
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, wait

from inkdigit.data.dataset import Dataset
from inkdigit.progress import OnProgress
from inkdigit.training.hardware import Hardware, training_threads
from inkdigit.training.member import Job, Member, Trained

MOST_AT_ONCE = 8  # Past this, the threads mostly wait for Python's interpreter lock.


def train_locally(
    jobs: Sequence[Job], dataset: Dataset, hardware: Hardware, on_progress: OnProgress
) -> tuple[list[Trained], float]:
    """The networks in order, and the seconds of training on the clock."""
    shares, stop = [0.0] * len(jobs), threading.Event()

    def work(index: int, cores: int) -> Trained:
        def on_step(done: int, total: int) -> None:
            if stop.is_set():
                raise CancelledError
            shares[index] = done / total
            on_progress(round(1000 * sum(shares)), 1000 * len(jobs))

        own = dataclasses.replace(hardware, threads=cores)
        member = Member(jobs[index], jobs[index].start(), dataset, own)
        member.train(on_step)
        return member.result()

    if len(jobs) == 1:
        trained = work(0, hardware.threads)
        return [trained], trained.seconds
    results: list[Trained] = []
    seconds = 0.0
    for wave, cores in _waves(jobs, hardware):
        with training_threads(len(wave), cores) as threads:
            futures = [threads.submit(work, index, cores) for index in wave]
            try:
                for future in wait(futures, return_when=FIRST_EXCEPTION).done:
                    future.result()
            except BaseException:
                stop.set()
                raise
        results += [future.result() for future in futures]
        seconds += max(trained.seconds for trained in results[-len(wave) :])
    return results, seconds


def _waves(jobs: Sequence[Job], hardware: Hardware) -> Iterator[tuple[list[int], int]]:
    """The jobs that run together, and the cores that each gets.

    Only networks with the same layers share a wave, or cores would idle once one is done. They all
    get the same count of cores, in the last wave too, because it changes their rounding.
    """
    most = min(hardware.threads, MOST_AT_ONCE) if hardware.device == "cpu" else 1
    for _, group in itertools.groupby(range(len(jobs)), lambda index: jobs[index].recipe.layers):
        alike = list(group)
        size = min(most, len(alike))
        for first in range(0, len(alike), size):
            yield alike[first : first + size], hardware.threads // size
