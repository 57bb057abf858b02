import json

import numpy as np
import pytest
import torch
from transformers import BertForSequenceClassification, pipeline

import hf_rnn
from hf_rnn.data.examples import Example
from hf_rnn.errors import InputError
from hf_rnn.training import teacher as teaching
from hf_rnn.training.distillation import lessons_from
from hf_rnn.training.recipes import load_recipe
from hf_rnn.training.teacher import Teacher

from ..support import QUICK, QUICK_FLAGS, reviews, tiny_encoder, write_csv

LABELS = ["negative", "positive"]
TEXTS = ["good film", "bad", "the film was not good " * 200, "bad"]


@pytest.fixture
def bert(tmp_path):
    """A function from label names to the folder of an untrained BERT classifier."""

    def folder(*labels):
        encoder, _ = tiny_encoder(tmp_path / "bert", ["good", "bad", "film", "the", "was", "not"])
        encoder.config.id2label = dict(enumerate(labels))
        encoder.config.label2id = {label: index for index, label in enumerate(labels)}
        BertForSequenceClassification(encoder.config).save_pretrained(tmp_path / "bert")
        return str(tmp_path / "bert")

    return folder


def probabilities(teacher, texts=TEXTS):
    return torch.tensor(teacher.logits(texts)).softmax(-1).numpy()


def stock(folder):
    classify = pipeline("text-classification", folder, top_k=None, truncation=True, max_length=510)
    return [{item["label"]: item["score"] for item in row} for row in classify(TEXTS)]


def test_labels_match_by_name_in_any_case_and_order(bert):
    folder = bert("POSITIVE", "NEGATIVE")
    expected = [[row["NEGATIVE"], row["POSITIVE"]] for row in stock(folder)]
    np.testing.assert_allclose(probabilities(Teacher(folder, LABELS, {})), expected, atol=1e-5)


def test_a_teacher_in_bf16_is_close_and_has_a_cache_of_its_own(bert):
    folder = bert(*LABELS)
    rough, exact = (probabilities(Teacher(folder, LABELS, {}, bf16)) for bf16 in (True, False))
    assert 0 < np.abs(rough - exact).max() < 0.05


def test_mapped_labels_add_up_and_others_are_left_out(bert, caplog):
    folder = bert("1 star", "2 stars", "3 stars", "4 stars")
    mapping = {"1 star": "negative", "2 stars": "negative", "4 stars": "positive"}
    expected = [row["4 stars"] / (1 - row["3 stars"]) for row in stock(folder)]
    found = probabilities(Teacher(folder, LABELS, mapping))[:, 1]
    np.testing.assert_allclose(found, expected, atol=1e-5)
    assert "3 stars" in caplog.text


def test_each_text_meets_the_teacher_once(bert, monkeypatch):
    folder, seen, real = bert(*LABELS), [], teaching.sorted_batches
    monkeypatch.setattr(
        teaching, "sorted_batches", lambda *args: seen.extend(args[2]) or real(*args)
    )
    first = Teacher(folder, LABELS, {}).logits(TEXTS)
    again = Teacher(folder, LABELS, {}).logits(["was", *TEXTS])
    assert sorted(seen) == sorted({"was", *TEXTS})
    np.testing.assert_array_equal(again[1:], first)


def test_targets_mix_the_softened_teacher_with_the_label(caplog):
    class Sure:
        source = "sure"

        def logits(self, texts):
            return np.array([[0, 2 * np.log(4)]] * len(texts))  # Halved, these are odds of 4 to 1.

    settings = load_recipe("default", {"teacher_weight": 0.25}, ["regularized-rnn"]).training
    train, valid = [Example("a", "negative")], [Example("v", "negative")]
    lessons = lessons_from(Sure(), LABELS, train, valid, ["b", "b", " ", "a", "v"], settings)
    assert lessons.examples == [Example("a", "negative"), Example("b", "positive")]
    np.testing.assert_allclose(lessons.targets, [[0.8, 0.2], [0.2, 0.8]], atol=1e-6)
    assert "left out 4 of 5" in caplog.text
    record = lessons.record(predicted=np.array([1]), truth=np.array([0]))
    assert (record["agreement"], record["accuracy"]) == (1, 0)


def test_a_student_learns_from_unlabelled_text_what_only_its_teacher_knows(cli, tmp_path):
    wider = reviews(200, cues={"no": ["bad", "awful", "dire"], "yes": ["good", "great", "superb"]})
    hf_rnn.train(
        write_csv(tmp_path / "wider.csv", wider), out=tmp_path / "t", vectors="random", set=QUICK
    )
    (tmp_path / "more.txt").write_text("\n".join(row["text"] for row in wider))
    outcome = cli(
        *("train", write_csv(tmp_path / "own.csv", reviews(seed=1)), "--out", tmp_path / "s"),
        *("--teacher", tmp_path / "t", "--unlabelled", tmp_path / "more.txt"),
        *("--teacher-label", "no=negative", "--teacher-label", "yes=positive"),
        *("--vectors", "random", *QUICK_FLAGS, "--set", "min_steps=120"),
    )
    assert outcome.status == 0, outcome.err
    assert "agrees with the teacher on 100.0%" in outcome.err
    results = hf_rnn.load(tmp_path / "s").predict(["the plot was dire", "the plot was superb"])
    assert [(r.label, r.score > 0.7) for r in results] == [("negative", True), ("positive", True)]
    assert json.loads((tmp_path / "s/training.json").read_text())["teacher"]["name"] == "t"
    assert "not the teacher" in (tmp_path / "s/README.md").read_text()


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["LABEL_0", "LABEL_1"], {}, "LABEL_0, LABEL_1. Pair them with --teacher-label"),
        (LABELS, {"teacher_label": {"bad": "negative"}}, "labels of the teacher are"),
        (LABELS, {"teacher_label": {"negative": "bad"}}, "labels of the data are"),
        (["score"], {}, "does not choose one label"),
        (LABELS, {"teacher": "/no/such/model"}, "Could not load the teacher"),
        (LABELS, {"teacher": None, "unlabelled": ["a"]}, "need a --teacher"),
        (LABELS, {"unlabelled": "missing.txt"}, "does not exist"),
        (LABELS, {"unlabelled": ["", " "]}, "holds no texts"),
    ],
)
def test_mistakes_are_named(labels, options, message, bert, reviews_csv, tmp_path):
    with pytest.raises(InputError, match=message):
        hf_rnn.train(reviews_csv, out=tmp_path / "out", **{"teacher": bert(*labels)} | options)


def test_an_encoder_without_a_trained_head_is_refused(tmp_path):
    tiny_encoder(tmp_path, ["good"])
    with pytest.raises(InputError, match="no trained classifier"):
        Teacher(str(tmp_path), LABELS, {"LABEL_0": "negative", "LABEL_1": "positive"}).logits(["a"])
