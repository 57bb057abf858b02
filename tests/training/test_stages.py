"""A run fits the output layer first, and ends by learning from the texts that it held out."""

import numpy as np
import pandas
import pytest
import torch
from safetensors.torch import load_file
from sklearn.linear_model import LogisticRegression
from transformers import AutoModel

import hf_rnn
from tests.support import leaves, record, reviews, train

CUES = {"a": ["goal"], "b": ["bank"], "c": ["rain"]}
HEAD_ALONE = {"learning_rate": 0, "min_steps": 1, "vote_ngrams": 0, "calibrate": False}


def test_the_first_fit_is_a_logistic_regression_on_the_frozen_summaries(tmp_path):
    rows, plain = reviews(90, cues=CUES), {"label_smoothing": 0, "head_penalty": 3**0.8}
    model = train(rows, tmp_path, valid=reviews(9, 1, CUES), set=HEAD_ALONE | plain)
    table = pandas.DataFrame(rows)
    inputs = model.tokenizer(list(table.text), padding=True, return_tensors="pt")
    pooled = model.model.base_model(**inputs).pooler_output.detach().numpy()
    pooled = (pooled - pooled.mean(0)) / np.sqrt(pooled.var(0).sum())
    expected = LogisticRegression(C=1).fit(pooled, table.label).predict_proba(pooled)
    found = [[each.scores[label] for label in CUES] for each in model.predict(list(table.text))]
    np.testing.assert_allclose(found, expected, atol=0.03)


def test_the_score_is_from_before_the_held_out_texts_are_learnt(tmp_path):
    rows = reviews(60)
    on_all = train(rows, tmp_path / "all")
    on_most = train(rows, tmp_path / "most", set={"final_share": 0})
    first, second = record(tmp_path / "all"), record(tmp_path / "most")
    assert leaves(first["validation"]) == pytest.approx(leaves(second["validation"]))
    assert (first["examples"], first["learnt_validation"]) == (60, True)
    assert (second["examples"], second["learnt_validation"]) == (54, False)
    assert not on_all.model.classifier.weight.equal(on_most.model.classifier.weight)
    assert [each.evaluate(rows).seen_in_training for each in (on_all, on_most)] == [60, 54]


def test_validation_data_that_was_given_is_never_learnt(tmp_path):
    model = train(reviews(60), tmp_path, valid=reviews(10, seed=1))
    assert not record(tmp_path)["learnt_validation"]
    assert model.evaluate(reviews(10, seed=1)).seen_in_training == 0


def test_word_vectors_are_saved_in_8_bits_and_load_as_they_were_trained(tmp_path):
    trained = train(reviews(), tmp_path / "first")
    table = trained.model.get_input_embeddings().weight
    stored = load_file(tmp_path / "first/model.safetensors")["model.embeddings.weight"]
    assert (stored.dtype, stored.abs().max()) == (torch.int8, 127)
    loaded = AutoModel.from_pretrained(tmp_path / "first")
    loaded.save_pretrained(tmp_path / "second")
    for model in (loaded, AutoModel.from_pretrained(tmp_path / "second")):
        torch.testing.assert_close(model.get_input_embeddings().weight, table, rtol=0, atol=0)
    (on_numpy,) = hf_rnn.load(tmp_path / "first").predict("a good plot")
    assert on_numpy.scores == pytest.approx(trained.predict("a good plot")[0].scores, abs=1e-5)
