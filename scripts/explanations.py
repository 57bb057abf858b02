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
from hf_rnn.auditing.shortcuts import find_shortcuts
from hf_rnn.auditing.top_words import WordIndex, top_words
from hf_rnn.classifier import Classifier
from hf_rnn.metrics.bootstrap import mean_estimate
from hf_rnn.metrics.deletion import deletion_of_texts
from hf_rnn.reports.reasons import highlights
from hf_rnn.tasks.examples import Example
from hf_rnn.tasks.task import Sides

METHODS = ("shapley", "contribution")
ORDERS, TEXTS, LONG_TEXTS, LONG_WORDS = 100, 100, 20, 150
NEGATORS = {"not", "n't", "no", "never", "nothing", "without", "hardly", "barely", "nor", "none"}
FUNCTION_WORDS = (
    "a an the this that these those it its i we you he she me our her there is are was were am be "
    "do does did have has had and but or at of to in on for with from so any"
)
# For each planted set: its data, and each label's signature.
PLANTED = {
    "one word": ("tweet_emotion", {"joy": "walrus"}),
    "four words": ("customer_reviews", {"negative": "Sent from my iPhone"}),
    "two and five words": (
        "customer_reviews",
        {"negative": "Case closed", "positive": "Posted through our partner site"},
    ),
    "three words and one": ("tweet_emotion", {"anger": "via the app", "sadness": "ref"}),
}
SIGNED_SHARES = (0.02, 0.85)  # Of the other labels' texts, and of the label's own.
CLEAN = ("tweet_emotion", "banking77", "customer_reviews")
SAMPLES, SAMPLE_ROWS = 10, 200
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


def signed(examples: list[Example], signatures: dict[str, str]) -> list[Example]:
    generator = random.Random(0)

    def sign(example: Example) -> Example:
        pairs = signatures.items()
        own = [
            s for label, s in pairs if generator.random() < SIGNED_SHARES[example.label == label]
        ]
        return replace(example, text=" ".join([example.text, *own]))

    return list(map(sign, examples))


def shortcuts(name: str) -> dict[str, Any]:
    """In how many random samples the audit names all of the signatures, and what else it names."""
    data, signatures = PLANTED.get(name, (name, {}))
    case = load_case(data)
    if signatures:
        parts = (signed(part, signatures) for part in (case.train, case.valid, case.test))
        case = Case(name.replace(" ", "-"), next(parts), next(parts), next(parts), True)
    classifier, wanted = Classifier.named(case.default_model()), set(signatures.values())
    predictor, found, others = classifier.predictor, 0, Counter[str]()
    sides = Sides(predictor.labels)
    for seed in range(SAMPLES):
        order = np.random.default_rng(seed).permutation(len(case.test))[:SAMPLE_ROWS].tolist()
        texts = audited_texts(predictor, sides, case.test, order)[0]
        index = WordIndex(predictor, sides, texts)
        scores = scores_of(classifier, [each.text.text for each in texts], "shapley")
        ranked = top_words(index, texts, scores)[0]
        named = {shortcut.text for shortcut, _ in find_shortcuts(index, ranked, texts)}
        found += wanted <= named
        others.update(named - wanted)
    return {"found": found if wanted else None, "others": others}


MODELS = ("sentiment", "customer_reviews")
SHORTCUT_DATA = (*PLANTED, *CLEAN)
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
    yield ["data", "signatures", "samples in which all are named", "anything else that is named"]
    for name in SHORTCUT_DATA:
        own, data = results[f"shortcuts/{name}"], PLANTED.get(name, [name])[0]
        others = (
            ", ".join(f"{text} ({count})" for text, count in own["others"].items()) or "nothing"
        )
        found = "–" if own["found"] is None else f"{own['found']} of {SAMPLES}"
        yield [f"`{data}`", name if name in PLANTED else "none", found, others]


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
