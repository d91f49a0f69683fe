"""Timing whole commands, and printing results."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).parent
INKDIGIT = (sys.executable, "-m", "inkdigit")
PEERS = os.environ.get("PEERS_PYTHON", str(HERE.parent / ".venv-peers/bin/python"))


class Measured(NamedTuple):
    seconds: float
    megabytes: float  # Peak resident memory.
    output: str

    @property
    def json(self) -> Any:
        return json.loads(self.output.splitlines()[-1])


# A child's peak memory starts from its parent's, so a small process stands in between.
WATCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure(*command: object) -> Measured:
    done = subprocess.run(
        [sys.executable, "-c", WATCHER, *map(str, command)], capture_output=True, text=True
    )
    if done.returncode:
        raise SystemExit(done.stderr)
    *lines, last = done.stdout.splitlines()
    seconds, peak = map(float, last.split())
    return Measured(
        seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6, "\n".join(lines)
    )


def peer(script: str, *arguments: object) -> Measured:
    return measure(PEERS, HERE / script, *arguments)


def train(folder: Path, *arguments: object) -> tuple[Measured, dict[str, Any]]:
    """A whole `inkdigit train`, and its metrics. An interrupted benchmark carries on."""
    measured = measure(*INKDIGIT, "train", *arguments, "--out", folder, "--resume")
    return measured, json.loads((folder / "metrics.json").read_text())


def median_seconds(job: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def spread(values: Sequence[float], digits: int = 2) -> str:
    """The mean, and the standard deviation if there are several values."""
    mean = f"{statistics.mean(values):.{digits}f}"
    return f"{mean} ± {statistics.stdev(values):.{digits}f}" if len(values) > 1 else mean


def show(*cells: object) -> None:
    print(*cells, sep=" | ", flush=True)


def versus(name: str, ours: float, theirs: float, unit: str = "s") -> None:
    show(name, f"ours {ours:.4g} {unit}", f"peer {theirs:.4g} {unit}", f"{theirs / ours:.2f}x")
