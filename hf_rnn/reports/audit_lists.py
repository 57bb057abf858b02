"""How the audit's page orders its long lists of rows, and links to them."""

from collections.abc import Iterable

from ..core.results import Word
from ..results.audit import AuditReport, Confusion, TopWord

# The page shows the text of at most so many rows of top words, a long row counting as several. The
# rest are listed by number.
_SHOWN_ROWS, _ROW_CHARACTERS = 10_000, 400


def listed_words(audit: AuditReport) -> dict[str, list[TopWord]]:
    most = 15 if len(audit.top_words) <= 10 else 6
    return {label: words[:most] for label, words in audit.top_words.items() if words}


def rows_per_word(audit: AuditReport) -> int:
    """The most rows of each word whose texts fit on the page."""
    counts = [len(w.rows) for words in listed_words(audit).values() for w in words]
    rows = [own for words in audit.context.word_rows.values() for own in words.values()]
    size = sum(len(view.text) for own in rows for view in own) / max(sum(map(len, rows)), 1)
    most, room = max(counts, default=0), _SHOWN_ROWS / max(size / _ROW_CHARACTERS, 1)
    while sum(min(count, most) for count in counts) > room and most > 3:
        most = most * 9 // 10
    return most


def pair_anchors(audit: AuditReport) -> dict[tuple[str, str], str]:
    """The id of each confusion's list, by its true and its predicted label."""
    return {(each.true, each.predicted): f"pair-{n}" for n, each in enumerate(audit.confusions)}


def both_directions(audit: AuditReport) -> list[list[Confusion]]:
    """The confusions between each two labels, the commonest pair first."""
    pairs: dict[frozenset[str], list[Confusion]] = {}
    for each in audit.confusions:
        pairs.setdefault(frozenset((each.true, each.predicted)), []).append(each)
    return sorted(pairs.values(), key=lambda own: -sum(each.count for each in own))


def spans(words: Iterable[Word]) -> list[tuple[int, int]]:
    return [(word.start, word.end) for word in words]
