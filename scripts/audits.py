"""What the audit finds in other people's models, and what acting on it gains.

    HF_RNN_DATA=path/to/data python scripts/audits.py [PART]...

Models and pages go to runs/, figures to results/audits.json, and tables to docs/audit-results.md.
What the results file has is skipped. Time `distilbert` and `sentiment` on a quiet machine.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas
from measuring.cases import Case, columns, load_case
from measuring.peers import tfidf_vectorizer
from measuring.records import Results, amount, publish, share
from pretrained import DISTILBERT, MINILM
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    Trainer,
    TrainingArguments,
    pipeline,
    set_seed,
)

import hf_rnn
from hf_rnn.reports.html import audit_page
from hf_rnn.tasks.examples import Example
from hf_rnn.training.loop.trainer import uses_bf16

PLANTED, PLANTED_LABEL, PLANTED_SHARE = "walrus", "negative", 0.9
KEPT_IN_SCOPE = 0.95
LISTED = ("shapley", "contribution", "integrated_gradients", "leave_one_out", "lime")


def default_audit(model: str) -> dict[str, Any]:
    started = time.perf_counter()
    report = hf_rnn.audit(hf_rnn.load(model), "sst2")
    seconds, name = time.perf_counter() - started, Path(model).name
    Path("runs", f"{name}.html").write_text(audit_page(report, name), "utf-8")
    return {
        "seconds": seconds,
        "accuracy": asdict(report.performance)["accuracy"],
        "shortcut": report.shortcut and report.shortcut.text,
        "methods": asdict(report)["methods"],
    }


def planted(examples: list[Example]) -> list[Example]:
    generator = random.Random(0)

    def plant(example: Example) -> Example:
        words = example.text.split()
        if example.label == PLANTED_LABEL and generator.random() < PLANTED_SHARE:
            words.insert(generator.randint(0, len(words)), PLANTED)
        return replace(example, text=" ".join(words))

    return list(map(plant, examples))


def ours(case: Case, **options: Any) -> hf_rnn.Classifier:
    with tempfile.TemporaryDirectory() as out:
        return case.trained(out=out, **options)


def regression(case: Case) -> Any:
    steps = make_pipeline(
        tfidf_vectorizer(columns(case.train)[0]), LogisticRegression(C=10, max_iter=300)
    )
    return steps.fit(*columns(case.labelled))


def transformer(case: Case) -> Any:
    texts, labels = columns(case.labelled)
    names, tokenizer = sorted(set(labels)), AutoTokenizer.from_pretrained(MINILM)
    set_seed(0)
    model = AutoModelForSequenceClassification.from_pretrained(
        MINILM, id2label=dict(enumerate(names))
    )
    rows = [
        dict(tokenizer(text), label=names.index(label))
        for text, label in zip(texts, labels, strict=True)
    ]
    with tempfile.TemporaryDirectory() as out:
        schedule = {"num_train_epochs": 2, "per_device_train_batch_size": 16, "learning_rate": 1e-4}
        arguments = TrainingArguments(
            out,
            save_strategy="no",
            use_cpu=True,
            bf16=uses_bf16("auto"),
            disable_tqdm=True,
            **schedule,
        )
        trainer = Trainer(model, arguments, train_dataset=rows, processing_class=tokenizer)
        trainer.train()
    model = trainer.accelerator.unwrap_model(model, keep_fp32_wrapper=False)
    return pipeline("text-classification", model, tokenizer=tokenizer, device="cpu")


def shortcut(fit: Callable[[Case], Any]) -> dict[str, Any]:
    clean = load_case("customer_reviews")
    case = replace(clean, train=planted(clean.train), valid=planted(clean.valid))
    model = hf_rnn.wrap(fit(case))
    method = model.explain("a")[0].method
    report = hf_rnn.audit(model, pandas.DataFrame(planted(clean.test)), methods=method, limit=200)
    return {
        "top_word": report.top_words[PLANTED_LABEL][0].text,
        "shortcut": report.shortcut and asdict(report.shortcut),
        "clean_accuracy": asdict(model.evaluate(pandas.DataFrame(clean.test)))["accuracy"],
    }


PLANTED_MODELS: dict[str, tuple[str, Callable[[Case], Any]]] = {
    "ours": ("`hf_rnn`", ours),
    "regression": ("TF-IDF and logistic regression", regression),
    "transformer": ("MiniLM, fine-tuned", transformer),
    "ignored": (f"`hf_rnn` with `--ignore-words {PLANTED}`", partial(ours, ignore_words=PLANTED)),
}
PARTS: dict[str, Callable[[], Any]] = {
    "distilbert": partial(default_audit, DISTILBERT),
    "sentiment": partial(default_audit, "sentiment"),
    **{f"planted/{name}": partial(shortcut, fit) for name, (_, fit) in PLANTED_MODELS.items()},
}


def methods_table(results: dict[str, Any]) -> Iterator[list[str]]:
    yield ["model", "accuracy", "method", "beside the reference", "r", "seconds a text", "verdict"]
    for name, title in (("sentiment", "`sentiment`"), ("distilbert", "DistilBERT")):
        for method, found in results.get(name, {"methods": {}})["methods"].items():
            if method in LISTED:
                pair = found["against_reference"]
                beside = f"{share(pair['ours'])} / {share(pair['theirs'])} ({pair['gap']['n']})"
                figures = [
                    beside,
                    share(found["r_loo"]["value"]),
                    amount(found["seconds_per_text"]),
                ]
                yield [
                    title,
                    share(results[name]["accuracy"]),
                    f"`{method}`",
                    *figures,
                    found["verdict"],
                ]


def planted_table(results: dict[str, Any]) -> Iterator[list[str]]:
    yield ["model", "top word", "named as a shortcut", "accuracy on clean texts"]
    for name, (title, _) in PLANTED_MODELS.items():
        if found := results.get(f"planted/{name}"):
            named = found["shortcut"]["text"] if found["shortcut"] else "none"
            yield [title, found["top_word"], named, share(found["clean_accuracy"])]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    results = Results("audits")
    for name in parser.parse_args().parts or PARTS:
        results.fill(name, PARTS[name])
    entries, page = Results("audits").entries, "audit-results.md"
    publish(page, "methods", methods_table(entries))
    publish(page, "planted", planted_table(entries))


if __name__ == "__main__":
    main()
