"""Results as the columns that `--out` adds to the rows of its input."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache, partial

from ..core.results import Explanation
from ..files.grids import Row
from ..results.labelling import ScoredText
from .highlights import by_label, sides, signed
from .reasons import Highlight


def with_columns(row: Row, added: Row) -> Row:
    """Where names would clash, the added ones start with `predicted_`."""
    return row | dict(zip(free_names(tuple(row), tuple(added)), added.values(), strict=True))


@lru_cache(16)
def free_names(columns: tuple[str, ...], added: tuple[str, ...]) -> tuple[str, ...]:
    taken = {str(column).casefold() for column in columns}
    while any(name.casefold() in taken for name in added):
        added = tuple(f"predicted_{name}" for name in added)
    return added


def words_cell(parts: Sequence[Highlight | ScoredText], is_flat: bool) -> str | list[Row]:
    if is_flat:
        return "; ".join(f"{part.text} ({signed(part.score, '-')})" for part in parts)
    return [{"text": p.text, "start": p.start, "end": p.end, "score": p.score} for p in parts]


def explanation_columns(result: Explanation, fields: Sequence[str], is_flat: bool) -> Row:
    """A phrase stands among the top words as one entry, and again in `phrases` with its effect."""
    listed = partial(words_cell, is_flat=is_flat)
    above, *below = (side.strongest for side in sides(result))
    phrases = (f"{phrase.text} (effect {signed(phrase.effect, '-')})" for phrase in result.phrases)
    columns: Row = {
        **{field: getattr(result, field) for field in fields if field != "scores"},
        "target": result.target,
        "against": result.against,
        "evidence": result.evidence
        and (result.evidence.text if is_flat else asdict(result.evidence)),
        "words_for": listed(above),
        "words_against": listed(below[0] if below else []),
        "phrases": "; ".join(phrases) if is_flat else list(map(asdict, result.phrases)),
        "truncated": result.truncated,
        "familiarity": result.familiarity,
    }
    if result.per_label is not None:
        applying = (each for each in by_label(result) if each.target in result.labels)
        words = {each.target: listed(sides(each)[0].strongest) for each in applying}
        flat = " | ".join(f"{label}: {own}" for label, own in words.items())
        found = {
            label: own.evidence.text for label, own in result.per_label.items() if own.evidence
        }
        passages = " | ".join(f"{label}: {text}" for label, text in found.items())
        columns |= {
            "words_by_label": flat if is_flat else words,
            "evidence_by_label": passages if is_flat else found,
        }
    return columns
