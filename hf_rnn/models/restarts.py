"""Restarts of dead codes (Dhariwal et al. 2020)."""

import torch
from torch import Tensor, distributed, nn
from transformers import initialization


class Restarts(nn.Module):
    """A sense that nothing chooses gets no gradient, so is moved to where it will be chosen.

    Attributes:
        idle: For each sense, the training steps since it was last chosen.
    """

    idle: Tensor

    def __init__(self, senses: int, patience: int) -> None:
        super().__init__()
        self.patience = patience
        self.register_buffer("idle", torch.zeros(senses, dtype=torch.long))

    def reset_parameters(self) -> None:
        initialization.zeros_(self.idle)

    @torch.no_grad()
    def revive(self, inventory: Tensor, states: Tensor) -> None:
        """Move the dead senses onto random ones of the `(words, width)` states."""
        dead = (self.idle >= self.patience).nonzero()[:, 0]
        if not len(dead):
            return
        places = inventory[dead]
        drawn = states[torch.randperm(len(states), device=states.device)[: len(dead)]]
        places[: len(drawn)] = nn.functional.normalize(drawn.float()) * inventory.norm(dim=1).mean()
        if distributed.is_available() and distributed.is_initialized():
            distributed.broadcast(places, 0)  # Every process must keep the same weights.
        inventory[dead], self.idle[dead] = places, 0

    def record(self, ids: Tensor) -> None:
        self.idle += 1
        self.idle[ids.flatten()] = 0
