"""The thesis's claims, each as a difference that it expects to be above zero, or to be none."""

from collections.abc import Iterator
from typing import NamedTuple

from measuring.records import with_interval

from . import published
from .chapter4 import BEST
from .estimates import (
    DROP,
    F1,
    FREQUENT,
    INCREASE,
    NEUTRAL,
    Entries,
    Estimate,
    changes,
    gap,
    over_runs,
)

_SCWS = "scws.all"


class Claim(NamedTuple):
    words: str
    ours: Estimate | None
    pairs: int = 1
    expects_none: bool = False

    def verdict(self) -> str:
        if self.ours is None:
            return "not run"
        above, below = self.ours["low"] > 0, self.ours["high"] < 0
        if self.expects_none:
            return "does not hold" if above or below else "holds"
        return "holds" if above else "does not hold" if below else "within noise"


def table(results: Entries) -> Iterator[list[str]]:
    yield ["claim", "our difference", "pairs of runs", "verdict"]
    for claim in (*_chapter3(results), *_chapter4(results), *_chapter5(results)):
        pairs = str(claim.pairs) if claim.ours else "–"
        yield [claim.words, with_interval(claim.ours), pairs, claim.verdict()]


def _paired(words: str, gains: list[float], expects_none: bool = False) -> Claim:
    return Claim(words, over_runs(gains), len(gains), expects_none)


def _chapter3(results: Entries) -> Iterator[Claim]:
    def gains(old: str, new: str, path: str, data: str = "*") -> list[float]:
        return changes(results, f"3/{data}/{{}}/*", old, new, path)

    yield _paired(
        f"Tying deepens the F1 drop under uniform attention (thesis: {published.F1_DROP})",
        gains("base", "l2", DROP),
    )
    yield _paired(
        f"Tying deepens the Brier increase (thesis: {published.BRIER_INCREASE})",
        gains("base", "l2", INCREASE),
    )
    yield _paired("Tying leaves F1 as it is", gains("base", "l2", F1), expects_none=True)
    yield _paired("Tying raises mutual information", gains("base", "l2", FREQUENT))
    yield _paired("Tying deepens the F1 drop more than MLM does", gains("mlm", "l2", DROP))
    yield _paired(
        "On SST, tying moves attention to opinion words", gains("l2", "base", NEUTRAL, "sst-binary")
    )
    yield _paired(
        "An untied plain RNN has a deeper F1 drop than an LSTM",
        changes(results, "3/sst-binary/base/{}-?/0", "lstm", "rnn", DROP),
    )


def _chapter4(results: Entries) -> Iterator[Claim]:
    best = f"4/senses/{BEST}/ksvd"
    yield _paired(
        "A k-SVD start raises SCWS",
        # The same ρ as `_SCWS`, but 0 for a collapsed inventory, which has no interval.
        changes(results, "4/senses/*/{}", "uniform", "ksvd", "validation.scws"),
    )
    yield Claim(
        "Two Gumbel heads beat one on SCWS", gap(results, "4/senses/gumbel/ksvd", best, _SCWS)
    )
    yield Claim(
        "A Transformer encoder does as well as a GRU",
        gap(results, best, f"4/senses/{BEST}/transformer", _SCWS),
        expects_none=True,
    )
    downstream = "4/downstream/sst-binary"
    yield Claim(
        "On SST, static vectors beat two-head senses",
        gap(results, f"{downstream}/{BEST}", f"{downstream}/static", "accuracy"),
    )


def _chapter5(results: Entries) -> Iterator[Claim]:
    parts = {
        "ngrams": "Character n-grams help IRAM",
        "query": "The query layer helps",
        "tuning": "Tuning the word vectors helps",
        "vanilla": "The three together help",
    }
    for name, words in parts.items():
        yield _paired(words, changes(results, "5/{}/*", name, "full", "accuracy"))
    yield Claim("Three steps beat one", gap(results, "5/steps-1/0", "5/full/0", "accuracy"))
    yield Claim("The penalty keeps the steps apart", results.get("5/overlap", {}).get("fall"))
