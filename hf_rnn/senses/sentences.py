"""The sentences of a text, found in the same way for training and for tagging."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from ..core.word_reader import WordReader
from ..core.word_splitting import Span

# A word that is all full stops and the like, but not an ellipsis. "Dr." is one word, so no end.
_END = regex.compile(r"(?!\.\.)\p{Sentence_Terminal}+")
_EMPTY_LINE = regex.compile(r"\n[^\S\n]*\n")


class Sentence(NamedTuple):
    """Its words, with punctuation only if the model reads that."""

    forms: list[str]
    spans: list[Span]


def sentences(reader: WordReader, text: str) -> Iterator[Sentence]:
    """One that is longer than the model reads is cut into parts of that length."""
    sentence, has_breaks, last, ended = Sentence([], []), "\n" in text, 0, False
    for start, end in reader.splitter.spans(text):
        form = reader.form(text[start:end])
        is_word = form.isalnum() or any(map(str.isalnum, form))
        is_full = len(sentence.forms) >= reader.max_words
        if sentence.forms and (
            ended or is_full or (has_breaks and _EMPTY_LINE.search(text, last, start))
        ):
            yield sentence
            sentence = Sentence([], [])
        if is_word or reader.keep_punctuation:
            sentence.forms.append(form)
            sentence.spans.append((start, end))
        last, ended = end, not is_word and bool(_END.fullmatch(form))
    if sentence.forms:
        yield sentence
