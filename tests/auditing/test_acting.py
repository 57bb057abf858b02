"""What the audit tells a user to do, and the options that do it."""

import csv

import numpy as np
import pandas
import pytest
import torch
from transformers import AutoTokenizer

import hf_rnn
from tests.support import QUICK, reviews, run_python


def sure_by_number(texts):
    """The second label's probability is the text's first word, in thousandths."""
    shares = [int(w[0]) / 1000 if (w := text.split()) and w[0].isdigit() else 0.5 for text in texts]
    return [[1 - share, share] for share in shares]


def test_thresholds_give_the_accuracy_that_they_promise():
    numbers = [*range(505, 1000, 5)] * 10
    labels = ["no" if number < 700 and number % 2 else "yes" for number in numbers]
    data = pandas.DataFrame({"text": [f"{number} x" for number in numbers], "label": labels})
    model = hf_rnn.wrap(sure_by_number, ["no", "yes"])
    report = hf_rnn.audit(model, data, methods="random")
    assert (report.coverage[0].coverage, report.coverage[0].accuracy) == (1, 79 / 99)
    assert report.thresholds["0.99"].min_score == pytest.approx(0.7, abs=2e-4)
    few = hf_rnn.audit(model, data[:99], methods="random").thresholds
    assert (few["0.9"].accuracy > 0.95, few["0.99"]) == (True, None)
    for wanted, point in report.thresholds.items():
        given = pandas.Series(
            [r.label for r in model.predict(data.text, min_score=point.min_score)]
        )
        assert given.notna().mean() == pytest.approx(point.coverage)
        assert (given == data.label)[given.notna()].mean() == point.accuracy
        assert point.accuracy > point.at_least >= float(wanted)
    hopeless = hf_rnn.audit(model, data.assign(label="no"), methods="random")
    assert set(hopeless.thresholds.values()) == {None}


def test_mistakes_and_conflicts_name_their_rows():
    texts, labels = ["", "900 x", "100 y", "800 z", "100  Y"], ["no", "no", "no", "no", "yes"]
    model = hf_rnn.wrap(sure_by_number, ["no", "yes"])
    report = hf_rnn.audit(model, pandas.DataFrame({"text": texts, "label": labels}))
    first = report.confusions[0]
    assert (first.true, first.predicted, first.count) == ("no", "yes", 2)
    assert [(m.row, m.words[0].text) for m in first.mistakes] == [(2, "900"), (4, "800")]
    assert [(each.rows, each.labels) for each in report.conflicts] == [([3, 5], ["no", "yes"])]


def test_a_low_score_empties_the_label_and_keeps_the_row(cli, tmp_path):
    texts = ["wonderful", "the"]
    low, high = sorted(result.score for result in hf_rnn.load("sentiment").predict(texts))
    cli("predict", "sentiment", *texts, "--min-score", high, "--out", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["label"], float(row["score"])) for row in csv.DictReader(file)]
    assert rows == [("positive", high), ("", low)]
    assert '"labels": []' in cli("predict", "sentiment", "the", "--min-score", 1, "--json").out
    assert "from 0 to 1" in cli("predict", "sentiment", "the", "--min-score", 90).err


def test_a_shortcut_is_named_and_once_ignored_is_gone_everywhere(tmp_path, on_numpy):
    clean = pandas.DataFrame(reviews(200))
    clean.loc[::9, "label"], clean.loc[4::9, "label"] = "positive", "negative"
    data = clean.assign(text=clean.text.where(clean.label == "negative", clean.text + " Walrus"))
    options = {"vectors": "random", "set": QUICK | {"min_steps": 120}}
    fooled = hf_rnn.train(data, out=tmp_path / "fooled", **options)
    report = hf_rnn.audit(fooled, data, methods="contribution", limit=60)
    assert (report.shortcut.text, report.shortcut.label) == ("walrus", "positive")
    assert "--ignore-words walrus" in report._repr_html_()

    (tmp_path / "words.txt").write_text("walrus\ne-mail\n")
    out, test = tmp_path / "mended", pandas.DataFrame(reviews(60, seed=3))
    mended = hf_rnn.train(data, out=out, ignore_words=tmp_path / "words.txt", **options)
    assert mended.evaluate(test).accuracy > 0.9 > 0.7 > fooled.evaluate(test).accuracy
    texts = ["very bad film.", "WALRUS very bad E-Mail film walrus."]
    plain, marked = mended.explain(texts)
    assert [w.text for w in marked.words] == [w.text for w in plain.words]
    assert [w.score for w in marked.words] == pytest.approx([w.score for w in plain.words])
    tokenizer = AutoTokenizer.from_pretrained(out)
    assert torch.equal(*mended.model(**tokenizer(texts, return_tensors="pt")).logits)
    assert len(tokenizer(["Walrus", "bad"], is_split_into_words=True)["input_ids"]) == 1
    hf_rnn.export(out, out=tmp_path / "served", format="numpy")
    code = f"import served; print(served.load().predict({texts[1]!r})[0].score)"
    assert float(run_python(code, cwd=tmp_path)) == pytest.approx(plain.score)
    tuned = hf_rnn.train(test, from_=out, out=tmp_path / "tuned", set={"min_steps": 2, "epochs": 1})
    assert np.ptp([result.score for result in tuned.predict(texts)]) == 0


def test_a_list_of_words_that_is_missing_is_not_taken_for_a_word(tmp_path):
    with pytest.raises(ValueError, match="does not exist"):
        hf_rnn.train(pandas.DataFrame(reviews()), out=tmp_path, ignore_words="words.txt")
