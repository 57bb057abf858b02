"""Whole words for a model that reads raw text, and the text that is left when some are deleted."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from ..core.normalization import normal_form
from ..core.word_splitting import Span, blanked

# Scripts that put no spaces between words. Each character, with its marks, counts as a word.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTERS = rf"(?:(?!{_UNSPACED})\w)+"
_WORD = regex.compile(rf"\d+(?:[.,:]\d+)+|{_LETTERS}(?:['’]{_LETTERS})*|(?=\S)\X")


class TypedWord(NamedTuple):
    """A word, with the characters between it and its neighbours."""

    word: str
    start: int
    before: str
    after: str
    is_last: bool


class TypedReader:
    """A word is a run of letters with its apostrophes, a number, or any other one character."""

    def words(self, text: str, limit: int) -> list[TypedWord]:
        """The words that start within the first `limit` characters."""
        spans = [match.span() for match in _WORD.finditer(blanked(text[: limit + 500]))]
        read = [span for span in spans if span[0] < limit]
        ends, starts = [0, *(end for _, end in read)], [*(start for start, _ in spans), len(text)]
        return [
            TypedWord(text[a:b], a, text[ends[i] : a], text[b : starts[i + 1]], i + 1 == len(read))
            for i, (a, b) in enumerate(read)
        ]

    def spans_of(self, text: str, forms: Sequence[TypedWord]) -> list[Span]:
        return [(each.start, each.start + len(each.word)) for each in forms]

    def form(self, word: str) -> str:
        return normal_form(word)

    def known(self, forms: Sequence[TypedWord]) -> list[bool]:
        return [True] * len(forms)

    def fingerprint(self, forms: Sequence[TypedWord]) -> bytes:
        return text_of(forms).encode(errors="replace")


def text_of(words: Sequence[TypedWord]) -> str:
    """With all of a text's words, exactly that text."""
    if not words:
        return ""
    first, last = words[0], words[-1]
    rest = (_between(left, right) + right.word for left, right in pairwise(words))
    opening = first.before * (first.start == len(first.before))
    return opening + first.word + "".join(rest) + last.after * last.is_last


def _between(left: TypedWord, right: TypedWord) -> str:
    if left.start + len(left.word) + len(left.after) == right.start:
        return left.after
    # Words that were apart must not run together.
    return right.before or left.after or ("" if regex.match(_UNSPACED, right.word) else " ")
