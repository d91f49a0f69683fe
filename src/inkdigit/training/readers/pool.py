"""Feed a GPU, which learns from scenes far faster than every core together can draw them."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from inkdigit.runtime.parallel import available_cores
from inkdigit.training.readers.loop import Batch, Batches
from inkdigit.training.readers.scenes.rng import Rng

SPARED_CORES = 2  # For the threads that drive the GPU and fill the pool.
NICENESS = 10  # Drawing gives way to those threads.


class _Drawing(IterableDataset[Batch]):
    def __init__(self, batches: Batches, seed: float, share: float) -> None:
        self.batches, self.seed, self.share = batches, seed, share

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        assert worker is not None
        os.nice(NICENESS)
        return self.batches(Rng(f"{self.seed} {worker.id}"), self.share)


def pooled(batches: Batches, rng: Rng, share: float, device: str, room: float) -> Iterator[Batch]:
    """Random picks from the newest batches, whose pictures fill `room` bytes of the device."""
    loader = DataLoader(
        _Drawing(batches, rng.random(), share),
        batch_size=None,
        num_workers=max(1, available_cores() - SPARED_CORES),
        multiprocessing_context="fork",  # The workers share the glyphs.
    )
    fresh = (_moved(batch, device) for batch in loader)
    pool = [next(fresh)]
    most = max(1, int(room / pool[0].inputs.nbytes))
    with ThreadPoolExecutor(1) as filler:
        while True:
            arrival = filler.submit(next, fresh)
            while not arrival.done():
                yield rng.choice(pool)
            pool.append(arrival.result())
            del pool[:-most]
            yield pool[-1]


def _moved(value: Any, device: str) -> Any:
    """A tensor, or the lists and named tuples that hold some."""
    if isinstance(value, Tensor):
        return value.to(device)
    parts = [_moved(part, device) for part in value]
    return parts if isinstance(value, list) else type(value)(*parts)
