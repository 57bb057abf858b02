"""A bidirectional recurrent layer that is exact under any padding, and fast."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from .distinct_words import DistinctWords
from .stepped_lstm import stepped_lstm, with_doubled_candidate

_CELLS: dict[str, type[nn.RNNBase]] = {"rnn": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}
_KERNELS: dict[str, Callable[..., tuple[Tensor, ...]]] = {
    "rnn": torch.rnn_tanh,
    "gru": torch.gru,
    "lstm": torch.lstm,
}
_WEIGHTS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")

# Added to the input, forget, candidate and output gates of an LSTM, this keeps its cell as it is.
_HOLD = (-1e4, 1e4, 0.0, 0.0)


class BidirectionalLayer(nn.Module):
    """One layer of a bidirectional RNN, GRU or LSTM.

    Packing is the usual way to keep padding out of a recurrence, but on CPU its backward pass
    is many times slower than the padded kernel's. So each direction reads its own copy of the
    batch, in which a row's words come first, in that direction's order, and its padding last,
    where it can reach no word. CUDA uses cuDNN's packed kernel on the same weights.
    """

    def __init__(self, cell: str, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.cell = cell
        self.rnn = _CELLS[cell](input_size, hidden_size, bidirectional=True)  # type: ignore[call-arg,arg-type]
        self.register_state_dict_post_hook(_own_storage)

    def forward(
        self, inputs: Tensor, mask: Tensor, final_cell: bool = False
    ) -> tuple[Tensor, Tensor | None]:
        """
        Args:
            inputs: `(batch, words, input_size)`.
            mask: True at real words, `(batch, words)`.
            final_cell: Whether to return an LSTM's cell after each direction's last word.

        Returns:
            The states, `(batch, words, 2 * hidden_size)`, zero at padding; and the final cells,
            `(batch, 2 * hidden_size)`, or None.
        """
        if inputs.size(1) == 0:
            # The kernels refuse an empty sequence, so give them one position of padding.
            padded = nn.functional.pad(inputs, (0, 0, 0, 1))
            states, cells = self(padded, mask.new_zeros(len(mask), 1), final_cell)
            return states[:, :0], cells
        if self.cell == "lstm" and inputs.is_cpu and torch.is_autocast_enabled("cpu"):
            # oneDNN's LSTM is slower in bf16, and fails on a CPU without it.
            rows = torch.arange(mask.numel()).view(mask.shape)
            return self.stepped(self.project(inputs.flatten(0, 1)), rows, mask, final_cell)
        run = self.packed if inputs.is_cuda else self.padded
        states, cells = run(inputs, mask, final_cell)
        return states * mask.unsqueeze(-1), cells

    def over_words(
        self, inputs: Tensor, words: DistinctWords, mask: Tensor, final_cell: bool = False
    ) -> tuple[Tensor, Tensor | None]:
        """`forward` for inputs that are given once per distinct word, `(distinct, input_size)`."""
        if self.cell != "lstm" or self.weights(False)[0].dtype != torch.float32:
            return self(words.spread(inputs), mask, final_cell)
        return self.stepped(self.project(inputs), words.rows, mask, final_cell)

    def project(self, inputs: Tensor) -> Tensor:
        """`(rows, input_size)` to both directions' gates, `(rows, 8 * hidden_size)`."""
        return nn.functional.linear(inputs, *self.input_weights())

    def input_weights(self) -> tuple[Tensor, Tensor]:
        """The weight and the bias that make `stepped_lstm`'s table."""
        return self._stacked(0).flatten(0, 1), (self._stacked(2) + self._stacked(3)).flatten()

    def state_weights(self) -> Tensor:
        return self._stacked(1)

    def _stacked(self, part: int) -> Tensor:
        both = torch.stack([self.weights(reverse)[part] for reverse in (False, True)])
        return with_doubled_candidate(both)

    def stepped(
        self, table: Tensor, rows: Tensor, mask: Tensor, final_cell: bool
    ) -> tuple[Tensor, Tensor | None]:
        (batch, steps), width = mask.shape, self.rnn.hidden_size
        direction, text = torch.arange(2), torch.arange(batch).view(-1, 1, 1)
        step = torch.stack([reading_steps(mask, reverse) for reverse in (False, True)], dim=-1)
        slots = ((step * 2 + direction) * batch + text).flatten()
        read = torch.empty_like(slots).index_copy_(
            0, slots, (2 * rows[..., None] + direction).ravel()
        )
        states, cells = stepped_lstm(
            table.view(-1, 4 * width).float(),
            read.view(steps, 2, batch),
            self.state_weights().to(table.dtype),
            final_cell,
        )
        states = states.view(-1, width).index_select(0, slots).view(batch, steps, -1)
        states = states.mul_(mask.unsqueeze(-1))
        if not final_cell:
            return states, None
        last = cells[mask.sum(1) - 1, :, text.flatten()]
        return states, last.flatten(1) * mask.any(1, keepdim=True) / 2

    def weights(self, reverse: bool) -> list[Tensor]:
        """One direction's input weight, state weight, input bias and state bias."""
        suffix = "_l0_reverse" if reverse else "_l0"
        return [getattr(self.rnn, name + suffix) for name in _WEIGHTS]

    def padded(
        self, inputs: Tensor, mask: Tensor, final_cell: bool
    ) -> tuple[Tensor, Tensor | None]:
        if final_cell:
            # The kernel reports its cell only at the end of the batch's longest row. One more
            # input, which is 1 at padding, holds each row's cell unchanged until then.
            inputs = torch.cat([inputs, (~mask).unsqueeze(-1).to(inputs.dtype)], dim=-1)
        start = inputs.new_zeros(1, inputs.size(0), self.rnn.hidden_size)
        states, cells = [], []
        for reverse in (False, True):
            weights = self.weights(reverse)
            if final_cell:
                hold = weights[0].new_tensor(_HOLD).repeat_interleave(self.rnn.hidden_size)
                weights[0] = torch.cat([weights[0], hold.unsqueeze(1)], dim=1)
            slots = reading_slots(mask, reverse)
            output, *last = _KERNELS[self.cell](
                to_reading_order(inputs, slots),
                (start, start) if self.cell == "lstm" else start,
                weights,
                True,  # has biases
                1,  # layers
                0.0,  # dropout
                torch.is_grad_enabled(),  # keep what the backward pass needs
                False,  # bidirectional
                False,  # batch first
            )
            states.append(to_text_order(output, slots))
            cells.append(last[-1][0])
        return torch.cat(states, dim=-1), torch.cat(cells, dim=-1) if final_cell else None

    def packed(
        self, inputs: Tensor, mask: Tensor, final_cell: bool
    ) -> tuple[Tensor, Tensor | None]:
        slots = reading_slots(mask, reverse=False)
        lengths = mask.sum(1).clamp(min=1).cpu()
        sequence = pack_padded_sequence(
            to_reading_order(inputs, slots), lengths, enforce_sorted=False
        )
        # cuDNN has no backward pass in eval mode, and gradient explainers need one. The module
        # has no dropout, so its mode changes nothing else.
        self.rnn.train(torch.is_grad_enabled())
        # Under any autocast, bf16 too, cuDNN would run in fp16, where unscaled gradients vanish.
        with torch.autocast(inputs.device.type, enabled=False):
            output, last = self.rnn(sequence.to(self.weights(False)[0].dtype))
        self.rnn.train(self.training)
        states = to_text_order(pad_packed_sequence(output, total_length=mask.size(1))[0], slots)
        if not final_cell:
            return states, None
        return states, last[1].transpose(0, 1).flatten(1) * mask.any(1, keepdim=True)


def _own_storage(
    module: nn.Module, state: dict[str, Tensor], prefix: str, metadata: object
) -> None:
    """cuDNN keeps the weights as views of one buffer, of which accelerate would save only one."""
    for name, weight in state.items():
        if name.startswith(prefix) and weight.untyped_storage().nbytes() > weight.nbytes:
            state[name] = weight.clone()


def reading_steps(mask: Tensor, reverse: bool) -> Tensor:
    """The step at which a direction reads each position, with words first and padding last."""
    real = mask.long()
    lengths = real.sum(1, keepdim=True)
    seen = real.cumsum(1)
    word_step = lengths - seen if reverse else seen - 1
    return torch.where(mask, word_step, lengths + (1 - real).cumsum(1) - 1)


def reading_slots(mask: Tensor, reverse: bool) -> Tensor:
    """Where each position goes in a flattened `(steps, batch)` array."""
    rows = torch.arange(mask.size(0), device=mask.device).unsqueeze(1)
    return reading_steps(mask, reverse) * mask.size(0) + rows


def to_reading_order(values: Tensor, slots: Tensor) -> Tensor:
    """`(batch, words, width)` to `(steps, batch, width)`."""
    flat = slots.flatten()
    source = torch.zeros_like(flat).scatter(0, flat, torch.arange(flat.size(0), device=flat.device))
    return values.flatten(0, 1).index_select(0, source).view(slots.size(1), slots.size(0), -1)


def to_text_order(values: Tensor, slots: Tensor) -> Tensor:
    """`(steps, batch, width)` back to `(batch, words, width)`."""
    picked = values.flatten(0, 1).index_select(0, slots.flatten())
    return picked.view(slots.size(0), slots.size(1), -1)
