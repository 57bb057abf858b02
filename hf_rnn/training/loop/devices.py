"""Where a run trains, and how long its processes wait for each other."""

import os
import random
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta

import numpy as np
import torch
from accelerate import PartialState
from accelerate.state import AcceleratorState, GradientState

from ...core.errors import InputError
from ...predictors.torch_loading import checked_device

# One process may prepare a corpus for hours while the others wait, and NCCL gives up in minutes.
PATIENCE = timedelta(days=1)
LAUNCHED_PRECISION = "ACCELERATE_MIXED_PRECISION"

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
        with _own_accelerator(), _own_generators():
            yield
    finally:
        _forces_cpu.reset(token)


@contextmanager
def _own_accelerator() -> Iterator[None]:
    """accelerate keeps its settings in shared dicts and in the environment. A run starts without
    those of a caller's own `Accelerator`, and then puts them back."""
    states = [kind._shared_state for kind in (AcceleratorState, GradientState, PartialState)]
    saved, precision = [dict(state) for state in states], os.environ.get(LAUNCHED_PRECISION)
    for state in states[:2]:
        state.clear()
    try:
        yield
    finally:
        for state, before in zip(states, saved, strict=True):
            if before or state is not states[-1]:  # A group of processes outlives the run.
                state.clear()
                state.update(before)
        os.environ.pop(LAUNCHED_PRECISION, None)
        if precision is not None:
            os.environ[LAUNCHED_PRECISION] = precision


@contextmanager
def _own_generators() -> Iterator[None]:
    """Training seeds the global generators, on which a caller's next shuffle may depend."""
    states = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=range(torch.cuda.device_count()) if uses_cuda() else []):
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


def uses_cuda() -> bool:
    return torch.cuda.is_available() and not _forces_cpu.get()


def processes() -> PartialState:
    """This process's place among those that `accelerate launch` started, and its `device`."""
    return PartialState(cpu=not uses_cuda(), timeout=PATIENCE)
