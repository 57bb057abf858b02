"""Rounds of labels: several files, a learner in memory, and runs from an earlier model."""

import logging
import random
import runpy
import sys
import tomllib

import numpy as np
import pandas
import pytest
import torch

import hf_rnn
from hf_rnn.core.errors import InputError
from hf_rnn.files.columns import Columns
from hf_rnn.progress import is_main_process
from hf_rnn.tasks.examples import Example
from hf_rnn.training.data.reading import read_training_data, with_later_labels
from hf_rnn.training.learner import Learner
from hf_rnn.training.options import Options
from tests.support import REQUESTS, ROOT, ratings, record, requests, share_right, write_csv

FIRST, NEXT = slice(3), slice(3, 5)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    hf_rnn.train(requests(part=FIRST), labels=list(REQUESTS), out=folder, set={"min_texts": 5})
    return folder


def test_a_later_files_label_replaces_an_earlier_ones(cli, tmp_path):
    mended = [{"text": " will it RAIN tomorrow? ", "label": "music"}, *requests(part=NEXT)]
    files = [
        write_csv(tmp_path / f"{n}.csv", r) for n, r in enumerate([requests(part=FIRST), mended])
    ]
    outcome = cli("train", *files, "--out", tmp_path / "model")
    assert "A later label replaces that of 1 row" in outcome.err
    run = record(tmp_path / "model")
    assert (run["examples"], run["data"]) == (20, "0.csv, 1.csv")
    assert run["validation"]["per_class"]["music"]["support"] == 6


def test_an_option_that_takes_one_value_is_not_given_two(cli, tmp_path):
    outcome = cli("train", "a.csv", "--valid", "b.csv", "--valid", "c.csv", "--out", tmp_path)
    assert (outcome.status, "--valid is given 2 times" in outcome.err) == (2, True)


def test_every_input_is_read(cli, tmp_path):
    files = [write_csv(tmp_path / f"{word}.csv", [{"text": word}]) for word in ("good", "bad")]
    printed = cli("predict", "sentiment", "--input", files[0], "--input", files[1]).out
    assert [line.split()[0] for line in printed.splitlines()] == ["positive", "negative"]


def test_texts_that_any_earlier_round_learnt_are_not_scored(first, tmp_path):
    hf_rnn.train(requests(part=slice(5)), from_=first, out=tmp_path / "second")
    assert record(tmp_path / "second")["estimate"]["n"] == 8
    shouted = [row | {"text": row["text"].upper()} for row in requests(part=slice(5))]
    hf_rnn.train(shouted, valid=requests(part=FIRST), from_=tmp_path / "second", out=tmp_path / "c")
    assert record(tmp_path / "c")["estimate"] is None


def test_without_the_hashes_every_later_run_says_that_its_score_may_flatter(tmp_path, caplog):
    hf_rnn.train(requests(part=FIRST), out=tmp_path / "a")
    (tmp_path / "a/seen_texts.bin").unlink()
    hf_rnn.train(requests(part=NEXT), from_=tmp_path / "a", out=tmp_path / "b")
    with caplog.at_level(logging.INFO, "hf_rnn"):
        hf_rnn.train(requests(), from_=tmp_path / "b", out=tmp_path / "c")
    assert "the score flatters it" in caplog.text
    assert "the figures flatter it" in (tmp_path / "c/README.md").read_text()


def test_a_run_keeps_the_privacy_rule_of_its_start(first, tmp_path):
    rows = [row | {"text": row["text"] + " zorblax" * (n < 4)} for n, row in enumerate(requests())]
    hf_rnn.train(rows, from_=first, out=tmp_path)
    assert tomllib.loads((tmp_path / "recipe.toml").read_text())["min_texts"] == 5
    assert "zorblax" not in (tmp_path / "vocab.txt").read_text("utf-8")


def test_one_labels_rows_claim_no_accuracy_and_do_not_draw_all_texts_to_it(real_data, tmp_path):
    train, test = (
        pandas.read_csv(real_data / f"tasks/customer_reviews/{name}.csv")
        for name in ("train", "test")
    )
    model = hf_rnn.train(train.query("label == 'negative'")[:100], from_="sentiment", out=tmp_path)
    assert model.evaluate(test, baseline="sentiment").baseline.difference.value > -0.02
    card = (tmp_path / "README.md").read_text()
    assert "its accuracy has not been measured" in card
    assert "Accuracy" not in card


def test_a_learner_fits_again_without_reading_a_text_twice(monkeypatch):
    options = Options(labels=dict.fromkeys(REQUESTS, ""))
    pile = [row["text"] for row in requests(part=slice(3, None))]
    data = read_training_data(requests(part=FIRST), None, pile, Columns(), options)
    learner = Learner(data, options)
    learner.refit(data.examples)
    network, read = learner.job.features._network, []
    summaries = network.summaries
    monkeypatch.setattr(network, "summaries", lambda texts: read.extend(texts) or summaries(texts))
    moved = [Example(text, "cooking") for text in ("Play some jazz.", "Play some loud blues now.")]
    moved = with_later_labels(data.examples, moved)
    model = hf_rnn.Classifier.from_predictor(learner.refit(moved))
    assert read == [("play", "some", "loud", "blues", "now", ".")]
    assert model.predict("Play some jazz.")[0].label == "cooking"
    again = hf_rnn.Classifier.from_predictor(learner.refit(moved)).predict("Will it snow?")
    assert again == model.predict("Will it snow?")


@pytest.mark.parametrize("is_new", [False, True])
def test_the_stock_trainer_keeps_labels_in_order_or_starts_them_anew(
    first, is_new, tmp_path, monkeypatch
):
    rows = [row | {"label": row["label"] + "!" * is_new} for row in requests()]
    flags = ["--model", first, "--data", write_csv(tmp_path / "data.csv", rows), "--use_cpu"]
    flags += ["--output_dir", tmp_path / "out", "--learning_rate", 0, "--save_strategy", "no"]
    monkeypatch.setattr(sys, "argv", ["finetune.py", *map(str, flags)])
    runpy.run_path(str(ROOT / "scripts/finetune.py"), run_name="__main__")
    old, new = hf_rnn.load(first), hf_rnn.load(tmp_path / "out")
    assert new.model.classifier.weight.equal(old.model.classifier.weight) is not is_new
    assert is_new or share_right(new, rows) == share_right(old, rows) > 0.9


def test_a_run_leaves_the_callers_generators_as_they_were(tmp_path):
    def drawn(run):
        random.seed(1), np.random.seed(1), torch.manual_seed(1)
        run()
        return random.random(), np.random.rand(), torch.rand(1).item()

    expected = drawn(lambda: None)
    assert drawn(lambda: hf_rnn.train(requests(), out=tmp_path)) == expected
    assert drawn(lambda: hf_rnn.review(requests())) == expected


def test_a_rank_counts_only_in_a_group_of_processes(monkeypatch):
    monkeypatch.setenv("RANK", "8")
    assert is_main_process()
    monkeypatch.setenv("WORLD_SIZE", "16")
    assert not is_main_process()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda n, stars: 9999 if n == 6 else stars, "row 7: 9999 is so far"),
        (lambda n, stars: 1.7e9 + stars, "Subtract 1,700,000,001"),
    ],
)
def test_numbers_that_would_ruin_a_regression_are_named(change, message, tmp_path):
    rows = [row | {"stars": change(n, row["stars"])} for n, row in enumerate(ratings())]
    with pytest.raises(InputError, match=message):
        hf_rnn.train(rows, regression=True, out=tmp_path)
