"""Stop glibc from returning each step's activations to the system, only to fault them in again.

`cnn-srelu` trains 1.5 times as fast.
"""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

MALLOC_OPTIONS = {  # During training, and afterwards: the values at which glibc itself settles.
    -1: (1 << 30, 64 << 20),  # M_TRIM_THRESHOLD
    -2: (64 << 20, 128 << 10),  # M_TOP_PAD
    -3: (32 << 20, 32 << 20),  # M_MMAP_THRESHOLD
    -4: (0, 65536),  # M_MMAP_MAX
}


@contextmanager
def freed_memory_kept() -> Iterator[None]:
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
