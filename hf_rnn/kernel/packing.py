"""A checkpoint's weights in the kernel's layout, and the forward pass that calls it."""

from pathlib import Path

import numpy as np

from ..core.checkpoint import Checkpoint
from ..core.forward import Forward, Multiplier, Output, Wanted
from ..core.stand_ins import MAX_STAND_INS
from ..core.word_reader import WordInputs
from .library import NUMPY, Batch, Layer, Model, available, chosen, opened

# The projections of the first words that are met are kept, at 3 KB each. That halves the work.
_KEPT_WORDS = 10_000
_WIDEST = 1024
_LARGEST_INPUT, _LARGEST_SUM = 8191, 2**31 - 2**26
# torch stores the input, forget, candidate and output gates.
_GATE_ORDER, _HALVED = [0, 1, 3, 2], np.array([0.5, 0.5, 0.5, 1], np.float32)
_TABLE = "model.embeddings.weight"


def kernel_for(checkpoint: Checkpoint) -> "KernelForward | None":
    """None for a model that is left to NumPy: one of the thesis's own, one that is broken, or one
    from before the kernel, which is to give the very outputs that it gave."""
    config, name = checkpoint.config, chosen()
    is_served = (
        config["format_version"] >= 3
        and (config["pooling"], config["attention"]) == ("gates", "additive")
        and config["embedding_size"] == 2 * config["hidden_size"] > 0
        and max(config["embedding_size"], config["feed_forward_size"]) <= _WIDEST
        and all(np.isfinite(w).all() for w in checkpoint.weights.values() if w.dtype.kind == "f")
    )
    return KernelForward(checkpoint, available()[name]) if is_served and name != NUMPY else None


class KernelForward(Forward):
    """Threads can share it."""

    batch_texts, batch_words = 1024, 3072

    def __init__(self, checkpoint: Checkpoint, file: Path) -> None:
        self._library, self._arrays = opened(file), list[np.ndarray]()
        self._panel, config, stored = self._library.panel(), checkpoint.config, checkpoint.weights
        self._size, hidden = config["hidden_size"], self._padded(config["hidden_size"])
        classifier, table = stored["classifier.weight"], stored[_TABLE]
        self._labels, self.width = classifier.shape
        self._has_layer = bool(config["feed_forward_size"])

        def gates(name: str, direction: str) -> np.ndarray:
            """`(4 * hidden, inputs)`."""
            values = stored[f"model.layers.0.rnn.{name}_l0{direction}"].astype(np.float32)
            by_gate = values.reshape(4, self._size, -1)[_GATE_ORDER] * _HALVED[:, None, None]
            return _padded_to(by_gate, 4, hidden, by_gate.shape[2]).reshape(4 * hidden, -1)

        def on_states(name: str) -> Layer:
            return self._layer(self._halves_apart(stored[f"{name}.weight"]), stored[f"{name}.bias"])

        both = ("", "_reverse")
        inputs = np.concatenate([gates("weight_ih", each) for each in both])
        bias = np.concatenate([gates("bias_ih", each) + gates("bias_hh", each) for each in both])
        step = float(config["embedding_step"] or 1)
        is_whole = table.dtype == np.int8 and np.float32(step) > 0
        table = table if is_whole else table.astype(np.float32, copy=False)
        has_votes, kept = bool(config["vote_rows"]), min(_KEPT_WORDS, len(table))
        keys, votes = (
            stored[f"votes.{name}"] if has_votes else np.zeros(0) for name in ("keys", "weight")
        )
        self._model = Model(
            projection=self._layer(self._halves_apart(inputs), bias[:, 0]),
            forwards=self._layer(gates("weight_hh", both[0])),
            backwards=self._layer(gates("weight_hh", both[1])),
            energy=on_states("model.energy.0"),
            feed_forward=on_states("model.feed_forward.0") if self._has_layer else Layer(),
            classifier=self._layer(
                classifier if self._has_layer else self._halves_apart(classifier)
            ),
            energy_weights=self._held(_padded_to(stored["model.energy.2.weight"][0], hidden)),
            vectors=self._held(table if is_whole or step == 1 else table * step, table.dtype),
            vote_keys=self._held(keys, np.int64),
            votes=self._held(votes),
            kept=self._held(np.empty((kept, 8 * hidden), np.float32)),
            slots=self._held(np.zeros(len(table) + 1), np.int32),
            entries=len(table),
            width=table.shape[1],
            hidden=hidden,
            labels=self._labels,
            vote_rows=len(keys),
            vote_ngrams=int(config["vote_ngrams"]) * has_votes,
            kept_words=kept,
            skips=bool(config["skip_connection"] or config["variant"] == "residual"),
            step=step * is_whole,
            negative_slope=config["negative_slope"],
        )

    def __call__(self, inputs: WordInputs, lengths: np.ndarray, wanted: Wanted) -> Output:
        texts, words = len(lengths), len(inputs["input_ids"])
        ids, stand_ins = inputs["input_ids"], inputs.get("stand_in_ids")
        given = {"ids": ids, "vote_ids": inputs.get("vote_ids", ids).reshape(words)}
        if stand_ins is not None:
            given["stand_in_ids"] = stand_ins.reshape(words, MAX_STAND_INS)
        arrays: dict[str, np.ndarray] = {
            name: np.ascontiguousarray(values, np.int32) for name, values in given.items()
        }
        arrays["lengths"] = np.ascontiguousarray(lengths, np.int64)
        arrays["logits"] = np.zeros((texts, self._labels))
        if Wanted.SUMMARIES in wanted:
            arrays["summaries"] = np.zeros((texts, self._model.classifier.inputs), np.float32)
        if Wanted.WORDS in wanted:
            arrays["word_logits"] = np.empty((words, self._labels), np.float32)
            arrays["energies"] = np.empty(words, np.float32)
        batch = Batch(texts, words, **{name: each.ctypes.data for name, each in arrays.items()})
        if (size := self._library.scratch_bytes(self._model, batch)) < 0:
            raise IndexError("A text's length or a word's id is out of range.")
        scratch = np.empty(size, np.uint8)
        self._library.forward(self._model, batch, scratch.ctypes.data)
        if (summaries := arrays.get("summaries")) is not None:
            parts = 1 if self._has_layer else 2
            summaries = summaries.reshape(texts, parts, -1)[..., : self.width // parts].reshape(
                texts, -1
            )
        return Output(
            arrays["logits"], arrays.get("word_logits"), arrays.get("energies"), summaries
        )

    def multiplier(self, weights: np.ndarray) -> Multiplier:
        layer = self._layer(weights.T)

        def multiply(rows: np.ndarray) -> np.ndarray:
            rows = _padded_to(rows, len(rows), layer.inputs)
            result = np.empty((len(rows), layer.outputs), np.float32)
            self._library.multiply(layer, rows.ctypes.data, len(rows), result.ctypes.data)
            return result[:, : weights.shape[1]]

        return multiply

    def _padded(self, size: int) -> int:
        return -(-size // self._panel) * self._panel

    def _halves_apart(self, weights: np.ndarray) -> np.ndarray:
        """For rows that read both directions' states, each of which is padded."""
        halves = weights.reshape(len(weights), 2, self._size)
        return _padded_to(halves, len(weights), 2, self._padded(self._size)).reshape(
            len(weights), -1
        )

    def _layer(self, weights: np.ndarray, bias: np.ndarray | None = None) -> Layer:
        """Each output's scale is the smallest under which neither a weight nor a sum overflows."""
        outputs, inputs = map(self._padded, weights.shape)
        sizes = np.abs(weights := _padded_to(weights, outputs, inputs))
        scales = np.maximum(sizes.max(1) / 32767, sizes.sum(1) * (_LARGEST_INPUT / _LARGEST_SUM))
        whole = np.rint(weights / scales.clip(1e-30)[:, None]).astype(np.int16)
        panels = whole.reshape(-1, self._panel, inputs // 2, 2).transpose(0, 2, 1, 3)
        bias = _padded_to(np.zeros(0) if bias is None else bias, outputs)
        return Layer(
            inputs, outputs, self._held(panels, np.int16), *map(self._held, (scales, bias))
        )

    def _held(self, values: object, dtype: object = np.float32) -> int:
        """The address of an array that lives as long as this object."""
        self._arrays.append(np.ascontiguousarray(values, dtype))  # type: ignore[call-overload]
        return self._arrays[-1].ctypes.data


def _padded_to(values: np.ndarray, *shape: int) -> np.ndarray:
    padded = np.zeros(shape, np.float32)
    padded[tuple(map(slice, values.shape))] = values
    return padded
