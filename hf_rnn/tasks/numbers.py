"""Reading a column of numbers. All of its cells have one decimal mark."""

import re
from collections.abc import Sequence
from typing import Any

from ..core.errors import InputError, listing

_LARGEST = 1e30  # A model computes in single precision.
_CURRENCY = re.compile(r"^([+-]?)[$€£¥]\s*|\s*[$€£¥]$")
_SPACES = r"[ \u00a0\u202f'’]"


def number_in(cell: str, mark: str = ".") -> float | None:
    """With that decimal mark, and perhaps grouped thousands, a currency's sign or a percent."""
    plain = _CURRENCY.sub(r"\1", cell.strip().replace("\u2212", "-")).removesuffix("%").rstrip()
    group = rf"(?:{_SPACES}|\{',' if mark == '.' else '.'})"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+)"
    if not re.fullmatch(rf"[+-]?(?:{whole}(?:\{mark}\d*)?|\{mark}\d+)(?:[eE][+-]?\d+)?", plain):
        return None
    value = float(re.sub(group, "", plain).replace(mark, "."))
    return value if abs(value) < _LARGEST else None


def numbers_in(cells: Sequence[Any], rows: Sequence[int], name: str, column: str) -> list[float]:
    """The cells' numbers. `rows` has their places in the table `name`, for a message."""

    def read(mark: str) -> dict[Any, float | None]:
        """A cell that is a number already has no mark to doubt."""
        return {c: number_in(str(c), mark if isinstance(c, str) else ".") for c in set(cells)}

    def refusal(cell: Any, fault: str) -> InputError:
        place = f'{name}, row {rows[cells.index(cell)]}: "{listing([cell])}" in column "{column}"'
        return InputError(f"{place} {fault}. Write each number like 1234.5.")

    with_point, with_comma = read("."), read(",")
    for cell in cells:
        if with_point[cell] is None and with_comma[cell] is None:
            raise refusal(cell, "is not plainly a number")
    fitting = [each for each in (with_point, with_comma) if None not in each.values()]
    if not fitting:
        cell = next(cell for cell in cells if with_point[cell] is None)
        raise refusal(cell, "has a decimal comma, and other cells have a decimal point")
    doubtful = [cell for cell in cells if fitting[0][cell] != fitting[-1][cell]]
    # Such as 0.250 and 1.125, among numbers that are all small, is how programs write decimals.
    is_large = any(
        abs(value or 0) >= 100 for c, value in with_point.items() if with_comma[c] == value
    )
    if doubtful and ("," in doubtful[0] or _CURRENCY.search(doubtful[0].strip()) or is_large):
        raise refusal(doubtful[0], "could have either decimals or thousands")
    return [fitting[0][cell] or 0.0 for cell in cells]
