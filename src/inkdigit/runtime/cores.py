"""How many processor cores this process can really use."""

import os
from pathlib import Path

# Each entry names the files that hold a container's quota and period: cgroup v2, then v1.
QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))


def available_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The least of the affinity mask, a container's quota and OMP_NUM_THREADS."""
    limits = [os.cpu_count() or 1]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        limits.append(int(asked))
    for names in QUOTA_FILES:
        if (cgroup / names[0]).exists():
            quota, period = " ".join((cgroup / name).read_text() for name in names).split()
            if quota.isdecimal():  # "max" and "-1" mean no quota.
                limits.append(int(quota) // int(period))
    return max(1, min(limits))
