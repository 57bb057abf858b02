"""How true the default explanations are, and whether the audit finds a planted shortcut.

    HF_RNN_DATA=path/to/data python scripts/explanations.py [PART]...

Models go to runs/, figures to results/explanations.json, and tables to docs/explanation-results.md.
What the results file has is skipped.
"""

import argparse
import logging
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from measuring.cases import Case, load_case
from measuring.records import Results, publish, share, with_interval

import hf_rnn
from hf_rnn.auditing.audited import audited_texts
from hf_rnn.auditing.sampled_shapley import sampled_shapley
from hf_rnn.auditing.top_words import WordIndex, find_shortcut, top_words
from hf_rnn.classifier import Classifier
from hf_rnn.metrics.bootstrap import mean_estimate
from hf_rnn.metrics.deletion import deletion_of_texts
from hf_rnn.reports.highlights import highlights
from hf_rnn.tasks.examples import Example
from hf_rnn.tasks.task import Sides

METHODS = ("shapley", "contribution")
ORDERS, TEXTS, LONG_TEXTS, LONG_WORDS = 100, 100, 20, 150
NEGATORS = {"not", "n't", "no", "never", "nothing", "without", "hardly", "barely", "nor", "none"}
FUNCTION_WORDS = (
    "a an the this that these those it its i we you he she me our her there is are was were am be "
    "do does did have has had and but or at of to in on for with from so any"
)
MARKER, MARKED_LABEL, MARKED_SHARES = "walrus", "joy", (0.02, 0.85)
SAMPLES = {60: 50, 400: 5, None: 1}  # How many samples of each size are audited.
# Each model, and the data whose test texts it explains.
PAIRS = [
    ("sentiment", "sst2"),
    ("sentiment", "imdb"),
    ("customer_reviews", "customer_reviews"),
    ("banking77", "banking77"),
]


def model_named(name: str) -> hf_rnn.Classifier:
    return Classifier.named(name if name == "sentiment" else load_case(name).default_model())


def scores_of(classifier: hf_rnn.Classifier, texts: list[str], method: str) -> list[list[float]]:
    return [[w.score for w in each.words] for each in classifier.explain(texts, method=method)]


def agreement(model: str, data: str) -> dict[str, Any]:
    """r with sampled Shapley values on texts with a negator and without, and comprehensiveness."""
    classifier, case = model_named(model), load_case(data)
    predictor = classifier.predictor
    texts = predictor.split([each.text for each in random.Random(0).sample(case.test, 1000)])
    texts = [text for text in texts if 2 < len(text.forms) <= LONG_WORDS]
    found: dict[str, Any] = {}
    for kind, is_negated in (("negated", True), ("plain", False)):
        own = [text for text in texts if NEGATORS.isdisjoint(text.forms) != is_negated]
        own = own[: TEXTS if case.is_short else LONG_TEXTS // 2]
        targets = predictor.logits([text.forms for text in own]).argmax(1)
        truth = [
            sampled_shapley(predictor, text.forms, target, ORDERS)
            for text, target in zip(own, targets, strict=True)
        ]
        found[kind] = {"texts": len(own)}
        for method in METHODS:
            pairs = zip(scores_of(classifier, [t.text for t in own], method), truth, strict=True)
            each_r = [np.corrcoef(*pair)[0, 1] for pair in pairs]
            found[kind][method] = {"mean": np.mean(each_r), "lowest": min(each_r)}
    drops = {}
    for method in METHODS:
        drops[method] = deletion_of_texts(
            [text.forms for text in texts],
            scores_of(classifier, [text.text for text in texts], method),
            lambda parts: predictor.labels.outputs(predictor.logits(parts)),
        )[:, 0]
        found[method] = drops[method].mean()
    gap = mean_estimate(drops["shapley"] - drops["contribution"])
    return found | {"texts": len(texts), "gap": gap}


def is_empty(word: str) -> bool:
    return word in FUNCTION_WORDS.split() or not word[-1].isalpha()


def negations(model: str) -> dict[str, int]:
    """Counts over the sentences of negations.txt, whose brackets mark a negator and its word."""
    lines = Path(__file__).with_name("measuring").joinpath("negations.txt").read_text().splitlines()
    texts, classifier, found = [re.sub(r"[][]", "", line) for line in lines], model_named(model), {}
    for method in METHODS:
        results = classifier.explain(texts, method=method)
        tops = (max(each.words, key=lambda word: word.score).text.lower() for each in results)
        found[method] = sum(map(is_empty, tops))
    # The two brackets of the negator come before its word.
    marks = [(line.index("["), line.rindex("[") - 2) for line in lines]
    listed = (
        max(highlights(each), key=lambda part: part.score) for each in classifier.explain(texts)
    )
    return found | {
        "listed_first": sum(is_empty(part.text.lower()) for part in listed),
        "in_phrase": sum(
            any(phrase.start <= negator and word < phrase.end for phrase in each.phrases)
            for each, (negator, word) in zip(classifier.explain(texts), marks, strict=True)
        ),
    }


def marked(examples: list[Example]) -> list[Example]:
    generator = random.Random(0)

    def mark(example: Example) -> Example:
        words = example.text.split()
        if generator.random() < MARKED_SHARES[example.label == MARKED_LABEL]:
            words.insert(generator.randint(0, len(words)), MARKER)
        return replace(example, text=" ".join(words))

    return list(map(mark, examples))


def shortcuts(name: str) -> dict[str, Any]:
    """For each size of sample, the words that the audit's rule names in random samples."""
    case = load_case(name.removesuffix("-marked"))
    if name != case.name:
        case = Case(name, marked(case.train), marked(case.valid), marked(case.test), True)
    classifier, found = Classifier.named(case.default_model()), {}
    predictor = classifier.predictor
    sides = Sides(predictor.labels)
    for size, count in SAMPLES.items():
        named = Counter[str]()
        for seed in range(count):
            order = np.random.default_rng(seed).permutation(len(case.test))[:size].tolist()
            texts = audited_texts(predictor, sides, case.test, order)[0]
            explained, index = texts[:1000], WordIndex(predictor, sides, texts)
            scores = scores_of(classifier, [each.text.text for each in explained], "shapley")
            shortcut = find_shortcut(index, top_words(index, explained, scores)[0], explained)
            named.update([shortcut.text] if shortcut else [])
        found[str(size or "all")] = {"samples": count, "named": named}
    return found


MODELS = ("sentiment", "customer_reviews")
SHORTCUT_DATA = ("tweet_emotion-marked", "tweet_emotion", "banking77", "customer_reviews")
PARTS: dict[str, Callable[[], Any]] = {
    **{f"agreement/{model}/{data}": partial(agreement, model, data) for model, data in PAIRS},
    **{f"negations/{model}": partial(negations, model) for model in MODELS},
    **{f"shortcuts/{name}": partial(shortcuts, name) for name in SHORTCUT_DATA},
}


def title(model: str) -> str:
    return "`sentiment`" if model == "sentiment" else f"default, `{model}`"


def agreement_table(results: dict[str, Any]) -> Iterator[list[str]]:
    yield ["model", "texts", "`shapley`", "its lowest", "`contribution`", "its lowest"]
    for model, data in PAIRS:
        for kind in ("negated", "plain"):
            own = results[f"agreement/{model}/{data}"][kind]
            figures = (share(own[method][key]) for method in METHODS for key in ("mean", "lowest"))
            yield [title(model), f"{own['texts']} {kind}, `{data}`", *figures]


def deletion_table(results: dict[str, Any]) -> Iterator[list[str]]:
    yield ["model", "texts", "`shapley`", "`contribution`", "the gap"]
    for model, data in PAIRS:
        own = results[f"agreement/{model}/{data}"]
        yield [
            title(model),
            f"{own['texts']:,}, `{data}`",
            *(share(own[name]) for name in METHODS),
            with_interval(own["gap"]),
        ]


def negation_table(results: dict[str, Any]) -> Iterator[list[str]]:
    yield [
        "model",
        "an empty word scores highest: `shapley`",
        "`contribution`",
        "one is listed first",
        "the phrase is found",
    ]
    for model in MODELS:
        yield [title(model), *map(str, results[f"negations/{model}"].values())]


def shortcut_table(results: dict[str, Any]) -> Iterator[list[str]]:
    yield ["data", *(f"{size or 'all'} texts" for size in SAMPLES), "words named"]
    for name in SHORTCUT_DATA:
        own = results[f"shortcuts/{name}"].values()
        words = sorted({word for each in own for word in each["named"]})
        counts = (f"{sum(each['named'].values())} of {each['samples']}" for each in own)
        yield [f"`{name}`", *counts, ", ".join(words) or "none"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    logging.getLogger("hf_rnn").setLevel(logging.ERROR)
    results = Results("explanations")
    for name in parser.parse_args().parts or PARTS:
        results.fill(name, PARTS[name])
    if set(PARTS) <= set(results.entries):
        for table in (agreement_table, deletion_table, negation_table, shortcut_table):
            name = table.__name__.removesuffix("_table")
            publish("explanation-results.md", name, table(results.entries))


if __name__ == "__main__":
    main()
