"""GloVe, word2vec and fastText text files, also gzipped or zipped."""

import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

import numpy as np

from ...core.errors import InputError, listing
from ...files.text import DEFAULT_ENCODING, decoding, open_text
from .picking import Vectors, pick

_FORMAT = "Vectors must be UTF-8 text and not binary, each line a word and its numbers."


def fetch(path: Path, words: Sequence[str], extra: int) -> Vectors:
    """Read the file once, and parse only the lines that are needed."""
    vectors = {}
    for word, (number, values) in pick(_entries(path), words, extra).items():
        try:
            vectors[word] = np.array(values.split(), dtype=np.float32)
        except ValueError as error:
            raise InputError(
                f"{path}, line {number}, has a value that is no number. {_FORMAT}"
            ) from error
        if not np.isfinite(vectors[word]).all():
            raise InputError(f"{path}, line {number}, has a value that is not finite.")
    return vectors


def _entries(path: Path) -> Iterator[tuple[str, tuple[int, str]]]:
    lines: Iterator[tuple[int, str]] = (
        (number, line.replace("\t", " ").rstrip(" \n"))
        for number, line in enumerate(_lines(path), start=1)
        if line.strip()
    )
    number, line = next(lines, (0, ""))
    fields = line.split(" ")
    if len(fields) == 2 and all(map(str.isdigit, fields)):  # word2vec's header: rows and width
        width = int(fields[1])
    else:
        width, lines = len(fields) - 1, chain([(number, line)], lines)
    if width < 2:
        raise InputError(f"{path} does not start with a word vector. {_FORMAT}")
    for number, line in lines:
        spaces = line.count(" ")
        if spaces < width:
            raise InputError(f"{path}, line {number}, has fewer than {width} numbers. {_FORMAT}")
        # More spaces mean an entry such as GloVe 840B's ". . .", which is never one of our words.
        if spaces == width:
            word, _, values = line.partition(" ")
            yield word, (number, values)


def _lines(path: Path) -> Iterator[str]:
    """word2vec cuts long words in the middle of a character, which spoils only those words."""
    try:
        with ExitStack() as stack:
            if path.suffix.lower() == ".zip":
                archive = stack.enter_context(zipfile.ZipFile(path))
                member = stack.enter_context(archive.open(_member(path, archive.namelist())))
                yield from stack.enter_context(
                    decoding(member, str(path), DEFAULT_ENCODING, "replace")
                )
            else:
                yield from stack.enter_context(open_text(path, DEFAULT_ENCODING, "replace"))
    except zipfile.BadZipFile as error:
        raise InputError(f"{path} is not a whole zip file. Download it again.") from error


def _member(path: Path, names: list[str]) -> str:
    tables = [n for n in names if n.endswith((".txt", ".vec")) and not n.startswith("__MACOSX")]
    # glove.6B.zip holds four widths, and the recipes use 300.
    chosen = tables if len(tables) == 1 else [name for name in tables if "300d" in name]
    if len(chosen) != 1:
        raise InputError(
            f"Cannot tell which file in {path} to use: {listing(names)}. Unpack it and name one."
        )
    return chosen[0]
