"""Choose the device, the precision and the number of threads."""

import ctypes
import platform
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import torch

from inkdigit.runtime.cores import available_cores
from inkdigit.runtime.errors import UsageError
from inkdigit.training.kernels.winograd import forget_plans

TORCH_THREADS = torch.get_num_threads()  # Physical cores: hyper-threads slow the kernels down.
MALLOC_OPTIONS = {  # During training, and afterwards: the values at which glibc itself settles.
    -1: (1 << 30, 64 << 20),  # M_TRIM_THRESHOLD
    -2: (64 << 20, 128 << 10),  # M_TOP_PAD
    -3: (32 << 20, 32 << 20),  # M_MMAP_THRESHOLD
    -4: (0, 65536),  # M_MMAP_MAX
}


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
                _freed_memory_kept(),
                torch.random.fork_rng([]),
                torch.backends.cudnn.flags(enabled=True, deterministic=True),
                torch.enable_grad(),
            ):
                yield
        finally:
            torch.set_num_threads(threads)
            forget_plans()


def training_threads(count: int, cores_each: int) -> ThreadPoolExecutor:
    """Threads that each run PyTorch on their own share of the cores."""
    torch.set_num_threads(cores_each)  # New threads take this as their default.
    return ThreadPoolExecutor(count, initializer=torch.init_num_threads)


@contextmanager
def _freed_memory_kept() -> Iterator[None]:
    """Stop glibc from returning each step's activations to the system, only to fault them in."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    for option, (during, _) in MALLOC_OPTIONS.items():
        libc.mallopt(option, during)
    try:
        yield
    finally:
        for option, (_, after) in MALLOC_OPTIONS.items():
            libc.mallopt(option, after)
        libc.malloc_trim(0)


def choose_hardware(device: str = "auto", precision: str = "auto") -> Hardware:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    usable = [name for name, there in present.items() if there]
    if device == "auto":
        device = usable[0]
    if device not in usable:
        raise UsageError(f"PyTorch finds no {device} device. Use auto or {' or '.join(usable)}.")
    if precision not in ("auto", "bfloat16", "float32"):
        raise UsageError(f"No precision {precision}. Use auto, bfloat16 or float32.")
    half = _has_bfloat16(device) if precision == "auto" else precision == "bfloat16"
    threads = min(available_cores(), TORCH_THREADS)
    return Hardware(device, "bfloat16" if half else "float32", threads)


def _has_bfloat16(device: str) -> bool:
    """Emulated bfloat16 is slower than float32, so only native support counts."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features = torch.cpu.get_capabilities()
    return device == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))
