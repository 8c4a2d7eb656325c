"""How much memory the jobs on this machine may use together."""

import os
import re
import subprocess
from contextlib import suppress

_MEGABYTES = {"M": 1, "G": 2**10, "T": 2**20}


def memory_limit() -> int:
    """In megabytes: the Slurm allocation's if this runs in one, else the machine's."""
    return _allocated() or os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2**20


def _allocated() -> int:
    per_node, per_cpu, cpus, nodes, job = (
        int(os.environ.get(f"SLURM_{name}") or 0)
        for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE", "JOB_NUM_NODES", "JOB_ID")
    )
    if stated := per_node or per_cpu * cpus:
        return stated
    if job:  # sbatch and salloc state the memory, but srun by itself may not
        with suppress(OSError, subprocess.SubprocessError):
            ask = ["squeue", "--noheader", f"--jobs={job}", "--Format=tres-alloc:500"]
            answer = subprocess.run(ask, capture_output=True, text=True, timeout=30).stdout
            if total := re.search(r"\bmem=([\d.]+)([MGT])", answer):
                return int(float(total[1]) * _MEGABYTES[total[2]] / (nodes or 1))
    return 0
