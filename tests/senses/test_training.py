import json
import random

import datasets
import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

import hf_rnn
from hf_rnn.core.errors import InputError
from hf_rnn.senses.training.ksvd import ksvd
from hf_rnn.senses.training.reconstruction import inventory_usage, reconstruction
from hf_rnn.senses.training.space import without_frequency
from hf_rnn.senses.training.teacher import word_states
from tests.support import QUICK, QUICK_SENSES, tiny_encoder, write_vectors

TOPICS = [["river", "shore", "water", "fish"], ["money", "loan", "cash", "debt"]]
WORDS = ["bank", *TOPICS[0], *TOPICS[1]]


@pytest.fixture(scope="module")
def corpus():
    generator = random.Random(0)
    lines = [" ".join(generator.sample([*TOPICS[n % 2], "bank"], 5)) + "." for n in range(400)]
    return datasets.Dataset.from_dict({"text": lines})


def train(corpus, out, vectors="random", resume=False, **settings):
    hf_rnn.train_senses(
        corpus,
        out=out,
        vectors=vectors,
        resume=resume,
        set=QUICK_SENSES | {"sequence_length": 5} | settings,
    )
    return json.loads((out / "training.json").read_text())


@pytest.mark.parametrize("signed", [True, False])
def test_ksvd_recovers_a_planted_dictionary(signed):
    torch.manual_seed(0)
    planted = normalize(torch.randn(40, 24), dim=1)
    weights = (0.5 + torch.rand(2000, 3)) * (torch.randn(2000, 3).sign() if signed else 1)
    signals = (weights.unsqueeze(-1) * planted[torch.rand(2000, 40).topk(3).indices]).sum(1)
    match = planted @ ksvd(signals + 0.01 * torch.randn(2000, 24), 40, 3, 40, signed).T
    assert ((match.abs() if signed else match).amax(1) > 0.98).float().mean() >= 0.9


@pytest.mark.parametrize(
    ("selector", "k"), [("gumbel", 1), ("mh-gumbel", 2), ("kuma", 3), ("vqvae", 1)]
)
def test_each_selector_learns_to_reconstruct_within_its_sparsity(selector, k, corpus, tmp_path):
    settings = {
        "selector": selector,
        "senses_per_word": k,
        "encoder_type": "gru",
        "num_hidden_layers": 1,
        "min_steps": 150,
        "learning_rate": 0.01,
    }
    result = train(corpus, tmp_path, **settings)["validation"]
    assert result["accuracy"] > 0.6  # Always saying "bank" scores 0.2.
    assert 1 <= result["senses_per_word"] <= k
    assert (tmp_path / "training.png").read_bytes().startswith(b"\x89PNG")


def test_the_pointers_accuracy_is_reported_with_and_without_copying(corpus, tmp_path):
    result = train(corpus, tmp_path, decoder_type="pointer", start="uniform")["validation"]
    assert result["copied_accuracy"] == pytest.approx(
        result["accuracy"] - result["generated_accuracy"]
    )


def test_a_teacher_makes_senses_depend_on_context(corpus, tmp_path):
    tiny_encoder(tmp_path / "bert", WORDS)
    settings = {"teacher": str(tmp_path / "bert"), "teacher_share": 0.9, "min_steps": 100}
    settings |= {"encoder_type": "neighbours", "context_sharpness": 6}
    vectors = write_vectors(tmp_path / "glove.txt", WORDS)
    untrained = train(
        corpus, tmp_path / "before", vectors, **settings | {"learning_rate": 0, "min_steps": 1}
    )
    trained = train(corpus, tmp_path / "after", vectors, **settings)
    assert trained["validation"]["teacher_cosine"] > untrained["validation"]["teacher_cosine"] + 0.1

    def likeness_of_the_two_banks(folder):
        tagger = hf_rnn.load(tmp_path / folder)
        texts = [" ".join(["bank", *topic]) for topic in TOPICS]
        mixes = tagger.model(**tagger.tokenizer(texts, return_tensors="pt")).last_hidden_state
        return torch.cosine_similarity(mixes[0, 0], mixes[1, 0], dim=0).item()

    assert likeness_of_the_two_banks("before") == pytest.approx(1)
    assert likeness_of_the_two_banks("after") < 0.95


@pytest.mark.parametrize(
    ("settings", "losses"), [({}, ["prediction"]), ({"detail_senses": 0}, ["prediction", "coding"])]
)
def test_the_context_encoder_tells_two_banks_apart_with_no_teacher(
    settings, losses, corpus, tmp_path
):
    vectors = write_vectors(tmp_path / "glove.txt", WORDS, width=16)
    first, *_, last = train(corpus, tmp_path / "out", vectors, min_steps=100, **settings)["history"]
    assert {name for name in last if name.endswith("_loss")} == {f"{name}_loss" for name in losses}
    assert last[f"{losses[-1]}_loss"] < first[f"{losses[-1]}_loss"]
    texts = hf_rnn.load(tmp_path / "out").tag([" ".join(["bank", *topic]) for topic in TOPICS])
    assert len({text.words[0].senses[0].id for text in texts}) == 2


def test_the_direction_of_frequent_words_is_taken_out_of_every_row():
    table = torch.tensor([[0.0, 0], [5, 0], [3, 4], [3, -4]])
    found = without_frequency(table, torch.tensor([1, 100, 1, 1]))
    torch.testing.assert_close(found, torch.tensor([[0.0, 0], [0, 0], [0, 5], [0, -5]]))


def test_the_generators_own_loss_makes_the_senses_carry_the_words(corpus, tmp_path):
    settings = {"decoder_type": "pointer", "generator_weight": 1, "min_steps": 100}
    record = train(corpus, tmp_path, **settings)
    assert record["history"][-1]["generator_loss"] < record["history"][0]["generator_loss"]
    assert record["validation"]["generated_accuracy"] > 0.8


def test_a_words_teacher_state_is_the_mean_of_its_pieces(tmp_path):
    model, tokenizer = tiny_encoder(tmp_path, ["bank", "##s", "river", "."])
    ours, _ = word_states(model, tokenizer, [["banks", "<SEP>", "river"], ["river"] * 9])
    pieces = (
        model(**tokenizer("banks . river", return_tensors="pt"))
        .last_hidden_state[0]
        .detach()
        .numpy()
    )
    np.testing.assert_allclose(ours, [pieces[1:3].mean(0), pieces[3], pieces[4]], atol=3e-3)


def test_a_resumed_run_keeps_the_multiplier(corpus, tmp_path, stop_at):
    train(corpus, tmp_path / "whole", selector="kuma")
    stop_at("on_step_end", 25, KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        train(corpus, tmp_path / "broken", selector="kuma")
    train(corpus, tmp_path / "broken", resume=True, selector="kuma")
    whole, resumed = (
        hf_rnn.load(tmp_path / name).model.state_dict() for name in ("whole", "broken")
    )
    assert whole["selector.multiplier"] != 0
    torch.testing.assert_close(resumed, whole, rtol=0, atol=0)


def test_scws_can_be_tracked(real_data, corpus, tmp_path):
    assert -1 <= train(corpus, tmp_path, track_scws=True, evaluations=1)["history"][0]["scws"] <= 1


def test_a_collapsed_inventory_tracks_no_correlation_rather_than_nan(real_data, corpus, tmp_path):
    one_sense = {"num_senses": 1, "senses_per_word": 1, "selector": "gumbel", "start": "uniform"}
    record = train(corpus, tmp_path, track_scws=True, evaluations=1, **one_sense)
    assert record["history"][0]["scws"] == record["validation"]["scws"] == 0


def test_a_run_with_nothing_to_learn_is_refused(corpus, tmp_path):
    with pytest.raises(InputError, match="nothing to learn"):
        train(corpus, tmp_path, reconstruction_weight=0, encoder_type="gru")


def test_the_classifier_leaves_its_sense_model_as_it_was(trained):
    tagger, classifier = hf_rnn.load(trained("senses")), hf_rnn.load(trained("sense-autoencoder"))
    torch.testing.assert_close(
        classifier.model.base_model.state_dict(), tagger.model.state_dict(), rtol=0, atol=0
    )


def test_the_logged_figures_by_hand():
    assert reconstruction(np.array([1, 3, 8]), np.array([1, 3, 2])) == {
        "accuracy": 2 / 3,
        "afr": 4,
        "apr": 2,
        "acr": 2,
    }
    usage = inventory_usage(
        np.array([[0, 0], [1, 2], [3, 1]]), np.array([[0.5, 0.5], [1, 0], [0, 1]]), senses=8
    )
    assert usage == pytest.approx(
        {"senses_in_use": 0.25, "usage_perplexity": 2, "senses_per_word": 1}
    )


def test_a_corpus_may_hold_words_that_the_vocabulary_lacks(corpus, tmp_path):
    rare = corpus.add_item({"text": "river shore water fish zebra."}).select([400, *range(400)])
    assert train(rare, tmp_path / "model", write_vectors(tmp_path / "v.txt", WORDS))["words"] > 0
    assert hf_rnn.load(tmp_path / "model").tag("river zebra")[0].words[1].senses


def test_standardized_energies_keep_a_uniform_start_from_collapsing(corpus, tmp_path):
    settings = {"encoder_type": "gru", "selector": "mh-gumbel", "senses_per_word": 2}
    settings |= {"start": "uniform", "num_senses": 500, "learning_rate": 2e-3, "min_steps": 100}
    plain, standardized = (
        train(corpus, tmp_path / str(is_on), standardize_energies=is_on, **settings)["validation"]
        for is_on in (False, True)
    )
    assert standardized["usage_perplexity"] > 2 * plain["usage_perplexity"]
    assert standardized["accuracy"] > plain["accuracy"]
    assert hf_rnn.load(tmp_path / "True").tag("bank")[0].words[0].senses


def test_a_sense_model_passes_no_labels_on_to_a_classifier(corpus, tmp_path, caplog):
    train(corpus, tmp_path / "senses", write_vectors(tmp_path / "v.txt", WORDS, width=16))
    data = corpus.add_column("label", ["LABEL_0", "money"] * 200)
    model = hf_rnn.train(data, from_=tmp_path / "senses", out=tmp_path / "model", set=QUICK)
    assert sorted(model.predict("river bank")[0].scores) == ["LABEL_0", "money"]
    assert "LABEL_1" not in caplog.text
