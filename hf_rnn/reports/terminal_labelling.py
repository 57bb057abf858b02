"""The rows of `review`, `suggest` and `evaluate --baseline`, for a terminal."""

from ..results.evaluation import Baseline
from ..results.labelling import Answer, ReviewedRow, Suggestion
from .highlights import number, signed
from .safe_text import abridged, one_line

_CHANGED_ROWS = 10


def reviewed(row: ReviewedRow) -> str:
    lines = [
        f"Row {row.row}: {_written(row.label)} → {_written(row.suggested)}  ({row.score:.3f})",
        f"  {abridged(row.text)}",
    ]
    if row.words:
        words = "  ".join(f"{each.text} {signed(each.score, '-')}" for each in row.words)
        lines.append(f"  for the change: {words}")
    return "\n".join(map(one_line, lines))


def suggested(row: Suggestion) -> str:
    """The row, the guess and the text, parted by tabs."""
    return f"{row.row}\t{one_line(_written(row.label))}\t{one_line(abridged(row.text))}"


def comparison(found: Baseline) -> str:
    gap = found.difference
    verdict = "That could be noise." if gap.low <= 0 <= gap.high else "That is beyond noise."
    lines = [
        f"The baseline's {found.measure} is {found.value:.4f}. The model's differs by "
        f"{gap.value:+.4f} (95% interval {gap.low:+.4f} to {gap.high:+.4f}). {verdict}"
    ]
    if found.seen_in_training:
        lines.append(f"The baseline was trained on {found.seen_in_training:,} of the texts.")
    for title, rows in (("Fixed", found.fixed), ("Broken", found.broken)):
        more = f" (the first {_CHANGED_ROWS}; --json has all)" * (len(rows) > _CHANGED_ROWS)
        lines += ["", f"{title}: {len(rows):,}{more}"]
        lines += [
            f"  Row {each.row}, labelled {_written(each.label)}: {_written(each.before)} → "
            f"{_written(each.after)}.  {abridged(each.text)}"
            for each in rows[:_CHANGED_ROWS]
        ]
    return "\n".join(map(one_line, lines))


def _written(answer: Answer) -> str:
    if isinstance(answer, float):
        return number(answer)
    return (", ".join(answer) if isinstance(answer, list) else answer) or "(none)"
