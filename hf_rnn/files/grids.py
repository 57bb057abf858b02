"""Files that are a grid of cells under a header: CSV, TSV and Excel."""

import csv
import logging
import re
import zipfile
from collections.abc import Callable, Iterator
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

from ..errors import InputError, listing
from .text import naming_faults, open_text

logger = logging.getLogger(__name__)

Row = dict[str, Any]
Lines = Iterator[tuple[int, list[Any]]]

# What a spreadsheet would run, after any quote marks that were put before it to prevent that.
FORMULA = re.compile(r"'*\s*[=+\-@]")


def read_delimited(path: Path, encoding: str) -> Iterator[Row]:
    csv.field_size_limit(2**31 - 1)
    with open_text(path, encoding) as file:
        header = next((line for line in file if line.strip(" \t\n,;")), "").replace("\r", " ")
    has_hint = header.strip(" \n").lower().startswith("sep=")  # Excel's way to name the separator
    usual = "\t,;|" if ".tsv" in path.name.lower() else ",;\t|"
    separator = max(usual, key=lambda mark: len(next(csv.reader([header], delimiter=mark), [])))
    quoted = separator != "\t" or _quotes_are_markup(path, encoding, separator)
    yield from _under_header(
        path, lambda: islice(_cells(path, encoding, separator, quoted), has_hint, None)
    )


def _cells(path: Path, encoding: str, separator: str, quoted: bool) -> Lines:
    with open_text(path, encoding) as file:
        quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
        lines = (line.replace("\r", " ") for line in file)
        reader = csv.reader(
            lines, delimiter=separator, quoting=quoting, strict=True, skipinitialspace=True
        )
        start = 1
        try:
            for cells in reader:
                yield start, [c[1:] if c[:1] == "'" and FORMULA.match(c) else c for c in cells]
                start = reader.line_num + 1
        except csv.Error as error:
            raise _BrokenQuotes(
                f"{path}, line {start}, has a stray double quote. Put the whole text in double "
                'quotes, and write each quote inside it twice ("").'
            ) from error


class _BrokenQuotes(InputError):
    pass


def _quotes_are_markup(path: Path, encoding: str, separator: str) -> bool:
    """Spreadsheets quote the cells of a TSV file; scripts write quotes as plain characters.

    Read as markup, a plain quote either breaks the syntax or swallows whole rows.
    """
    try:
        cells = chain.from_iterable(row for _, row in _cells(path, encoding, separator, True))
        return not any(separator in cell and "\n" in cell for cell in cells)
    except _BrokenQuotes:
        return False


def read_sheet(path: Path, name: str | None) -> tuple[Iterator[Row], str]:
    """The rows of a workbook's named or first sheet, and a sentence on its other sheets."""
    import openpyxl

    with naming_faults(path, zipfile.BadZipFile, KeyError), path.open("rb") as raw:
        titles = [each.title for each in openpyxl.load_workbook(raw, read_only=True).worksheets]
    title = titles[0] if name is None else name
    others = f"Its sheets are: {listing(titles)}. Choose one with --sheet."
    if title not in titles:
        raise InputError(f'{path} has no sheet "{title}". {others}')
    if name is None and len(titles) > 1:
        logger.warning('%s: reading only its first sheet, "%s". %s', path, title, others)

    def lines() -> Lines:
        with naming_faults(path, zipfile.BadZipFile, KeyError), path.open("rb") as raw:
            sheet = openpyxl.load_workbook(raw, read_only=True, data_only=True)[title]
            sheet.reset_dimensions()  # Some programs record a wrong size.
            yield from enumerate((list(row) or [None] for row in sheet.values), start=1)

    return _under_header(path, lines), f" {others}" * (len(titles) > 1)


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _under_header(path: Path, read: Callable[[], Lines]) -> Iterator[Row]:
    """Turn numbered lists of cells, the first of them the header, into rows.

    A blank row between two others is kept, so that rows never shift. An empty line is such a row
    only in a file of one column.
    """
    lines = read()
    header_line, header = next(
        ((n, row) for n, row in lines if not all(map(_is_blank, row))), (0, [])
    )
    names = ["" if _is_blank(cell) else str(cell).strip() for cell in header]
    named = max((index for index, name in enumerate(names, start=1) if name), default=0)
    width = named if named == len(names) else _used_width(path, read(), header_line, named)
    names = [name or f"column {index}" for index, name in enumerate(names[:width], start=1)]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f'{path} has more than one column named "{repeated[0]}". Rename one.')
    blank_rows = 0
    for number, cells in lines:
        if all(map(_is_blank, cells)):
            blank_rows += len(cells) > 1 or cells == [None] or len(names) == 1
            continue
        if not all(map(_is_blank, cells[len(names) :])):
            raise InputError(
                f"{path}, line {number}, has more cells than the {len(names)} that line "
                f"{header_line} names ({listing(names, 4)}). The first line must be the header, "
                "with no title above it, and a text that holds the separator must be in double "
                "quotes."
            )
        yield from (dict.fromkeys(names) for _ in range(blank_rows))
        yield dict(zip(names, chain(cells, repeat(None)), strict=False))
        blank_rows = 0


def _used_width(path: Path, lines: Lines, header_line: int, named: int) -> int:
    """How many columns to read, where the header ends in cells that have no name."""
    rows, spilling, first, width = 0, 0, 0, named
    for number, cells in lines:
        used = max((i for i, cell in enumerate(cells, start=1) if not _is_blank(cell)), default=0)
        rows += number > header_line and used > 0
        if number > header_line and used > named:
            spilling, first, width = spilling + 1, first or number, max(width, used)
    if spilling > rows / 2:  # Then that line is a title, and no header.
        return named
    if spilling:
        logger.warning(
            f"{path}: {spilling:,} of {rows:,} rows spill into columns that have no name, the "
            f"first on line {first}. Those cells are not read as text or labels."
        )
    return width
