"""The highway layer of Srivastava et al. (2015)."""

from torch import Tensor, nn
from transformers import initialization


class CarryGate(nn.Linear):
    """A linear layer whose bias starts at +1, so that a fresh highway mostly carries."""

    def reset_parameters(self) -> None:
        super().reset_parameters()
        initialization.ones_(self.bias)


class Highway(nn.Module):
    """y = c ⊙ x + (1 − c) ⊙ relu(W x + b), with the carry gate c = σ(W_c x + b_c)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.transform = nn.Linear(width, width)
        self.carry = CarryGate(width, width)

    def forward(self, inputs: Tensor) -> Tensor:
        transformed = self.transform(inputs).relu()
        return transformed + self.carry(inputs).sigmoid() * (inputs - transformed)
