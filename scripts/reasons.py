"""Whether the evidence and the listed reasons are ones that a person would accept.

    HF_RNN_DATA=path/to/data python scripts/reasons.py [PART]...

Models go to runs/, figures to results/reasons.json, and the table to docs/explanation-results.md.
What the results file has is skipped. Time `cost` on a quiet machine.
"""

import argparse
import json
import logging
import os
import random
import re
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas
from measuring.cases import columns, load_case
from measuring.records import Results, publish, share

import hf_rnn
from hf_rnn.classifier import Classifier
from hf_rnn.explainers.running import explain_texts
from hf_rnn.reports.reasons import is_mark, reasons

NEGATOR = re.compile(r"\b(not|no|never|nothing|without|hardly|nor|cannot|\w* ?n['’]t)\b", re.I)
NEGATED = {"customer_reviews": 34, "sst2": 33, "tweet_emotion": 33}


def model_of(name: str, data: Any, **options: Any) -> Classifier:
    if not (folder := Path("runs", name)).joinpath("config.json").exists():
        hf_rnn.train(data, out=folder, resume=True, **options)
    return Classifier.named(folder)


def rationales() -> dict[str, float]:
    """Chance is the same count for a passage as long, at a random place."""
    train, development = (
        own.to_pandas() for own in hf_rnn.load_benchmark("movie_rationales").values()
    )
    model = model_of("movie_rationales", train[["text", "label"]])
    generator, found = random.Random(0), []
    for row, result in zip(
        development.itertuples(), model.explain(list(development.text)), strict=True
    ):
        if result.label == str(row.label):
            evidence, words = result.evidence, len(result.text.split())
            first = len(result.text[: evidence.start].split()) if evidence else 0
            size = len(evidence.text.split()) if evidence else 0
            overlaps = [
                size > 0
                and any(low < start + size and start < high for low, high in row.rationale_spans)
                for start in (first, generator.randrange(words - size))
            ]
            found.append((*overlaps, size))
    overlap, chance, _ = np.mean(found, 0)
    longest = max(size for *_, size in found)
    return {"texts": len(found), "overlap": overlap, "chance": chance, "longest": longest}


def toxic_spans(split: str = "test") -> dict[str, float]:
    """The mean F1 over the toxic texts that have marked words, for the reasons for "toxic"."""
    folder = Path(os.environ["HF_RNN_DATA"], "tasks", "toxic_spans")
    train = pandas.read_csv(folder / "train.csv")
    model = model_of("toxic_spans@2000", train[["text", "label"]][:2000])
    rows = pandas.read_csv(folder / "test.csv") if split == "test" else train[2000:5000]
    rows, found = rows.query("label == 'toxic' and spans != '[]'"), []
    for spans, result in zip(
        rows.spans, model.explain(list(rows.text), target="toxic"), strict=True
    ):
        shown = [
            match.span()
            for part in reasons(result, 1)[0]
            for match in re.finditer(rf"(?<!\w){re.escape(part.text)}(?!\w)", result.text, re.I)
        ]
        ours, theirs = (
            {w.start for w in result.words if any(a < w.end and w.start < b for a, b in own)}
            for own in (shown, json.loads(spans))
        )
        found.append(2 * len(ours & theirs) / max(len(ours) + len(theirs), 1))
    return {"texts": len(found), "f1": float(np.mean(found))}


def negated() -> dict[str, Any]:
    """It prints each text under its first reason, to be read."""
    bare = []
    for data, count in NEGATED.items():
        case = load_case(data)
        model = Classifier.named("sentiment" if data == "sst2" else case.default_model())
        texts = random.Random(0).sample(list(filter(NEGATOR.search, columns(case.test)[0])), count)
        for result in model.explain(texts):
            first = "".join(part.text for part in reasons(result, 1)[0][:1])
            print(f"{result.label}: “{first}” in “{result.text}”")
            bare += [first] * bool(first and (is_mark(first) or NEGATOR.fullmatch(first)))
    return {"texts": sum(NEGATED.values()), "bare": bare}


def cost() -> dict[str, float]:
    """How many times as long an explanation takes with its evidence; the best of five tries."""
    predictor, found = Classifier.named("sentiment").predictor, {}
    for data, count in (("sst2", 1500), ("imdb", 200)):
        texts = columns(load_case(data).test)[0][:count]

        def explain(with_evidence: bool, texts: list[str] = texts) -> None:
            explain_texts(predictor, predictor.split(texts), with_evidence=with_evidence)

        seconds = [min(timeit.repeat(partial(explain, each), number=1)) for each in (True, False)]
        found[data] = seconds[0] / seconds[1]
    return found


PARTS: dict[str, Callable[[], Any]] = {
    part.__name__: part for part in (rationales, toxic_spans, negated, cost)
}


def table(found: dict[str, Any]) -> list[list[str]]:
    marked, toxic, negations, slower = (found[name] for name in PARTS)
    return [
        ["measure", "texts", "result"],
        [
            "The evidence overlaps a passage that a person marked",
            f"{marked['texts']} film reviews",
            f"{share(marked['overlap'])}, where a random passage gets {share(marked['chance'])}",
        ],
        ["The longest evidence", "the same", f"{marked['longest']} words"],
        [
            "F1 of the reasons against marked words",
            f"{toxic['texts']:,} toxic comments",
            share(toxic["f1"]),
        ],
        [
            "A bare negator or a mark is the first reason",
            f"{negations['texts']} negated texts",
            str(len(negations["bare"])),
        ],
        [
            "The time that evidence adds",
            "SST-2; IMDb",
            "; ".join(f"{own - 1:.0%}" for own in slower.values()),
        ],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    logging.getLogger("hf_rnn").setLevel(logging.ERROR)
    results = Results("reasons")
    for name in parser.parse_args().parts or PARTS:
        results.fill(name, PARTS[name])
    if set(PARTS) <= set(results.entries):
        publish("explanation-results.md", "reasons", table(results.entries))


if __name__ == "__main__":
    main()
