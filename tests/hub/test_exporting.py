import json
import re
import sys

import numpy as np
import onnxruntime
import pytest
import torch

import hf_rnn
from tests.support import ROOT, TEXTS, run_python, save, tiny_classifier


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("regularized-rnn", {}),
        (
            "regularized-rnn",
            {"cell": "gru", "num_hidden_layers": 2, "variant": "concat", "attention": "dot"},
        ),
        ("regularized-rnn", {"cell": "rnn", "num_labels": 1}),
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
    assert scores == pytest.approx(
        [word.score for word in hf_rnn.load("sentiment").explain(text)[0].words], abs=1e-4
    )


def test_export_refuses_what_it_cannot_do(cli, trained, tmp_path, monkeypatch):
    assert "already exists" in cli("export", trained(), "--out", trained()).err
    assert (
        "Only regularized-rnn and iram"
        in cli("export", trained("sense-autoencoder"), "--out", tmp_path).err
    )
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert 'pip install ".[onnx]"' in cli("export", trained(), "--out", tmp_path).err
