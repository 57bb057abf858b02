"""From a text to a model's inputs, on NumPy alone. The tokenizer and the core both use this."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from itertools import repeat

import numpy as np

from .normalization import Normalizer, is_plain
from .placeholders import DIGIT, PLACEHOLDERS
from .splitting_rules import SplittingRules
from .stand_ins import MAX_STAND_INS, StandIns
from .stems import Stems
from .word_splitting import Span, WordSplitter, blanked, is_number

PAD, UNK, MASK, SEP = "<PAD>", "<UNK>", "<MASK>", "<SEP>"
SPECIAL_TOKENS = (PAD, UNK, DIGIT, MASK, SEP)
VOCAB_FILE, RULES_FILE = "vocab.txt", "splitting_rules.json"
# A model goes on reading text as it did in training. `WordTokenizer` describes the versions.
READING_VERSION = 4
_MULTILINGUAL_IN_FORMAT_3 = 3  # That format saved `multilingual` as this reading version.

MAX_TEXT_CHARACTERS = 1_000_000
_SPLIT_WHOLE = 20_000  # Past this many characters, it pays to stop at the last word that is read.

# A spelling is a start mark, the word's code points, an end mark and zeros, cut to this width.
SPELLING_WIDTH = 20
_NO_STAND_INS = (0,) * MAX_STAND_INS
_START, _END = "\x02", "\x03"

# One text's model inputs, each with a row per word.
WordInputs = dict[str, np.ndarray]
# The columns of `WordReader.word_table`.
ID, VOTE_ID, STAND_INS, TABLE_WIDTH = 0, 1, slice(2, None), 2 + MAX_STAND_INS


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
        ignored_digests: Sequence[str] = (),
        reading_version: int = 1,
        multilingual: bool = False,
        max_words: float = math.inf,
    ) -> None:
        self.entries, self.language, self.max_words = entries, language, max_words
        self.keep_punctuation, self.spell, self.votes = keep_punctuation, spell, votes
        if reading_version == _MULTILINGUAL_IN_FORMAT_3:
            reading_version, multilingual = 2, True
        self.reading_version, is_recent = reading_version, reading_version >= 2
        self.languages, self.multilingual = language.split(","), multilingual
        self.ids = dict(zip(entries, range(len(entries)), strict=True))
        self.unknown_id = self.ids[UNK]
        is_turkic = is_recent and self.languages[0] in ("tr", "az")
        normalizer = Normalizer(entries, is_turkic, folds=multilingual)
        self.splitter = WordSplitter(language, normalizer, rules, reading_version)
        self.ignored_digests = sorted({*ignored_digests, *self._digests_of(ignored_words)})
        self._ignored = set(self.ignored_digests)
        self._ignored_sizes = {int(digest.partition(":")[0]) for digest in self._ignored}
        self.keeps_all = keep_punctuation and not self._ignored
        self.has_stand_ins = stand_ins
        kind = Stems if multilingual else StandIns
        self._stand_ins = kind(self.ids) if stand_ins else None

    def form(self, word: str) -> str:
        """What is looked up for a word as typed."""
        return self.splitter.form(word)

    def id_of(self, form: str) -> int:
        index = self.ids.get(form)
        return self.ids[DIGIT if is_number(form) else UNK] if index is None else index

    def known(self, forms: Sequence[str]) -> list[bool]:
        listed = self.ids
        return [form in listed or form in PLACEHOLDERS or is_number(form) for form in forms]

    def fingerprint(self, forms: Sequence[str]) -> bytes:
        """What seeds the random numbers that are drawn for a text."""
        return self.form_inputs(forms)["input_ids"].astype(np.int64).tobytes()

    def spans(self, text: str) -> list[Span]:
        """The start and end of each word in `text`."""
        return self._kept(text, self.splitter.spans(text))

    def spans_within_limits(self, text: str) -> tuple[list[Span], bool]:
        """The words that a model reads, and whether the text goes on after them."""
        head, most = text[:MAX_TEXT_CHARACTERS], self.max_words
        spans = self.splitter.spans(head, most if self.keeps_all else math.inf)
        spans = self._kept(head, spans)
        return (spans[: int(most)], True) if len(spans) > most else (spans, len(head) < len(text))

    def forms_within_limits(self, text: str) -> tuple[list[str], bool]:
        """`spans_within_limits`, with the words' forms in place of their places."""
        if self.keeps_all and len(text) <= _SPLIT_WHOLE:
            forms, most = self.splitter.forms(text), self.max_words
            return (forms[: int(most)], True) if len(forms) > most else (forms, False)
        spans, truncated = self.spans_within_limits(text)
        return [self.form(text[start:end]) for start, end in spans], truncated

    def spans_of(self, text: str, forms: Sequence[str]) -> list[Span]:
        """The places of the forms that `forms_within_limits` gave for a text."""
        is_as_typed = PLACEHOLDERS.isdisjoint(forms) and not self.splitter.normalizer.is_turkic
        if not (self.keeps_all and is_plain(text) and is_as_typed):
            return self.spans_within_limits(text)[0]
        find, end = blanked(text[:MAX_TEXT_CHARACTERS]).lower().find, 0
        return [(start := find(form, end), end := start + len(form)) for form in forms]

    def _kept(self, text: str, spans: list[Span]) -> list[Span]:
        if self.keeps_all:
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
        for size in self._ignored_sizes:
            for start in range(len(forms) - size + 1):
                if _digest(folded[start : start + size]) in self._ignored:
                    flags[start : start + size] = [True] * size
        return flags

    def _digests_of(self, ignored_words: Sequence[str]) -> Iterator[str]:
        """Of each in several letter cases, which can change how it is split."""
        for word in ignored_words:
            for typed in (word, word.lower(), word.upper(), word.title()):
                forms = [word] if word in PLACEHOLDERS else self.splitter.forms(typed)
                yield _digest([form.casefold() for form in forms])

    def word_inputs(self, words: Sequence[str]) -> WordInputs:
        """The model's inputs for words as typed."""
        return self.form_inputs(list(map(self.form, words)))

    def form_inputs(self, forms: Sequence[str]) -> WordInputs:
        table = self.word_table(forms)
        inputs = {"input_ids": table[:, ID].copy()}
        if self.spell:
            # NumPy stores a fixed-width string as its code points, cut or padded with zeros.
            marked = np.array([_START + form + _END for form in forms], f"U{SPELLING_WIDTH}")
            inputs["char_ids"] = marked.view(np.int32).reshape(-1, SPELLING_WIDTH)
        if self._stand_ins:
            inputs["stand_in_ids"] = table[:, STAND_INS].copy()
        if self.votes:
            inputs["vote_ids"] = table[:, VOTE_ID].copy()
        return inputs

    def word_table(self, forms: Sequence[str]) -> np.ndarray:
        """For each word: its id, the id under which it votes, and its stand-ins' ids or zeros."""
        ids = np.fromiter(map(self.ids.get, forms, repeat(-1)), np.int32, len(forms))
        for position in (ids < 0).nonzero()[0].tolist():
            ids[position] = self.id_of(forms[position])
        table = np.zeros((len(ids), TABLE_WIDTH), np.int32)
        table[:, ID] = table[:, VOTE_ID] = ids
        if self._stand_ins and (unknown := (ids == self.unknown_id).nonzero()[0].tolist()):
            found = self._stand_ins.of_each([forms[each] for each in unknown])
            table[unknown, VOTE_ID:] = [
                (own[0] if len(own) == 1 else self.unknown_id, *own, *_NO_STAND_INS[len(own) :])
                for own in found
            ]
        return table


def _digest(forms: Sequence[str]) -> str:
    """A phrase's number of words and its hash, so that a checkpoint does not spell it out."""
    phrase = " ".join(forms).encode(errors="replace")
    return f"{len(forms)}:{hashlib.blake2b(phrase, digest_size=8, person=b'hf_rnn').hexdigest()}"


def entries_in(vocab_file_content: str) -> list[str]:
    return vocab_file_content.split("\n")[:-1]
