"""One bidirectional LSTM layer, arranged so that each step is a few large NumPy calls.

The input weights are applied once to each distinct word. Each gate's values lie together.
"""

import numpy as np

from .layers import Layers
from .threads import rows_on_one_thread


class BidirectionalLSTM:
    """With I, F, O twice the gates' sigmoids, g the candidate, and H twice the state:

    c ← (F c + I g) / 2        H = O tanh(c)
    """

    def __init__(self, layers: Layers) -> None:
        self._input_weights, self._state_weights, self._bias = (
            np.ascontiguousarray(weights.transpose(1, 0, 3, 2))
            for weights in (
                layers.gates.weight,
                layers.recurrence / 2,
                layers.gates.bias[..., None],
            )
        )
        self.batch_size = rows_on_one_thread(self._state_weights)

    def project(self, vectors: np.ndarray) -> np.ndarray:
        """`(distinct words, width)` to the table that `run` reads, `(4, 2, distinct, hidden)`."""
        table = np.empty((4, 2, len(vectors), self._bias.shape[-1]), np.float32)
        size = rows_on_one_thread(self._input_weights)
        for start in range(0, len(vectors), size):
            block = slice(start, start + size)
            np.matmul(vectors[block], self._input_weights, table[:, :, block])
        table += self._bias
        return table

    def run(self, table: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """
        Args:
            rows: The distinct word that each direction reads at each step, `(steps, 2, batch)`.

        Returns:
            Twice the states, `(steps, 2, batch, hidden)`.
        """
        _, _, distinct, hidden = table.shape
        table, rows = table.reshape(4, -1, hidden), rows + np.array([[0], [distinct]])
        states = np.empty((*rows.shape, hidden), np.float32)
        gates, from_state = np.empty((2, 4, *states.shape[1:]), np.float32)
        sigmoids, (write, keep, read, candidate) = gates[:3], gates
        state, cell = np.zeros((2, *states.shape[1:]), np.float32)
        weights, one, half = self._state_weights, np.array(1, np.float32), np.array(0.5, np.float32)
        for step_rows, new_state in zip(rows, states, strict=True):
            table.take(step_rows, 1, gates, "clip")  # The default mode would copy the result.
            gates += np.matmul(state, weights, from_state)
            np.tanh(gates, gates)
            sigmoids += one
            cell *= keep
            write *= candidate
            cell += write
            cell *= half
            state = np.multiply(read, np.tanh(cell, write), new_state)
        return states
