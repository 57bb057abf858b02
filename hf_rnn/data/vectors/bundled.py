"""The English word vectors that ship with the package. `english/README.md` is their card."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from ...core.word_reader import SPECIAL_TOKENS
from .picking import Vectors, pick

NAME = "english"
# What a checkpoint records. One that says "english" has the vectors that came with format 2.
EDITION = "english-2"
FOLDER = Path(__file__).parent / NAME
_WORDS_FILE, _VECTORS_FILE, _ENCODER_FILE = "words.txt", "vectors.safetensors", "rnn.safetensors"
_METRIC_FILE, _FOREIGN_FILE = "metric.safetensors", "foreign.txt"
LOOKUP_FILE, IRAM_FILE = "lookup.safetensors", "iram.safetensors"
_NETWORKS = {"lookup": [LOOKUP_FILE], "iram": [IRAM_FILE], "tying": [_ENCODER_FILE, _METRIC_FILE]}
_LARGEST = 127 / 80  # About 4.6 standard deviations. A few outliers would coarsen the step.


def words() -> list[str]:
    """The most common first."""
    return (FOLDER / _WORDS_FILE).read_text("utf-8").split("\n")[:-1]


def fetch(wanted: Sequence[str], extra: int) -> Vectors:
    entries = words()
    rows = pick(zip(entries, range(len(entries)), strict=True), wanted, extra, is_clean=True)
    stored, chosen = load_file(FOLDER / _VECTORS_FILE), list(rows.values())
    return dict(zip(rows, stored["values"][chosen] * stored["step"], strict=True))


def number_vector() -> np.ndarray:
    """That of `<DIGIT>`."""
    return load_file(FOLDER / _ENCODER_FILE)["number"]


def network(name: str) -> dict[str, np.ndarray]:
    """The weights of a pretrained network, and under `metric`, the map under which its pooled
    embeddings are best compared."""
    return {key: own for file in _NETWORKS[name] for key, own in load_file(FOLDER / file).items()}


def corrected_vectors(weights: dict[str, np.ndarray]) -> Vectors:
    """The vectors with which a network reads the words for groups of people, if it has its own."""
    entries, rows = words(), weights.get("group_ids", np.zeros(0, int)) - len(SPECIAL_TOKENS)
    return dict(zip((entries[row] for row in rows), weights.get("group_vectors", ()), strict=True))


def foreign_words() -> list[str]:
    """Those of the list that are common in other languages, and rare in English."""
    return (FOLDER / _FOREIGN_FILE).read_text("utf-8").split()


def store_derived(values: np.ndarray, foreign: Sequence[str]) -> None:
    (FOLDER / _FOREIGN_FILE).write_text("".join(f"{word}\n" for word in foreign), "utf-8")
    (FOLDER / _METRIC_FILE).write_bytes(save({"metric": values.astype(np.float16, order="C")}))


def clipped(vectors: np.ndarray) -> np.ndarray:
    return vectors.clip(-_LARGEST, _LARGEST)


def in_8_bits(vectors: np.ndarray) -> tuple[np.ndarray, float]:
    """Whole numbers, and the step that they count. One serves, as all vectors have one norm."""
    step = float(np.abs(vectors).max() / 127) or 1.0
    return np.rint(vectors / step).astype(np.int8), step


def store(
    words: Sequence[str], vectors: np.ndarray, number: np.ndarray, encoder: dict[str, np.ndarray]
) -> None:
    """Write `(words, width)` vectors, the most common word's first, in 8 bits."""
    values, step = in_8_bits(clipped(vectors))
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / _VECTORS_FILE).write_bytes(
        save({"values": values, "step": np.array([step], np.float32)})
    )
    (FOLDER / _ENCODER_FILE).write_bytes(save(encoder | {"number": number}))
    (FOLDER / _WORDS_FILE).write_text("".join(f"{word}\n" for word in words), "utf-8")
