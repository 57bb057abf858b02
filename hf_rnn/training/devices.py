"""Where a run trains, and how long its processes wait for each other."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta

import torch
from accelerate import PartialState

from ..errors import InputError
from ..predictors.torch_loading import checked_device

# One process may prepare a corpus for hours while the others wait, and NCCL gives up in minutes.
PATIENCE = timedelta(days=1)

_forces_cpu = ContextVar("forces_cpu", default=False)


@contextmanager
def training_on(device: str | None) -> Iterator[None]:
    """By default, a GPU if there is one."""
    chosen = device and checked_device(device)
    if chosen and (chosen.type not in ("cpu", "cuda") or chosen.index):
        raise InputError(
            "Training takes --device cpu or cuda. Choose among GPUs with CUDA_VISIBLE_DEVICES."
        )
    token = _forces_cpu.set(bool(chosen and chosen.type == "cpu"))
    try:
        yield
    finally:
        _forces_cpu.reset(token)


def uses_cuda() -> bool:
    return torch.cuda.is_available() and not _forces_cpu.get()


def processes() -> PartialState:
    """This process's place among those that `accelerate launch` started, and its `device`."""
    return PartialState(cpu=not uses_cuda(), timeout=PATIENCE)
