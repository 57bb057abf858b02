"""Files that are a grid of cells under a header: CSV, TSV and Excel."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

from ..core.errors import InputError, listing
from .headers import HEADER_LINES, best_header, best_separator, is_blank
from .text import MAX_CELL_CHARACTERS, inner_name, naming_faults, open_text

logger = logging.getLogger(__name__)

Row = dict[str, Any]
Lines = Iterator[tuple[int, list[Any]]]

# What a spreadsheet would run, after any quote marks that were put before it to prevent that.
FORMULA = re.compile(r"'*\s*[=+\-@]")
# A quote inside a cell is doubled; or a plain character; or, as Spark has it, behind a backslash.
_STANDARD: dict[str, Any] = {}
_UNQUOTED: dict[str, Any] = {"quoting": csv.QUOTE_NONE}
_ESCAPED: dict[str, Any] = {"escapechar": "\\", "doublequote": False}


def read_delimited(path: Path, encoding: str, names: Collection[str]) -> Iterator[Row]:
    """`names` are those of the columns that the user asked for."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    with open_text(path, encoding) as file:
        first = list(islice(file, HEADER_LINES))
    usual = "\t,;|" if inner_name(path).endswith(".tsv") else ",;\t|"
    separator, header = best_separator(first, usual, names)
    above = -header.height
    # People who type a table put spaces after its separators. Elsewhere they belong to the cell.
    unquoted = re.sub(r'"[^"]*"', '"', "".join(first[above:]))
    mark = re.escape(separator)
    is_spaced = bool(re.search(rf'\A[^\n]*{mark} |{mark} +"', unquoted))
    cells = partial(_cells, path, encoding, separator, above, is_spaced)
    dialect = _STANDARD
    if separator == "\t" and not _quotes_are_markup(cells(_STANDARD)):
        dialect = _UNQUOTED
    with open_text(path, encoding) as file:
        has_escapes = any('\\"' in line for line in file)
    if has_escapes and not _is_whole(cells(_STANDARD)) and _is_whole(cells(_ESCAPED)):
        dialect = _ESCAPED
    yield from _under_header(path, cells(dialect))


def _cells(
    path: Path, encoding: str, separator: str, above: int, is_spaced: bool, dialect: dict[str, Any]
) -> Lines:
    """The rows from the header on, which has `above` lines over it."""
    with open_text(path, encoding) as file:
        lines = (line.replace("\r", " ") for line in islice(file, above, None))
        reader = csv.reader(
            lines, delimiter=separator, strict=True, skipinitialspace=is_spaced, **dialect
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


def _is_whole(lines: Lines) -> bool:
    """Whether the quotes pair up, and no row is wider than the header."""
    try:
        widths = [len(cells) for _, cells in lines]
    except _BrokenQuotes:
        return False
    return max(widths) == widths[0]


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

    with naming_faults(path, KeyError), path.open("rb") as raw:
        titles = [each.title for each in openpyxl.load_workbook(raw, read_only=True).worksheets]
    title = titles[0] if name is None else name
    others = f"Its sheets are: {listing(titles)}. Choose one with --sheet."
    if title not in titles:
        raise InputError(f'{path} has no sheet "{title}". {others}')
    if name is None and len(titles) > 1:
        logger.warning('%s: reading only its first sheet, "%s". %s', path, title, others)

    def lines() -> Lines:
        with naming_faults(path, KeyError), path.open("rb") as raw:
            sheet = openpyxl.load_workbook(raw, read_only=True, data_only=True)[title]
            sheet.reset_dimensions()  # Some programs record a wrong size.
            for number, row in enumerate(sheet.values, start=1):
                yield number, [as_typed(cell) for cell in row] or [None]

    def as_typed(cell: Any) -> Any:
        """Excel stores a carriage return as `_x000D_`."""
        return unescape(cell).replace("\r\n", "\n") if isinstance(cell, str) else cell

    above = -best_header([row for _, row in islice(lines(), HEADER_LINES)], names).height
    return _under_header(path, islice(lines(), above, None)), f" {others}" * (len(titles) > 1)


def _under_header(path: Path, lines: Lines) -> Iterator[Row]:
    """Turn numbered lists of cells, the first of them the header, into rows.

    A blank row between two others is kept, so that rows never shift. An empty line is such a row
    only in a file of one column.
    """
    header_line, header = next(lines, (0, []))
    names = ["" if is_blank(cell) else str(cell).strip() for cell in header]
    width = max((index for index, name in enumerate(names, start=1) if name), default=0)
    names = _distinct([name or f"column {n}" for n, name in enumerate(names[:width], start=1)])
    blank_rows = 0
    for number, cells in lines:
        if all(map(is_blank, cells)):
            blank_rows += len(cells) > 1 or cells == [None] or len(names) == 1
            continue
        if not all(map(is_blank, cells[len(names) :])):
            raise InputError(
                f"{path}, line {number}, has more cells than the {len(names)} that line "
                f"{header_line} names ({listing(names, 4)}). Put a text that holds the "
                "separator in double quotes, or give the further column a name."
            )
        yield from (dict.fromkeys(names) for _ in range(blank_rows))
        yield dict(zip(names, chain(cells, repeat(None)), strict=False))
        blank_rows = 0


def _distinct(names: list[str]) -> list[str]:
    """Columns of one name are numbered, so that none is taken for the only one."""
    counts, numbers = Counter(names), Counter[str]()
    distinct = []
    for name in names:
        while counts[name] > 1 and (numbered := f"{name} ({numbers[name] + 1})") in counts:
            numbers[name] += 1
        numbers[name] += 1
        distinct.append(numbered if counts[name] > 1 else name)
    return distinct
