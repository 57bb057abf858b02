import json
import math

import numpy as np
import onnxruntime
import pytest
import torch
from transformers import pipeline

import hf_rnn
from hf_rnn.models.familiarity import Familiarity
from hf_rnn.reports.highlights import Card
from hf_rnn.reports.html import explanation_fragment
from hf_rnn.training import familiarity
from tests.support import ratings, reviews, run_python, tickets, write_csv

TEXTS = ["the film was good", "", "good", "zebra quartz", "a very bad plot and a bad cast " * 60]
FRENCH = "Le pain est délicieux."


def test_it_is_the_share_of_quantiles_above_the_larger_sign():
    measure = Familiarity(2, 2, 3)
    measure.whitening, measure.means = torch.eye(2), torch.tensor([[0.0, 3], [-9, 0]])
    measure.word_signs[2, 1], measure.mixing = 6, torch.eye(5)[:, [0, 4]]
    measure.quantiles = torch.linspace(0, 4, len(measure.quantiles))
    ids = torch.tensor([[1, 1], [2, 2], [0, 0]])
    found = measure(torch.tensor([[0.0, 5]] * 3), torch.zeros(3, 2), ids, ids > 0)
    # The summary is 2 from the nearer mean. The second text's rarity is 12 over 2 + 2 words.
    assert found.tolist() == pytest.approx([1 - math.log(2**2) / 4, 1 - 3 / 4, 0], abs=1e-5)


@pytest.mark.parametrize("held_out", [12, 400])
def test_a_threshold_turns_away_about_that_share_of_ordinary_texts(trained, held_out):
    student, shares = hf_rnn.load(trained()).predictor.on_torch(), []
    for seed in range(20):
        generator = torch.Generator().manual_seed(seed)
        labels = torch.eye(3)[torch.arange(1000) % 3]
        summaries = torch.randn(1000, 8, generator=generator) + 4 * labels @ torch.eye(8)[:3]
        found = familiarity.gaussians(summaries[:100], labels[:100])
        of_words = torch.randn(900, 2, generator=generator) * torch.tensor([0.1, 0.5])
        signs = found.signs(summaries[100:], 3 * summaries[100:, :3], of_words)
        familiarity.keep(student, found, signs[:held_out])
        cut = found.quantiles[round(0.95 * (len(found.quantiles) - 1))]
        shares.append((found.strangeness(signs[400:]) > cut).float().mean())
    assert 0.03 < np.mean(shares) < 0.08


def test_numpy_torch_the_pipeline_and_both_exports_agree(trained, tmp_path, on_numpy):
    """All of these compute in single precision. The kernel's own tests bound its rounding."""
    model = hf_rnn.load(trained())
    expected, vectors = [each.familiarity for each in model.predict(TEXTS)], model.embed(TEXTS)
    assert expected[1] == 0
    assert expected[0] > 0.05 > expected[3]
    assert [each.familiarity for each in model.explain(TEXTS)] == pytest.approx(expected)
    inputs = model.tokenizer(TEXTS, padding=True, return_tensors="pt")
    pooled = model.model.base_model(**inputs).pooler_output.detach()
    assert vectors == pytest.approx(pooled.numpy(), abs=1e-3)
    assert model.embed(TEXTS) == pytest.approx(vectors, abs=1e-3)
    assert model.embed([]).shape == (0, vectors.shape[1])

    hf_rnn.export(trained(), out=tmp_path / "graph", format="onnx")
    hf_rnn.export(trained(), out=tmp_path / "package", format="numpy")
    session = onnxruntime.InferenceSession(tmp_path / "graph/model.onnx")
    code = f"import package; print([r.familiarity for r in package.load().predict({TEXTS})])"
    for found in (
        [each.familiarity for each in model.predict(TEXTS)],
        [
            each["familiarity"]
            for each in pipeline("explain", str(trained()), trust_remote_code=True)(TEXTS)
        ],
        session.run(["familiarity"], {key: rows.numpy() for key, rows in inputs.items()})[0],
        json.loads(run_python(code, cwd=tmp_path)),
    ):
        assert list(found) == pytest.approx(expected, abs=2e-3)


def test_every_family_and_kind_of_label_knows_its_own_texts(
    trained, family, multi_label, regression
):
    for folder, rows in ((trained(family), reviews), (multi_label, tickets), (regression, ratings)):
        model = hf_rnn.load(folder)
        own = [each.familiarity for each in model.predict([row["text"] for row in rows(seed=9)])]
        assert 0.25 < np.mean(own) < 0.8
        (strange,) = model.explain("zebra quartz yak fjord " * 3, min_familiarity=0.05)
        assert (strange.label, strange.labels, strange.value) == (None, [], None)
        assert strange.words
        assert not strange.per_label


@pytest.mark.parametrize("starter", ["sentiment", "sentiment-iram"])
def test_the_starters_know_another_language_from_a_name(starter):
    texts = [FRENCH, "Timothée Chalamet is superb", "The battery died after two days."]
    results = hf_rnn.load(starter).predict(texts, min_familiarity=0.02)
    assert [each.label for each in results] == [None, "positive", "negative"]


def test_every_view_marks_a_strange_text(cli, tmp_path):
    strange, plain = hf_rnn.load("sentiment").explain([FRENCH, "A lovely film."])
    assert "Unfamiliar" in explanation_fragment(Card(strange))
    assert "Unfamiliar:" not in explanation_fragment(Card(plain))
    assert "Unfamiliar" in cli("explain", "sentiment", FRENCH).out
    assert "unlike the model's training texts" in cli("predict", "sentiment", FRENCH).err
    turned_away = cli("predict", "sentiment", FRENCH, "--min-familiarity", "0.05")
    assert (turned_away.out[0], turned_away.err) == ("\t", "")
    assert "gets no label" in cli("explain", "sentiment", "It is a film.", "--min-score", "1").out
    cli("predict", "sentiment", FRENCH, "--out", tmp_path / "out.jsonl")
    written = json.loads((tmp_path / "out.jsonl").read_text("utf-8"))
    assert written["familiarity"] == pytest.approx(strange.familiarity, abs=1e-4)
    assert "from 0 to 1" in cli("predict", "sentiment", "a", "--min-familiarity", "5").err


def test_the_audit_recommends_a_threshold_that_does_what_it_says(cli, trained, tmp_path):
    strangers = [{"text": f"zebra quartz {'yak ' * n}", "label": "other"} for n in range(20)]
    rows = reviews(60, seed=3)
    model, file = hf_rnn.load(trained()), write_csv(tmp_path / "test.csv", rows + strangers)
    found = hf_rnn.audit(model, file, methods="contribution").strangers
    for own, share in ((rows, found.kept.value), (strangers, 1 - found.turned_away.value)):
        results = model.predict(own, min_familiarity=found.min_familiarity)
        assert np.mean([each.label is not None for each in results]) == pytest.approx(share)
    assert found.turned_away.value > 0.9
    printed = cli("audit", trained(), file, "--methods", "contribution").out
    assert f"--min-familiarity {found.min_familiarity:g}" in printed
    assert hf_rnn.audit(model, rows, methods="contribution").strangers is None


def test_a_model_with_an_added_word_saves_and_opens(trained, tmp_path):
    model = hf_rnn.load(trained())
    model.tokenizer.add_tokens(["zebra"])
    model.model.resize_token_embeddings(len(model.tokenizer))
    model.model.save_pretrained(tmp_path)
    again = type(model.model).from_pretrained(tmp_path)
    output = again(**model.tokenizer(["zebra film"], return_tensors="pt"), output_summary=True)
    assert output.familiarity.item() == pytest.approx(model.predict("zebra film")[0].familiarity)
