"""Run independent items side by side, in order and in bounded memory."""

import math
import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Submit = Callable[[Item], Future[Result]]

PROCESSES_PAY = 0.8  # Seconds of work. Starting them takes a third of a second.


def available_cores() -> int:
    """The least of the affinity mask, a container's quota and OMP_NUM_THREADS."""
    import joblib

    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(int(joblib.cpu_count()), int(asked) if asked.isdecimal() else sys.maxsize))


class Workers(Protocol):
    @property
    def count(self) -> int:
        """How many items can run at once."""

    def running(
        self, function: Callable[[Item], Result]
    ) -> AbstractContextManager[Submit[Item, Result]]:
        """Hand the function over once, with all that it holds, and then submit items to it."""


class Threads:
    """A thread a core. The libraries that do the work release the GIL."""

    def __init__(self) -> None:
        self.count = available_cores()

    @contextmanager
    def running(self, function: Callable[[Item], Result]) -> Iterator[Submit[Item, Result]]:
        executor = ThreadPoolExecutor(self.count)
        try:
            yield lambda item: executor.submit(function, item)
        finally:
            executor.shutdown(cancel_futures=True)


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], workers: Workers | None = None
) -> Generator[Result, None, None]:
    """Like `map`, on threads unless other workers are given."""
    workers = workers or Threads()
    pending: deque[Future[Result]] = deque()
    with workers.running(function) as submit:
        for item in items:
            pending.append(submit(item))
            while len(pending) >= 3 * workers.count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def process_map(
    function: Callable[[Item], Result], items: Iterable[Item], seconds: float
) -> Iterator[Result]:
    """`ordered_map` for work that is mostly brief calls, whose threads would queue for the GIL.

    `seconds` is about how long it all takes on one core.
    """
    if seconds < PROCESSES_PAY or available_cores() == 1:
        return ordered_map(function, items)
    import joblib  # Unlike the standard library's processes, these do not rerun the user's script.

    count = min(available_cores(), math.ceil(2 * seconds))
    processes = joblib.Parallel(
        count, return_as="generator", max_nbytes=None, idle_worker_timeout=5
    )
    results: Iterator[Result] = processes(map(joblib.delayed(function), items))
    return results


def blocks(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]
