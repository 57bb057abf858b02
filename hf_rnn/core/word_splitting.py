"""Finding the words of a text."""

import functools
import itertools
import math
import re
from collections.abc import Iterator
from operator import add
from typing import Any

from .normalization import Normalizer, is_plain
from .placeholders import SHORTEST_LETTER_KEY, placeholder_of, private_spans
from .splitting_rules import SplittingRules, rules_of, spacy_tokenizer
from .unspaced import UNSPACED, Segmenter

Span = tuple[int, int]

# A longer run without spaces is read in slices, since the time is quadratic in a run's length.
MAX_WORD_CHARACTERS = 500
_REMEMBERED_CHARACTERS, _REMEMBERED_WORDS = 1_000_000, 10_000

# HTML line breaks, whitespace, control characters, lone surrogates and zero-width spaces. Each
# becomes as many spaces as it has characters, so offsets still point into the original.
_BLANK = re.compile(r"<br\s{0,3}/?>|[^\S ]|[\x00-\x1f\x7f-\x9f\ud800-\udfff\u200b\ufeff]", re.I)
_LETTERS = re.compile(r"[A-Za-z]+(?:['’][A-Za-z]+)*")
# An opening mark, a word or short number, more words after hyphens, and closing marks.
_PLAIN = re.compile(
    r"""(?:[("#](?=[A-Za-z]{2}))?(?:[A-Za-z]+|[0-9]{1,4})(?:-[A-Za-z]{2,})*(?:'s)?"""
    r"""(?:(?<![A-Z])\.|[)"]?[,!?:;]?)"""
)
# In other languages: an opening mark, letters or Devanagari's vowel signs, and a closing mark.
_PLAIN_ANYWHERE = re.compile(
    rf"""([("„“«¿¡]?)((?:[^\W\d_\u02bc{UNSPACED.pattern[1:]}|[\u0900-\u0963])++)([.,!?:;)"“”»،]?)"""
)
_PIECE = re.compile(r"[A-Za-z0-9]+|'s|.")
_NUMBER = re.compile(r"[+-]?[.,]?\d+(?:[.,:/]\d+)*")
_RUN = re.compile(r"\S+")
_RUN_OF_ONE_KIND = re.compile(rf"({UNSPACED.pattern})|[^\s{UNSPACED.pattern[1:]}")


class WordSplitter(dict[str, list[Span] | None]):
    """Finds words as spaCy's tokenizer for a language does, in the normalized text.

    spaCy treats each run of characters between spaces on its own, so this dict remembers the
    words of each run that it meets. None stands for one whole word.

    Args:
        saved_rules: A checkpoint's rules. Without them, spaCy is asked on first use.
        version: The reading version, which `WordTokenizer` describes.
    """

    def __init__(
        self,
        language: str,
        normalizer: Normalizer,
        saved_rules: SplittingRules | None = None,
        version: int = 1,
    ) -> None:
        self.version, self.has_placeholders = version, version >= 2
        self.language, self.normalizer, self._saved_rules = language, normalizer, saved_rules
        self._simplified = str.maketrans((saved_rules and saved_rules.simplified) or {})
        self._characters = 0
        self._forms = _Forms(self)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy starts with nothing remembered."""
        return type(self), (
            self.language,
            self.normalizer,
            self._saved_rules,
            self.version,
        )

    @functools.cached_property
    def rules(self) -> SplittingRules | None:
        return self._saved_rules or rules_of(self.language)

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

    def form(self, word: str) -> str:
        """What is looked up for a word as typed."""
        if self.has_placeholders and not (word.isalpha() and len(word) < SHORTEST_LETTER_KEY):
            plain = word if is_plain(word) else self.normalizer.plain(word).strip()
            if placeholder := placeholder_of(plain, self.version):
                return placeholder
        form = self.normalizer.form(word)
        return form.translate(self._simplified) if self._simplified else form

    def forms(self, text: str) -> list[str]:
        """The normal form of each word, with no Python step for a run that has been met."""
        runs = blanked(text).split(" ")
        return list(itertools.chain.from_iterable(map(self._forms.__getitem__, runs)))

    def __missing__(self, run: str) -> list[Span] | None:
        self.make_room(len(run))
        pieces = self[run] = self._pieces(run)
        return pieces

    def make_room(self, characters: int) -> None:
        self._characters += characters
        if self._characters > _REMEMBERED_CHARACTERS:
            self._characters = 0
            self.clear()
            self._forms.clear()
            spacy_tokenizer.cache_clear()  # It keeps every string that it has seen.

    def plain_words(self, run: str) -> list[str] | None:
        """The forms of a run that English splits plainly, which spares most uses of the patterns.

        For one that may hold a special case or a key, or any other, this is None.
        """
        if self.language != "en" or not self.rules or _may_be_key(run):
            return None
        special = self._special_cases
        if (lower := run.lower()).isalpha():
            return [lower] if run.isascii() and lower not in special else None
        if lower in special or not _PLAIN.fullmatch(run):
            return None
        words = _PIECE.findall(lower)
        is_plain = special.isdisjoint(words) and special.isdisjoint(map(add, words, words[1:]))
        return words if is_plain else None

    def plain_parts(self, run: str) -> list[str] | None:
        """The same for other languages, with the words as they were typed."""
        match = self._segmenter and not _may_be_key(run) and _PLAIN_ANYWHERE.fullmatch(run)
        if not match or not self._special_cases.isdisjoint(
            (word := match[2].lower(), word + match[3])
        ):
            return None
        return list(filter(None, match.groups()))

    @functools.cached_property
    def _special_cases(self) -> set[str]:
        return {case.lower() for case in self.rules.special_cases} - {"'s"} if self.rules else set()

    @functools.cached_property
    def _segmenter(self) -> Segmenter | None:
        lexicon = self.rules.lexicon if self.rules else None
        return None if lexicon is None else Segmenter(lexicon)

    def _pieces(self, run: str) -> list[Span] | None:
        if words := self.plain_words(run) or self.plain_parts(run):
            edges = itertools.accumulate(map(len, words), initial=0)
            return list(itertools.pairwise(edges)) if len(words) > 1 else None
        text, origins = self.normalizer.aligned(run)
        spans: list[Span] = []
        for first, last in self._spans_in_normalized(text):
            # Where one character becomes several words, as ‼ does, the first of them takes it.
            start, end = max(origins[first][0], spans[-1][1] if spans else 0), origins[last - 1][1]
            if start < end:
                spans.append((start, end))
        return spans

    def _spans_in_normalized(self, text: str) -> Iterator[Span]:
        """It may hold spaces again, from `&nbsp;` and the like."""
        segmenter = self._segmenter
        splits_scripts = segmenter or (self.version >= 4 and self.rules)
        for run in (_RUN_OF_ONE_KIND if splits_scripts else _RUN).finditer(blanked(text)):
            position, offset = run.start(), run.start()
            if splits_scripts and run[1]:
                # Without a list of words, each character is one, so that a sentence which the model
                # cannot read does not pass for a single unknown name.
                plain = run[1].translate(self._simplified)
                ends = segmenter.ends(plain) if segmenter else range(1, len(plain) + 1)
                yield from itertools.pairwise([offset, *(offset + end for end in ends)])
                continue
            if len(run[0]) == 1:
                yield run.span()
                continue
            for start, end, _ in (
                private_spans(run[0], self.version) if self.has_placeholders else ()
            ):
                yield from self._by_rules(text[position : offset + start], position)
                yield offset + start, offset + end
                position = offset + end
            yield from self._by_rules(text[position : run.end()], position)

    def _by_rules(self, run: str, offset: int) -> Iterator[Span]:
        if self.rules is None:
            for token in spacy_tokenizer(self.language)(run):
                yield offset + token.idx, offset + token.idx + len(token)
        elif run:
            words = self.rules.split(_with_contractions(run, self.rules))
            yield from itertools.pairwise(itertools.accumulate(map(len, words), initial=offset))

    def _in_slices(self, run: str) -> Iterator[Span]:
        for offset in range(0, len(run), MAX_WORD_CHARACTERS):
            for start, end in self.spans(run[offset : offset + MAX_WORD_CHARACTERS]):
                yield offset + start, offset + end


class _Forms(dict[str, tuple[str, ...]]):
    def __init__(self, splitter: WordSplitter) -> None:
        self._splitter, self._form = splitter, functools.lru_cache(_REMEMBERED_WORDS)(splitter.form)

    def __missing__(self, run: str) -> tuple[str, ...]:
        splitter = self._splitter
        if len(run) > MAX_WORD_CHARACTERS:
            return self._word_by_word(run)
        splitter.make_room(len(run))
        forms = self[run] = tuple(splitter.plain_words(run) or self._word_by_word(run))
        return forms

    def _word_by_word(self, run: str) -> tuple[str, ...]:
        splitter = self._splitter
        words = splitter.plain_parts(run) or [run[start:end] for start, end in splitter.spans(run)]
        return tuple(map(self._form, words))


def _may_be_key(run: str) -> bool:
    return len(run) >= SHORTEST_LETTER_KEY and ("-" in run or not run[1:].islower())


def _with_contractions(run: str, rules: SplittingRules) -> str:
    """spaCy lists contractions in lower and title case only, so put "WASN'T" in lower case."""

    def as_listed(match: re.Match[str]) -> str:
        word, lower = match[0], match[0].lower()
        is_listed = word in rules.special_cases or len(word) <= 2  # "ID" seldom means "I'd".
        return lower if not is_listed and len(rules.special_cases.get(lower, ())) > 1 else word

    return _LETTERS.sub(as_listed, run)


def blanked(text: str) -> str:
    """The text at its own length, with plain spaces for everything that is no part of a word."""
    if text.isprintable() and "<" not in text:
        return text
    return _BLANK.sub(lambda match: " " * len(match[0]), text)


def is_number(word: str) -> bool:
    return _NUMBER.fullmatch(word) is not None
