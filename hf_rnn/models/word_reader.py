"""From a text to a model's inputs, on NumPy alone. The tokenizer and the runtime both use this."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from .normalization import Normalizer, is_plain
from .splitting_rules import SplittingRules
from .stand_ins import MAX_STAND_INS, StandIns
from .word_splitting import Span, WordSplitter, blanked, is_number

PAD, UNK, DIGIT, MASK, SEP = SPECIAL_TOKENS = ("<PAD>", "<UNK>", "<DIGIT>", "<MASK>", "<SEP>")
VOCAB_FILE, RULES_FILE = "vocab.txt", "splitting_rules.json"

MAX_TEXT_CHARACTERS = 1_000_000
_SPLIT_WHOLE = 20_000  # Past this many characters, it pays to stop at the last word that is read.

# A spelling is a start mark, the word's code points, an end mark and zeros, cut to this width.
SPELLING_WIDTH = 20
_START, _END = "\x02", "\x03"

# One text's model inputs, each with a row per word.
WordInputs = dict[str, np.ndarray]


class WordReader:
    """`WordTokenizer` describes the settings.

    Attributes:
        entries: The vocabulary, with the special tokens first.
        ids: The id of each entry, and of any word that was added to the tokenizer later.
        max_words: How many words of a text a model reads.
    """

    def __init__(
        self,
        entries: Sequence[str],
        *,
        language: str,
        rules: SplittingRules | None,
        keep_punctuation: bool = True,
        spell: bool = False,
        stand_ins: bool = False,
        votes: bool = False,
        ignored_words: Sequence[str] = (),
        max_words: float = math.inf,
    ) -> None:
        self.entries, self.language, self.max_words = entries, language, max_words
        self.keep_punctuation, self.spell, self.votes = keep_punctuation, spell, votes
        self.ignored_words, self._keeps_all = ignored_words, keep_punctuation and not ignored_words
        self.ids = dict(zip(entries, range(len(entries)), strict=True))
        self.unknown_id = self.ids[UNK]
        self.splitter = WordSplitter(language, Normalizer(entries), rules)
        self._stand_ins = StandIns(self.ids) if stand_ins else None

    def form(self, word: str) -> str:
        """What is looked up for a word as typed."""
        return self.splitter.normalizer.form(word)

    def id_of(self, form: str) -> int:
        index = self.ids.get(form)
        return self.ids[DIGIT if is_number(form) else UNK] if index is None else index

    def known(self, forms: Sequence[str]) -> list[bool]:
        listed = self.ids
        return [form in listed or is_number(form) for form in forms]

    def fingerprint(self, forms: Sequence[str]) -> bytes:
        """What seeds the random numbers that are drawn for a text."""
        return self.form_inputs(forms)["input_ids"].astype(np.int64).tobytes()

    def spans(self, text: str) -> list[Span]:
        """The start and end of each word in `text`."""
        return self._kept(text, self.splitter.spans(text))

    def spans_within_limits(self, text: str) -> tuple[list[Span], bool]:
        """The words that a model reads, and whether the text goes on after them."""
        head, most = text[:MAX_TEXT_CHARACTERS], self.max_words
        spans = self.splitter.spans(head, most if self._keeps_all else math.inf)
        spans = self._kept(head, spans)
        return (spans[: int(most)], True) if len(spans) > most else (spans, len(head) < len(text))

    def forms_within_limits(self, text: str) -> tuple[list[str], bool]:
        """`spans_within_limits`, with the words' forms in place of their places."""
        if self._keeps_all and len(text) <= _SPLIT_WHOLE:
            forms, most = self.splitter.forms(text), self.max_words
            return (forms[: int(most)], True) if len(forms) > most else (forms, False)
        spans, truncated = self.spans_within_limits(text)
        return [self.form(text[start:end]) for start, end in spans], truncated

    def spans_of(self, text: str, forms: Sequence[str]) -> list[Span]:
        """The places of the forms that `forms_within_limits` gave for a text."""
        if not (self._keeps_all and is_plain(text)):
            return self.spans_within_limits(text)[0]
        find, end = blanked(text[:MAX_TEXT_CHARACTERS]).lower().find, 0
        return [(start := find(form, end), end := start + len(form)) for form in forms]

    def _kept(self, text: str, spans: list[Span]) -> list[Span]:
        if self._keeps_all:
            return spans
        forms = [self.form(text[start:end]) for start, end in spans]
        return [
            span
            for span, form, is_ignored in zip(spans, forms, self.ignored(forms), strict=True)
            if not is_ignored and (self.keep_punctuation or any(map(str.isalnum, form)))
        ]

    def ignored(self, forms: Sequence[str]) -> list[bool]:
        """Whether each of a text's words is, or is part of, one of `ignored_words`."""
        folded, flags = tuple(form.casefold() for form in forms), [False] * len(forms)
        for size, phrases in self._ignored_phrases.items():
            for start in range(len(forms)):
                if folded[start : start + size] in phrases:
                    flags[start : start + size] = [True] * size
        return flags

    @functools.cached_property
    def _ignored_phrases(self) -> dict[int, set[tuple[str, ...]]]:
        """By their number of words, since "e-mail" is three. Letter case can change that."""
        phrases: dict[int, set[tuple[str, ...]]] = {}
        for word in self.ignored_words:
            for typed in (word, word.lower(), word.upper(), word.title()):
                forms = tuple(form.casefold() for form in self.splitter.forms(typed))
                phrases.setdefault(len(forms), set()).add(forms)
        return phrases

    def word_inputs(self, words: Sequence[str]) -> WordInputs:
        """The model's inputs for words as typed."""
        return self.form_inputs(list(map(self.form, words)))

    def form_inputs(self, forms: Sequence[str]) -> WordInputs:
        listed = self.ids.get
        ids = np.array([listed(form) or self.id_of(form) for form in forms], np.int32)
        inputs = {"input_ids": ids}
        if self.spell:
            # NumPy stores a fixed-width string as its code points, cut or padded with zeros.
            marked = np.array([_START + form + _END for form in forms], f"U{SPELLING_WIDTH}")
            inputs["char_ids"] = marked.view(np.int32).reshape(-1, SPELLING_WIDTH)
        if self._stand_ins:
            stand_ins = inputs["stand_in_ids"] = np.zeros((len(ids), MAX_STAND_INS), np.int32)
            for position in (ids == self.unknown_id).nonzero()[0].tolist():
                entries = self._stand_ins.of(forms[position])
                stand_ins[position, : len(entries)] = entries
        if self.votes:
            inputs["vote_ids"] = ids.copy()
        if self.votes and self._stand_ins:
            is_correction = (stand_ins[:, 0] != 0) & (stand_ins[:, 1] == 0)
            np.copyto(inputs["vote_ids"], stand_ins[:, 0], where=is_correction)
        return inputs


def entries_in(vocab_file_content: str) -> list[str]:
    return vocab_file_content.split("\n")[:-1]
