"""Running batches side by side. NumPy lets go of the interpreter while it computes."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 4  # More would mostly wait for the interpreter.


def in_parallel(run: Callable[[T], R], items: Sequence[T]) -> list[R]:
    threads = min(thread_count(), len(items))
    if threads < 2:
        return list(map(run, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(run, items))


def thread_count() -> int:
    """The cores that this process may use, or fewer if `OMP_NUM_THREADS` says so."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(int(asked) if asked.isdigit() else cores or 1, _MOST_THREADS)
