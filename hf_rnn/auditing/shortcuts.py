"""Words and runs of words, such as a signature, on which a model rests much of a label.

The words of a signature hide each other, since the rest stay when one is deleted. So the suspects
are found by counting, and each is then deleted whole, and added to texts of the other labels.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..core.placeholders import PLACEHOLDERS
from ..results.audit import RowView, Shortcut, TopWord
from .audited import AuditedText
from .budget import within_budget
from .top_words import WordIndex

_LONGEST, _SUSPECTS, _TOP_WORDS = 24, 5, 4
# A run is a suspect if it is in this share of a label's texts. It grows by a word that follows or
# precedes this share of its uses.
_COMMON, _FIXED = 0.2, 0.9
_LOSS, _LEAD = 0.25, 2.5
# One of many labels may fairly hang on a word, as "change_pin" does on "pin". So the loss must also
# amount to this share of all the texts, and to this many texts.
_SHARE_OF_TEXTS, _FEWEST_TEXTS = 0.04, 4.5
_ADDED_TO = 50
_SENTENCE_MARKS = frozenset(".,!?;:")
_ENDING = re.compile(r"(?<=\w{3})(ing|e[ds]?|s|ness)$")

Run = tuple[str, ...]


class _Use(NamedTuple):
    each: AuditedText
    first: int


def find_shortcuts(
    index: WordIndex, ranked: Mapping[str, Sequence[TopWord]], texts: Sequence[AuditedText]
) -> list[tuple[Shortcut, list[RowView]]]:
    """The strongest first, each with all the audited rows that hold it."""
    found, least = [], max(_SHARE_OF_TEXTS * len(texts), _FEWEST_TEXTS)
    halves = {
        label: (given, [each for each in texts if not each.is_on(label)])
        for label in index.sides.names
        if len(given := [each for each in texts if each.is_on(label)]) >= least
    }
    common = {label: _common_runs(index, *own) for label, own in halves.items()}
    for label, (given, others) in halves.items():
        column, suspects = index.sides.names.index(label), list(common[label])
        rivals = [run for other, runs in common.items() if other != label for run in runs]
        words = {word for run in suspects for word in run}
        suspects += [(top.text,) for top in ranked[label][:_TOP_WORDS] if top.text not in words]
        losses = {run: _loss(index, run, column, given, others, rivals) for run in suspects}
        total = sum(each.support[column] for each in given)
        strong = [run for run in losses if losses[run] >= max(least, _LOSS * total)]
        # A single text's worth is the least that the next word is taken to do.
        usual = max([1, *(losses[run] for run in losses if run not in strong)])
        for run in strong:
            if losses[run] >= _LEAD * usual and not _names_the_label(run, label):
                uses = sorted(_uses(index, run, index.texts(run[0])), key=lambda u: u.each.is_right)
                views = [each.view([_span(each, first, run)]) for each, first in uses]
                share = min(losses[run] / total, 1.0)
                shortcut = Shortcut(_typed(run, views), label, losses[run] / usual, float(share))
                found.append((losses[run], shortcut, views))
    return [(shortcut, views) for _, shortcut, views in sorted(found, key=lambda own: -own[0])]


def _common_runs(
    index: WordIndex, given: Sequence[AuditedText], others: Sequence[AuditedText]
) -> list[Run]:
    """The runs that best tell a label's texts from the others, each as long as it stays the same.
    No two share a word."""
    least = max(_COMMON * len(given), _FEWEST_TEXTS)
    places = [(forms, start) for forms in map(index.forms, given) for start in range(len(forms))]
    counts, size = dict[Run, int](), 0
    while places and (size := size + 1) <= _LONGEST:
        holders = defaultdict(set)
        for forms, start in places:
            holders[tuple(forms[start : start + size])].add(id(forms))
        counts |= {
            r: len(own) for r, own in holders.items() if len(own) >= least and len(r) == size
        }
        places = [
            (forms, start)
            for forms, start in places
            if start + size < len(forms) and tuple(forms[start : start + size]) in counts
        ]
    # The full stop before a signature is the text's own, and some texts lack it.
    counts = {
        run: n
        for run, n in counts.items()
        if run[0] not in _SENTENCE_MARKS or not any(map(str.isalnum, "".join(run)))
    }
    parts = {
        part
        for run, n in counts.items()
        for part in (run[1:], run[:-1])
        if n >= _FIXED * counts.get(part, np.inf)
    }
    rest = {each.index for each in others}

    def lead(run: Run) -> float:
        elsewhere = [each for each in index.texts(run[0]) if each.index in rest]
        share = len(list(_uses(index, run, elsewhere))) / max(len(others), 1)
        return counts[run] / len(given) - 3 * share

    leads = {run: lead(run) for run in counts if run not in parts}
    chosen: list[Run] = []
    for run in sorted(leads, key=lambda run: (-leads[run], -len(run))):
        if leads[run] > 0 and not any(_overlap(run, other) for other in chosen):
            chosen.append(run)
    return chosen[:_SUSPECTS]


def _overlap(run: Run, other: Run) -> bool:
    """Whether half or more of the shorter one's words are in the longer one."""
    return 2 * len(set(run) & set(other)) >= min(len(run), len(other))


def _loss(
    index: WordIndex,
    run: Run,
    column: int,
    given: Sequence[AuditedText],
    others: Sequence[AuditedText],
    rivals: Sequence[Run],
) -> float:
    """How many texts' worth of a label is due to a run.

    Where each label has a shortcut of its own, a text that loses one is still read rightly by its
    other words. So this also asks what the run does to the other labels' texts, once they have
    lost their own suspects, the `rivals`.
    """
    if not (uses := list(_uses(index, run, given))):
        return 0.0
    budget = index.predictor.word_budget // 20
    tried = [uses[place] for place in within_budget((len(u.each.text.forms) for u in uses), budget)]
    without = [_without(index, each, [run]) for each, _ in tried]
    deleting = np.mean([each.support[column] for each, _ in tried]) - _support(
        index, column, without
    )
    (source, first), some = uses[0], others[:_ADDED_TO]
    some = [some[place] for place in within_budget((len(each.text.forms) for each in some), budget)]
    typed, added = source.text.text[slice(*_span(source, first, run))], []
    bare = [_without(index, each, rivals) for each in some]
    longer = index.predictor.split([f"{each.text.text} {typed}" for each in some])
    for each, kept, text in zip(some, bare, longer, strict=True):
        added.append([*kept, *text.forms[len(each.text.forms) :]])
    adding = _support(index, column, added) - _support(index, column, bare)
    return float(max(deleting, adding)) * len(uses)


def _support(index: WordIndex, column: int, texts: Sequence[Sequence[object]]) -> float:
    """The mean support of some texts for a side."""
    if not texts:
        return 0.0
    return float(index.sides.support(index.predictor.logits(texts))[:, column].mean())


def _starts(forms: Sequence[str], run: Run) -> Iterator[int]:
    return (
        i
        for i, form in enumerate(forms)
        if form == run[0] and tuple(forms[i : i + len(run)]) == run
    )


def _uses(index: WordIndex, run: Run, texts: Sequence[AuditedText]) -> Iterator[_Use]:
    """The first in each text that has one."""
    firsts = ((each, next(_starts(index.forms(each), run), None)) for each in texts)
    return (_Use(each, first) for each, first in firsts if first is not None)


def _without(index: WordIndex, each: AuditedText, runs: Sequence[Run]) -> list[object]:
    starts = ((start, len(run)) for run in runs for start in _starts(index.forms(each), run))
    gone = {start + offset for start, size in starts for offset in range(size)}
    return [form for place, form in enumerate(each.text.forms) if place not in gone]


def _span(each: AuditedText, first: int, run: Run) -> tuple[int, int]:
    return each.text.spans[first][0], each.text.spans[first + len(run) - 1][1]


def _typed(run: Run, views: Sequence[RowView]) -> str:
    """One word in its normal form, which may be a placeholder; several as most rows have them."""
    if len(run) == 1:
        return run[0]
    spellings = Counter(" ".join(view.text[slice(*view.marked[0])].split()) for view in views)
    return spellings.most_common(1)[0][0]


def _names_the_label(run: Run, label: str) -> bool:
    """It is no shortcut to find the label `love` by "love", or by "I loved"."""
    stems = {_ENDING.sub("", word) for word in re.findall(r"[^\W\d_]+", label.casefold())}
    content = {_ENDING.sub("", word) for word in run if len(word) > 2 and word not in PLACEHOLDERS}
    return len(run) <= 2 and bool(content) and content <= stems
