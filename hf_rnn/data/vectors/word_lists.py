"""The common words of each language, and the word pieces that stand in for all the others."""

import functools
import gzip
import json
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import msgpack
import regex

from ...core.normalization import Normalizer
from . import bundled

FOLDER = Path(__file__).parent / "multilingual"
PIECES_FILE = FOLDER / "pieces.txt"
# For each of the encoder's languages, a sentence with room for any word.
FRAMES: dict[str, str] = json.loads((FOLDER / "frames.json").read_text("utf-8"))
NO_LANGUAGE, LETTERS = "xx", regex.compile(r"\p{L}[\p{L}\p{M}]*")

ENTRIES, _WORDS_EACH, _WORDS_IN_ALL, _ENGLISH_WORDS = 100_000, 45_000, 80_000, 5_000
_SAMPLED_WORDS = 2_000
_WORDFREQ_CODES = {"hr": "sh", "sr": "sh", "bs": "sh", "tl": "fil"}

form_of = Normalizer(folds=True).form


def entries(languages: Sequence[str]) -> dict[str, dict[str, float]]:
    """A vocabulary, the most common word first, which depends on nothing but the languages.

    Each word has a weight for each language that lists it, as "die" is both German and English.
    """
    each = min(_WORDS_EACH, _WORDS_IN_ALL // len(languages))
    found = {symbol: {"en": 1 / (rank + 1)} for symbol, rank in symbols().items()}
    for language in languages:
        for rank, word in enumerate(common_words(language)[:each]):
            found.setdefault(word, {})[language] = 1 / (rank + 1)
    found = dict(sorted(found.items(), key=lambda item: -sum(item[1].values())))
    for language, words in (("en", bundled.words()[:_ENGLISH_WORDS]), (NO_LANGUAGE, pieces())):
        for word in filter(LETTERS.fullmatch, words):
            found.setdefault(word, {language: 1.0})
    return dict(islice(found.items(), ENTRIES))


def symbols() -> dict[str, int]:
    """Punctuation and emoji, which belong to every language, with their ranks in English."""
    ranked = enumerate(bundled.words())
    return {word: rank for rank, word in ranked if not any(map(str.isalnum, word))}


def common_words(language: str) -> list[str]:
    """wordfreq's, the most common first; or if it has none, the pieces of the language's script."""
    if language == "en":
        return bundled.words()
    return _counted_words(language) or (_pieces_of(language) if language in FRAMES else [])


def typical_words(language: str) -> list[str]:
    """Those whose mean vector is what all of a language's words have in common."""
    if words := _counted_words(language):
        return words[:_SAMPLED_WORDS]
    words = common_words(language) or pieces()
    return words[:: 1 + len(words) // _SAMPLED_WORDS]


@functools.cache
def pieces() -> list[str]:
    """The encoder's pieces that start a word, with those that say the most first."""
    return PIECES_FILE.read_text("utf-8").split()


@functools.cache
def _counted_words(language: str) -> list[str]:
    import wordfreq  # English, which never needs it, should not wait for its import.

    code = _WORDFREQ_CODES.get(language, language)
    if code not in wordfreq.available_languages():
        return []
    words = filter(LETTERS.fullmatch, wordfreq.iter_wordlist(code))
    forms = map(form_of, islice(words, _WORDS_EACH))
    if language == "sr":
        return list(dict.fromkeys(each for form in forms for each in (_in_cyrillic(form), form)))
    typed = str.maketrans("șț", "şţ") if language == "ro" else {}  # Old keyboards have cedillas.
    return list(dict.fromkeys(each for form in forms for each in (form, form.translate(typed))))


def _in_cyrillic(word: str) -> str:
    """wordfreq lists Serbian in Latin letters, each of which has one Cyrillic letter."""
    word = word.replace("lj", "љ").replace("nj", "њ").replace("dž", "џ")
    return word.translate(
        str.maketrans("abcčćdđefghijklmnoprsštuvzž", "абцчћдђефгхијклмнопрсштувзж")
    )


def simplified() -> dict[str, str]:
    """wordfreq lists each Chinese word once, with these for its traditional characters."""
    from wordfreq.util import data_path

    table = gzip.decompress(data_path("_chinese_mapping.msgpack.gz").read_bytes())
    return {chr(code): own for code, own in msgpack.loads(table, strict_map_key=False).items()}


def _pieces_of(language: str) -> list[str]:
    ((own, _),) = Counter(map(script_of, FRAMES[language])).most_common(1)
    return [piece for piece in pieces() if script_of(piece) == own]


def script_of(word: str) -> str:
    return unicodedata.name(word[0], "?").split()[0]
