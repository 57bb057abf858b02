"""The form under which a word is looked up, however it was typed, escaped or encoded."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise

# A character reference, also where the text was escaped more than once.
_REFERENCE = re.compile(r"&(?:amp;){0,2}(#\d{1,7}|#[xX][\da-fA-F]{1,6}|[A-Za-z]\w{1,30});")
_CHARACTER = re.compile(rf"{_REFERENCE.pattern}|.", re.DOTALL)
_BACKTICK = re.compile(r"`(?=[A-Za-z])")
_QUOTES = str.maketrans("‘’“”", "''\"\"")
_TURKIC = str.maketrans("Iİ", "ıi")
_APOSTROPHES = "\u00b4\u02bc\u2032"  # The acute accent, the modifier letter and the prime.
# Variation selectors and skin tones change only how the character before them is drawn.
_STYLING = re.compile("[\ufe00-\ufe0f\U0001f3fb-\U0001f3ff]")
# The dot that İ keeps in lower case, Hebrew's points, and Arabic's short vowels and stretching.
_OPTIONAL_MARKS = re.compile("[\u0307\u0591-\u05bd\u05bf-\u05c2\u0640\u064b-\u0652\u0670]")
_THAI_AM = ("\u0e4d\u0e32", "\u0e33")  # This vowel can be typed as two characters or as one.


class Normalizer(dict[int, str]):
    """Resolves HTML character references, drops invisible characters, and replaces Unicode's
    compatibility forms. As a dict, it is the `str.translate` table of the characters met so far.

    Args:
        vocabulary: Characters in these entries are left alone. Only a format 1 vocabulary holds
            any that would be replaced, and its model was trained on them as they are.
        is_turkic: Whether I is the capital of ı, and İ that of i.
        folds: Whether a form is also `folded`.
    """

    def __init__(
        self, vocabulary: Iterable[str] = (), is_turkic: bool = False, folds: bool = False
    ) -> None:
        self.is_turkic, self.folds = is_turkic, folds
        super().__init__({ord(character): character for character in set("".join(vocabulary))})

    def __missing__(self, code: int) -> str:
        plain = self[code] = _plain_character(chr(code))
        return plain

    def plain(self, text: str) -> str:
        return _BACKTICK.sub("'", _REFERENCE.sub(_resolved, text).translate(self))

    def form(self, word: str) -> str:
        """Plain characters in lower case, with composed accents and straight quotes."""
        if self.is_turkic:
            word = unicodedata.normalize("NFC", word).translate(_TURKIC)
        if is_plain(word):
            return word.lower()
        if not (word.isalpha() and unicodedata.is_normalized("NFKC", word)) or "\u02bc" in word:
            word = (self.plain(word).strip() or word).translate(_QUOTES)
        form = unicodedata.normalize("NFC", word.lower())
        return folded(form) if self.folds else form

    def aligned(self, text: str) -> tuple[str, list[tuple[int, int]]]:
        """The text in plain characters, and the stretch of `text` that each one came from."""
        if is_plain(text) or self._is_letter_for_letter(text):
            return text.translate(self), list(pairwise(range(len(text) + 1)))
        letters: list[str] = []
        origins: list[tuple[int, int]] = []
        for letter, start, end in self._letters(text):
            letters.append(unicodedata.normalize("NFC", letter))
            origins += [(start, end)] * len(letters[-1])
        return _BACKTICK.sub("'", "".join(letters)), origins

    def _is_letter_for_letter(self, text: str) -> bool:
        plain = list(map(self.__getitem__, map(ord, text)))
        return (
            set(map(len, plain)) == {1}
            and not ("&" in text or "`" in plain or any(map(unicodedata.combining, plain)))
            and unicodedata.is_normalized("NFC", text)
        )

    def _letters(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Each character together with the accents and invisible characters that follow it."""
        letter, start = "", 0
        for match in _CHARACTER.finditer(text):
            plain = (_resolved(match) if match[1] else match[0]).translate(self)
            if plain and not (letter and unicodedata.combining(plain[0])):
                yield letter, start, match.start()
                letter, start = "", match.start()
            letter += plain
        yield letter, start, len(text)


def folded(word: str) -> str:
    """One spelling for "Straße" and "STRASSE", and for Arabic or Hebrew with or without vowels."""
    bare = _OPTIONAL_MARKS.sub("", word.casefold()).replace(*_THAI_AM)
    return word if bare == word else unicodedata.normalize("NFC", bare or word)


def clean_label(label: object) -> str:
    """One spelling for what people mean as one label: no outer spaces, and 1.0 as 1."""
    name = unicodedata.normalize("NFC", str(label).strip())
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", name)


def is_plain(text: str) -> bool:
    """Whether normalizing the text would only put it in lower case."""
    return text.isascii() and "&" not in text and "`" not in text


def _resolved(reference: re.Match[str]) -> str:
    character = html.unescape(f"&{reference[1]};")
    return character if len(character) == 1 else reference[0]


def _plain_character(character: str) -> str:
    category, plain = unicodedata.category(character), unicodedata.normalize("NFKC", character)
    if category == "Cf" or _STYLING.match(character):
        return ""
    if character in _APOSTROPHES:
        return "'"
    # Spelt out, ™ and ½ would merge with the word before them. Thai and Korean need their
    # compatibility letters as they are.
    is_sign = category[0] == "S" or category == "No"
    is_letter = category == "Lo" and unicodedata.decomposition(character).startswith("<compat>")
    return character if is_letter or (is_sign and len(plain) > 1) else plain


normal_form = Normalizer().form
