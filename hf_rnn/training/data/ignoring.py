"""`--ignore-words`: reading the list, and taking its words out of the training texts."""

import csv
import logging
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...core.errors import InputError, listing
from ...core.placeholders import PLACEHOLDERS
from ...core.word_reader import WordReader
from ...files.text import read_lines
from ...tasks.examples import text_key

logger = logging.getLogger(__name__)

Words = str | os.PathLike[str] | Iterable[str] | None


def listed_words(given: Words, encoding: str) -> list[str]:
    """From a list, a file with one a line, or a string of them between commas."""
    if given is None:
        return []
    if not isinstance(given, (str, os.PathLike)):
        words = list(map(str, given))
    elif os.path.isfile(path := Path(given).expanduser()):
        words = [word for line in read_lines(path, encoding) for word in _entries(line)]
    elif not isinstance(given, str) or re.search(r"\.(txt|csv|tsv)$", given):
        raise InputError(f"The file {given}, of words to ignore, does not exist. Check the path.")
    else:
        words = _entries(given)
    return list(dict.fromkeys(filter(None, map(str.strip, words))))


def _entries(line: str) -> list[str]:
    """As in a row of CSV, an entry that holds a comma stands in double quotes."""
    return [entry for row in csv.reader(line.splitlines(), skipinitialspace=True) for entry in row]


def without_ignored(reader: WordReader, text: str) -> str:
    """For a teacher, which does not read through our tokenizer."""
    spans = reader.splitter.spans(text)
    flags = reader.ignored([reader.form(text[start:end]) for start, end in spans])
    edges = [0, *(at for span, flag in zip(spans, flags, strict=True) if flag for at in span), None]
    return " ".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def warn_of_absent_words(words: Sequence[str], texts: Sequence[str]) -> None:
    """A misspelt word would leave the shortcut in place."""
    everything = text_key(" ".join(texts)) if words else ""
    typed = (word for word in words if word not in PLACEHOLDERS)
    if absent := [word for word in typed if text_key(word) not in everything]:
        logger.warning("--ignore-words names words that no training text has: %s.", listing(absent))
