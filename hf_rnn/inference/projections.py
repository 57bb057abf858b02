"""What a first LSTM layer makes of each word, kept from one call to the next."""

import threading
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from ..models.recurrent import BidirectionalLayer

# A row that shuts the input and forget gates, and so returns the cell and the state to zero.
RESET_ROW, _SHUT = 0, -1e4

_kept: WeakKeyDictionary[BidirectionalLayer, "Projections"] = WeakKeyDictionary()
_lock = threading.Lock()


class Projections:
    """A table for `stepped_lstm`, whose rows take memory only once they are written.

    It keeps a copy of all that it was computed from, so it can tell when it is stale.
    """

    def __init__(self, layer: BidirectionalLayer, vectors: np.ndarray) -> None:
        self._sources = [weight.copy() for weight in _weights_of(layer)]
        self._weight, self._bias = layer.input_weights()
        self.recurrent = layer.state_weights().mT.contiguous().mT
        self._rows, self._used = np.full(len(vectors), RESET_ROW), 1
        self._vectors = np.empty((len(vectors) + 1, vectors.shape[1]), np.float32)
        self._table = np.empty((len(vectors) + 1, len(self._bias)), np.float32)
        self._table[RESET_ROW] = _SHUT

    @property
    def table(self) -> Tensor:
        """Row r's directions are at 2r and 2r + 1, `(rows * 2, 4 * hidden)`."""
        return torch.from_numpy(self._table).view(-1, len(self._bias) // 2)

    def fit(self, layer: BidirectionalLayer, vectors: np.ndarray, words: np.ndarray) -> bool:
        if len(vectors) != len(self._rows):
            return False
        met = words[self._rows[words] != RESET_ROW]
        then = [*self._sources, self._vectors[self._rows[met]]]
        return all(map(np.array_equal, then, [*_weights_of(layer), vectors[met]]))

    def add(self, vectors: np.ndarray, words: np.ndarray) -> None:
        new = words[self._rows[words] == RESET_ROW]
        rows = slice(self._used, self._used + len(new))
        self._vectors[rows] = vectors[new]
        inputs, out = (torch.from_numpy(part[rows]) for part in (self._vectors, self._table))
        torch.addmm(self._bias, inputs, self._weight.T, out=out)
        self._used = rows.stop
        self._rows[new] = np.arange(rows.start, rows.stop)

    def rows(self, ids: np.ndarray) -> np.ndarray:
        return self._rows[ids]


def projections_of(layer: BidirectionalLayer, embeddings: Tensor, ids: np.ndarray) -> Projections:
    """The layer's projections, with a row for each of `ids` that is true to the present weights."""
    vectors, words = embeddings.detach().numpy(), np.flatnonzero(np.bincount(ids))
    with _lock:
        kept = _kept.get(layer)
        if kept is None or not kept.fit(layer, vectors, words):
            kept = _kept[layer] = Projections(layer, vectors)
        kept.add(vectors, words)
    return kept


def _weights_of(layer: BidirectionalLayer) -> list[np.ndarray]:
    return [weight.detach().numpy() for weight in (*layer.weights(False), *layer.weights(True))]
