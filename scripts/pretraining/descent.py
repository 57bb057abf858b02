"""The batches and the optimiser with which a network is pretrained."""

from collections.abc import Callable, Iterator, Mapping
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

_WARMUP_STEPS, _DECAYING, _SAVING_STEPS, _BATCH_TEXTS = 40, 0.7, 500, 2048

Batch = tuple[Tensor, Tensor]  # The rows of some texts of one length, and their word ids.


def batches(ids: Tensor, lengths: Tensor, words: int, seed: int = 0) -> Iterator[Batch]:
    """Without end. `ids` holds the words of one text after another."""
    starts, sizes = lengths.cumsum(0) - lengths, lengths.numpy()
    alike = {n: np.flatnonzero(sizes == n) for n in np.unique(sizes[sizes > 0]).tolist()}
    for generator in map(np.random.default_rng, count(1000 * seed)):
        parts = [
            (length, part)
            for length, rows in alike.items()
            for part in torch.tensor(generator.permutation(rows)).tensor_split(
                1 + len(rows) // min(words // length, _BATCH_TEXTS)
            )
        ]
        for index in generator.permutation(len(parts)):
            length, rows = parts[index]
            yield rows, ids[starts[rows, None] + torch.arange(length)].long()


def descend(
    student: nn.Module,
    loss_of: Callable[[int, Tensor, Tensor], Tensor],
    data: Iterator[Batch],
    settings: Mapping[str, float],
    steps: int,
    saved: Path,
) -> None:
    """`loss_of` takes the step's number and a batch. `saved` holds an unfinished run's state."""
    trained = {name: own for name, own in student.named_parameters() if own.requires_grad}
    # Muon gets as far as Adam in well under half of the steps. It takes only dense matrices.
    matrices = {
        name: own
        for name, own in trained.items()
        if own.squeeze().dim() == 2 and "table" not in name
    }
    others, decay = (
        [own for name, own in trained.items() if name not in matrices],
        settings["decay"],
    )
    optimizers = [
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=decay, fused=True),
        torch.optim.Muon(
            [*matrices.values()], 0, decay, 0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw"
        ),
    ]
    parts: list[Any] = [student, *optimizers]
    first, total = 0, 0.0
    if saved.exists():
        first, *states = torch.load(saved)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    student.train()
    for step, batch in enumerate(islice(data, first, steps), first + 1):
        share = min(step / _WARMUP_STEPS, 1, (1 - step / steps) / _DECAYING)
        (loss := loss_of(step, *batch)).backward()
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = settings["rate"] * share
            optimizer.step()
            optimizer.zero_grad()
        total += loss.item()
        if step % _SAVING_STEPS == 0:
            states = [part.state_dict() for part in parts]
            torch.save([step, *states], saved.with_suffix(".part"))
            saved.with_suffix(".part").replace(saved)
            print(f"Step {step}: loss {total / _SAVING_STEPS:.4f}", flush=True)
            total = 0.0
    student.eval()
