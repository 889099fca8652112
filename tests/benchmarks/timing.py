"""Clocks and the table that the benchmarks fill."""

import gc
import statistics
import subprocess
import time
from typing import NamedTuple


class Usage(NamedTuple):
    seconds: float
    megabytes: float


def median_seconds(*jobs, repeats=7):
    """Each job is given the repeat's number. They take turns, so that noise falls on all alike."""
    times = [[] for _ in jobs]
    for repeat in range(repeats):
        for job, taken in zip(jobs, times, strict=True):
            gc.collect()
            started = time.perf_counter()
            job(repeat)
            taken.append(time.perf_counter() - started)
    return [statistics.median(taken) for taken in times]


def process(*command, repeats=1, prepare=lambda: None):
    """The whole process: the median of its wall time, and its peak memory."""
    usages = []
    for _ in range(repeats):
        prepare()
        started = time.perf_counter()
        # GNU time stands between, since a child would inherit this process's peak memory.
        child = subprocess.Popen(
            ["/usr/bin/time", "-f", "%M", *map(str, command)],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        errors = child.communicate()[1]
        seconds = time.perf_counter() - started
        if child.returncode > 1 or "Traceback" in errors:
            raise RuntimeError(f"{command} failed:\n{errors}")
        usages.append(Usage(seconds, int(errors.split()[-1]) / 1024))
    return sorted(usages)[len(usages) // 2]


def duration(seconds):
    if seconds >= 1:
        return f"{seconds:.{2 if seconds < 10 else 1}f} s"
    return f"{seconds * 1000:.{0 if seconds >= 0.01 else 1 if seconds >= 0.001 else 2}f} ms"


def verdict(met):
    return "met" if met else "**missed**"


def table(title, *header):
    print(f"\n### {title}\n")
    line(*header)
    print("|" + "---|" * len(header), flush=True)


def line(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
