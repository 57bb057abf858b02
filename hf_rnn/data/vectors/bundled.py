"""The English word vectors that ship with the package. `english/README.md` is their card."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save

from .picking import Vectors, pick

NAME = "english"
# What a checkpoint records. One that says "english" has the vectors that came with format 2.
EDITION = "english-2"
FOLDER = Path(__file__).parent / NAME
_WORDS_FILE, _VECTORS_FILE, _ENCODER_FILE = "words.txt", "vectors.safetensors", "rnn.safetensors"
_METRIC_FILE, _FOREIGN_FILE = "metric.safetensors", "foreign.txt"
_LARGEST = 127 / 80  # About 4.6 standard deviations. A few outliers would coarsen the step.


def words() -> list[str]:
    """The most common first."""
    return (FOLDER / _WORDS_FILE).read_text("utf-8").split("\n")[:-1]


def fetch(wanted: Sequence[str], extra: int) -> Vectors:
    entries = words()
    rows = pick(zip(entries, range(len(entries)), strict=True), wanted, extra, is_clean=True)
    stored, chosen = load_file(FOLDER / _VECTORS_FILE), list(rows.values())
    return dict(zip(rows, stored["values"][chosen] * stored["step"], strict=True))


def pretrained_encoder() -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The vector of `<DIGIT>`, and the weights of the RNN that was trained with the vectors."""
    weights = load_file(FOLDER / _ENCODER_FILE)
    return weights.pop("number"), weights


def metric() -> np.ndarray:
    """The map under which the pretrained RNN's summaries are best compared, `(width, width)`."""
    return load_file(FOLDER / _METRIC_FILE)["metric"].astype(np.float32)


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
