import json
import logging

import numpy as np
import pandas
import pytest
import torch

import hf_rnn
from hf_rnn.metrics.proportions import interval
from hf_rnn.training.data.label_lists import listed_labels
from hf_rnn.training.data.names import in_words
from hf_rnn.training.strategies.prototypes import prototypes
from tests.support import QUICK, REQUESTS, record, requests, reviews, share_right, train

FIRST, LAST = slice(3), slice(3, None)


def test_names_alone_give_a_model_that_explains_itself_and_claims_no_score(cli, tmp_path):
    outcome = cli("train", "--labels", "weather,Music,cooking_help", "--out", tmp_path)
    assert "There is no score" in outcome.err
    assert "has not been measured" in (tmp_path / "README.md").read_text()
    assert record(tmp_path)["estimate"] is None
    (result,) = (model := hf_rnn.load(tmp_path)).explain("Is a storm coming tonight?")
    assert list(result.scores) == ["weather", "Music", "cooking_help"]
    assert (result.label, max(result.words, key=lambda w: w.score).text) == ("weather", "storm")
    assert result.base + sum(word.score for word in result.words) == pytest.approx(result.margin)
    assert result.familiarity is None
    with pytest.raises(ValueError, match="cannot tell a strange one"):
        model.predict("rain", min_familiarity=0.05)


def test_descriptions_stand_in_for_names_that_say_nothing(tmp_path):
    described = {"0": "rain, sun and temperature", "1": "songs and bands"}
    model = hf_rnn.train(labels=described, out=tmp_path / "described")
    assert [each.label for each in model.predict(["Will it snow?", "Play jazz."])] == ["0", "1"]
    with pytest.raises(ValueError, match="their names say nothing: 0, LABEL_1"):
        hf_rnn.train(labels="0,LABEL_1", out=tmp_path / "mute")


@pytest.mark.parametrize(
    ("label", "words"),
    [
        *((name, "card arrival") for name in ("card_arrival", "CardArrival", "CARD-ARRIVAL")),
        ("ATMSupport", "atm support"),
        ("comp.sys.mac", "comp sys mac"),
        ("401k", "401k"),
        *((name, "") for name in ("0", "-1", "LABEL_3", "class12", "Topic B", "c7")),
    ],
)
def test_a_name_is_read_as_words(label, words):
    assert in_words(label).lower() == words


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("labels.txt", "\ufeffrefund: money back, please\r\n\r\nlate\r\n"),
        ("labels.txt", "refund\tmoney back, please\nlate\n"),
        ("labels.md", "```\n1. refund: money back, please\n2. late\n```\n"),
        ("labels.yaml", "# Ours\n- refund: money back, please\n- late:\n"),
        ("labels.csv", 'Label,Description\nrefund,"money back, please"\nlate,\n'),
        ("labels.csv", "id;name;description\n1;refund;money back, please\n2;late;\n"),
        ("labels.json", '{"refund": "money back, please", "late": null}'),
        (
            "labels.json",
            '[{"label": "refund", "description": "money back, please"}, {"label": "late"}]',
        ),
    ],
)
def test_labels_come_from_a_file_in_any_usual_form(tmp_path, name, content):
    (file := tmp_path / name).write_bytes(content.encode())
    assert listed_labels(file, "utf-8") == {"refund": "money back, please", "late": ""}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "or the labels' names with --labels"),
        ({"labels": "labels.txt"}, "does not exist"),
        ({"labels": "rain,кошка", "language": "en"}, "knows no word of its name"),
        ({"labels": "rain,zqxjkvw"}, "knows no word of its name"),
        ({"labels": "spam"}, "needs at least two"),
        ({"labels": "spam,Spam"}, "differ only by case"),
        ({"labels": "rain,jazz", "vectors": "random"}, "Only the default model"),
        ({"labels": "rain,jazz", "teacher": "some/model"}, "needs rows of every label"),
        ({"data": requests(), "labels": "weather,music"}, "that --labels lacks: cooking, travel"),
        ({"data": requests(), "vectors": "random", "unlabelled": ["a"]}, "Leave out --unlabelled"),
    ],
)
def test_what_cannot_be_started_from_is_refused(tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        hf_rnn.train(out=tmp_path / "model", **options)
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("names", [list(REQUESTS), ["LABEL_0", "LABEL_1", "LABEL_2", "LABEL_3"]])
def test_one_row_a_label_is_enough(tmp_path, names):
    renamed = dict(zip(REQUESTS, names, strict=True))
    rows = [row | {"label": renamed[row["label"]]} for row in requests()]
    assert share_right(hf_rnn.train(rows[::6], out=tmp_path), rows) >= 0.75
    assert record(tmp_path)["validation"] is None


def test_a_listed_label_needs_no_rows(tmp_path):
    model = hf_rnn.train(requests(["weather", "music"]), labels=list(REQUESTS), out=tmp_path)
    assert share_right(model, requests(["cooking", "travel"])) >= 0.7


def test_rows_outweigh_names_that_mislead():
    points = torch.eye(4)[[0] * 5 + [1] * 5] + 0.1 * torch.eye(4)[[2, 3] * 5]
    members, nothing = torch.eye(2).repeat_interleave(5, 0), torch.empty(0, 4)
    without = prototypes(points, members, torch.zeros(2, 4), nothing)
    assert torch.allclose(prototypes(points, members, torch.eye(4)[[1, 0]], nothing), without)
    assert not torch.allclose(prototypes(points, members, torch.eye(4)[[0, 1]], nothing), without)


def test_unlabelled_texts_draw_a_label_to_what_goes_with_its_name():
    names, nothing = torch.eye(4)[:2], torch.empty(0, 4)
    unlabelled = torch.tensor([[1.0, 0, 1, 0], [0, 1, 0, 1]]).repeat(20, 1)
    assert prototypes(nothing, nothing[:, :2], names, nothing)[0, 2] == 0
    found = prototypes(nothing, nothing[:, :2], names, unlabelled)
    assert found[0, 2] > 0.4 > found[1, 2]


def test_unlabelled_texts_give_a_familiarity_and_leave_no_words(tmp_path):
    texts = [f"{row['text']} Zorblax" for row in requests()]
    model = hf_rnn.train(labels=list(REQUESTS), unlabelled=texts, out=tmp_path)
    own, strange = model.predict(["Will it snow today?", "Der Film war viel zu lang."])
    assert strange.familiarity < 0.02 < own.familiarity
    assert "zorblax" not in (tmp_path / "vocab.txt").read_text("utf-8")


def test_a_small_run_is_cross_validated_and_says_so(tmp_path, caplog):
    with caplog.at_level(logging.INFO, "hf_rnn"):
        hf_rnn.train(requests(), out=tmp_path)
    run = record(tmp_path)
    found = run["estimate"]
    assert (run["folds"], run["examples"], found["n"]) == (5, 24, 24)
    assert found["value"] == run["validation"]["accuracy"]
    assert found["low"] == pytest.approx(interval(12 * found["value"], 12)[0])
    span = f"{found['low']:.1%} to {found['high']:.1%}"
    assert span in caplog.text
    assert span in (tmp_path / "README.md").read_text()


def test_copies_neither_flatter_the_score_nor_narrow_its_interval(tmp_path):
    labels = np.random.default_rng(0).permutation(["x", "y"] * 12)
    rows = [
        {"text": f"{row['text']} #{1000 + copy}", "label": label}
        for row, label in zip(requests(), labels, strict=True)
        for copy in range(8)
    ]
    hf_rnn.train(rows, out=tmp_path)
    found = record(tmp_path)["estimate"]
    assert found["low"] < 0.5 < found["high"]
    assert found["high"] - found["low"] > 0.35


def test_given_validation_data_is_used_in_place_of_folds(tmp_path):
    model = hf_rnn.train(requests(part=FIRST), valid=requests(part=LAST), out=tmp_path)
    run = record(tmp_path)
    assert run["folds"] is None
    assert run["estimate"]["value"] == share_right(model, requests(part=LAST))


def test_a_tuned_model_and_a_regression_have_intervals_too(trained, regression):
    for folder, key in ((trained(), "accuracy"), (regression, "mae")):
        found = record(folder)["estimate"]
        assert found["low"] < found["value"] == pytest.approx(record(folder)["validation"][key])
        assert "a 95% interval" in (folder / "README.md").read_text()


def test_a_setting_of_the_network_gets_it_tuned(tmp_path):
    hf_rnn.train(requests(), out=tmp_path, set={"min_steps": 3, "evaluations": 1})
    assert record(tmp_path)["best_step"] > 0


@pytest.mark.parametrize("options", [{}, {"vectors": "random", "set": QUICK}])
@pytest.mark.parametrize("heavy", ["negative", "positive"])
def test_the_heavier_of_two_contrary_rows_wins(tmp_path, options, heavy):
    rows = [row | {"share": 1} for row in reviews(40)]
    texts = [f"the {word} was odd" for word in ("plot", "cast", "story", "film", "ending")]
    rows += [
        {"text": text, "label": label, "share": 6 if label == heavy else 0.1}
        for text in texts
        for label in ("negative", "positive")
    ]
    model = hf_rnn.train(rows, weight_column="share", out=tmp_path, **options)
    assert sum(result.label == heavy for result in model.predict(texts)) >= 4


def test_a_weight_of_zero_leaves_a_row_out_and_a_bad_one_is_named(tmp_path):
    rows = [row | {"w": "2,5"} for row in reviews()]
    train([*rows, {"text": "so so", "label": "odd", "w": 0}], tmp_path / "a", weight_column="w")
    assert "odd" not in json.loads((tmp_path / "a/config.json").read_text())["label2id"]
    for cell in ("-1", "", "heavy", "inf"):
        with pytest.raises(ValueError, match=r"row 81: .*(weight|number)"):
            train([*rows, rows[0] | {"w": cell}], tmp_path / "b", weight_column="w")


def test_the_estimator_takes_sample_weight():
    table = pandas.DataFrame(requests())
    weights = (table.label != "travel").to_numpy(float)
    fitted = hf_rnn.SklearnClassifier().fit(table.text, table.label, sample_weight=weights)
    probabilities = fitted.predict_proba(["Book a flight.", "Play a song."])
    assert list(fitted.classes_) == sorted(REQUESTS)
    assert (probabilities[:, 2] == 0).all()
    assert probabilities[1].argmax() == 1


def test_iram_starts_from_names_and_from_a_few_rows(tmp_path):
    named = hf_rnn.train(labels=list(REQUESTS), recipe="iram", out=tmp_path / "named")
    assert named.predictor.name == "iram"
    assert share_right(named, requests()) >= 0.75
    rows = requests(part=slice(3))
    model = hf_rnn.train(rows, recipe="iram", out=tmp_path / "model")
    assert share_right(model, requests(part=slice(3, None))) >= 0.9
    assert record(tmp_path / "model")["tuned_share"] == 0
