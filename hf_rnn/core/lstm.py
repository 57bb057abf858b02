"""One bidirectional LSTM layer, arranged so that each step is a few large NumPy calls.

The input weights are applied once to each distinct word. Each gate's values lie together, and
since σ(x) = (1 + tanh(x / 2)) / 2, one call of tanh serves all four gates.
"""

from collections.abc import Mapping

import numpy as np

from .threads import rows_on_one_thread

# torch stores the input, forget, candidate and output gates. Here the candidate comes last.
_GATE_ORDER = [0, 1, 3, 2]
_HALVED = np.array([0.5, 0.5, 0.5, 1], np.float32)[:, None, None, None]


class BidirectionalLSTM:
    """With I, F, O twice the gates' sigmoids, g the candidate, and H twice the state:

    c ← (F c + I g) / 2        H = O tanh(c)
    """

    def __init__(self, weights: Mapping[str, np.ndarray], prefix: str) -> None:
        def stacked(name: str) -> np.ndarray:
            """`(gates, directions, inputs, hidden)`."""
            both = np.stack([weights[f"{prefix}{name}_l0{end}"] for end in ("", "_reverse")])
            by_gate = both.astype(np.float32).reshape(2, 4, both.shape[1] // 4, -1)
            return np.ascontiguousarray(by_gate[:, _GATE_ORDER].transpose(1, 0, 3, 2) * _HALVED)

        self._input_weights, self._state_weights = stacked("weight_ih"), stacked("weight_hh") / 2
        self._bias = stacked("bias_ih") + stacked("bias_hh")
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
