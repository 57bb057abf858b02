"""Texts split into words, and warnings that a model reads less of them than one would think."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from .errors import InputError
from .word_reader import MAX_TEXT_CHARACTERS, WordReader
from .word_splitting import Span

logger = logging.getLogger(__name__)

_TO_LIST = ("to_pylist", "to_list", "tolist")  # Those of Arrow, Polars and pandas, and NumPy.

# A text as a model reads it, with an item for each word: for our models, the word's normal form.
Forms = Sequence[Any]


class Reader(Protocol):
    """`WordReader` describes these."""

    def spans_of(self, text: str, forms: Forms) -> list[Span]: ...

    def form(self, word: str) -> str: ...

    def known(self, forms: Forms) -> list[bool]: ...

    def fingerprint(self, forms: Forms) -> bytes: ...


@dataclass
class SplitText:
    text: str
    forms: list[Any]
    truncated: bool
    reader: Reader

    @cached_property
    def spans(self) -> list[Span]:
        """Found only when asked for, since a prediction does not need them."""
        return self.reader.spans_of(self.text, self.forms)

    @property
    def words(self) -> list[str]:
        return [self.text[start:end] for start, end in self.spans]


def checked_texts(texts: Any) -> list[str]:
    """One text, or many in a list or a library's column, as a list. A missing one becomes ""."""
    if isinstance(texts, str):
        return [texts]
    if hasattr(texts, "keys") and not hasattr(texts, "dtype"):
        raise InputError("Pass the texts themselves, such as a table's column, and not the table.")
    if isinstance(texts, bytes) or not isinstance(texts, Iterable):
        raise InputError(f"{texts!r:.40} is not a string. Pass a text, or a list of them.")
    listed = cells_of(texts)
    if set(map(type, listed)) <= {str}:
        return listed
    return [text if isinstance(text, str) else _missing(text, i) for i, text in enumerate(listed)]


def cells_of(column: Any) -> list[Any]:
    """A column's own conversion is many times faster than iterating over it."""
    name = next((name for name in _TO_LIST if hasattr(type(column), name)), None)
    return getattr(column, name)() if name else list(column)


def _missing(cell: object, index: int) -> str:
    if (
        cell is None
        or type(cell).__name__ == "NAType"
        or (isinstance(cell, float) and cell != cell)
    ):
        return ""
    raise InputError(f"Text {index} is {cell!r:.40}, not a string.")


def split_texts(reader: WordReader, texts: str | Iterable[str]) -> list[SplitText]:
    split = [
        SplitText(text, *reader.forms_within_limits(text), reader) for text in checked_texts(texts)
    ]
    warn_of_truncation(limits_of(reader), sum(text.truncated for text in split), len(split))
    return split


def limits_of(reader: WordReader) -> str:
    words = f"{reader.max_words:,} words or " if reader.max_words < MAX_TEXT_CHARACTERS else ""
    return f"the first {words}{MAX_TEXT_CHARACTERS:,} characters"


def warn_of_truncation(limits: str, truncated: int, texts: int) -> None:
    if truncated:
        logger.warning(f"Read only {limits} of {truncated:,} of {texts:,} texts.")
