"""A Dask cluster on loopback: one worker against two, and what each file costs the client."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import inputs
import psutil
from common import show
from distributed import Client, SubprocessCluster

import inkdigit

FILES = {inputs.pages: 100, inputs.crops: 1500}


@contextlib.contextmanager
def cluster_of(count: int) -> Iterator[tuple[str, psutil.Process]]:
    """Its address and its scheduler. Each worker is held to one core."""
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        SubprocessCluster(n_workers=count, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        client.wait_for_workers(count)
        client.run(exec, "import inkdigit.training.remote", {})  # As workers that have run before.
        cores = psutil.Process().cpu_affinity()
        for core, process in zip(cores, client.run(os.getpid).values(), strict=False):
            for thread in psutil.Process(process).threads():
                os.sched_setaffinity(thread.id, {core})
        yield cluster.scheduler_address, psutil.Process(client.run_on_scheduler(os.getpid))


def costs(folder: Path, address: str, scheduler: psutil.Process) -> list[float]:
    """Seconds for each file: on the clock, and of the client's and the scheduler's processors."""

    def now() -> tuple[float, ...]:
        return time.perf_counter(), time.process_time(), sum(scheduler.cpu_times()[:2])

    reader, files = inkdigit.Reader(), sorted(folder.glob("*.jpg"))
    list(reader.read_all(files[:40], cluster=address))  # The workers import their libraries.
    before = now()
    inkdigit.write_readings(reader.read_all(files, cluster=address), folder / "out.jsonl")
    return [(end - start) / len(files) for start, end in zip(before, now(), strict=True)]


def main() -> None:
    with TemporaryDirectory() as scratch:
        for make, count in FILES.items():
            make(Path(scratch, make.__name__), count)
        reading, training = {}, {}
        for workers in (1, 2):
            with cluster_of(workers) as (address, scheduler):
                for make in FILES:
                    reading[make, workers] = costs(Path(scratch, make.__name__), address, scheduler)
                out = Path(scratch, f"run{workers}")
                run = inkdigit.train("quick", members=4, epochs=3, out=out, cluster=address)
                training[workers] = run.metrics["train_seconds"]
    for make in FILES:
        (one, _, _), (two, client, scheduler) = reading[make, 1], reading[make, 2]
        show(
            make.__name__,
            f"one worker {1e3 * one:.1f} ms a file, two {1e3 * two:.1f} ms: {one / two:.2f}x",
            f"client {1e3 * client:.2f} ms, scheduler {1e3 * scheduler:.2f} ms",
            f"the client can feed {one / client:.0f} cores",
        )
    show(
        "4 members",
        f"{training[1]:.1f} s",
        f"{training[2]:.1f} s",
        f"{training[1] / training[2]:.2f}x",
    )


if __name__ == "__main__":
    main()
