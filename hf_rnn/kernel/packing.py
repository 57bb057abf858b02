"""A checkpoint's weights in the kernel's layout, and the forward pass that calls it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..core.checkpoint import Checkpoint
from ..core.familiarity import weights_of
from ..core.forward import Forward, Output, Wanted, WordFinder, Words
from ..core.layers import VECTORS, Layers, layers_of
from ..core.word_reader import SPECIAL_TOKENS, TABLE_WIDTH, UNK, WordReader
from . import library
from .library import NUMPY, Batch, Layer, address, available, chosen, opened
from .reading import RunMemo

# The terms of the first words that are met are kept, in this much memory.
_KEPT_BYTES, _TERMS_HEADER = 72_000_000, 32
_WIDEST, _UNKNOWN = 1024, SPECIAL_TOKENS.index(UNK)
_LARGEST_INPUT, _LARGEST_SUM = 8191, 2**31 - 2**26


def kernel_for(checkpoint: Checkpoint) -> "KernelForward | None":
    """None for a model that is left to NumPy: one of the thesis's own, one that is broken, or one
    from before the kernel, which is to give the very outputs that it gave."""
    config, name = checkpoint.config, chosen()
    inputs = config["embedding_size"]
    inputs += config["word_layer_size"] if config["variant"] == "lookup" else 0
    is_served = (
        config["format_version"] >= 3
        and (config["pooling"], config["attention"]) == ("gates", "additive")
        and min(config["embedding_size"], config["hidden_size"]) > 0
        and max(inputs, 2 * config["hidden_size"], config["feed_forward_size"]) <= _WIDEST
        and all(np.isfinite(w).all() for w in checkpoint.weights.values() if w.dtype.kind == "f")
    )
    return KernelForward(checkpoint, available()[name]) if is_served and name != NUMPY else None


class KernelForward(Forward):
    """Threads can share it."""

    batch_texts, batch_words = 1024, 6144

    def __init__(self, checkpoint: Checkpoint, file: Path) -> None:
        self._library, self._arrays = opened(file), list[np.ndarray]()
        self._lanes, config = self._library.lanes(), checkpoint.config
        self._panel, layers = 2 * self._lanes, layers_of(config, checkpoint.weights)
        assert layers.energy is not None
        self._labels, self._width = layers.classifier.weight.shape
        hidden, attention = config["hidden_size"], [len(layers.energy)]
        context = _in_parts(layers.from_context, 0, attention, self._panel)
        forwards, backwards = (
            self._layer(_padded(weights, 1, self._lanes, self._lanes).reshape(-1, self._up(hidden)))
            for weights in layers.recurrence
        )
        self._model = library.Model(
            table=self._table(checkpoint, layers, len(context)),
            forwards=forwards,
            backwards=backwards,
            from_context=self._layer(_in_parts(context, 1, [hidden], self._lanes)),
            energy=self._held(energy := _padded(layers.energy, self._panel)),
            classifier=self._held(classifier := _padded(layers.classifier.weight, 1, self._panel)),
            bias=self._held(layers.classifier.bias),
            hidden=self._up(hidden),
            attention=len(energy),
            features=classifier.shape[1],
            labels=self._labels,
            linear_labels=config["linear_labels"],
            negative_slope=config["negative_slope"],
        )
        if config["vote_rows"]:
            self._model.votes = self._votes(checkpoint)
        if config["has_familiarity"]:
            self._model.familiarity = self._familiarity(weights_of(checkpoint.weights))

    def __call__(self, words: Words, wanted: Wanted) -> Output:
        table = np.ascontiguousarray(words.table, np.int32).reshape(len(words.table), TABLE_WIDTH)
        rows, lengths = np.ascontiguousarray(words.rows, np.int32), words.lengths.astype(np.int64)
        model, texts, by_word = self._model, len(lengths), Wanted.WORDS in wanted
        is_measured = Wanted.FAMILIARITY in wanted and model.familiarity.centre
        found = Output(
            np.empty((texts, self._labels), np.float32),
            np.empty((len(rows), self._labels), np.float32) if by_word else None,
            np.empty(len(rows), np.float32) if by_word else None,
            np.empty((texts, model.features), np.float32) if Wanted.SUMMARIES in wanted else None,
            np.empty(texts, np.float32) if is_measured else None,
        )
        arrays = (lengths, lengths.argsort(), table, rows, *found)
        addresses = [None if each is None else address(each) for each in arrays]
        batch = Batch(texts, len(rows), len(table), *addresses)
        if (size := self._library.scratch_bytes(model, batch)) < 0:
            raise IndexError("A text's length or a word's id is out of range.")
        scratch = np.empty(size, np.uint8)
        self._library.forward(model, batch, address(scratch))
        if found.summaries is None:
            return found
        return found._replace(summaries=found.summaries[:, : self._width])

    def word_finder(self, reader: WordReader) -> WordFinder | None:
        """What a reader leaves out can span several runs, so only it can tell."""
        return RunMemo(self._library, reader) if reader.keeps_all else None

    def _table(self, checkpoint: Checkpoint, layers: Layers, seen: int) -> library.Table:
        """`seen` counts the padded terms that the context adds to."""
        vectors, step = checkpoint.weights[VECTORS], float(checkpoint.config["embedding_step"] or 1)
        is_whole = vectors.dtype == np.int8 and np.float32(step) > 0
        if not is_whole:
            vectors = vectors * np.float32(step) if step != 1 else vectors.astype("f", copy=False)
        gates, others = (
            np.concatenate([weight, bias[..., None]], axis=-1)
            for weight, bias in (layers.gates, layers.from_word)
        )
        gates = _padded(gates, 1, 1, self._lanes, 1).reshape(-1, gates.shape[-1])
        both = np.vstack([gates, _in_parts(others, 0, [len(others) - self._width], self._panel)])
        terms = self._layer(_in_parts(both[:, :-1], 1, vectors.shape[1:], self._panel), both[:, -1])
        word_layer = Layer()
        if layers.word_layer:
            weight, bias = layers.word_layer
            word_layer = self._layer(_padded(weight, 1, self._panel), bias)
        size = _TERMS_HEADER + 2 * terms.outputs
        kept = min(_KEPT_BYTES // size, len(vectors))
        return library.Table(
            word_layer=word_layer,
            terms=terms,
            vectors=self._held(vectors, vectors.dtype),
            kept=-(-self._held(np.empty(kept * size + 64, np.uint8), np.uint8) // 64) * 64,
            slots=self._held(np.zeros(len(vectors) + 1), np.int32),
            entries=len(vectors),
            width=vectors.shape[1],
            kept_words=kept,
            zero_entry=-1 if vectors[_UNKNOWN : _UNKNOWN + 1].any() else _UNKNOWN,
            first_feature=terms.outputs - len(_padded(np.zeros(self._width), self._panel)),
            first_alone=len(gates) + seen,
            step=step * is_whole,
            floor=layers.floor,
        )

    def _votes(self, checkpoint: Checkpoint) -> library.Votes:
        keys, weights = checkpoint.weights["votes.keys"], checkpoint.weights["votes.weight"]
        slots = np.zeros(3 * len(keys), np.int32)
        arrays = self._held(keys, np.int64), self._held(weights), self._held(slots, np.int32)
        votes = library.Votes(*arrays, len(keys), len(slots), checkpoint.config["vote_ngrams"])
        self._library.index_votes(votes)
        return votes

    def _familiarity(self, own: dict[str, np.ndarray]) -> library.Familiarity:
        means, panel = own.pop("means"), self._panel
        means = _padded(np.pad(means, [(0, -len(means) % panel), (0, 0)], "edge"), 1, panel)
        return library.Familiarity(
            whitening=self._layer(_padded(own.pop("whitening").T, 1, panel)),
            means=self._layer(means),
            centre=self._held(_padded(own.pop("centre"), panel)),
            sizes=self._held(np.square(means).sum(1)),
            **{name: self._held(values) for name, values in own.items()},
        )

    def _up(self, size: int) -> int:
        return size + -size % self._lanes

    def _layer(self, weights: np.ndarray, bias: np.ndarray | None = None) -> Layer:
        """Each output's scale is the smallest under which neither a weight nor a sum overflows."""
        sizes = np.abs(weights := _padded(weights, self._panel, 2))
        scales = np.maximum(sizes.max(1) / 32767, sizes.sum(1) * (_LARGEST_INPUT / _LARGEST_SUM))
        whole = np.rint(weights / scales.clip(1e-30)[:, None]).astype(np.int16)
        outputs, inputs = whole.shape
        panels = whole.view(np.int32).reshape(-1, self._panel, inputs // 2).transpose(0, 2, 1)
        bias = np.zeros(outputs) if bias is None else _padded(bias, self._panel)
        aligned = np.empty(panels.size + 16, np.int32)
        aligned = aligned[-address(aligned) % 64 // 4 :][: panels.size]
        aligned.reshape(panels.shape)[:] = panels
        return Layer(
            inputs, outputs, self._held(aligned, np.int32), *map(self._held, (scales, bias))
        )

    def _held(self, values: object, dtype: object = np.float32) -> int:
        """The address of an array that lives as long as this object."""
        self._arrays.append(np.ascontiguousarray(values, dtype))  # type: ignore[call-overload]
        return self._arrays[-1].ctypes.data


def _padded(values: np.ndarray, *units: int) -> np.ndarray:
    """With zeros, until the size of each axis is a multiple of its unit."""
    shape = [size + -size % unit for size, unit in zip(values.shape, units, strict=True)]
    padded = np.zeros(shape, np.float32)
    padded[tuple(map(slice, values.shape))] = values
    return padded


def _in_parts(matrix: np.ndarray, axis: int, cuts: Sequence[int], unit: int) -> np.ndarray:
    """With each part between the cuts padded on its own."""
    units = (1, unit) if axis else (unit, 1)
    return np.concatenate([_padded(part, *units) for part in np.split(matrix, cuts, axis)], axis)
