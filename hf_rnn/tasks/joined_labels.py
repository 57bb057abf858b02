"""Several labels in one string, joined by a separator."""

import re
from collections import Counter
from collections.abc import Collection, Container, Iterable
from itertools import pairwise

from ..core.normalization import clean_label

SEPARATORS = {",": "commas", ";": "semicolons", "|": "bars", "#": "#", "\n": "line breaks"}
# These occur inside many names, so they count only if splitting at them leaves fewer labels.
WEAK_SEPARATORS = {"/": "slashes", "+": "plus signs", " ": "spaces"}


def split(cell: str, separators: Iterable[str], whole: Container[str] = ()) -> list[str]:
    """The labels in a cell. Those that are known to be `whole` are not split further."""
    parts = [cell]
    for separator in separators:
        parts = [
            clean_label(piece)
            for part in parts
            for piece in ([part] if part in whole else _outside_brackets(part, separator))
        ]
    return [part for part in parts if part]


def _outside_brackets(cell: str, separator: str) -> list[str]:
    """So that an option of a form, such as "Quality (build, finish)", stays whole."""
    masked = re.sub(r"\([^()]*\)", lambda match: "_" * len(match[0]), cell)
    ends = [-1, *(place for place, mark in enumerate(masked) if mark == separator), len(cell)]
    return [cell[start + 1 : end] for start, end in pairwise(ends)]


def likeliest_separator(cells: Collection[str], candidates: Iterable[str]) -> str | None:
    """Of the separators whose parts come back in other cells, that which leaves fewest labels.

    So "Food, drink" stays whole, unless "Food" or "drink" also occurs without the other.
    """
    label_counts = {}
    for separator in candidates:
        split_cells = [set(split(cell, separator)) for cell in cells]
        uses = Counter(part for parts in split_cells for part in parts)
        recurs = any(uses[part] > 1 for parts in split_cells if len(parts) > 1 for part in parts)
        if recurs and (separator in SEPARATORS or len(uses) < len(cells)):
            label_counts[separator] = len(uses)
    return min(label_counts, key=label_counts.__getitem__, default=None)


def separators_of(cells: Collection[str], known: Collection[str]) -> list[str]:
    """The separators in some distinct cells that are said to hold several labels.

    Args:
        known: The model's labels, if there is a model already.
    """
    every = {*cells, *known}
    first = (
        likeliest_separator(every, SEPARATORS)
        or likeliest_separator(every, WEAK_SEPARATORS)
        or next((mark for mark in ",;|" if any(mark in cell for cell in cells)), None)
    )
    if first is None:
        return []
    labels = {part for cell in cells for part in split(cell, first, known)} | set(known)

    def joins_labels(mark: str) -> bool:
        """Whether some part is itself two labels, as in a file that mixes two separators."""
        return any(len(parts := split(each, mark)) > 1 and labels >= set(parts) for each in labels)

    return [first, *filter(joins_labels, SEPARATORS)]
