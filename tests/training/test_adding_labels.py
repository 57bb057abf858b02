import logging

import numpy as np
import pytest

import hf_rnn
from tests.support import QUICK, ROOT, record, requests, reviews, share_right, tickets

OLD = ["cooking", "music", "weather"]


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    hf_rnn.train(requests(OLD), out=(folder := tmp_path_factory.mktemp("old")))
    return folder


def odds(model, labels):
    results = model.predict([row["text"] for row in requests()])
    logs = np.log([[result.scores[label] for label in labels] for result in results])
    return logs - logs[:, :1]


def test_one_new_label_is_added_and_the_old_ones_keep_their_odds(old, tmp_path, caplog):
    with caplog.at_level(logging.INFO, "hf_rnn"):
        model = hf_rnn.train(requests(["travel"], slice(4)), from_=old, out=tmp_path)
    assert model.predictor.labels.names == [*OLD, "travel"]
    assert share_right(model, requests(["travel"])) >= 5 / 6
    assert share_right(model, requests(OLD)) == 1
    assert odds(model, OLD) == pytest.approx(odds(hf_rnn.load(old), OLD), abs=0.02)
    assert "were not measured" in caplog.text
    assert "none of the 3 labels that it kept" in (tmp_path / "README.md").read_text()
    text = "Book a flight to Oslo."
    assert model.predict(text)[0].familiarity > hf_rnn.load(old).predict(text)[0].familiarity


def test_a_label_can_be_added_by_name_and_then_another(old, tmp_path):
    hf_rnn.train(labels={"sport": "football and tennis matches"}, from_=old, out=tmp_path / "a")
    model = hf_rnn.train(requests(["travel"]), from_=tmp_path / "a", out=tmp_path / "b")
    texts = ["Who won the football match?", "Find me a cheap flight.", "Will it snow?"]
    assert [result.label for result in model.predict(texts)] == ["sport", "travel", "weather"]


def test_some_old_labels_in_another_case_update_the_model(old, tmp_path):
    texts = ["Is the pollen count high?", "Any pollen today?", "How is the pollen this week?"]
    rows = [{"text": text, "label": "Music"} for text in texts]
    model = hf_rnn.train(rows, from_=old, out=tmp_path)
    assert model.predictor.labels.names == OLD
    before, after = (each.predict(texts[0])[0] for each in (hf_rnn.load(old), model))
    assert after.scores["music"] > before.scores["music"] + 0.3
    assert share_right(model, requests(["cooking"])) == 1
    assert record(tmp_path)["best_step"] == 0


def test_every_family_can_be_added_to(trained, family, tmp_path):
    rows = [
        {"text": "cast " * n + "story " * m, "label": "odd"} for n in (3, 5, 7) for m in (1, 2, 3)
    ]
    model = hf_rnn.train(rows, from_=trained(family), out=tmp_path)
    assert model.predictor.labels.names == ["negative", "positive", "odd"]
    kept = ["negative", "positive"]
    assert odds(model, kept) == pytest.approx(odds(hf_rnn.load(trained(family)), kept), abs=0.05)
    assert share_right(model, reviews()) >= 0.9
    assert model.predict("cast cast cast cast story")[0].label == "odd"


def test_labels_that_are_all_new_are_a_new_task(old, tmp_path, caplog):
    with caplog.at_level(logging.INFO, "hf_rnn"):
        model = hf_rnn.train(reviews(20), from_=old, out=tmp_path)
    assert "this is a new task" in caplog.text
    assert model.predictor.labels.names == ["negative", "positive"]
    assert share_right(model, reviews(seed=5)) >= 0.9


def test_a_model_that_would_forget_labels_is_refused(multi_label, tmp_path):
    rows = [row for row in tickets() if "fraud" not in row["labels"]]
    with pytest.raises(ValueError, match="no rows of fraud"):
        hf_rnn.train(rows, from_=multi_label, out=tmp_path / "a", set=QUICK)
    earlier = ROOT / "tests/promises/format-2/regularized-rnn"
    with pytest.raises(ValueError, match="too old to keep labels"):
        hf_rnn.train(requests(["travel"]), from_=earlier, out=tmp_path / "b")
