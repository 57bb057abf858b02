"""Finding the words of a text, and the form under which each is looked up."""

import functools
import importlib
import itertools
import re
import unicodedata
from typing import Any

Span = tuple[int, int]

# HTML line breaks, whitespace, control characters, lone surrogates and zero-width spaces. Each
# becomes as many spaces as it has characters, so offsets still point into the original.
_BLANK = re.compile(r"<br\s{0,3}/?>|[^\S ]|[\x00-\x1f\x7f-\x9f\ud800-\udfff\u200b\ufeff]", re.I)
_QUOTES = str.maketrans("‘’“”", "''\"\"")
_NUMBER = re.compile(r"[+-]?[.,]?\d+(?:[.,:/]\d+)*")


def word_spans(text: str, language: str) -> list[Span]:
    """The start and end of each word, as spaCy's tokenizer for `language` finds them."""
    text = blanked(text)
    if unicodedata.is_normalized("NFC", text):
        return _spacy_spans(text, language)
    # spaCy's rules know "é" but not "e" followed by an accent. Split the composed text, then
    # map its offsets back, one letter with its marks at a time.
    edges = [i for i, char in enumerate(text) if not i or not _is_mark(char, text[i - 1])]
    pieces, origins = [], []
    for start, end in itertools.pairwise([*edges, len(text)]):
        pieces.append(unicodedata.normalize("NFC", text[start:end]))
        origins += [min(start + step, end) for step in range(len(pieces[-1]))]
    origins.append(len(text))
    spans = (
        (origins[start], origins[end]) for start, end in _spacy_spans("".join(pieces), language)
    )
    return [(start, end) for start, end in spans if start < end]


def blanked(text: str) -> str:
    """The text at its own length, with plain spaces for everything that is no part of a word."""
    return _BLANK.sub(lambda match: " " * len(match[0]), text)


def normal_form(word: str) -> str:
    """Lower case, composed accents and straight quotes."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFC", word.lower()).translate(_QUOTES)


def is_number(word: str) -> bool:
    return _NUMBER.fullmatch(word) is not None


@functools.cache
def spacy_tokenizer(language: str) -> Any:
    # Imported by name, or transformers would demand spaCy of everyone who loads this code.
    return importlib.import_module("spacy").blank(language).tokenizer


def _is_mark(char: str, before: str) -> bool:
    return unicodedata.combining(char) > 0 and before != " "


def _spacy_spans(text: str, language: str) -> list[Span]:
    tokens = spacy_tokenizer(language)(text).to_array(["IDX", "LENGTH"]).tolist()
    return [(start, start + length) for start, length in tokens if text[start] != " "]
