"""Text files: their encoding, their lines, and their faults."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from ..core.errors import InputError, first_line

DEFAULT_ENCODING = "utf-8"
# Of a line or a cell. A few hundred kilobytes of gzip can unpack to far more.
MAX_CELL_CHARACTERS = 16_000_000


@contextmanager
def open_text(
    path: Path, encoding: str, errors: str = "strict", longest: int = MAX_CELL_CHARACTERS
) -> Iterator[Iterator[str]]:
    """The lines of a file, gzipped or not, whose faults come out as `InputError`."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with (
        naming_faults(path),
        opener(path, "rb") as raw,
        decoding(raw, str(path), encoding, errors, longest) as lines,
    ):
        yield lines


def read_text(path: Path, encoding: str, longest: int = MAX_CELL_CHARACTERS) -> str:
    with open_text(path, encoding, longest=longest) as lines:
        return "".join(lines)


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """The lines of a text file, or of standard input for `-`, without their ends."""
    with (
        decoding(sys.stdin.buffer, "Standard input", encoding)
        if str(path) == "-"
        else open_text(path, encoding) as lines
    ):
        yield from (line.removesuffix("\n") for line in lines)


@contextmanager
def decoding(
    raw: Any, name: str, encoding: str, errors: str = "strict", longest: int = MAX_CELL_CHARACTERS
) -> Iterator[Iterator[str]]:
    try:
        codec = codecs.lookup(encoding).name
        text = io.TextIOWrapper(raw, "utf-8-sig" if codec == "utf-8" else codec, errors, "\n")
    except LookupError as error:
        raise InputError(f'--encoding "{encoding}" is not known. Try utf-8 or cp1252.') from error

    def within_limit() -> Iterator[str]:
        for number, line in enumerate(iter(partial(text.readline, longest + 1), ""), start=1):
            if len(line) > longest:
                raise InputError(
                    f"{name}, line {number}, has over {longest:,} characters, which is the limit. "
                    "Put each row on a line of its own, and shorten any such text."
                )
            yield line

    try:
        yield _lines(within_limit())
    except UnicodeError as error:
        raise InputError(
            f"{name} is not {encoding} text. Name its encoding with --encoding (such as cp1252 "
            "or utf-16), or save it as UTF-8."
        ) from error


def _lines(text: Iterable[str]) -> Iterator[str]:
    """Each ends in a plain line feed. A carriage return ends a line only in a file that has no
    line feed before its end; elsewhere it is part of a text."""
    lines = iter(text)
    first, second = next(lines, ""), next(lines, None)
    if second is None:
        yield from io.StringIO(first.replace("\r\r\n", "\n"), newline=None)
        return
    for some in ([first, second], lines):
        yield from (line.rstrip("\r\n") + "\n" * line.endswith("\n") for line in some)


@contextmanager
def naming_faults(path: Path, *also: type[Exception]) -> Iterator[None]:
    faults: tuple[type[Exception], ...] = (OSError, EOFError, zlib.error, *also)
    try:
        yield
    except faults as error:
        raise InputError(f"Cannot read {path}: {first_line(error)}") from error
