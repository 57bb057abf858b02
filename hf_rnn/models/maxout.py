"""The maxout layer of Goodfellow et al. (2013)."""

from torch import Tensor, nn


class Maxout(nn.Module):
    """Each output is the largest of `pool` linear functions of the input."""

    def __init__(self, input_size: int, output_size: int, pool: int) -> None:
        super().__init__()
        self.pieces = nn.Linear(input_size, output_size * pool)
        self.pool = pool

    def forward(self, inputs: Tensor) -> Tensor:
        """`(batch, input_size)` to `(batch, output_size)`."""
        return self.pieces(inputs).view(inputs.size(0), -1, self.pool).amax(-1)
