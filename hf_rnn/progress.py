"""Progress on standard error, with the time that is left."""

import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from tqdm.auto import tqdm

logger = logging.getLogger(__name__)

T = TypeVar("T")

_FIRST_SECONDS, _LINE_SECONDS = 3, 30
is_hidden = ContextVar("is_hidden", default=False)


@contextmanager
def without_progress() -> Iterator[None]:
    token = is_hidden.set(True)
    try:
        yield
    finally:
        is_hidden.reset(token)


def tracked(parts: Sequence[T], costs: Sequence[float], job: str) -> Iterator[T]:
    """The parts of a job, with a bar in a terminal or else a line now and then, if it is long."""
    if is_hidden.get():
        yield from parts
        return
    started, total, done, due = time.monotonic(), sum(costs), 0.0, float(_FIRST_SECONDS)
    shape = "{desc}: {percentage:3.0f}%|{bar}| {remaining} left"
    with tqdm(desc=job, total=total, leave=False, disable=None, delay=due, bar_format=shape) as bar:
        for part, cost in zip(parts, costs, strict=True):
            yield part
            bar.update(cost)
            done, seconds = done + cost, time.monotonic() - started
            if bar.disable and seconds >= due and 0 < done < total:
                due, left = seconds + _LINE_SECONDS, seconds * (total - done) / done
                logger.info(
                    f"{job}: {done / total:.0%} done, about {tqdm.format_interval(left)} left."
                )


def is_main_process() -> bool:
    """Whether no launcher, torch's or MPI's, has made this a process other than the first."""
    for prefix in ("", "PMI_", "OMPI_COMM_WORLD_", "MV2_COMM_WORLD_"):
        if f"{prefix}RANK" in os.environ and f"{prefix or 'WORLD_'}SIZE" in os.environ:
            return os.environ[f"{prefix}RANK"] == "0"
    return True
