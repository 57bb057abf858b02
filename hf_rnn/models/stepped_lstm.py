"""An LSTM over inputs that have been through its input weights already.

PyTorch's kernels project every position, which is two thirds of their work. A text repeats its
words, so this takes a table with one projection per distinct word and steps through it by hand,
both directions in one batched product. tanh(x) is computed as 2σ(2x) − 1, which is several
times faster on a CPU and lets one sigmoid serve all four gates.
"""

from collections.abc import Iterable
from itertools import repeat
from typing import Any

import torch
from torch import Tensor


def with_doubled_candidate(weights: Tensor) -> Tensor:
    """Scale `(directions, 4 * hidden, ...)` weights so that the candidate's sigmoid sees 2x."""
    scale = weights.new_tensor([1, 1, 2, 1]).repeat_interleave(weights.size(1) // 4)
    return weights * scale.view(-1, *[1] * (weights.dim() - 2))


def stepped_lstm(
    table: Tensor, rows: Tensor, recurrent: Tensor, every_cell: bool
) -> tuple[Tensor, Tensor]:
    """
    Args:
        table: Projected inputs with both biases, `(rows, 4 * hidden)`, candidate doubled.
        rows: The row that each step reads, `(steps, directions, batch)`.
        recurrent: State weights, `(directions, 4 * hidden, hidden)`, candidate doubled. Their
            products take their precision, and all else that of `table`.
        every_cell: Whether the cells are wanted. If not, the last may be all that is returned.

    Returns:
        The state and the cell after each step, each `(steps, directions, batch, hidden)`. The
        cells are doubled.
    """
    return _SteppedLSTM.apply(table, rows, recurrent, every_cell, torch.is_grad_enabled())


class _SteppedLSTM(torch.autograd.Function):
    """With i, f, s, o the gates' sigmoids and C twice the cell:

    C ← f C + i (4s − 2)        u = σ(C) − ½        h = 2 o u
    """

    @staticmethod
    def forward(
        ctx: Any, table: Tensor, rows: Tensor, recurrent: Tensor, every_cell: bool, keep: bool
    ) -> tuple[Tensor, Tensor]:
        steps, directions, batch = rows.shape
        width = recurrent.size(2)

        def buffer(size: int, kept: bool) -> Tensor:
            """A buffer that is not kept for the backward pass is reused, and stays in the cache."""
            return table.new_empty(steps if kept else 1, directions, batch, size)

        def by_step(values: Tensor) -> Iterable[Tensor]:
            """Repeat a shared buffer, since making a new view for each step would be slow."""
            return values if len(values) == steps else repeat(values[0], steps)

        gates, squashed = buffer(4 * width, keep), buffer(width, keep)
        states, cells = buffer(width, True), buffer(width, keep or every_cell)
        state = cell = zero = table.new_zeros(directions, batch, width)
        weights, half = recurrent.mT.contiguous(), table.new_tensor(0.5)
        views = (rows.flatten(1), gates.flatten(1, 2), gates, *gates.chunk(4, -1), squashed)
        for row, flat, gate, i, f, s, o, u, new_cell, new_state in zip(
            *map(by_step, (*views, cells, states)), strict=True
        ):
            torch.index_select(table, 0, row, out=flat)
            if weights.dtype == gate.dtype:
                gate.baddbmm_(state, weights).sigmoid_()
            else:
                gate.add_(state.to(weights.dtype).bmm(weights)).sigmoid_()
            cell = torch.mul(f, cell, out=new_cell).addcmul_(i, s, value=4).sub_(i, alpha=2)
            torch.sigmoid(cell, out=u).sub_(half)
            state = torch.addcmul(zero, o, u, value=2, out=new_state)
        ctx.save_for_backward(rows, recurrent, gates, squashed, states, cells)
        ctx.set_materialize_grads(False)
        ctx.table_shape = table.shape
        return states, cells

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, *grads: Tensor | None) -> tuple[Tensor, None, Tensor, None, None]:
        rows, recurrent, gates, squashed, states, cells = ctx.saved_tensors
        d_states, d_cells = grads
        d_table, zero = gates.new_zeros(ctx.table_shape), torch.zeros_like(states[0])
        # Direction first, so that one product at the end gives the state weights' gradient.
        d_gates = recurrent.new_empty(gates.transpose(0, 1).shape)
        d_gate, d_cell = torch.zeros_like(gates[0]), zero.clone()
        (d_i, d_f, d_s, d_o), later = d_gate.chunk(4, -1), d_gate.to(recurrent.dtype)
        for step in reversed(range(len(rows))):
            (i, f, s, o), u = gates[step].chunk(4, -1), squashed[step]
            d_state = later.bmm(recurrent).to(zero.dtype)
            if d_states is not None:
                d_state += d_states[step]
            if d_cells is not None:
                d_cell += d_cells[step]
            torch.addcmul(zero, d_state, u, value=2, out=d_o)
            # σ′(C) = ¼ − u², so ∂h/∂C = o/2 − 2 o u².
            d_cell.addcmul_(d_state, o, value=0.5).addcmul_(d_o * o, u, value=-1)
            torch.addcmul(zero, d_cell, s, value=4, out=d_i).sub_(d_cell, alpha=2)
            torch.mul(d_cell, cells[step - 1] if step else zero, out=d_f)
            torch.addcmul(zero, d_cell, i, value=4, out=d_s)
            d_cell *= f
            torch.ops.aten.sigmoid_backward(d_gate, gates[step], grad_input=d_gate)
            d_table.index_add_(0, rows[step].flatten(), d_gate.flatten(0, 1))
            d_gates[:, step] = later.copy_(d_gate)
        earlier = states[:-1].transpose(0, 1).to(recurrent.dtype).flatten(1, 2)
        d_recurrent = [d[1:].flatten(0, 1).T @ h for d, h in zip(d_gates, earlier, strict=True)]
        return d_table, None, torch.stack(d_recurrent), None, None
