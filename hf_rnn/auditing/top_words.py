"""Which words a model leans on, and whether one of them looks like a shortcut."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..explainers.running import explain_every_label, explain_texts
from ..metrics.lexicon_mass import lexicon_mass
from ..predictors.protocol import Predictor
from ..results.audit import Shortcut, TopWord
from ..runtime.texts import SplitText
from .audited import AuditedText

TOP_WORDS, SNIPPETS = 15, 3
# A word's mean score is shrunk towards zero by this many imaginary uses, so that a rare word with
# one high score does not reach the top of the list.
_PRIOR_COUNT = 5
_SNIPPET_SIDE = 70
# A shortcut occurs this often, and scores this many times as high as any other word.
_SHORTCUT_COUNT, _SHORTCUT_LEAD = 5, 2.0


class Use(NamedTuple):
    """One occurrence of a word: the text, the word's place in it, and its score."""

    audited: AuditedText
    place: int
    score: float


Uses = Mapping[str, Mapping[str, list[Use]]]


def word_uses(
    predictor: Predictor, texts: Sequence[AuditedText], scores: Sequence[Sequence[float]]
) -> Uses:
    """Label → word → its uses in the texts that were given that label.

    Args:
        scores: The default method's, for the most probable label of the first so many texts.
    """
    by_label = [{each.predicted: row} for each, row in zip(texts, scores, strict=False)]
    if predictor.labels.is_multi_label:
        results = explain_every_label(predictor, [each.text for each in texts[: len(scores)]])
        by_label = [{k: v.scores for k, v in (r.per_label or {}).items()} for r in results]
    uses: Any = defaultdict(lambda: defaultdict(list))
    for each, rows in zip(texts, by_label, strict=False):
        for label, row in rows.items():
            for place, (word, score) in enumerate(zip(each.text.words, row, strict=True)):
                uses[label][predictor.reader.form(word)].append(Use(each, place, score))
    return uses


def top_words(
    uses: Uses, labels: Sequence[str]
) -> tuple[dict[str, list[TopWord]], dict[str, dict[str, list[dict[str, Any]]]]]:
    """For each label, the repeated words with the highest mean score, and some texts of each."""
    ranked = {}
    for label in labels:
        words = (
            TopWord(word, sum(use.score for use in own) / (len(own) + _PRIOR_COUNT), len(own))
            for word, own in uses[label].items()
        )
        repeated = (word for word in words if word.score > 0 and word.count > 1)
        ranked[label] = sorted(repeated, key=lambda word: -word.score)[:TOP_WORDS]
    return ranked, {
        label: {word.text: _snippets(uses[label][word.text]) for word in words}
        for label, words in ranked.items()
    }


def _snippets(uses: Sequence[Use]) -> list[dict[str, Any]]:
    strongest = sorted(uses, key=lambda use: -use.score)
    found = []
    for each, place, _ in list({use.audited.index: use for use in strongest}.values())[:SNIPPETS]:
        text, (start, end) = each.text.text, each.text.spans[place]
        first, last = max(start - _SNIPPET_SIDE, 0), end + _SNIPPET_SIDE
        found.append(
            {
                "row": each.example.row,
                "truth": each.truth,
                "before": "…" * (first > 0) + text[first:start],
                "word": text[start:end],
                "after": text[end:last] + "…" * (last < len(text)),
            }
        )
    return found


def find_shortcut(ranked: Mapping[str, Sequence[TopWord]]) -> Shortcut | None:
    """The one word that stands far above every other word of every label, if there is one."""
    words = [(word, label) for label, own in ranked.items() for word in own]
    words.sort(key=lambda pair: -pair[0].score)
    if len(words) < 2:
        return None
    (word, label), (second, _) = words[:2]
    stands_out = word.count >= _SHORTCUT_COUNT and word.score >= _SHORTCUT_LEAD * second.score
    return Shortcut(word.text, label, word.score / second.score) if stands_out else None


def opinion_mass(
    predictor: Predictor, texts: Sequence[SplitText], polar: dict[str, set[str]]
) -> dict[str, float]:
    """The share of attention on a lexicon's positive words, its negative ones, and the rest."""
    results = explain_texts(predictor, texts, "attention")
    weights = [[word.score for word in each.words] for each in results]
    return lexicon_mass([text.forms for text in texts], weights, **polar)
