"""Other libraries, used on our models as their own docs use them."""

import json
import os
import subprocess
import sys
import tomllib

import datasets
import evaluate
import pytest
import torch
from captum.attr import LayerIntegratedGradients

import hf_rnn
from hf_rnn.kernel.library import available
from hf_rnn.models.classification import margins
from tests.support import (
    FAMILIES,
    QUICK_FLAGS,
    ROOT,
    TEXTS,
    reviews,
    run_python,
    save,
    tiny_classifier,
    write_csv,
)


@pytest.mark.parametrize("family", ["regularized-rnn", "iram"])
def test_captums_layer_integrated_gradients_equal_ours(family):
    """Captum sees only the embedding layer, and so neither spelling nor votes."""
    classifier = tiny_classifier(family, **{"ngram_size" if family == "iram" else "vote_rows": 0})
    model, batch = (
        classifier.model,
        classifier.tokenizer("the film was not good", return_tensors="pt"),
    )
    model.get_input_embeddings().weight.data[0] = 0

    def forward(input_ids, attention_mask):
        return margins(model(input_ids, attention_mask=attention_mask).logits, model.config)

    theirs = LayerIntegratedGradients(forward, model.get_input_embeddings()).attribute(
        batch["input_ids"],
        torch.zeros_like(batch["input_ids"]),
        target=1,
        additional_forward_args=batch["attention_mask"],
    )
    (ours,) = classifier.explain(
        "the film was not good", method="integrated_gradients", target="LABEL_1"
    )
    assert theirs.sum(-1)[0].tolist() == pytest.approx(
        [word.score for word in ours.words], abs=1e-5
    )


class Accuracy(evaluate.Metric):
    """Stands in for the module of that name, which is on the Hub."""

    def _info(self):
        number = datasets.Value("int32")
        return evaluate.MetricInfo(
            "", "", features=datasets.Features(predictions=number, references=number)
        )

    def _compute(self, predictions, references):
        return {"accuracy": sum(map(int.__eq__, predictions, references)) / len(references)}


def test_the_evaluator_scores_our_models(family, trained):
    classifier = hf_rnn.load(trained(family))
    rows = [*reviews(9, seed=3), {"text": "a good film", "label": "negative"}]
    data = datasets.Dataset.from_list(rows).class_encode_column("label")
    result = evaluate.evaluator("text-classification").compute(
        classifier.model,
        data,
        tokenizer=classifier.tokenizer,
        metric=Accuracy(),
        label_mapping=classifier.model.config.label2id,
    )
    assert result["accuracy"] == classifier.evaluate(data).accuracy < 1


OLDEST = """
import json, sys
if sys.argv[1] == "without":
    sys.modules["hf_rnn"] = None
else:
    import hf_rnn
import transformers
texts, folders = json.loads(sys.argv[2]), sys.argv[3:]
trust, scores = {"trust_remote_code": True} if sys.argv[1] == "without" else {}, []
for folder in folders:
    transformers.AutoModel.from_pretrained(folder, **trust)
    run = transformers.pipeline("text-classification", folder, **trust)
    scores += [answer["score"] for answer in run(texts)]
print(json.dumps([transformers.__version__, scores]))
"""


@pytest.mark.parametrize("package", ["with", "without"])
def test_checkpoints_load_under_the_oldest_declared_transformers(package, tmp_path):
    if not (oldest := os.environ.get("HF_RNN_OLDEST")):
        pytest.skip("needs the oldest transformers, which `make test` installs")
    classifiers = [tiny_classifier(family) for family in FAMILIES]
    folders = [
        save(classifier, tmp_path / f"model{index}") for index, classifier in enumerate(classifiers)
    ]
    version, scores = json.loads(
        run_python(OLDEST, package, json.dumps(TEXTS), *folders, cwd=tmp_path, PYTHONPATH=oldest)
    )
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"][
        "dependencies"
    ]
    assert f"transformers>={version.removesuffix('.0')},<6" in declared
    assert scores == pytest.approx(
        [p.score for classifier in classifiers for p in classifier.predict(TEXTS)], abs=1e-6
    )


INSTALLED = """
import sys, hf_rnn
from hf_rnn.cli.app import app
assert hf_rnn.__file__.startswith(sys.argv[1]), hf_rnn.__file__
for command in (
    ["train", "data.csv", "--out", "model", *sys.argv[2:]],
    ["explain", "sentiment", "A wonderful film.", "--html", "explained.html"],
    ["--version"],
    ["audit", "model", "data.csv", "--limit", "8", "--methods", "lrp", "--html", "audit.html"],
):
    app(command, standalone_mode=False)
"""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_package_trains_explains_and_audits(source, tmp_path):
    if source == "wheel":
        subprocess.run(
            [sys.executable, "-m", "build", "-wn", "-o", tmp_path, ROOT],
            check=True,
            capture_output=True,
        )
    requirement = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    install = [
        "install",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--target",
        tmp_path / "site",
        requirement,
    ]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    write_csv(tmp_path / "data.csv", reviews())
    output = run_python(
        INSTALLED, tmp_path / "site", *QUICK_FLAGS, cwd=tmp_path, PYTHONPATH=str(tmp_path / "site")
    )
    assert "for positive: wonderful" in output
    assert f"kernel: {list(available())[-1]}" in output
    assert "The lrp explanations are" in (tmp_path / "audit.html").read_text("utf-8")
    assert (tmp_path / "site/bin/hf-rnn").exists()
