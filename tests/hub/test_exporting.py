import dataclasses
import json
import re

import numpy as np
import onnxruntime
import pytest
import torch

import hf_rnn
from tests.support import ROOT, TEXTS, WORDS, leaves, run_python, save, tiny_classifier


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("regularized-rnn", {}),
        ("thesis-rnn", {}),
        (
            "regularized-rnn",
            {"cell": "gru", "num_hidden_layers": 2, "variant": "concat", "attention": "dot"},
        ),
        ("regularized-rnn", {"cell": "rnn", "num_labels": 1}),
        ("lookup", {}),
        ("iram", {}),
        ("iram", {"ngram_size": 0, "query_layers": 0, "steps": 1}),
    ],
    ids=str,
)
def test_onnx_matches_on_batches_unlike_the_traced_one(family, settings, cli, tmp_path):
    classifier = tiny_classifier(family, **settings)
    assert (
        cli("export", save(classifier, tmp_path / "model"), "--out", tmp_path / "onnx").status == 0
    )
    session = onnxruntime.InferenceSession(tmp_path / "onnx/model.onnx")
    names = [output.name for output in session.get_outputs()]
    assert names == (["logits"] if family == "iram" else ["logits", "contributions", "base"])
    for texts, side in (
        (TEXTS, "right"),
        (TEXTS, "left"),
        (["bad"], "right"),
        (["good film " * 40] * 7, "right"),
    ):
        batch = classifier.tokenizer(texts, padding=True, padding_side=side, return_tensors="pt")
        with torch.no_grad():
            expected = classifier.model(**batch, output_contributions=True)
        for name, value in zip(
            names, session.run(None, {k: v.numpy() for k, v in batch.items()}), strict=True
        ):
            np.testing.assert_allclose(value, expected[name], atol=1e-4)


def test_the_documented_server_runs_without_torch(tmp_path):
    hf_rnn.export("sentiment", out=tmp_path / "sentiment-onnx")
    (example,) = (
        code
        for code in re.findall(
            r"```python\n(.*?)```", (ROOT / "docs/deployment.md").read_text("utf-8"), re.DOTALL
        )
        if "onnxruntime" in code
    )
    code = f'import json, sys\nsys.modules["torch"] = sys.modules["hf_rnn"] = None\n{example}\n'
    output = run_python(
        code + "print(json.dumps([text, contributions[0, :, best].tolist()]))", cwd=tmp_path
    )
    text, scores = json.loads(output.splitlines()[-1])
    (result,) = hf_rnn.load("sentiment").explain(text, method="contribution")
    assert scores == pytest.approx([word.score for word in result.words], abs=2e-3)


def test_export_refuses_what_it_cannot_do(cli, trained, tmp_path):
    assert "already exists" in cli("export", trained(), "--out", trained()).err
    assert (
        "can be exported: regularized-rnn, iram"
        in cli("export", trained("sense-autoencoder"), "--out", tmp_path).err
    )


WITH_NUMPY_ALONE = """
import dataclasses, json, sys
for name in ("hf_rnn", "torch", "transformers", "spacy", "scipy", "huggingface_hub", "jinja2"):
    sys.modules[name] = None
sys.path.insert(0, ".")
import served
texts, classifier = json.loads(sys.argv[1]), served.load()
results = [*classifier.predict(texts), *classifier.explain(texts, against="runner-up")]
print(json.dumps(list(map(dataclasses.asdict, results))))
"""


@pytest.mark.parametrize("model", ["sentiment", ROOT / "tests/promises/format-1/regularized-rnn"])
def test_a_numpy_export_gives_the_same_results_with_nothing_else_installed(
    on_numpy, model, cli, tmp_path
):
    assert cli("export", model, "--format", "numpy", "--out", tmp_path / "served").status == 0
    texts, ours = [*TEXTS, "It WASN&#39;T goood :) (e.g. 😍)"], hf_rnn.load(model)
    results = [*ours.predict(texts), *ours.explain(texts, against="runner-up")]
    found = json.loads(run_python(WITH_NUMPY_ALONE, json.dumps(texts), cwd=tmp_path))
    assert leaves(found) == pytest.approx(leaves(list(map(dataclasses.asdict, results))), abs=1e-6)


@pytest.mark.parametrize(
    ("settings", "language", "reason"),
    [
        ({"family": "iram"}, "en", "its model_type is iram"),
        ({"cell": "gru"}, "en", "its cell is gru"),
        ({}, "zh", "word segmenters"),
    ],
)
def test_a_model_that_numpy_cannot_run_is_sent_to_onnx(settings, language, reason, cli, tmp_path):
    classifier = tiny_classifier(**settings)
    classifier.tokenizer = hf_rnn.WordTokenizer(words=WORDS, language=language)
    folder = save(classifier, tmp_path / "model")
    outcome = cli("export", folder, "--format", "numpy", "--out", tmp_path / "served")
    assert (outcome.status, reason in outcome.err, "ONNX" in outcome.err) == (2, True, True)
    assert not (tmp_path / "served").exists()
