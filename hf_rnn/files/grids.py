"""Files that are a grid of cells under a header: CSV, TSV and Excel."""

import csv
import logging
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

from ..core.errors import InputError, listing
from .headers import HEADER_LINES, best_header, best_separator, is_blank
from .text import MAX_CELL_CHARACTERS, naming_faults, open_text

logger = logging.getLogger(__name__)

Row = dict[str, Any]
Lines = Iterator[tuple[int, list[Any]]]

# What a spreadsheet would run, after any quote marks that were put before it to prevent that.
FORMULA = re.compile(r"'*\s*[=+\-@]")


def read_delimited(path: Path, encoding: str, names: Collection[str]) -> Iterator[Row]:
    """`names` are those that the wanted columns may have."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    with open_text(path, encoding) as file:
        first = list(islice(file, HEADER_LINES))
    usual = "\t,;|" if ".tsv" in path.name.lower() else ",;\t|"
    separator, header = best_separator(first, usual, names)
    above = -header.height
    # People who type a table put spaces after its separators. Elsewhere they belong to the cell.
    unquoted = re.sub(r'"[^"]*"', '"', "".join(first[above:]))
    mark = re.escape(separator)
    is_spaced = bool(re.search(rf'\A[^\n]*{mark} |{mark} +"', unquoted))
    cells = partial(_cells, path, encoding, separator, above, is_spaced)
    quoted = separator != "\t" or _quotes_are_markup(cells(True))
    yield from _under_header(path, partial(cells, quoted))


def _cells(
    path: Path, encoding: str, separator: str, above: int, is_spaced: bool, quoted: bool
) -> Lines:
    """The rows from the header on, which has `above` lines over it."""
    with open_text(path, encoding) as file:
        quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
        lines = (line.replace("\r", " ") for line in islice(file, above, None))
        reader = csv.reader(
            lines, delimiter=separator, quoting=quoting, strict=True, skipinitialspace=is_spaced
        )
        start = above + 1
        try:
            for cells in reader:
                yield start, [c[1:] if c[:1] == "'" and FORMULA.match(c) else c for c in cells]
                start = above + reader.line_num + 1
        except csv.Error as error:
            if "field limit" in str(error):
                raise InputError(
                    f"{path}, line {start}, starts a cell of over {MAX_CELL_CHARACTERS:,} "
                    "characters, which is the limit. Shorten it, or close its double quote."
                ) from error
            raise _BrokenQuotes(
                f"{path}, line {start}, has a stray double quote. Put the whole text in double "
                'quotes, and write each quote inside it twice ("").'
            ) from error


class _BrokenQuotes(InputError):
    pass


def _quotes_are_markup(quoted: Lines) -> bool:
    """Spreadsheets quote the cells of a TSV file; scripts write quotes as plain characters.

    Read as markup, a plain quote either breaks the syntax or swallows whole rows.
    """
    try:
        cells = chain.from_iterable(row for _, row in quoted)
        return not any("\t" in cell and "\n" in cell for cell in cells)
    except _BrokenQuotes:
        return False


def read_sheet(path: Path, name: str | None, names: Collection[str]) -> tuple[Iterator[Row], str]:
    """The rows of a workbook's named or first sheet, and a sentence on its other sheets."""
    import openpyxl
    from openpyxl.utils.escape import unescape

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
            for number, row in enumerate(sheet.values, start=1):
                yield number, [as_typed(cell) for cell in row] or [None]

    def as_typed(cell: Any) -> Any:
        """Excel stores a carriage return as `_x000D_`."""
        return unescape(cell).replace("\r\n", "\n") if isinstance(cell, str) else cell

    above = -best_header([row for _, row in islice(lines(), HEADER_LINES)], names).height
    return _under_header(path, lambda: islice(lines(), above, None)), f" {others}" * (
        len(titles) > 1
    )


def _under_header(path: Path, read: Callable[[], Lines]) -> Iterator[Row]:
    """Turn numbered lists of cells, the first of them the header, into rows.

    A blank row between two others is kept, so that rows never shift. An empty line is such a row
    only in a file of one column.
    """
    lines = read()
    header_line, header = next(lines, (0, []))
    names = ["" if is_blank(cell) else str(cell).strip() for cell in header]
    named = max((index for index, name in enumerate(names, start=1) if name), default=0)
    width = named if named == len(names) else _used_width(path, read(), header_line, named)
    names = [name or f"column {index}" for index, name in enumerate(names[:width], start=1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f'{path} has more than one column named "{repeated[0]}". Rename one.')
    blank_rows = 0
    for number, cells in lines:
        if all(map(is_blank, cells)):
            blank_rows += len(cells) > 1 or cells == [None] or len(names) == 1
            continue
        if not all(map(is_blank, cells[len(names) :])):
            raise InputError(
                f"{path}, line {number}, has more cells than the {len(names)} that line "
                f"{header_line} names ({listing(names, 4)}). A text that holds the separator "
                "must be in double quotes."
            )
        yield from (dict.fromkeys(names) for _ in range(blank_rows))
        yield dict(zip(names, chain(cells, repeat(None)), strict=False))
        blank_rows = 0


def _used_width(path: Path, lines: Lines, header_line: int, named: int) -> int:
    """How many columns to read, where the header ends in cells that have no name."""
    rows, spilling, first, width = 0, 0, 0, named
    for number, cells in lines:
        used = max((i for i, cell in enumerate(cells, start=1) if not is_blank(cell)), default=0)
        rows += number > header_line and used > 0
        if number > header_line and used > named:
            spilling, first, width = spilling + 1, first or number, max(width, used)
    if spilling > rows / 2:  # Then the rows do not fit the header.
        return named
    if spilling:
        logger.warning(
            f"{path}: {spilling:,} of {rows:,} rows spill into columns that have no name, the "
            f"first on line {first}. Those cells are not read as text or labels."
        )
    return width
