"""Text files: their encoding, their lines, and their faults."""

import codecs
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from ..core.errors import InputError, first_line

DEFAULT_ENCODING = "utf-8"
# Of a line or a cell. A few hundred kilobytes of gzip can unpack to far more.
MAX_CELL_CHARACTERS = 16_000_000
CODECS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd", ".bz2": "bz2", ".lz4": "lz4"}
# How files that are not text start, and what to do about one.
_SIGNATURES = {
    b"\x1f\x8b": "compressed with gzip. End its name with .gz",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. End its name with .zst",
    b"\xfd7zXZ\x00": "compressed with xz. End its name with .xz",
    b"PK\x03\x04": "a zip archive or an Office file. End its name with .zip or .xlsx",
    b"PAR1\x15": "a Parquet file. End its name with .parquet",
    b"ARROW1\x00": "an Arrow file. End its name with .arrow",
    b"\xd0\xcf\x11\xe0": "an old Office file. Save it as .xlsx or .csv",
    b"%PDF-": "a PDF file. Save its texts as a table",
    b"7z\xbc\xaf": "a 7-Zip archive. Unpack it",
    b"SQLite format 3\x00": "a database. Export a table from it",
}


def inner_name(path: Path) -> str:
    """The name, in lower case, of what a file holds once it is unpacked."""
    if (suffix := path.suffix.lower()) == ".zip" and path.is_file():
        with naming_faults(path), zipfile.ZipFile(path) as archive:
            return _only_member(archive, path).lower()
    return (path.stem if suffix in (*CODECS, ".xz") else path.name).lower()


def _only_member(archive: zipfile.ZipFile, path: Path) -> str:
    names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", name)]
    if len(names) != 1:
        raise InputError(f"{path} holds {len(names)} files, and not one. Unpack it first.")
    return names[0]


@contextmanager
def _unpacked(path: Path) -> Iterator[io.BufferedReader]:
    with ExitStack() as stack:
        raw: Any = stack.enter_context(path.open("rb"))
        if (suffix := path.suffix.lower()) in CODECS:
            import pyarrow

            raw = io.BufferedReader(pyarrow.input_stream(raw, CODECS[suffix]))
        elif suffix == ".xz":
            raw = stack.enter_context(lzma.open(raw))
        elif suffix == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(raw))
            raw = archive.open(_only_member(archive, path))
        start = raw.peek(16)
        if kind := next((k for sign, k in _SIGNATURES.items() if start.startswith(sign)), None):
            raise InputError(f"{path} is not text: it is {kind}.")
        yield raw


@contextmanager
def open_text(
    path: Path, encoding: str, errors: str = "strict", longest: int = MAX_CELL_CHARACTERS
) -> Iterator[Iterator[str]]:
    """The lines of a file, compressed or not, whose faults come out as `InputError`."""
    with (
        naming_faults(path),
        _unpacked(path) as raw,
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
    faults: tuple[type[Exception], ...] = (
        OSError,
        EOFError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
        *also,
    )
    try:
        yield
    except faults as error:
        raise InputError(f"Cannot read {path}: {first_line(error)}") from error
