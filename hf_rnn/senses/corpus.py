"""Unlabelled text, packed as in section 4.2.1 of Tutek (2022) and memory-mapped."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from datasets import Dataset, Features, Value
from datasets.exceptions import DatasetGenerationError

from ..core.errors import InputError
from ..core.word_reader import READING_VERSION, SEP, SPECIAL_TOKENS, WordReader
from ..data.copies import fingerprints
from ..data.sources import Data, Source
from ..data.vocabulary import WordCounts, check_language
from ..files.columns import Columns, text_reader
from ..files.tables import is_named_as_table, read_table
from ..files.text import open_text
from .sentences import sentences

MIN_SENTENCE_WORDS = 5
# Part of each cache key. Raise it when the packing changes.
_PACKING_VERSION = 4


@dataclass(frozen=True)
class Texts:
    """Paragraphs that can be read again and again, and a key that follows their content."""

    read: Callable[[], Iterable[str]]
    key: str


def open_corpus(corpus: Data, columns: Columns) -> tuple[Texts, Texts | None]:
    """The training text and, if the corpus sets any apart, the validation text.

    Args:
        corpus: A text file with a paragraph a line, a table, a folder of text files (those named
            `valid*` or `dev*` are for validation), a Hub dataset or a `Dataset`.
    """
    source = Source(corpus, columns)
    if not isinstance(source.content, Path):
        split = source.validation_split()
        train = _from_dataset(source, "train" if source.splits else None)
        return train, _from_dataset(source, split) if split else None
    path = source.content
    files = sorted([*path.rglob("*.txt"), *path.rglob("*.txt.gz")]) if path.is_dir() else [path]
    held_out = [
        file for file in files if path.is_dir() and re.match(r"(valid(ation)?|dev)\b", file.name)
    ]
    kept = [file for file in files if file not in held_out and not file.name.startswith(".")]
    if not kept:
        raise InputError(f"{path} holds no .txt or .txt.gz file to train on.")
    return _from_files(kept, columns), _from_files(held_out, columns) if held_out else None


def packed(texts: Texts, language: str, length: int) -> Dataset:
    """Rows of at most `length` words: `words`, joined by spaces, and their `length`."""
    check_language(language)

    def rows() -> Iterator[dict[str, Any]]:
        is_empty = True
        for words in pack(long_sentences(texts.read(), language), length):
            is_empty = False
            yield {"words": " ".join(words), "length": len(words)}
        if is_empty:
            raise InputError(f"The corpus has no sentence of {MIN_SENTENCE_WORDS} words or more.")

    features = Features(words=Value("string"), length=Value("int32"))
    return cached_rows(rows, features, [_PACKING_VERSION, texts.key, language, length])


def cached_rows(
    rows: Callable[[], Iterator[dict[str, Any]]], features: Features, key: list[Any]
) -> Dataset:
    """Write rows to the `datasets` cache once. `key` must change whenever they would."""
    fingerprint = hashlib.sha256(repr(key).encode()).hexdigest()[:32]
    try:
        return Dataset.from_generator(rows, features, fingerprint=fingerprint)
    except DatasetGenerationError as error:
        raise error.__cause__ or error from None


def long_sentences(paragraphs: Iterable[str], language: str) -> Iterator[list[str]]:
    """Lower-cased sentences without punctuation, and none that is shorter than five words."""
    reader = WordReader(
        SPECIAL_TOKENS,
        language=language,
        rules=None,
        keep_punctuation=False,
        reading_version=READING_VERSION,
    )
    for paragraph in paragraphs:
        for forms, _ in sentences(reader, paragraph):
            if len(forms) >= MIN_SENTENCE_WORDS:
                yield [form.replace(" ", "_") for form in forms]


def pack(lists: Iterable[list[str]], length: int) -> Iterator[list[str]]:
    """Join consecutive sentences with `<SEP>`. Only one that is longer than a row is cut."""
    row: list[str] = []
    for sentence in lists:
        for start in range(0, len(sentence), length):
            piece = sentence[start : start + length]
            if row and len(row) + 1 + len(piece) > length:
                yield row
                row = []
            row += [SEP, *piece] if row else piece
    if row:
        yield row


def word_counts(rows: Dataset) -> WordCounts:
    """Each sentence is a text. A corpus is too large to look for near-copies in, so only sentences
    that differ in nothing but their numbers count as one."""
    counts, seen = WordCounts(Counter(), Counter()), set[int]()
    for batch in rows.iter(1000):
        parts = [part.split(" ") for row in batch["words"] for part in row.split(f" {SEP} ")]
        for words, fingerprint in zip(parts, fingerprints(parts).tolist(), strict=True):
            counts.uses.update(words)
            if fingerprint not in seen:
                seen.add(fingerprint)
                counts.texts.update(set(words))
    return counts


def frequent_count(counts: Counter[str]) -> float:
    """A more frequent word is learnt from only √(this / its count) of the time, as in word2vec, so
    that the inventory is not spent on "the". Words seen a few times are always kept."""
    return max(2e-5 * counts.total(), 50)


def _from_files(files: list[Path], columns: Columns) -> Texts:
    def read() -> Iterator[str]:
        for file in files:
            if is_named_as_table(file):
                table = read_table(file, columns.encoding, columns.sheet, columns.names)
                yield from map(text_reader(table, columns.text), table.rows)
            else:
                with open_text(file, columns.encoding) as lines:
                    yield from lines

    digests = []
    for file in files:
        with file.open("rb") as raw:
            digests.append(hashlib.file_digest(raw, "sha256").hexdigest())
    return Texts(read, repr([digests, columns]))


def _from_dataset(source: Source, split: str | None) -> Texts:
    def read() -> Iterator[str]:
        table = source.table(split)
        return map(text_reader(table, source.columns.text), table.rows)

    digest = hashlib.sha256()
    for text in read():
        digest.update(text.encode(errors="replace") + b"\0")
    return Texts(read, digest.hexdigest())
