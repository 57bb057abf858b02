"""A multi-label model, through everything that takes a model."""

import csv
import json

import numpy as np
import onnxruntime
import pandas
import pytest
import torch
from transformers import pipeline

import hf_rnn
from tests.support import QUICK, TOPICS, run_python, tickets, tiny_encoder

BOTH = "the card was stolen and i want a refund"


def test_it_gives_every_label_that_applies_and_no_other(multi_label):
    both, one, none = hf_rnn.load(multi_label).predict([BOTH, "i want a refund", "the card was"])
    assert (sorted(both.labels), one.labels, none.labels) == (["fraud", "money"], ["money"], [])
    assert both.label == both.labels[0]
    assert none.label is None


@pytest.mark.parametrize("method", ["contribution", "leave_one_out", "integrated_gradients"])
def test_each_label_rests_on_its_own_word(multi_label, method):
    classifier = hf_rnn.load(multi_label)
    result = classifier.explain(["late", BOTH], method=method)[1]
    tops = {label: BOTH.split()[np.argmax(own.scores)] for label, own in result.per_label.items()}
    assert tops == {"fraud": "stolen", "money": "refund"}
    for label, own in result.per_label.items():
        (alone,) = classifier.explain(BOTH, method=method, target=label)
        assert own.scores == pytest.approx([word.score for word in alone.words], abs=1e-4)
        assert 1 / (1 + np.exp(-own.margin)) == pytest.approx(result.scores[label], abs=1e-5)
        if method == "contribution":
            assert own.base + sum(own.scores) == pytest.approx(own.margin, abs=1e-4)


def test_pipelines_and_the_stock_loss_take_it_for_multi_label(multi_label, on_numpy):
    classifier = hf_rnn.load(multi_label)
    (ours,) = classifier.predict(BOTH)
    theirs = pipeline("text-classification", str(multi_label), trust_remote_code=False, top_k=None)
    assert {row["label"]: row["score"] for row in theirs([BOTH])[0]} == pytest.approx(
        ours.scores, abs=1e-5
    )
    inputs, flags = classifier.tokenizer(BOTH, return_tensors="pt"), torch.tensor([[0.0, 1, 1]])
    output = classifier.model(**inputs, labels=flags)
    expected = torch.nn.functional.binary_cross_entropy_with_logits(output.logits, flags)
    assert output.loss_terms["task"].item() == pytest.approx(expected.item())
    classifier.model.config.thresholds["fraud"] = 1.0
    assert classifier.predict(BOTH)[0].labels == ["money"]


def test_commands_show_and_write_each_label(multi_label, cli, tmp_path):
    assert "fraud" in (line := cli("predict", multi_label, BOTH).out)
    assert "money" in line
    page, plot, table = tmp_path / "a.html", tmp_path / "a.png", tmp_path / "out.csv"
    shown = cli("explain", multi_label, BOTH, "the card", "--html", page, "--plot", plot).out
    assert "for fraud: stolen" in shown
    assert "for money: refund" in shown
    assert "does not apply" in shown
    assert page.read_text("utf-8").count("<section") == 3
    cli("predict", multi_label, BOTH, "the card", "--out", table)
    with table.open() as file:
        assert [len(json.loads(row["labels"])) for row in csv.DictReader(file)] == [2, 0]
    assert json.loads(cli("evaluate", multi_label, table, "--json").out)["micro_f1"] == 1
    assert "micro-F1 1.0000" in cli("evaluate", multi_label, table).out
    assert "Micro-F1" in (multi_label / "README.md").read_text("utf-8")


def test_it_can_be_audited(multi_label):
    data = pandas.DataFrame(tickets(40, seed=1))
    data.at[0, "labels"] = [] if data.labels[0] else ["fraud"]
    report = hf_rnn.audit(hf_rnn.load(multi_label), data, methods="contribution")
    assert report.top_words["fraud"][0].text == "stolen"
    assert data.text[0] in [mistake.text for mistake in report.mistakes]
    assert "stolen" in report._repr_html_()


def test_both_exports_keep_the_thresholds(multi_label, tmp_path):
    classifier = hf_rnn.load(multi_label)
    (ours,) = classifier.explain(BOTH)
    hf_rnn.export(multi_label, out=tmp_path / "served", format="numpy")
    code = f"import served; print(list(served.load().explain({BOTH!r})[0].per_label))"
    assert run_python(code, cwd=tmp_path).strip() == str(ours.labels)
    hf_rnn.export(multi_label, out=tmp_path / "onnx")
    config = json.loads((tmp_path / "onnx/config.json").read_bytes())
    assert config["thresholds"] == classifier.model.config.thresholds
    session = onnxruntime.InferenceSession(tmp_path / "onnx/model.onnx")
    (logits,) = session.run(["logits"], dict(classifier.tokenizer([BOTH], return_tensors="np")))
    assert 1 / (1 + np.exp(-logits[0])) == pytest.approx(list(ours.scores.values()), abs=1e-4)


@pytest.mark.parametrize("start", ["itself", "regularized-rnn", "senses", "iram", "teacher"])
def test_it_trains_from_other_models(start, multi_label, trained, tmp_path):
    data, steps = pandas.DataFrame(tickets()), {"min_steps": 150, "evaluations": 1}
    if start == "teacher":
        tiny_encoder(tmp_path / "encoder", sorted(set(" ".join(data.text).split())))
        steps |= QUICK | {"teacher_copies": 1, "teacher_learning_rate": 0.01, "teacher_epochs": 20}
        options = {"teacher": tmp_path / "encoder", "vectors": "random", "multi_label": True}
    elif start == "itself":
        options = {"from_": multi_label}
    else:
        options = {"from_": trained(start), "multi_label": True}
    model = hf_rnn.train(data, out=tmp_path / "out", set=steps | {"learning_rate": 0.02}, **options)
    assert set(model.model.config.thresholds) == set(TOPICS)
    if start != "senses":  # That one is frozen, and knows none of these words.
        assert model.evaluate(pandas.DataFrame(tickets(seed=1))).micro_f1 > 0.9


def test_what_makes_no_sense_says_so(multi_label, trained, tmp_path):
    with pytest.raises(ValueError, match="no label has a rival"):
        hf_rnn.load(multi_label).explain(BOTH, against="runner-up")
    options = {"out": tmp_path, "multi_label": True, "vectors": "random"}
    with pytest.raises(ValueError, match="each has a threshold"):
        hf_rnn.train(pandas.DataFrame(tickets()), set={"prior_adjustment": 1}, **options)
    with pytest.raises(ValueError, match="not a multi-label classifier"):
        hf_rnn.train(pandas.DataFrame(tickets()), teacher=trained(), **options)
