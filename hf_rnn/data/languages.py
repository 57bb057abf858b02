"""Which languages some texts are in, and how those are split into words."""

import functools
import importlib.util
import random
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import langcodes
import numpy as np
import regex
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from ..core.errors import InputError
from ..core.normalization import folded
from ..core.splitting_rules import SplittingRules, rules_of
from ..core.unspaced import UNSPACED
from .copies import boilerplate
from .vectors import bundled, word_lists
from .vectors.word_lists import LETTERS, NO_LANGUAGE

ENGLISH = "en"

_TEXTS, _CHARACTERS, _ROUNDS = 2000, 400, 30
_NOT_WORDS = re.compile(r"[!-~]*(?:://|@|[A-Za-z]\d|\d[A-Za-z])[!-~]*|<[^<>]*>|&#?\w+;")
_STRAY_LETTERS = regex.compile(
    r"(?<!\p{L})[^\P{L}\p{Latin}]\p{M}*(?!\p{L})|(?<!\p{Greek})\p{Greek}{1,2}(?!\p{Greek})"
)
_LONE_LETTER = regex.compile(r"(?<![\p{L}\p{M}])[^\P{L}\p{Latin}\p{Han}](?![\p{L}\p{M}])")
# The identifier errs on a few words, so a text is English if so much of it is common English.
_COMMON_ENTRIES, _ENGLISH_SHARE = 30_000, 0.7
_SURE, _RARE_LANGUAGE, _LISTED_SHARE, _LEAD = 0.5, 0.1, 0.25, 0.27
# The least share of the texts that makes data multilingual, and that adds one more language.
_FOREIGN_SHARE, _LANGUAGE_SHARE, _FEWEST_TEXTS = 0.05, 0.02, 3
_MUCH_ENGLISH = 0.1  # Every vocabulary has enough English for less.
# The identifier's codes that share another's words.
_READ_AS = {
    code: usual
    for usual, codes in {
        "ar": "ary arz", "el": "grc", "en": "pcm", "es": "an ext", "he": "hbo", "hr": "bs",
        "nb": "no nn", "tl": "fil", "xx": "mul", "zh": "wuu yue",
    }.items()
    for code in codes.split()
}  # fmt: skip
_NO_WORDS = "zxx"
_WITH_SEGMENTERS = ("ja", "ko", "th", "vi", "zh")


def named(codes: str) -> list[str]:
    """What `--language` lists, in short codes: "deu" is de, and "pt-BR" is pt."""
    parts = [
        langcodes.get(part).language or part if langcodes.tag_is_valid(part) else part
        for part in re.findall(r"[^,+\s]+", codes.lower())
    ]
    found = list(dict.fromkeys(_READ_AS.get(code, code) for code in parts))
    for code in found or [codes]:
        if not (code in word_lists.FRAMES or _is_spacys(code) or code in _identifier().labels):
            raise InputError(
                f'--language "{code}" names no language. Give its code, such as de, or several '
                "between commas; or leave it out, and the language is found from the texts."
            )
    return found


def name_of(code: str) -> str:
    """Such as "German (de)"."""
    if not _is_spacys(code):
        return code
    return f"{importlib.import_module('spacy.util').get_lang_class(code).__name__} ({code})"


def found_in(texts: Sequence[str]) -> dict[str, float]:
    """Each language's share of a sample, the largest first. With no sign of another, English."""
    distinct = sorted({text[: 10 * _CHARACTERS] for text in texts})
    words = [text.split() for text in random.Random(0).sample(distinct, min(len(distinct), _TEXTS))]
    pairs = zip(words, boilerplate(words), strict=True)  # A footer may be in another language.
    sample = [" ".join([*compress(own, ~flags)] or own)[:_CHARACTERS] for own, flags in pairs]
    sample = [own for text in sample if LETTERS.search(own := _words_of(text))]
    english = set(bundled.words()[:_COMMON_ENTRIES]).difference(bundled.foreign_words())
    doubtful = [text for text in sample if _share_among(english, text) < _ENGLISH_SHARE]
    if len(doubtful) <= _FOREIGN_SHARE * len(sample):
        return {ENGLISH: 1.0}
    found = _by_language(doubtful)
    counts = Counter({code: len(own) for code, own in found.items()})
    counts[ENGLISH] += len(sample) - len(doubtful)
    total = max(counts.total(), 1)
    least = max(_LANGUAGE_SHARE * total, min(_FEWEST_TEXTS, max(counts.values())))
    shares = {
        code: count / total
        for code, count in counts.most_common()
        if count >= (max(least, _MUCH_ENGLISH * total) if code == ENGLISH else least)
        and (code == ENGLISH or _is_borne_out(code, " ".join(found[code])))
    }
    is_foreign = sum(shares.values()) - shares.get(ENGLISH, 0) > _FOREIGN_SHARE
    return shares if is_foreign else {ENGLISH: 1.0}


def _words_of(text: str) -> str:
    """Without addresses, codes, and the letters of other scripts in formulas and kaomoji."""
    text = _NOT_WORDS.sub(" ", text)
    has_latin = regex.search(r"\p{Latin}{2}", text)
    return _STRAY_LETTERS.sub(" ", text) if has_latin else _LONE_LETTER.sub(" ", text)


def _is_borne_out(code: str, text: str) -> bool:
    """The identifier names some language even for product codes and the names of drugs. And the
    English vectors know dishes, dances and streets well enough."""
    letters = "".join(LETTERS.findall(text))
    if 2 * sum(word_lists.script_of(each) == "LATIN" for each in letters) < len(letters):
        return True
    own = _share_among(set(word_lists.common_words(code) or word_lists.pieces()), text)
    return own > max(_share_among(set(bundled.words()), text) + _LEAD, _LISTED_SHARE)


def _share_among(words: set[str], text: str) -> float:
    """By letters, since short words are common to many languages."""
    own = LETTERS.findall(folded(unicodedata.normalize("NFKC", text)))
    return sum(len(word) for word in own if word in words) / max(sum(map(len, own)), 1)


def _by_language(texts: Sequence[str]) -> dict[str, list[str]]:
    """The texts that are surely in each language.

    Each round takes the last one's shares as its prior (Saerens et al. 2002), so that a few
    Spanish texts do not pass for Galician. English always keeps half of that prior.
    """
    labels = [label for label in _identifier().labels if label != _NO_WORDS]
    codes, columns = np.unique([_READ_AS.get(each, each) for each in labels], return_inverse=True)
    ranks = [dict(_identifier().rank(text)) for text in texts]
    likelihoods = np.array([[rank[each] for each in labels] for rank in ranks])
    likelihoods = likelihoods @ np.eye(len(codes))[columns] + 1e-30
    likelihoods[:, ~np.isin(codes, list(word_lists.FRAMES))] *= _RARE_LANGUAGE
    counts = np.ones(len(codes))
    for _ in range(_ROUNDS):
        posteriors = likelihoods * (counts / counts.sum() + (codes == ENGLISH))
        counts = (posteriors := posteriors / posteriors.sum(1, keepdims=True)).sum(0)
    return {
        code: list(compress(texts, column > _SURE))
        for code, column in zip(codes.tolist(), posteriors.T, strict=True)
    }


@functools.cache
def _identifier() -> Any:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _is_spacys(code: str) -> bool:
    return code.isalpha() and len(code) < 4 and bool(importlib.util.find_spec(f"spacy.lang.{code}"))


def splitting_rules(languages: Sequence[str]) -> SplittingRules:
    """spaCy's for one language, or else its general ones, with the words of unspaced scripts."""
    (first, *others) = languages
    has_own = not others and first not in _WITH_SEGMENTERS and _is_spacys(first)
    rules, english = rules_of(first if has_own else NO_LANGUAGE), rules_of(ENGLISH)
    assert rules is not None
    assert english is not None
    cases = rules.special_cases
    if ENGLISH in others or first == ENGLISH:  # Without its apostrophe, "i'm" would be German.
        cases = cases | {c: w for c, w in english.special_cases.items() if re.search("['’]", c)}
    lexicon = list(filter(UNSPACED.fullmatch, word_lists.entries(languages)))
    # Japanese has traditional characters of its own, which must stay as they are.
    simplified = word_lists.simplified() if "zh" in languages and "ja" not in languages else None
    return replace(rules, special_cases=cases, lexicon=lexicon, simplified=simplified)
