"""Finding the words of a text, and the form under which each is looked up."""

import functools
import importlib
import itertools
import math
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

Span = tuple[int, int]

# A longer run without spaces is read in slices, since spaCy's time is quadratic in a run's length.
MAX_WORD_CHARACTERS = 500
_REMEMBERED_CHARACTERS = 1_000_000

# HTML line breaks, whitespace, control characters, lone surrogates and zero-width spaces. Each
# becomes as many spaces as it has characters, so offsets still point into the original.
_BLANK = re.compile(r"<br\s{0,3}/?>|[^\S ]|[\x00-\x1f\x7f-\x9f\ud800-\udfff\u200b\ufeff]", re.I)
_QUOTES = str.maketrans("‘’“”", "''\"\"")
_PLAIN = re.compile(r"([A-Za-z]+)((?<=[a-z])[.,!?])?")
_NUMBER = re.compile(r"[+-]?[.,]?\d+(?:[.,:/]\d+)*")


class WordSplitter(dict[str, list[Span] | None]):
    """Finds words as spaCy's tokenizer for a language does.

    spaCy treats each run of characters between spaces on its own, so this remembers the words
    of each run that it meets. None stands for one whole word.
    """

    def __init__(self, language: str) -> None:
        self._language, self._characters = language, 0
        self._forms = _Forms(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._language,)  # A copy starts with nothing remembered.

    def spans(self, text: str, limit: float = math.inf) -> list[Span]:
        """The start and end of each word. It may stop once it has more than `limit` of them."""
        spans: list[Span] = []
        position = 0
        for run in blanked(text).split(" "):
            size = len(run)
            pieces = self[run] if size <= MAX_WORD_CHARACTERS else self._in_slices(run)
            if pieces is None:
                spans.append((position, position + size))
            else:
                for start, end in pieces:
                    spans.append((position + start, position + end))
                    if len(spans) > limit:
                        return spans
            position += size + 1
        return spans

    def forms(self, text: str) -> list[str]:
        """The normal form of each word, with no Python step for a run that has been met."""
        runs = blanked(text).split(" ")
        return list(itertools.chain.from_iterable(map(self._forms.__getitem__, runs)))

    def __missing__(self, run: str) -> list[Span] | None:
        self._characters += len(run)
        if self._characters > _REMEMBERED_CHARACTERS:
            self._characters = 0
            self.clear()
            self._forms.clear()
            spacy_tokenizer.cache_clear()  # It keeps every string that it has seen.
        pieces = self[run] = self._pieces(run)
        return pieces

    def _pieces(self, run: str) -> list[Span] | None:
        # But for its listed rules, English leaves plain letters whole and splits one mark off
        # their end. That spares most calls to spaCy.
        if self._language == "en" and (plain := _PLAIN.fullmatch(run)):
            rules, letters = spacy_tokenizer("en").rules, plain[1]
            if run not in rules and letters not in rules:
                return [plain.span(1), plain.span(2)] if plain[2] else None
        return _run_spans(run, self._language)

    def _in_slices(self, run: str) -> Iterator[Span]:
        for offset in range(0, len(run), MAX_WORD_CHARACTERS):
            for start, end in self.spans(run[offset : offset + MAX_WORD_CHARACTERS]):
                yield offset + start, offset + end


class _Forms(dict[str, tuple[str, ...]]):
    def __init__(self, splitter: WordSplitter) -> None:
        self._splitter = splitter

    def __missing__(self, run: str) -> tuple[str, ...]:
        forms = tuple([normal_form(run[start:end]) for start, end in self._splitter.spans(run)])
        if len(run) <= MAX_WORD_CHARACTERS:
            self[run] = forms
        return forms


def _run_spans(text: str, language: str) -> list[Span]:
    if unicodedata.is_normalized("NFC", text):
        return _spacy_spans(text, language)
    # spaCy's rules know "é" but not "e" followed by an accent. Split the composed text, then
    # map its offsets back, one letter with its marks at a time.
    edges = [i for i, char in enumerate(text) if not i or not unicodedata.combining(char)]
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
    if text.isprintable() and "<" not in text:
        return text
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
    pipeline = importlib.import_module("spacy").blank(language)
    pipeline.vocab.lex_attr_getters = {}  # Half of spaCy's time goes on describing new words.
    return pipeline.tokenizer


def _spacy_spans(text: str, language: str) -> list[Span]:
    return [(token.idx, token.idx + len(token)) for token in spacy_tokenizer(language)(text)]
