"""Choose the device, the precision and the number of threads."""

import functools
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Literal

import torch

from inkdigit.runtime.errors import UsageError
from inkdigit.runtime.parallel import available_cores
from inkdigit.training.kernels.memory import freed_memory_kept
from inkdigit.training.kernels.winograd import forget_tilings

TORCH_THREADS = torch.get_num_threads()  # Physical cores: hyper-threads slow the kernels down.


@dataclass(frozen=True)
class Hardware:
    device: str
    precision: Literal["bfloat16", "float32"]
    threads: int

    @property
    def dtype(self) -> torch.dtype:
        return torch.bfloat16 if self.precision == "bfloat16" else torch.float32

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device, torch.bfloat16, enabled=self.precision == "bfloat16")

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Set PyTorch up for repeatable training, and leave it as the caller had it."""
        threads = torch.get_num_threads()
        torch.set_num_threads(self.threads)
        try:
            with (
                freed_memory_kept(),
                torch.random.fork_rng([]),
                torch.backends.cudnn.flags(enabled=True, deterministic=True),
                torch.enable_grad(),
            ):
                yield
        finally:
            torch.set_num_threads(threads)
            forget_tilings()


def training_threads(count: int, cores_each: int) -> ThreadPoolExecutor:
    """Threads that each run PyTorch on their own share of the cores."""
    torch.set_num_threads(cores_each)  # New threads take this as their default.
    return ThreadPoolExecutor(count, initializer=torch.init_num_threads)


def choose_hardware(device: str = "auto", precision: str = "auto") -> Hardware:
    usable: dict[str, Callable[[], bool]] = {
        "cuda": _cuda_works,
        "mps": torch.mps.is_available,
        "cpu": lambda: True,
    }
    if (
        device == "auto"
    ):  # Apple's GPU is left out: PyTorch 2.13 has faults there that spoil training.
        device = "cuda" if _cuda_works() else "cpu"
    if not (device in usable and usable[device]()):
        others = " or ".join(name for name, works in usable.items() if works())
        raise UsageError(f"PyTorch finds no {device} device that it can use. Use auto or {others}.")
    if precision not in ("auto", "bfloat16", "float32"):
        raise UsageError(f"No precision {precision}. Use auto, bfloat16 or float32.")
    half = _has_bfloat16(device) if precision == "auto" else precision == "bfloat16"
    threads = min(available_cores(), TORCH_THREADS)
    return Hardware(device, "bfloat16" if half else "float32", threads)


@functools.cache
def _cuda_works() -> bool:
    """A card can be present, and too old for the installed build of PyTorch."""
    with warnings.catch_warnings(action="ignore"), suppress(RuntimeError):
        return torch.cuda.is_available() and torch.ones(1, device="cuda").add(1).item() == 2
    return False


def _has_bfloat16(device: str) -> bool:
    """Emulated bfloat16 is slower than float32, so only native support counts."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features = torch.cpu.get_capabilities()
    return device == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))
