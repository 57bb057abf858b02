"""spaCy's rules for splitting a language into words, as data that runs without spaCy.

Importing spaCy imports torch, which takes seconds, so a checkpoint carries the rules instead.
"""

import functools
import importlib
import itertools
import json
import re
from dataclasses import dataclass, fields
from typing import Any

_PATTERNS = ("prefix_search", "suffix_search", "infix_finditer", "token_match", "url_match")
_NEVER = ("(?!)", 0)


@dataclass(frozen=True)
class SplittingRules:
    """The algorithm is the one that https://spacy.io/usage/linguistic-features describes.

    Attributes:
        patterns: Each regular expression and its flags, under the name of spaCy's attribute.
        special_cases: The words of each string that the patterns would split wrongly.
        lexicon: The words by which scripts without spaces are split, the most common first. If it
            is None, as for English, they are not split.
        simplified: The character that the lexicon has for each traditional Chinese one.
    """

    patterns: dict[str, tuple[str, int]]
    special_cases: dict[str, list[str]]
    lexicon: list[str] | None = None
    simplified: dict[str, str] | None = None

    @classmethod
    def from_json(cls, text: str) -> "SplittingRules":
        return cls(**json.loads(text))

    def to_json(self) -> str:
        saved = {field.name: getattr(self, field.name) for field in fields(self)}
        return json.dumps({k: v for k, v in saved.items() if v is not None}, ensure_ascii=False)

    def split(self, run: str) -> list[str]:
        """The words of a run of characters without spaces. Joined, they give the run again."""
        words = self._by_patterns(run, self.special_cases)
        return self._with_special_cases(words) if len(words) > 1 else words

    def _pattern(self, name: str) -> re.Pattern[str]:
        """Compiled on first use, since a plain sentence needs none of them."""
        return _compiled(*self.patterns.get(name, _NEVER))

    def _affix(self, name: str, text: str) -> int:
        return _matched_size(*self.patterns.get(name, _NEVER), text)

    def _by_patterns(self, core: str, special: dict[str, list[str]]) -> list[str]:
        """Take prefixes and suffixes off until a special case is left, then split at infixes."""
        prefixes: list[str] = []
        suffixes: list[str] = []
        while core and core not in special and not self._pattern("token_match").match(core):
            start, end = self._affix("prefix_search", core), len(core)
            if not (start and core[start:] in special):
                end -= self._affix("suffix_search", core[start:])
                if end < len(core) and core[:end] in special:
                    start = 0
            if (start, end) == (0, len(core)):
                break
            prefixes.append(core[:start])
            suffixes.append(core[end:])
            core = core[start:end]
        middle = special.get(core) or self._at_infixes(core)
        return [word for word in (*prefixes, *middle, *reversed(suffixes)) if word]

    def _at_infixes(self, core: str) -> list[str]:
        if self._pattern("token_match").match(core) or self._pattern("url_match").match(core):
            return [core]
        infixes = (match.span() for match in self._pattern("infix_finditer").finditer(core))
        edges = [0, *itertools.chain.from_iterable(span for span in infixes if span[0]), len(core)]
        return [core[start:end] for start, end in itertools.pairwise(edges)]

    def _with_special_cases(self, words: list[str]) -> list[str]:
        """Put together the special cases that the patterns took apart, as in "great:)"."""
        matches = []
        for start in range(len(words)):
            joined = ""
            for end in range(start + 1, len(words) + 1):
                joined += words[end - 1]
                if len(joined) > self._longest_case:
                    break
                if joined in self.special_cases and self._is_broken_as(joined, words[start:end]):
                    matches.append((start - end, start, end, joined))
        pieces, taken = [[word] for word in words], set[int]()
        for _, start, end, joined in sorted(matches):  # The longest first, then the earliest.
            if start not in taken and end - 1 not in taken:
                pieces[start:end] = [self.special_cases[joined]] + [[]] * (end - start - 1)
            taken.update(range(start, end))
        return list(itertools.chain.from_iterable(pieces))

    def _is_broken_as(self, case: str, words: list[str]) -> bool:
        has_affix = any(self._affix(name, case) for name in _PATTERNS[:2])
        has_infix = self._pattern("infix_finditer").search(case) is not None
        return (has_affix or has_infix) and self._by_patterns(case, {}) == words

    @functools.cached_property
    def _longest_case(self) -> int:
        return max(map(len, self.special_cases), default=0)


_compiled = functools.cache(re.compile)


@functools.lru_cache(20_000)
def _matched_size(pattern: str, flags: int, text: str) -> int:
    match = _compiled(pattern, flags).search(text)
    return len(match[0]) if match else 0


@functools.cache
def rules_of(language: str) -> SplittingRules | None:
    """None for a language, such as Chinese, that spaCy splits with a word segmenter instead."""
    tokenizer = spacy_tokenizer(language)
    if not hasattr(tokenizer, "rules"):
        return None
    methods = {name: getattr(tokenizer, name) for name in _PATTERNS}
    patterns = {name: method.__self__ for name, method in methods.items() if method}
    orth = importlib.import_module("spacy.symbols").ORTH
    return SplittingRules(
        {name: (pattern.pattern, pattern.flags) for name, pattern in patterns.items()},
        {case: [word[orth] for word in words] for case, words in tokenizer.rules.items()},
    )


@functools.cache
def spacy_tokenizer(language: str) -> Any:
    # Imported by name, or transformers would demand spaCy of everyone who loads this code.
    pipeline = importlib.import_module("spacy").blank(language)
    pipeline.vocab.lex_attr_getters = {}  # Half of spaCy's time goes on describing new words.
    return pipeline.tokenizer
