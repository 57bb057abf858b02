"""Other people's classifiers, through `load`, `wrap` and `audit`."""

import json
import logging

import numpy as np
import pandas
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import fbeta_score, make_scorer
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from transformers import (
    AutoModelForSequenceClassification,
    GPT2Config,
    GPT2Tokenizer,
    XLNetConfig,
    pipeline,
)

import hf_rnn
from hf_rnn import progress
from hf_rnn.predictors.typed_words import TypedReader, text_of
from tests.support import reviews, tiny_encoder, write_csv

DATA = pandas.DataFrame(reviews(40))
PIECES = [*sorted(set(" ".join(DATA.text).split())), "##ness", "##s", "'", "t", "isn", "!"]
TEXT = "This  goodness isn't <br />BAD!"


def counting(texts):
    """ "good" doubles the odds of the second label, and "bad" halves them."""
    margins = [np.log(2) * (text.count("good") - text.count("bad")) for text in texts]
    return softmax(np.outer(margins, [0, 1]), axis=1)


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    """The folder of a tiny BERT that has learnt the reviews, under `LABEL_0` and `LABEL_1`."""
    folder = tmp_path_factory.mktemp("bert")
    _, tokenizer = tiny_encoder(folder, PIECES, max_position_embeddings=20, initializer_range=0.2)
    model = AutoModelForSequenceClassification.from_pretrained(folder)
    batch = tokenizer(list(DATA.text), padding=True, return_tensors="pt")
    labels = torch.tensor((DATA.label == "positive").tolist()).long()
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(60):
        optimizer.zero_grad()
        model(**batch, labels=labels).loss.backward()
        optimizer.step()
    model.save_pretrained(folder)
    return folder


def test_a_transformer_gives_its_pipelines_scores_for_whole_words(bert):
    theirs = pipeline("text-classification", str(bert), top_k=None)
    expected = {row["label"]: row["score"] for row in theirs([TEXT])[0]}
    for classifier in (hf_rnn.load(bert), hf_rnn.wrap(theirs)):
        result, empty = classifier.explain([TEXT, ""])
        assert result.scores == pytest.approx(expected, abs=1e-5)
        assert [word.text for word in result.words] == ["This", "goodness", "isn't", "BAD", "!"]
        assert all(TEXT[word.start : word.end] == word.text for word in result.words)
        assert (result.method, empty.words) == ("leave_one_out", [])
    (shorter,) = classifier.explain(TEXT.replace("BAD", ""), target=result.target)
    assert result.words[3].score == pytest.approx(result.margin - shorter.margin, abs=1e-4)
    assert list(hf_rnn.wrap(theirs, ["no", "yes"]).predict(TEXT)[0].scores) == ["no", "yes"]


def test_a_words_gradient_score_is_the_sum_of_its_pieces(bert):
    classifier = hf_rnn.load(bert)
    (result,) = classifier.explain("the goodness", method="input_x_gradient", target="LABEL_1")
    ids = classifier.tokenizer("the goodness", return_tensors="pt")["input_ids"]
    vectors = classifier.model.get_input_embeddings()(ids)
    logits = classifier.model(inputs_embeds=vectors).logits[0]
    pieces = (torch.autograd.grad(logits[1] - logits[0], vectors)[0] * vectors).sum(-1)[0].tolist()
    expected = [pieces[1], pieces[2] + pieces[3]]
    assert [word.score for word in result.words] == pytest.approx(expected, abs=1e-4)


def test_text_past_a_transformers_length_is_flagged(bert, caplog):
    long, short = hf_rnn.load(bert).explain(["good " * 17, "good " * 16], method="gradient")
    assert (long.truncated, len(long.words), short.truncated) == (True, 16, False)
    assert "1 of 2 texts" in caplog.text


def test_a_decoder_with_no_padding_token_is_explained():
    tokenizer = GPT2Tokenizer(
        vocab={c: i for i, c in enumerate(["<|endoftext|>", *"abĠ"])}, merges=[]
    )
    config = GPT2Config(vocab_size=4, n_embd=8, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=0)
    classifier = hf_rnn.Classifier(
        AutoModelForSequenceClassification.from_config(config), tokenizer
    )
    for method in ("leave_one_out", "integrated_gradients"):
        results = classifier.explain(["ab ba", "a"], method=method)
        assert [[word.score != 0 for word in each.words] for each in results] == [[1, 1], [1]]


def test_the_commands_take_a_transformer_and_its_labels_can_be_paired(bert, cli, tmp_path):
    data = write_csv(tmp_path / "data.csv", reviews(24))
    assert "--label-map" in cli("evaluate", bert, data).err
    pairs = ["--label-map", "LABEL_0=negative", "--label-map", "LABEL_1=positive", "--json"]
    assert json.loads(cli("evaluate", bert, data, *pairs).out)["accuracy"] == 1
    report = json.loads(cli("audit", bert, data, *pairs, "--methods", "gradient").out)
    assert set(report["methods"]) == {"gradient", "leave_one_out", "random"}
    assert report["top_words"]["positive"][0]["text"] in ("good", "great")
    assert {"contribution", "attention", "uniform"} <= report["left_out"].keys()
    assert "one name" in cli("evaluate", bert, data, "--label-map", "LABEL_0=LABEL_1").err
    assert "--teacher" in cli("export", bert, "--out", tmp_path / "out").err


def test_a_transformers_code_and_pickles_are_never_opened(bert, tmp_path):
    for file in bert.iterdir():
        (tmp_path / file.name).write_bytes(file.read_bytes())
    config = json.loads((bert / "config.json").read_bytes())
    config["auto_map"] = {"AutoModelForSequenceClassification": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "own.py").write_text("raise SystemExit")
    assert hf_rnn.load(tmp_path).predict(TEXT) == hf_rnn.load(bert).predict(TEXT)
    (tmp_path / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(ValueError, match="no safetensors weights"):
        hf_rnn.load(tmp_path)


def test_a_function_is_explained_in_log_odds():
    (result,) = hf_rnn.wrap(counting, ["no", "yes"]).explain("good, good and bad")
    assert [word.score for word in result.words] == pytest.approx(np.log([2, 1, 2, 1, 0.5]))
    (sure,) = hf_rnn.wrap(lambda texts: [[0, 1]] * len(texts)).explain("a")
    assert (sure.label, sure.margin) == ("LABEL_1", pytest.approx(-np.log(1e-7)))
    with pytest.raises(ValueError, match="only probabilities"):
        hf_rnn.wrap(counting).explain("a", method="gradient")


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ([0.5, 0.5], "shape"),
        ([[0.5, 0.5]], "shape"),
        ([[0.2, 0.3, 0.5]] * 2, "3 probabilities a text"),
        ([[0.5, 0.5], [np.nan, 1]], "NaN"),
        ([[2.0, -1.0]] * 2, "softmax"),
        ([{"label": "a"}] * 2, "row of probabilities"),
    ],
)
def test_what_is_not_probabilities_is_refused(answer, message):
    with pytest.raises(ValueError, match=message):
        hf_rnn.wrap(lambda texts: answer, ["a", "b"]).predict(["one", "two"])


def test_a_word_planted_for_a_scikit_learn_pipeline_tops_its_list():
    data = DATA.assign(text=DATA.text.where(DATA.label == "negative", DATA.text + " walrus"))
    steps = make_pipeline(TfidfVectorizer(), LogisticRegression())
    for unready, message in ((steps, "not fitted"), (LinearSVC(), "predict_proba"), (3, "Cannot")):
        with pytest.raises(ValueError, match=message):
            hf_rnn.wrap(unready)
    report = hf_rnn.audit(steps.fit(data.text, data.label), data, methods="leave_one_out")
    assert report.top_words["positive"][0].text == "walrus"
    assert report.methods["leave_one_out"].against_reference.method == "leave_one_out"
    assert "only probabilities" in report._repr_html_()


def test_a_slow_models_samples_follow_the_budget_and_progress_is_told(monkeypatch, caplog):
    monkeypatch.setattr(progress, "_FIRST_SECONDS", 0)
    data = pandas.DataFrame({"text": ["good a b c d e f g h i"] * 700, "label": "yes"})
    with caplog.at_level(logging.INFO, "hf_rnn"):
        report = hf_rnn.audit(hf_rnn.wrap(counting, ["no", "yes"]), data)
    sizes = {name: method.comprehensiveness.n for name, method in report.methods.items()}
    assert sizes == {"lime": 20, "leave_one_out": 100_000 // (10 * 16), "random": 625}
    assert " left." in caplog.text


@given(st.text(" \n'aé7.,日👍\u200d<br>"))
def test_all_of_a_texts_words_make_that_text(text):
    words = TypedReader().words(text, len(text))
    assert text_of(words) == text or not words


def test_deleting_a_word_never_joins_its_neighbours():
    words = TypedReader().words("well-made 日本語", 99)
    assert [text_of(words[:i] + words[i + 1 :]) for i in (0, 1, 4)] == [
        "-made 日本語",
        "well made 日本語",
        "well-made 日語",
    ]


def test_a_models_own_names_keep_their_meaning_in_any_order():
    model = hf_rnn.load("sentiment")
    own = (["positive", "negative"], {"positive", "negative"}, {"positive": 1, "negative": 0})
    renamed = (
        {0: "bad", 1: "good"},
        {"good": 1, "bad": 0},
        {"positive": "good", "negative": "bad"},
    )
    for labels in (*own, *renamed):
        label = hf_rnn.wrap(model, labels).predict("A wonderful film")[0].label
        assert label == ("good" if labels in renamed else "positive")
    for labels in ({"bad", "good"}, ["positive", "other"]):
        with pytest.raises(ValueError, match="labels"):
            hf_rnn.wrap(model, labels)


@pytest.mark.parametrize(
    "options", [{"function_to_apply": "sigmoid"}, {"truncation": True, "max_length": 4}]
)
def test_a_pipelines_settings_are_kept(options, bert):
    run, text = (
        pipeline("text-classification", str(bert), device="cpu", **options),
        "the film was very good",
    )
    assert hf_rnn.wrap(run).predict(text)[0].score == pytest.approx(run(text)[0]["score"], abs=1e-5)


@pytest.mark.parametrize("pos_label", ["negative", "positive"])
def test_an_estimators_own_threshold_decides(pos_label):
    steps = make_pipeline(TfidfVectorizer(), LogisticRegression())
    fixed = FixedThresholdClassifier(steps, threshold=0.62, pos_label=pos_label)
    scoring = make_scorer(fbeta_score, beta=0.01, pos_label=pos_label)
    for model in (fixed, TunedThresholdClassifierCV(steps, scoring=scoring, cv=2)):
        theirs = model.fit(list(DATA.text), DATA.label).predict(list(DATA.text))
        wrapped = hf_rnn.wrap(model)
        assert [result.label for result in wrapped.predict(DATA)] == list(theirs)
        assert [result.target for result in wrapped.explain(DATA[:8])] == list(theirs[:8])
        assert wrapped.evaluate(DATA).accuracy == (theirs == DATA.label).mean()
    assert hf_rnn.wrap(fixed).evaluate(DATA).accuracy < 1


@pytest.mark.parametrize(
    "config",
    [
        GPT2Config(
            n_embd=8, n_layer=1, n_head=1, vocab_size=40, pad_token_id=4, initializer_range=0.5
        ),
        XLNetConfig(
            d_model=8,
            n_layer=1,
            n_head=1,
            d_inner=8,
            vocab_size=40,
            pad_token_id=0,
            initializer_range=0.5,
        ),
    ],
)
def test_a_batch_does_not_change_a_model_that_reads_its_last_position(config, tmp_path):
    _, tokenizer = tiny_encoder(tmp_path, PIECES)
    model = hf_rnn.Classifier(
        AutoModelForSequenceClassification.from_config(config).eval(), tokenizer
    )
    texts = ["good", "the film was very bad"]
    alone = [model.predict(text)[0].score for text in texts]
    assert [result.score for result in model.predict(texts)] == pytest.approx(alone, abs=1e-5)


@pytest.mark.parametrize("text", ["หนังเรื่องนี้ดีมาก", "ຮູບເງົາດີຫຼາຍ", "ភាពយន្តល្អណាស់", "ရုပ်ရှင်ကောင်းတယ်"])
def test_a_sentence_without_spaces_is_not_one_word(text):
    words = TypedReader().words(text, len(text))
    assert (len(words) > 3, text_of(words)) == (True, text)
