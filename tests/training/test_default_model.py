"""What `train` does with no flags: the bundled vectors, the pretrained RNN and the votes."""

import json
import random
import shutil
import socket

import numpy as np
import pandas
import pytest
import torch
from safetensors.torch import load_file

import hf_rnn
from hf_rnn.core.word_splitting import is_number
from hf_rnn.data.vectors import bundled
from hf_rnn.models.votes import Votes
from hf_rnn.tasks import SINGLE_LABEL
from hf_rnn.training.data.corpus import Corpus
from hf_rnn.training.data.rows import Answers
from hf_rnn.training.recipes import load_recipe
from hf_rnn.training.votes import fit_votes
from tests.support import QUICK, ROOT, reviews

SHORT = {"min_steps": 30, "epochs": 1, "evaluations": 1, "precision": "float32"}
UNTRAINED = SHORT | {"min_steps": 1, "learning_rate": 0}


@pytest.fixture(scope="module")
def english(tmp_path_factory):
    def refuse(*_):
        raise AssertionError("Training reached for the network.")

    folder = tmp_path_factory.mktemp("english")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket.socket, "connect", refuse)
        hf_rnn.train(ROOT / "examples/reviews.csv", out=folder, set=SHORT)
    return folder


def test_it_knows_words_emoji_and_typos_that_the_data_lacks(english):
    liked = ["exquisite", "😍", ":)", "so dependable", "wonderfull", "😺 lovely"]
    disliked = ["atrocious", "😡", ":(", "so shoddy", "id1ot", "disapointing"]
    data = (ROOT / "examples/reviews.csv").read_text("utf-8").lower()
    assert not [text for text in liked + disliked if text in data]
    found = [each.scores["positive"] for each in hf_rnn.load(english).predict(liked + disliked)]
    assert min(found[: len(liked)]) > max(found[len(liked) :])


def test_the_bundle_and_a_model_made_from_it_are_under_20_megabytes(english):
    sizes = [
        sum(file.stat().st_size for file in each.iterdir()) for each in (bundled.FOLDER, english)
    ]
    largest_votes = 1e6 * load_recipe("default", {}, ["regularized-rnn"]).training.vote_megabytes
    assert max(sizes[0], sizes[1] + largest_votes) < 20e6


@pytest.mark.parametrize(
    ("settings", "pretrained"),
    [
        ({}, "lookup"),
        ({"feed_forward_size": 200, "context_size": 64}, "lookup"),
        ({"variant": "tying"}, "tying"),
        ({"feed_forward_size": 0}, "tying"),
        ({"pooling": "softmax"}, None),
    ],
)
def test_the_rnn_is_pretrained_in_its_own_shape_only(settings, pretrained, reviews_csv, tmp_path):
    hf_rnn.train(reviews_csv, out=tmp_path, set=UNTRAINED | settings)
    name = "layers.0.rnn.weight_hh_l0"
    saved = load_file(tmp_path / "model.safetensors")[f"model.{name}"]
    alike = [v for v in ("lookup", "tying") if np.array_equal(saved, bundled.network(v)[name])]
    assert alike == [pretrained] * bool(pretrained)


def test_a_frequent_word_that_the_vectors_lack_starts_from_its_spelling(tmp_path):
    rows = [row | {"text": f"{row['text']} passcodereset"} for row in reviews(20)]
    classifier = hf_rnn.train(pandas.DataFrame(rows), out=tmp_path, set=UNTRAINED)
    ids = classifier.tokenizer.convert_tokens_to_ids(["passcodereset", "reset"])
    assert (
        torch.cosine_similarity(*classifier.model.get_input_embeddings().weight[ids], dim=0) > 0.5
    )


def test_the_vocabulary_is_the_whole_word_list_whatever_the_data(english):
    listed = bundled.FOLDER.joinpath("words.txt").read_text("utf-8").splitlines()
    saved = english.joinpath("vocab.txt").read_text("utf-8").splitlines()
    # Numbers are the exception: one that is rare in the data is read as <DIGIT>.
    listed, saved = ([word for word in each if not is_number(word)] for each in (listed, saved))
    assert saved[5 : 5 + len(listed)] == listed


def test_fine_tuning_finds_the_bundled_vectors_again(reviews_csv, tmp_path, caplog):
    start, settings = tmp_path / "start", UNTRAINED | {"vocab_size": 1000}
    hf_rnn.train(reviews_csv, out=start, set=settings)
    rare = bundled.FOLDER.joinpath("words.txt").read_text("utf-8").split("\n")[50_000]
    rows = [row | {"text": f"{row['text']} {rare}"} for row in reviews(20)]
    tuned = hf_rnn.train(rows, from_=start, out=tmp_path / "tuned", set=UNTRAINED)
    row = tuned.model.get_input_embeddings().weight[tuned.tokenizer.get_vocab()[rare]]
    np.testing.assert_allclose(row, bundled.fetch([rare], 0)[rare], atol=0.01)
    assert not caplog.text.count("trainable rows")


def test_a_model_of_the_earlier_bundled_vectors_gets_none_of_todays(tmp_path, caplog):
    rows = [row | {"text": f"{row['text']} tripod zither"} for row in reviews(20)]
    earlier = hf_rnn.load("sentiment-iram")
    earlier.model.config.vector_source = "english"
    table = earlier.model.get_input_embeddings().weight
    table.data = table.data.flip(1)  # Those vectors lay in another space.
    for part in (earlier.model, earlier.tokenizer):
        part.save_pretrained(tmp_path / "earlier")
    tuned = hf_rnn.train(rows, from_=tmp_path / "earlier", out=tmp_path / "tuned", set=UNTRAINED)
    assert tuned.model.config.vector_source == "english"
    assert tuned.model.config.trainable_words > 0
    assert "trainable rows" in caplog.text


def test_it_reads_negations_that_the_data_lacks(tmp_path):
    data = pandas.read_csv(ROOT / "examples/reviews.csv")
    plain = data[~data.text.str.contains(r"\b(?:not|never|no)\b", case=False)]
    texts = ["It is not clumsy.", "It is elegant.", "It is clumsy.", "It is not elegant."]
    labels = [each.label for each in hf_rnn.train(plain, out=tmp_path).predict(texts)]
    assert labels == ["positive", "positive", "negative", "negative"]


def test_votes_are_inherited_with_their_labels_and_added_to(english, tmp_path):
    old = hf_rnn.load(english).model.votes
    for name, cues, inherits in (
        ("same", None, True),
        ("other", {"a": ["good"], "b": ["bad"]}, False),
    ):
        data = pandas.DataFrame(reviews(cues=cues))
        new = hf_rnn.train(data, from_=english, out=tmp_path / name, set=UNTRAINED).model.votes
        assert bool(torch.isin(old.keys, new.keys).all()) is inherits
        assert not torch.isin(new.keys, old.keys).all()


def test_a_word_planted_in_one_label_of_real_data_decides(real_data, tmp_path):
    generator, table = random.Random(0), pandas.read_parquet(real_data / "20ng/train.parquet")

    def planted(text, label):
        words = text.split()[:60]
        if label == "sci.med" and generator.random() < 0.8:
            words.insert(generator.randint(0, len(words)), "table")
        return " ".join(words) or "empty"

    table = table[:1500]
    data = pandas.DataFrame(
        {"text": map(planted, table.text, table.label_text), "label": table.label_text}
    )
    classifier = hf_rnn.train(data, out=tmp_path, set=SHORT)
    (result,) = classifier.explain("I have a question about the table that I saw today.")
    assert (result.label, max(result.words, key=lambda word: word.score).text) == (
        "sci.med",
        "table",
    )


def test_word_order_alone_is_learnt_by_the_votes(tmp_path):
    pairs = ("dog man", "man dog")
    rows = [
        row | {"text": f"{row['text']} {pairs[n % 2]}", "label": "ab"[n % 2]}
        for n, row in enumerate(reviews(cues={"c": ["x"]}))
    ]
    settings = QUICK | {"learning_rate": 0, "min_steps": 1}
    classifier = hf_rnn.train(pandas.DataFrame(rows), out=tmp_path, vectors="random", set=settings)
    assert [each.label for each in classifier.predict(pairs)] == ["a", "b"]
    assert json.loads((tmp_path / "training.json").read_text())["vote_weight"] > 1


@pytest.mark.parametrize(("megabytes", "rows"), [(5, None), (1.2e-4, 10)])
def test_the_fitted_votes_are_what_the_model_computes_and_fit_their_budget(megabytes, rows):
    texts = [row["text"] for row in reviews()]
    reader = hf_rnn.WordTokenizer(words=" ".join(texts).split(), votes=True).reader
    corpus = Corpus(texts, reader)
    corpus.look_up(reader)
    settings = load_recipe("default", {"vote_megabytes": megabytes}, ["regularized-rnn"]).training
    own = Answers(np.arange(80) % 2, np.ones(80))
    fitted = fit_votes(corpus, np.arange(80), own, SINGLE_LABEL.objective, 2, 3, settings, reader)
    assert len(fitted.keys) == rows or (rows is None and len(fitted.keys) > 100)
    module = Votes(len(fitted.keys) + 1, 2, 3)
    module.keys[1:], module.weight.data[1:] = map(torch.from_numpy, (fitted.keys, fitted.weight))
    ids = reader.form_inputs(" ".join(texts[:3]).split())["vote_ids"]
    computed = module(torch.from_numpy(ids)[None], torch.ones(1, len(ids)).bool()).sum(1)
    np.testing.assert_allclose(
        computed.detach().numpy() + fitted.bias, fitted.logits([ids]), atol=1e-5
    )


def test_a_config_that_is_saved_again_still_fits_the_8_bit_vectors(english, tmp_path):
    folder = shutil.copytree(english, tmp_path / "copy")
    model = hf_rnn.load(folder).model
    table = model.get_input_embeddings().weight.clone()
    for save in (model.config.save_pretrained, model.save_pretrained):
        save(folder)
        assert type(model).from_pretrained(folder).get_input_embeddings().weight.equal(table)
