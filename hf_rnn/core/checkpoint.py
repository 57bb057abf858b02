"""A checkpoint folder, read without torch or transformers."""

import json
import math
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from . import familiarity
from .checksums import CONFIG_FILE, READER_SETTINGS, TOKENIZER_FILE, WEIGHTS_FILE, seal
from .labels import Labels, labels_in_config
from .layers import VECTORS, weight_shapes
from .settings import FORMAT_VERSION, Attention, Pooling, Variant
from .splitting_rules import SplittingRules
from .word_reader import RULES_FILE, VOCAB_FILE, WordReader, entries_in

# The values that the core can run, for each setting that changes the forward pass.
_SERVED: dict[str, Container[object]] = {
    "model_type": ["regularized-rnn"],
    "format_version": range(1, FORMAT_VERSION + 1),
    "cell": ["lstm"],
    "num_hidden_layers": [1],
    "variant": set(get_args(Variant)) - {"concat"},
    "attention": get_args(Attention),
    "pooling": get_args(Pooling),
    "vote_ngrams": range(4),
}
_COUNTS = (
    *("vocab_size", "embedding_size", "hidden_size", "feed_forward_size"),
    *("vote_ngrams", "linear_labels"),
)
_IF_NOT_SAVED = {
    "pooling": "softmax",
    "skip_connection": False,
    "vote_ngrams": 0,
    "vote_rows": 0,
    "negative_slope": 1.0,
    "linear_labels": 0,
    "feed_forward_size": 0,
    "embedding_step": None,
    "mean_count": 0,
    "has_familiarity": False,
}


class NotServedError(Exception):
    """The folder holds no model that the core can run. The message says why."""


@dataclass
class Checkpoint:
    """All that the model needs is in memory, so the folder may change or go after `read`.

    Attributes:
        folder: A string, since a `Path` that is pickled on Linux does not open on Windows.
        texts: The content of each file but the weights, by name.
        stamps: The name, size and date of each file in the folder, when it was read.
    """

    folder: str
    config: dict[str, Any]
    texts: dict[str, str]
    weights: dict[str, np.ndarray]
    stamps: list[tuple[str, int, int]]

    @classmethod
    def read(cls, folder: Path) -> "Checkpoint":
        try:
            stamps, names = _stamps(folder), [CONFIG_FILE, TOKENIZER_FILE, VOCAB_FILE]
            names += [RULES_FILE] * (folder / RULES_FILE).exists()
            texts = {name: (folder / name).read_text("utf-8") for name in names}
            config = _IF_NOT_SAVED | json.loads(texts[CONFIG_FILE])
            _check_settings(config)
            checkpoint = cls(str(folder), config, texts, load_file(folder / WEIGHTS_FILE), stamps)
            checkpoint._check_shapes()
            if (checkpoint.weights[VECTORS][:16] % 1).any():
                config["embedding_step"] = None  # They were saved again, as the vectors themselves.
            checkpoint.reader  # noqa: B018  (It is built here, so that its faults are named.)
        except (OSError, ValueError, TypeError, KeyError, RecursionError, SafetensorError) as error:
            raise NotServedError(f"NumPy cannot read its files ({error})") from error
        return checkpoint

    @classmethod
    def in_memory(
        cls, config: dict[str, Any], weights: dict[str, np.ndarray], reader: WordReader
    ) -> "Checkpoint":
        """Of a model that has no folder."""
        _check_settings(config)
        checkpoint = cls("", config, {}, weights, [])
        checkpoint.reader = reader
        return checkpoint

    def is_still_on_disk(self) -> bool:
        return _stamps(Path(self.folder)) == self.stamps

    def write(self, folder: Path) -> None:
        for name, content in self.texts.items():
            (folder / name).write_text(content, "utf-8")
        save_file(self.weights, folder / WEIGHTS_FILE, metadata={"format": "pt"})
        seal(folder)

    def labels(self) -> Labels:
        return labels_in_config(self.config)

    @cached_property
    def reader(self) -> WordReader:
        settings, rules = json.loads(self.texts[TOKENIZER_FILE]), self.texts.get(RULES_FILE)
        return WordReader(
            entries_in(self.texts[VOCAB_FILE]),
            rules=SplittingRules.from_json(rules) if rules else None,
            max_words=settings.get("model_max_length", math.inf),
            **{name: settings[name] for name in READER_SETTINGS if name in settings},
        )

    def _check_shapes(self) -> None:
        config, labels = self.config, len(self.labels().names)
        expected = weight_shapes(config, labels)
        if rows := config["vote_rows"]:
            expected |= {"votes.keys": (rows,), "votes.weight": (rows, labels)}
        if config["has_familiarity"]:
            means, size = max(config["mean_count"], 1), expected["classifier.weight"][1]
            own = familiarity.shapes(means, size, config["vocab_size"])
            expected |= {f"familiarity.{name}": shape for name, shape in own.items()}
        for name, shape in expected.items():
            if name not in self.weights or self.weights[name].shape != shape:
                raise NotServedError(f"its weights lack {name} of shape {shape}")
        if self.texts[VOCAB_FILE].count("\n") != config["vocab_size"]:
            raise NotServedError(f"its {VOCAB_FILE} does not match its weights")


def _check_settings(config: dict[str, Any]) -> None:
    for setting, served in _SERVED.items():
        if config.get(setting) not in served:
            raise NotServedError(f"its {setting} is {config.get(setting)}")
    skips = config["skip_connection"] or config["variant"] == "residual"
    if skips and config["embedding_size"] != 2 * config["hidden_size"]:
        raise NotServedError(
            "its word vectors are not as wide as the states that they are added to"
        )
    numbers = (config["negative_slope"], config["embedding_step"] or 1)
    kinds = {type(config[name]) for name in _COUNTS}, set(map(type, numbers))
    if kinds[0] != {int} or not kinds[1] <= {int, float}:
        raise NotServedError("one of its settings is not a number of the right kind")


def _stamps(folder: Path) -> list[tuple[str, int, int]]:
    found = {file.name: file.stat() for file in folder.glob("*") if file.is_file()}
    return sorted((name, status.st_size, status.st_mtime_ns) for name, status in found.items())
