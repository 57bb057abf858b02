"""The one rule for what a label cell holds, whichever program wrote it."""

import ast
import json
import re
from collections.abc import Container, Mapping, Sequence
from numbers import Real
from typing import Any

from ..core.errors import InputError, listing
from ..core.normalization import clean_label
from ..files.columns import cell_text
from ..files.grids import Row
from ..files.nested import Disputed
from ..files.tables import Table
from .examples import Probabilities
from .numbers import number_in

FLAGS = dict.fromkeys(["1", "true", "yes", "y", "x"], True) | dict.fromkeys(
    ["0", "false", "no", "n", ""], False
)

# How databases and spreadsheets write an empty cell. "NA" and "None" can be real labels.
_MISSING = frozenset(["nan", "null", "n/a", "#n/a", "<na>", "\\n"])
_LONGEST_CELL = 100_000
# A language model may put a label in quotes, or mark it up as Markdown.
_WRAPPED = re.compile(r"""(\*{1,3}|`+|["'])((?:(?!\1).)+)\1(\.?)|“([^”]+)”""")

_QUOTED = r"""(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")"""
_ITEM = re.compile(rf"{_QUOTED}|-?\d+(?:\.\d*)?(?![\d.])|[Tt]rue|[Ff]alse")
_LIST = re.compile(rf"[\[({{](?:[\s,]*+(?:{_ITEM.pattern}))*+[\s,]*+[\])}}]")
# NumPy 2 prints `np.str_('a')` for 'a', and `array([1, 0])` for its list.
_SCALAR = re.compile(rf"\bnp\.\w+\(({_ITEM.pattern})\)")
_ARRAY = re.compile(r"(?:array|tensor)\((\[.*\])(?:,\s*dtype=\S+)?\)", re.DOTALL)
_OBJECT = re.compile(rf"\[?\s*\{{\s*{_QUOTED}\s*:")


def label_cell(
    table: Table, value: Any, column: str, known: Container[str]
) -> str | tuple[str, ...] | Probabilities:
    """The labels of a list, or the probabilities of an object, also where one is written out; or
    else the cell's text, which is "" if it has none.

    Args:
        known: The model's labels, which are taken as they stand.
    """
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Disputed):
        raise InputError(f"{table.name} has no one label, since {value}.")
    if isinstance(value, str) and value not in known:
        value = _parsed(value.strip())
    if isinstance(value, Mapping):
        values = list(value.values())
        if len(values) != 1 or not isinstance(values[0], list):
            return _probabilities(value, table, column)
        value = values[0]  # Label Studio's `{"choices": [...]}`.
    if isinstance(value, (list, tuple, set, frozenset)):
        return tuple(clean_label(cell_text(table, item, column)) for item in value)
    return cell_text(table, value, column).strip()


def unwrapped(label: str) -> str:
    while match := _WRAPPED.fullmatch(label):
        label = (match[2] or match[4]).strip()
    return label


def _parsed(cell: str) -> Any:
    cell = unwrapped(cell) if len(cell) <= _LONGEST_CELL else cell
    if cell.lower() in _MISSING:
        return ""
    if len(cell) > _LONGEST_CELL or not cell.endswith(("]", ")", "}")):
        return cell
    plain = _SCALAR.sub(r"\1", array[1] if (array := _ARRAY.fullmatch(cell)) else cell)
    try:
        if _LIST.fullmatch(plain) and not re.fullmatch(r"\(\d+\)", plain):
            return [_unquoted(item) for item in _ITEM.findall(plain)]
        if _OBJECT.match(plain):
            return (json.loads if plain.lstrip("[{ ")[0] == '"' else ast.literal_eval)(plain)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass
    return cell


def _unquoted(item: str) -> str:
    if item[0] not in "'\"":
        return item.removesuffix(".")
    # JSON escapes slashes, and writes an emoji as two surrogates.
    text = ast.literal_eval(item.replace(r"\/", "/"))
    return text.encode("utf-16", "surrogatepass").decode("utf-16")


def _probabilities(cell: Mapping[Any, Any], table: Table, column: str) -> Probabilities:
    """Parquet gives every row all keys, with a null for each that the row did not have."""
    given = {clean_label(label): value for label, value in cell.items() if value is not None}
    is_answer = {"label", "score"} <= given.keys()
    if is_answer or not all(map(is_probability, given.values())):
        raise InputError(
            f'Column "{column}" of {table.name} holds objects, such as {listing([cell])}, whose '
            "labels cannot be told. In each cell, write a label, a list of labels, or each "
            "label's probability from 0 to 1."
        )
    return {label: float(value) for label, value in given.items()}


def is_probability(value: object) -> bool:
    return isinstance(value, Real) and 0 <= float(value) <= 1


def probabilities_in(table: Table, row: Row, columns: Sequence[str]) -> Probabilities:
    """Of a row in which each label has a column."""
    found = {}
    for column in columns:
        cell = clean_label(label_cell(table, row[column], column, ()))
        number = number_in(cell.replace(",", "."))
        number = number / 100 if number and cell.endswith("%") else number
        if (value := FLAGS.get(cell.lower(), number)) is None or not 0 <= value <= 1:
            raise InputError(
                f'Column "{column}" of {table.name} holds "{listing([cell])}". Where each label '
                "has a column, its cells must be 0 or 1, or a probability between them."
            )
        found[str(column)] = float(value)
    return found
