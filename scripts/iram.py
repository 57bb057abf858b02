"""IRAM beside the default model on few rows, the cost of its explanations, and what its steps add.

    HF_RNN_DATA=path/to/data python scripts/iram.py [PART]...

Figures go to results/iram.json, and tables to docs/starters.md. What the results file has is
skipped. `steps` pretrains a small network for each seed and each number of steps.
"""

import argparse
import logging
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas
import torch
from measuring.cases import columns, load_case
from measuring.records import Results, amount, publish, share
from pretrain_iram import default_network, lessons, pretrained
from pretraining.cache import CACHE
from scipy.stats import ttest_ind
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hf_rnn.classifier import Classifier
from hf_rnn.core.word_reader import SPECIAL_TOKENS
from hf_rnn.metrics.deletion import deletion_of_texts
from hf_rnn.models.tokenization_word import WordTokenizer
from hf_rnn.models.torch_predictor import TorchPredictor

FEW = ("banking77", "tweet_emotion", "customer_reviews", "subjectivity", "ag_news")
SEEDS, UPDATES, BATCH_WORDS = range(6), 300, 3_000
KINDS = {"negated": ("not", "n't", "never", "no"), "contrastive": ("but", "although", "yet")}


def few_rows(data: str) -> dict[str, float]:
    case, found = load_case(f"{data}@200"), {}
    texts, wanted = columns(case.test)
    for recipe in ("default", "iram"):
        with tempfile.TemporaryDirectory() as out:
            given = case.trained(out=out, recipe=recipe).predict_batch(texts)["label"]
        found[recipe] = np.mean(given == np.array(wanted))
    return found


def explaining() -> dict[str, Any]:
    """With as many points as other models get, and with IRAM's own number."""
    classifier, found = Classifier.named("sentiment-iram"), {}
    predictor, texts = classifier.predictor, columns(load_case("sst2").test)[0][:300]
    forms, config = [text.forms for text in predictor.split(texts)], classifier.model.config
    classifier.explain(texts[:8])
    for points in (50, config.integration_steps):
        config.integration_steps = points
        started, results = time.process_time(), classifier.explain(texts)
        seconds = time.process_time() - started
        scores = [[word.score for word in each.words] for each in results]
        falls = deletion_of_texts(
            forms, scores, lambda own: predictor.labels.outputs(predictor.logits(own))
        )
        found[str(points)] = {"rate": len(texts) / seconds, "comprehensiveness": falls[:, 0].mean()}
    return found


def with_steps(steps: int, seed: int) -> dict[str, float]:
    """Pretrain on negation and contrast alone, and fit a regression to the frozen summaries."""
    teacher = default_network()
    (ids, lengths), words = lessons(teacher.reader), [w for own in KINDS.values() for w in own]
    owners = torch.arange(len(lengths)).repeat_interleave(lengths)
    has_one = torch.zeros(len(lengths), dtype=torch.bool)
    has_one[owners[torch.isin(ids, torch.tensor([teacher.reader.ids[w] for w in words]))]] = True
    texts = ids[has_one[owners]], lengths[has_one]
    saved = CACHE / f"iram-negation-{steps}-{seed}.pt"
    student = pretrained(teacher, texts, steps, seed, UPDATES, BATCH_WORDS, saved).cpu()
    tokenizer = WordTokenizer(
        words=teacher.reader.entries[len(SPECIAL_TOKENS) :], spell=True, stand_ins=True
    )
    predictor, rows = TorchPredictor(student, tokenizer), list[tuple[str, bool]]()
    for case in map(load_case, ("sst2", "customer_reviews")):
        (learnt, labels), (scored, wanted) = columns(case.train[::2]), columns(case.test)
        points = [
            predictor.summaries([t.forms for t in predictor.split(own)]) for own in (learnt, scored)
        ]
        fitted = make_pipeline(StandardScaler(), LogisticRegression(C=0.01)).fit(points[0], labels)
        rows += zip(scored, fitted.predict(points[1]) == np.array(wanted), strict=True)
    table = pandas.DataFrame(rows, columns=["text", "is_right"])
    forms = [set(text.forms) for text in predictor.split(table.text)]
    flags = {
        kind: np.array([bool(own & set(cues)) for own in forms]) for kind, cues in KINDS.items()
    }
    flags["plain"] = ~(flags["negated"] | flags["contrastive"])
    return {kind: table.is_right[own].mean() for kind, own in flags.items()}


PARTS: dict[str, Callable[[], Any]] = {
    **{f"few_rows/{data}": partial(few_rows, data) for data in FEW},
    "explaining": explaining,
    **{f"steps/{n}/{seed}": partial(with_steps, n, seed) for seed in SEEDS for n in (1, 3)},
}


def few_rows_table(found: dict[str, Any]) -> Iterator[list[str]]:
    yield ["from 200 rows", *(f"`{data}`" for data in FEW), "mean"]
    for recipe in ("default", "iram"):
        own = [found[f"few_rows/{data}"][recipe] for data in FEW]
        yield [f"`{recipe}`", *map(share, [*own, np.mean(own)])]


def explaining_table(found: dict[str, Any]) -> Iterator[list[str]]:
    yield ["points of integration", "sentences a second", "comprehensiveness"]
    for points, own in found["explaining"].items():
        yield [points, amount(own["rate"]), share(own["comprehensiveness"])]


def steps_table(found: dict[str, Any]) -> Iterator[list[str]]:
    yield ["accuracy on sentences that are", "one step", "three steps", "the gain, over seeds"]
    for kind in (*KINDS, "plain"):
        one, three = (np.array([found[f"steps/{n}/{s}"][kind] for s in SEEDS]) for n in (1, 3))
        low, high = map(share, ttest_ind(three, one).confidence_interval())
        gain = f"{share(three.mean() - one.mean())} [{low}, {high}]"
        yield [kind, share(one.mean()), share(three.mean()), gain]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="few_rows, explaining or steps")
    logging.getLogger("hf_rnn").setLevel(logging.ERROR)
    results, asked = Results("iram"), tuple(parser.parse_args().parts)
    for name in PARTS:
        if name.startswith(asked or ""):
            results.fill(name, PARTS[name])
    if set(PARTS) <= set(results.entries):
        for table in (few_rows_table, explaining_table, steps_table):
            publish("starters.md", table.__name__.removesuffix("_table"), table(results.entries))


if __name__ == "__main__":
    main()
