import json

import numpy as np
import pandas
import pytest

import hf_rnn
from tests.support import REQUESTS, ratings, requests, reviews, tickets, write_csv


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    hf_rnn.train(labels=list(REQUESTS), out=(folder := tmp_path_factory.mktemp("named")))
    return folder


def test_review_finds_a_wrong_label_whose_copies_agree_with_it(cli, tmp_path):
    rows = requests()
    rows[2]["label"] = "music"
    rows += [rows[2] | {"text": rows[2]["text"].upper()}] * 3
    rows.insert(0, {"text": "=1+1 no label yet", "label": ""})
    file, out = write_csv(tmp_path / "data.csv", rows), tmp_path / "reviewed.csv"
    printed = cli("review", file, "--json", "--out", out).out
    found = list(map(json.loads, printed.splitlines()))
    assert {each["row"] for each in found[:4]} == {4, 26, 27, 28}
    first = found[0]
    assert (first["label"], first["suggested"]) == ("music", "weather")
    assert first["words"][0]["text"].lower() == "storm"
    assert first["score"] > 0.9 > found[4]["score"]
    assert all(bool(each["words"]) == (each["suggested"] != each["label"]) for each in found)

    table = pandas.read_csv(out)
    assert list(table.columns) == ["row", "text", "label", "suggested", "score", "words"]
    assert sorted(table.row) == list(range(1, 29))
    assert all(
        rows[row - 1]["text"] == text.lstrip("'")
        for row, text in zip(table.row, table.text, strict=True)
    )
    assert hf_rnn.train(out, out=tmp_path / "model").predictor.labels.names == sorted(REQUESTS)
    assert "exists already" in cli("review", file, "--out", file).err


def test_review_needs_more_than_copies_of_one_text():
    with pytest.raises(ValueError, match="only copies of one text"):
        hf_rnn.review({"text": ["hi there"] * 4, "label": list("abab")})


def test_review_prints_users_text_as_text(cli, tmp_path):
    rows = [*requests(), {"text": "\x1b[31mWill it snow\ntoday?", "label": "music"}]
    printed = cli("review", write_csv(tmp_path / "data.csv", rows)).out
    assert printed.startswith("Row 25: music → weather")
    assert "\x1b" not in printed


def test_review_takes_several_labels_and_numbers(tmp_path):
    rows = tickets()
    wrong = next(row for row in rows if row["labels"] == ["fraud"])
    wrong["labels"] = []
    first = hf_rnn.review(rows, multi_label=True, out=tmp_path / "out.csv")[0]
    assert (first.text, first.label, first.suggested) == (wrong["text"], [], ["fraud"])
    assert first.words[0].text == "stolen"
    assert hf_rnn.review(tmp_path / "out.csv", multi_label=True)[0].text == wrong["text"]

    rows = ratings(low=100, high=500)
    rows[0]["stars"] = 500
    first = hf_rnn.review(rows, regression=True)[0]
    assert (first.row, first.label, first.words[0].text) == (1, 500, "awful")
    assert first.suggested < 200
    assert 50 < first.words[0].score < 400


def test_suggestions_are_varied_and_no_two_are_copies(cli, named, tmp_path):
    texts = [row["text"] for row in requests()]
    texts += ["", *(f"{texts[0].upper()} #{1000 + n}" for n in range(40))]
    (file := tmp_path / "texts.txt").write_text("\n".join(texts))
    assert (
        cli("suggest", named, "--input", file, "--count", 8, "--out", tmp_path / "next.xlsx").status
        == 0
    )
    table = pandas.read_excel(tmp_path / "next.xlsx")
    assert list(table.columns) == ["row", "text", "label", "score"]
    assert [texts[row - 1] for row in table.row] == list(table.text)
    assert (len(table), set(table.label)) == (8, set(REQUESTS))
    assert table.score.is_monotonic_decreasing
    assert sorted(each.row for each in hf_rnn.suggest(named, texts, count=100)) == [*range(1, 25)]

    model = hf_rnn.train(tmp_path / "next.xlsx", labels=list(REQUESTS), out=tmp_path / "model")
    again = {each.row for each in hf_rnn.suggest(model, input=file, count=100)}
    assert again == set(range(1, 25)) - set(table.row)


def test_suggestions_are_those_that_the_model_is_unsure_of():
    model = hf_rnn.load("sentiment")
    texts = [row["text"] for row in reviews(100) + reviews(20, cues={"": ["there"]})]
    scores = np.array([each.score for each in model.predict(texts)])
    picked = [each.row - 1 for each in hf_rnn.suggest(model, texts, count=20)]
    assert scores[picked].mean() < scores.mean()


def test_suggest_serves_every_kind_of_label_and_names_what_it_cannot(multi_label, regression):
    texts = [row["text"] for row in reviews(30, seed=7)]
    assert isinstance(hf_rnn.suggest(multi_label, texts, count=3)[0].label, list)
    assert isinstance(hf_rnn.suggest(regression, texts, count=3)[0].label, float)
    assert len(hf_rnn.suggest(regression, texts[:1])) == 1
    foreign = hf_rnn.wrap(lambda texts: [[0.5, 0.5]] * len(texts), labels=["a", "b"])
    for model, options, message in (
        (foreign, {"input": texts}, "Only a model of hf_rnn"),
        (regression, {"input": texts, "count": 0}, "from 1 to"),
        (regression, {"input": ["", " "]}, "has no text"),
    ):
        with pytest.raises(ValueError, match=message):
            hf_rnn.suggest(model, **options)


def answering(labels, wrong):
    """A classifier that errs on just the texts that are the numbers in `wrong`."""
    return hf_rnn.wrap(
        lambda texts: [[0.1, 0.9] if int(text) in wrong else [0.9, 0.1] for text in texts], labels
    )


@pytest.mark.parametrize(("fixed", "is_real"), [(1, False), (4, False), (15, True)])
def test_a_baseline_is_compared_row_by_row(fixed, is_real):
    rows = [{"text": str(number), "label": "yes"} for number in range(1, 101)]
    baseline = answering(["Yes", "No"], {*range(2, 2 + fixed), *range(60, 101)})
    found = (
        answering(["yes", "no"], {1, *range(60, 101)}).evaluate(rows, baseline=baseline).baseline
    )
    assert found.value == pytest.approx(0.59 - fixed / 100)
    assert found.difference.value == pytest.approx((fixed - 1) / 100)
    assert (found.difference.low > 0) == is_real
    assert found.difference.high - found.difference.low < 0.16  # Unpaired, it would be .27.
    assert [each.row for each in found.fixed] == [*range(2, 2 + fixed)]
    assert [vars(each) for each in found.broken] == [
        {"row": 1, "text": "1", "label": "yes", "before": "yes", "after": "no"}
    ]


def test_the_command_compares_like_with_like(cli, trained, regression, named, tmp_path):
    file = write_csv(
        tmp_path / "test.csv", reviews(seed=4, cues={"negative": ["dull"], "positive": ["superb"]})
    )
    assert "beyond noise" in cli("evaluate", "sentiment", file, "--baseline", trained()).out
    assert "another kind" in cli("evaluate", "sentiment", file, "--baseline", regression).err
    assert "--label-map" in cli("evaluate", "sentiment", file, "--baseline", named).err
    mapped = cli(
        "evaluate",
        "sentiment",
        file,
        "--baseline",
        named,
        "--label-map",
        "music=positive",
        "--json",
    )
    assert 0 <= json.loads(mapped.out)["baseline"]["value"] <= 0.5
    same = hf_rnn.load(regression).evaluate(ratings(seed=2), baseline=regression)
    assert (same.baseline.value, same.baseline.difference.value) == (pytest.approx(same.mae), 0)
    assert same.baseline.fixed == same.baseline.broken == []


def test_a_table_that_a_person_may_have_mended_is_never_replaced(cli, named, tmp_path):
    pile, out = write_csv(tmp_path / "pile.csv", requests()), tmp_path / "labelled.csv"
    out.write_text("text,label\nan hour's work,music\n")
    for command in (["suggest", named, "--input", pile], ["review", pile]):
        outcome = cli(*command, "--out", out)
        assert (outcome.status, out.read_text()) == (2, "text,label\nan hour's work,music\n")
        assert "labelled-2.csv" in outcome.err


def test_both_tables_keep_the_inputs_columns_and_train_as_they_are(cli, tmp_path):
    rows = [
        {"id": f"{n:03}", "subject": "Hi", "body": row["text"], "team": row["label"], "score": "x"}
        for n, row in enumerate(requests())
    ]
    flags = ["--text-column", "subject", "--text-column", "body", "--label-column", "team"]
    data, reviewed = write_csv(tmp_path / "data.csv", rows[::2]), tmp_path / "reviewed.csv"
    assert cli("review", data, *flags, "--out", reviewed).status == 0
    table = pandas.read_csv(reviewed, dtype=str).sort_values("id")
    assert table[list(rows[0])].to_dict("records") == rows[::2]
    assert cli("train", reviewed, *flags, "--out", tmp_path / "model").status == 0

    pile = [row | {"team": "mine" if row["id"] == "001" else ""} for row in rows[1::2]]
    files = [write_csv(tmp_path / f"{n}.csv", pile[n::2]) for n in (0, 1)]
    inputs = ["--input", files[0], "--input", files[1], "--out", tmp_path / "next.csv"]
    assert cli("suggest", tmp_path / "model", *inputs).status == 0
    table = pandas.read_csv(tmp_path / "next.csv", dtype=str).sort_values("id")
    assert list(table.body) == [row["body"] for row in pile]
    assert (table.team.iloc[0], set(table.score)) == ("mine", {"x"})
    assert set(table.team[1:]) <= set(REQUESTS)


def test_a_text_with_a_row_for_each_label_keeps_all_its_rows(tmp_path):
    rows = [{"text": row["text"], "label": each} for row in tickets() for each in row["labels"]]
    hf_rnn.review(rows, multi_label=True, out=tmp_path / "out.csv")
    table = pandas.read_csv(tmp_path / "out.csv").sort_values("row")
    assert table[["text", "label"]].to_dict("records") == rows
    assert table.score.notna().all()


def test_a_hunt_finds_a_rare_label_beyond_the_sample(named, monkeypatch):
    monkeypatch.setattr("hf_rnn.labelling.suggest._POOL", 20)
    texts = [row["text"] for row in reviews(300)] + REQUESTS["cooking"]
    found = hf_rnn.suggest(named, texts, count=3, label="cooking")
    assert all(each.text in REQUESTS["cooking"] for each in found)
    assert found[0].score == 1 >= found[1].score >= found[2].score
