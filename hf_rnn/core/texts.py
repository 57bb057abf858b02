"""Texts split into words, and warnings that a model reads less of them than one would think."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, filterfalse, repeat
from typing import Any, Protocol

from .errors import InputError
from .word_reader import MAX_TEXT_CHARACTERS, WordReader
from .word_splitting import Span

logger = logging.getLogger(__name__)

# A text as a model reads it, with an item for each word: for our models, the word's normal form.
Forms = Sequence[Any]

_FEWEST_WORDS = 5  # Fewer unknown words than this may just be a name.
_COMMON_ENTRIES = 5_000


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
    warn_of_unknown_words(reader, [text.forms for text in split])
    return split


def limits_of(reader: WordReader) -> str:
    words = f"{reader.max_words:,} words or " if reader.max_words < MAX_TEXT_CHARACTERS else ""
    return f"the first {words}{MAX_TEXT_CHARACTERS:,} characters"


def warn_of_truncation(limits: str, truncated: int, texts: int) -> None:
    if truncated:
        logger.warning(f"Read only {limits} of {truncated:,} of {texts:,} texts.")


def is_mostly_unknown(
    reader: WordReader, texts: Sequence[Forms], fewest: int = _FEWEST_WORDS
) -> bool:
    unlisted = list(filterfalse(reader.ids.__contains__, chain.from_iterable(texts)))
    unknown, total = reader.known(unlisted).count(False), sum(map(len, texts))
    if unknown >= 0.1 * total:
        # A large vocabulary holds the commonest words of other languages too, among its rarest.
        ids = map(reader.ids.get, chain.from_iterable(texts), repeat(0))
        unknown += sum(index > _COMMON_ENTRIES for index in ids)
    return unknown >= max(0.5 * total, fewest)


def warn_of_unknown_words(reader: WordReader, texts: Sequence[Forms]) -> None:
    if is_mostly_unknown(reader, texts):
        logger.warning(
            'Many of the words are unknown to the model, which reads "%s". If the texts are in '
            "another language, train with its --language; if not, with more texts or other "
            "--vectors.",
            reader.language,
        )
