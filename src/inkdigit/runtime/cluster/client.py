"""The workers of a Dask cluster.

Functions, items and results travel as bytes, so the scheduler never loads a model or PyTorch.
"""

import asyncio
import functools
import logging
import pickle
import secrets
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

import dask.config
import distributed
from distributed.comm.addressing import get_address_host_port

from inkdigit.runtime.errors import InkdigitError, UsageError
from inkdigit.runtime.parallel import Item, Result, Submit
from inkdigit.runtime.progress import say

CONNECT_SECONDS = 4
COUNT_SECONDS = 2  # Workers come and go, so they are counted again after this long.
PREFIX = "inkdigit/"


class Cluster:
    """Once connected, it goes wherever local threads do."""

    def __init__(self, address: str) -> None:
        self.address, self.counted, self.slots = address, 0.0, 0

    @contextmanager
    def connected(self) -> Iterator["Cluster"]:
        # A item carries its files, so it may be larger than Dask expects.
        quiet = {"distributed.admin.large-graph-warning-threshold": "1TB"}
        with dask.config.set(quiet), _silenced(), self._connect() as self.client:
            try:
                self.client.run_on_scheduler(_forget_departed_clients)
                if not self.client.nthreads():
                    say(f"Waiting for a worker to join {self.address}.")
                    self.client.wait_for_workers(1)
                yield self
            except distributed.KilledWorker as error:
                raise InkdigitError(
                    "One job stopped several workers. Give them more memory, and add --resume."
                ) from error
            except Exception as error:
                if self.client.status == "running" and not isinstance(error, CancelledError):
                    raise
                raise InkdigitError(
                    f"Lost the scheduler at {self.address}. Start it again, and add --resume."
                ) from error

    def _connect(self) -> Any:
        try:
            get_address_host_port(self.address)
        except ValueError as error:
            raise UsageError(f"{self.address} is no address. Give tcp://HOST:PORT.") from error
        try:
            with ThreadPoolExecutor(1) as thread:  # A notebook's own thread has a loop already.
                thread.submit(asyncio.run, _greet(self.address)).result()
            return distributed.Client(self.address, timeout=CONNECT_SECONDS, set_as_default=False)
        except OSError as error:
            raise InkdigitError(
                f"No Dask scheduler answers at {self.address}. Check the address, or start one."
            ) from error

    @property
    def count(self) -> int:
        if time.monotonic() > self.counted + COUNT_SECONDS:
            self.counted, self.slots = time.monotonic(), sum(self.client.nthreads().values())
        return max(1, self.slots)

    @contextmanager
    def running(self, function: Callable[[Item], Result]) -> Iterator[Submit[Item, Result]]:
        name = f"{PREFIX}{self.client.id}/{secrets.token_hex(4)}"
        try:
            self.client.register_plugin(_Shared(pickle.dumps(function)), name)
        except ModuleNotFoundError as error:
            raise InkdigitError(
                f"Part of the cluster lacks {error.name}. Install inkdigit on every machine."
            ) from error
        executor = self.client.get_executor(pure=False)
        try:
            yield lambda item: _unpickled(executor.submit(_run, name, pickle.dumps(item)))
        finally:
            executor.shutdown(wait=False)
            if self.client.status == "running":
                self.client.unregister_worker_plugin(name)


class _Shared(distributed.WorkerPlugin):
    """The scheduler gives this to every worker, also to one that replaces a killed one."""

    def __init__(self, content: bytes) -> None:
        self.content, self.version = content, version("inkdigit")

    @functools.cached_property
    def function(self) -> Any:
        if version("inkdigit") != self.version:
            raise InkdigitError(
                f"A worker has inkdigit {version('inkdigit')}. Install {self.version} there too."
            )
        try:
            return pickle.loads(self.content)
        except ModuleNotFoundError as error:
            raise InkdigitError(
                f"A worker lacks {error.name}. Install the `train` extra there too."
            ) from error


async def _greet(address: str) -> None:
    """Dask's client would wait for ever on an open but silent port, such as its dashboard's."""
    security = distributed.Security().get_connection_args("client")
    comm = await asyncio.wait_for(distributed.connect(address, **security), CONNECT_SECONDS)
    await comm.close()


def _run(name: str, item: bytes) -> bytes:
    shared: Any = distributed.get_worker().plugins[name]
    return pickle.dumps(shared.function(pickle.loads(item)))


def _unpickled(remote: Future[bytes]) -> Future[Any]:
    local: Future[Any] = Future()

    def deliver(done: Future[bytes]) -> None:
        try:
            local.set_result(pickle.loads(done.result()))
        except Exception as error:
            local.set_exception(error)

    remote.add_done_callback(deliver)
    return local


async def _forget_departed_clients(dask_scheduler: Any) -> None:
    """A killed client cannot take back what it shared, so the next one does."""
    for name in list(dask_scheduler.worker_plugins):
        if name.startswith(PREFIX) and name.split("/")[1] not in dask_scheduler.clients:
            await dask_scheduler.unregister_worker_plugin(None, name)


@contextmanager
def _silenced() -> Iterator[None]:
    """Dask logs tracebacks for failures that are reported here in one line."""
    loggers = map(logging.getLogger, ("distributed", "distributed.client"))
    levels = {logger: logger.level for logger in loggers}
    for logger in levels:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
