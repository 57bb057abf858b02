"""Running batches side by side. NumPy lets go of the interpreter while it computes."""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from typing import TypeVar

import numpy as np

T = TypeVar("T")
R = TypeVar("R")

# More threads would mostly wait for the interpreter. A worker among others sets it lower.
most_threads = ContextVar("most_threads", default=4)
# From this many multiplications up, OpenBLAS starts threads of its own, which would fight ours.
_THREADED_PRODUCT = 2**19


def in_parallel(run: Callable[[T], R], items: Sequence[T]) -> list[R]:
    if len(items) < 2 or (threads := thread_count()) < 2:
        return list(map(run, items))
    pool, futures = _pool(threads, os.getpid()), []
    try:
        # Once the main thread has returned, a pool takes no more work, but other threads live on.
        with suppress(RuntimeError):
            for item in items:
                futures.append(pool.submit(run, item))
        return [future.result() for future in futures] + list(map(run, items[len(futures) :]))
    finally:  # After Ctrl-C or an error, the next call must not wait for the rest of this one.
        for future in futures:
            future.cancel()


@functools.cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork inherits no threads."""
    return ThreadPoolExecutor(threads, "hf_rnn")


def thread_count() -> int:
    return min(core_count(), most_threads.get())


def core_count() -> int:
    """The cores that this process may use, or fewer if `OMP_NUM_THREADS` says so."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(int(asked) if asked.isdigit() else cores or 1, 1)


def rows_on_one_thread(weights: np.ndarray) -> int:
    """The most rows that BLAS multiplies by `(..., inputs, outputs)` weights on one thread."""
    return max((_THREADED_PRODUCT - 1) // (weights.shape[-2] * weights.shape[-1]), 16)


def product(rows: np.ndarray, weights: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """`rows @ weights` for two matrices, in blocks that stay on the calling thread."""
    size = rows_on_one_thread(weights)
    out = np.empty((len(rows), weights.shape[1]), np.float32) if out is None else out
    if whole := len(rows) - len(rows) % size:
        blocks = (whole // size, size, -1)
        np.matmul(rows[:whole].reshape(blocks), weights, out[:whole].reshape(blocks))
    np.matmul(rows[whole:], weights, out[whole:])
    return out
