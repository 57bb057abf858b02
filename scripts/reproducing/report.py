"""The tables of docs/thesis.md. A dash stands for a figure that does not exist."""

from collections.abc import Iterator

from measuring.records import publish, share, with_interval

from . import claims, plots, published
from .chapter3 import CELLS, DELTAS, DEPTHS, ON_ALL_DATA, SWEPT, TITLES, VARIANTS, key
from .chapter4 import BEST, CHANGES, COPYING_FIGURES, ON_ALL_TEXT, SELECTORS, STARTS, VQ_CHANGES
from .chapter5 import STEPS
from .estimates import (
    DROP,
    F1,
    FREQUENT,
    INCREASE,
    NEUTRAL,
    Entries,
    field,
    mean,
    over_runs,
    values,
)

Rows = Iterator[list[str]]
_MEASURES = {
    "macro-F1": F1,
    "F1 drop": DROP,
    "Brier increase": INCREASE,
    "mutual information": FREQUENT,
}


def report(results: Entries) -> None:
    publish("thesis.md", "claims", claims.table(results))
    tables = (_variants, _networks, _subsets, _lexicon, _delta, _similarity)
    for table in (
        *tables,
        _similarity,
        _copying,
        _downstream,
        _all_text,
        _iram,
        _ablations,
        _steps,
    ):
        publish("thesis.md", table.__name__.lstrip("_"), table(results))
    publish("starters.md", "iram", _our_iram(results))
    publish("starters.md", "scws", _scws(results))
    publish("starters.md", "meanings", _meanings(results))
    publish("starters.md", "homonyms", _homonyms(results))
    plots.draw(results)


def _seeds(results: Entries, pattern: str, path: str) -> str:
    """The mean over seeds, with an interval if there are several."""
    estimate = over_runs(values(results, pattern, path))
    return with_interval(estimate) if estimate else share(mean(results, pattern, path))


def _texts(results: Entries, name: str, path: str = "accuracy") -> str:
    return with_interval(field(results[name], path) if name in results else None)


def _side_by_side(results: Entries, names: list[str]) -> Iterator[str]:
    for path in _MEASURES.values():
        yield " / ".join(share(mean(results, name, path)) for name in names)


def _variants(results: Entries) -> Rows:
    yield ["variant", "seeds", *_MEASURES]
    for variant in VARIANTS:
        pattern = f"3/sst-binary/{variant}/lstm-1/*"
        figures = (_seeds(results, pattern, path) for path in _MEASURES.values())
        yield [variant, str(len(values(results, pattern, F1))), *figures]


def _networks(results: Entries) -> Rows:
    yield ["cell, layers", *_MEASURES]
    for cell in CELLS:
        for depth in DEPTHS:
            names = [key("sst-binary", variant, cell, depth) for variant in ("base", "l2")]
            yield [f"{cell.upper()}, {depth}", *_side_by_side(results, names)]


def _subsets(results: Entries) -> Rows:
    yield ["data", "Jain and Wallace's base", *_MEASURES]
    for data, theirs in published.JAIN_WALLACE.items():
        names = [key(data, variant) for variant in ON_ALL_DATA]
        yield [TITLES[data], share(theirs), *_side_by_side(results, names)]


def _lexicon(results: Entries) -> Rows:
    def row(title: str, data: str, variant: str, runs: str) -> list[str]:
        pattern, masses = f"3/{data}/{variant}/{runs}", published.TABLE_3_4[data][variant]
        theirs = " / ".join(share(mass / sum(masses)) for mass in masses[:2])
        sides = [mean(results, pattern, f"lexicon.{side}") for side in ("positive", "negative")]
        together = [1 - other for other in values(results, pattern, NEUTRAL)]
        spread = over_runs(together)
        total = with_interval(spread) if spread else share(next(iter(together), None))
        return [title, variant, theirs, " / ".join(map(share, sides)), total]

    yield ["data, networks", "variant", "thesis: positive / negative", "ours", "ours, together"]
    for variant in ("base", "l2"):
        yield row("SST, all nine", "sst-binary", variant, "*/0")
    for data, variants in published.TABLE_3_4.items():
        for variant in variants:
            yield row(f"{TITLES[data]}, one LSTM layer", data, variant, "lstm-1/*")


def _delta(results: Entries) -> Rows:
    methods = ("attention", "contribution", "integrated_gradients")
    yield ["data", "δ", "accuracy", *(f"`{method}`" for method in methods)]
    for data in SWEPT:
        for delta in DELTAS:
            figures = (
                _texts(results, f"3/delta/{data}/{delta}", x) for x in ("accuracy", *methods)
            )
            yield [TITLES[data], str(delta), *figures]


def _similarity(results: Entries) -> Rows:
    yield ["selector", "start, or change", "thesis", "ours", "reconstruction", "senses in use"]
    for selector in SELECTORS:
        for start in (*STARTS, *{BEST: CHANGES, "vqvae": VQ_CHANGES}.get(selector, {})):
            name, theirs = f"4/senses/{selector}/{start}", published.TABLE_4_3[selector].get(start)
            held_out = (
                share(mean(results, name, f"validation.{x}")) for x in ("accuracy", "senses_in_use")
            )
            collapsed = name in results and results[name]["scws"]["all"] is None
            ours = "collapsed" if collapsed else _texts(results, name, "scws.all")
            yield [f"`{selector}`", start, share(theirs), ours, *held_out]


def _our_iram(results: Entries) -> Rows:
    yield ["data", "thesis", "`iram`", "each seed"]
    for name, title, theirs in (
        ("sst2", "SST-2", 0.901),
        ("sst5", "SST-5", 0.537),
        ("sst5-from", "SST-5, `--from sentiment-iram`", 0.537),
        ("imdb", "IMDb", 0.912),
    ):
        if found := [v["accuracy"]["value"] for k, v in results.items() if f"5/ours/{name}/" in k]:
            yield [
                title,
                share(theirs),
                share(sum(found) / len(found)),
                ", ".join(map(share, found)),
            ]


def _scws(results: Entries) -> Rows:
    yield ["Spearman's ρ on SCWS", "all pairs", "different words", "the same word"]
    for title, name, part in (
        ("the starter's senses", "4/starter", "scws"),
        ("the same, on the three quarters that chose no setting", "4/starter", "scws_rest"),
        ("a word's own senses, without the detail", "4/starter", "own.scws"),
        ("its vectors for the words alone", "4/starter", "scws_static"),
        ("`en_core_web_lg`, half-whitened", "4/baselines", "static"),
        ("plain k-SVD of those, 5 of 2,000 atoms", "4/baselines", "ksvd"),
    ):
        kinds = ("all", "different_words", "same_word")
        yield [title, *(_texts(results, name, f"{part}.{kind}") for kind in kinds)]


def _meanings(results: Entries) -> Rows:
    yield ["accuracy", "the whole mix", "a word's own senses"]
    for title, path in (
        ("CoarseWSD, test rows", "coarse_wsd"),
        ("WiC, development set", "wic.development"),
        ("WiC, that and the second half of the training pairs", "wic.accuracy"),
        ("the same with shuffled contexts", "wic.shuffled"),
    ):
        yield [title, *(_texts(results, "4/starter", part + path) for part in ("", "own."))]


def _homonyms(results: Entries) -> Rows:
    yield ["pairs of sentences", "in which the strongest sense differs"]
    for title, path, pairs in (
        ("two meanings of a word, written before training", "homonyms", 30),
        ("two meanings of other words, which helped to choose settings", "other_meaning", 40),
        ("one meaning of those words, where it should not differ", "same_meaning", 40),
    ):
        yield [title, f"{results.get('4/starter', {}).get(path, '–')} of {pairs}"]


def _all_text(results: Entries) -> Rows:
    def cell(name: str, path: str) -> str:
        collapsed = name in results and field(results[name], path) is None
        return "collapsed" if collapsed else _texts(results, name, path)

    yield ["figure", "thesis", "a tenth of the text", "all of it"]
    for name, (selector, changes) in ON_ALL_TEXT.items():
        start = changes.get("start", "ksvd")
        row = start + "-standardized" * ("standardize_energies" in changes)
        ours = (cell(n, "scws.all") for n in (f"4/senses/{selector}/{row}", f"4/all-text/{name}"))
        yield [f"SCWS, `{selector}`, {row}", share(published.TABLE_4_3[selector][start]), *ours]
    ours = (cell(n, "accuracy") for n in ("4/downstream/sst-binary/vqvae", "4/all-text/downstream"))
    yield ["SST, a classifier on `vqvae`", share(published.TABLE_4_4["vqvae"][0]), *ours]


def _copying(results: Entries) -> Rows:
    yield ["decoder", "given", "loss", "reconstruction", "without copying"]
    for entry, decoder in (("4/copying", "pointer"), ("4/copying-generator", "pointer-generator")):
        for given, title in (("own", "its encoder's senses"), ("random", "random senses")):
            found = results.get(entry, {})
            yield [decoder, title, *(with_interval(found.get(given + x)) for x in COPYING_FIGURES)]


def _downstream(results: Entries) -> Rows:
    yield ["input", "SST: thesis", "ours", "IMDb: thesis", "ours"]
    for name in (*published.TABLE_4_4, "starter"):
        row = [name]
        both = published.TABLE_4_4.get(name, (None, None))
        for data, theirs in zip(("sst-binary", "imdb-short"), both, strict=True):
            row += [share(theirs), _texts(results, f"4/downstream/{data}/{name}")]
        yield row


def _iram(results: Entries) -> Rows:
    yield ["data", "thesis", "`thesis-ch5`, reduced"]
    for title, (name, theirs) in zip(
        ("SST-2", "SST-5", "IMDb"), published.TABLE_5_2.items(), strict=True
    ):
        yield [title, share(theirs), _texts(results, f"5/{name}/0")]


def _ablations(results: Entries) -> Rows:
    yield ["without", "thesis", "ours"]
    titles = ("nothing", "n-grams", "the query layer", "tuned word vectors", "all three")
    for title, (name, theirs) in zip(titles, published.TABLE_5_3.items(), strict=True):
        yield [title, share(theirs), _seeds(results, f"5/{name}/*", "accuracy")]


def _steps(results: Entries) -> Rows:
    names = {f"T = {steps}": "full" if steps == 3 else f"steps-{steps}" for steps in STEPS}
    overlaps = {"full": "penalised", "no-overlap": "free"}
    yield ["setting", "accuracy", "overlap"]
    for title, name in (names | {"T = 3, γ = 0": "no-overlap"}).items():
        overlap = _texts(results, "5/overlap", overlaps[name]) if name in overlaps else ""
        yield [title, _texts(results, f"5/{name}/0"), overlap]
