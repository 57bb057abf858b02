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


def checked_texts(texts: str | Iterable[str]) -> list[str]:
    """One text or many, as a list."""
    is_many = isinstance(texts, Iterable) and not isinstance(texts, (str, bytes))
    if hasattr(texts, "keys") and not hasattr(texts, "dtype"):
        raise InputError("Pass the texts themselves, such as a table's column, and not the table.")
    listed = list(texts) if is_many else [texts]
    for index, text in enumerate(listed):
        if not isinstance(text, str):
            raise InputError(
                f'Text {index} is {text!r:.40}, not a string. Use "" for a missing text.'
            )
    return listed  # type: ignore[return-value]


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
