"""A number for each text, from the file that is read to the exports."""

import dataclasses
import json
import math
import pickle

import numpy as np
import onnxruntime
import pandas
import pytest
from scipy import stats
from sklearn.base import clone, is_regressor
from transformers import AutoModelForSequenceClassification, pipeline

import hf_rnn
from hf_rnn.core.errors import InputError
from hf_rnn.tasks.regression.task import errors_of
from tests.support import QUICK, QUICK_FLAGS, leaves, ratings, reviews, run_python, write_csv

TEXTS = ["the film was great", "the film was awful", "a fine plot and a bad cast"]
SETTINGS = {"vectors": "random", "set": QUICK | {"min_steps": 150}}
FLAGS = ["--vectors", "random", *QUICK_FLAGS]


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    return write_csv(tmp_path_factory.mktemp("ratings") / "unseen.csv", ratings(60, seed=1))


def values(model, texts=TEXTS):
    return [result.value for result in model.predict(texts)]


def test_a_prediction_is_a_value_and_no_label(regression):
    great, awful, empty = hf_rnn.load(regression).predict([*TEXTS[:2], " "])
    assert (great.value, awful.value) == pytest.approx((5, 1), abs=0.6)
    assert (great.label, great.labels, great.scores) == (None, [], {"value": great.value})
    assert empty.value is None


def test_a_classifier_gives_no_value(trained):
    assert values(hf_rnn.load(trained())) == [None] * 3


@pytest.mark.parametrize("method", ["shapley", "contribution"])
def test_the_base_and_the_scores_sum_to_the_value(method, regression):
    great, awful, _ = results = hf_rnn.load(regression).explain(TEXTS, method=method)
    for result in results:
        assert result.margin == pytest.approx(result.value, abs=1e-5)
        assert result.base + sum(w.score for w in result.words) == pytest.approx(result.value, 1e-4)
    assert awful.words[-1].score < -1
    assert great.words[-1].score > 1


@pytest.mark.parametrize(("low", "high"), [(0, 100), (-3e-4, 1e-4), (90_000, 2_500_000), (-9, -1)])
def test_any_scale_gives_the_same_model(low, high, regression, tmp_path):
    data = pandas.DataFrame(ratings(low=low, high=high))
    scaled = hf_rnn.train(data, out=tmp_path, regression=True, **SETTINGS)
    in_stars = [1 + 4 * (value - low) / (high - low) for value in values(scaled)]
    assert in_stars == pytest.approx(values(hf_rnn.load(regression)), abs=0.02)
    ours, usual = (model.explain(TEXTS[2])[0] for model in (scaled, hf_rnn.load(regression)))
    scores = [4 * word.score / (high - low) for word in ours.words]
    assert scores == pytest.approx([word.score for word in usual.words], abs=0.02)


def test_the_errors_are_those_of_the_field():
    given, truth = np.array([1.0, 2, 2, 6]), np.array([1.0, 4, 1, 4])
    found = errors_of(given, truth)
    assert (found.mae, found.rmse) == pytest.approx((5 / 4, math.sqrt(9 / 4)))
    assert found.pearson == pytest.approx(stats.pearsonr(given, truth).statistic)
    assert found.spearman == pytest.approx(stats.spearmanr(given, truth).statistic)


def test_an_evaluation_stands_beside_guessing_the_mean(cli, regression, unseen):
    found = json.loads(cli("evaluate", regression, unseen, "--json").out)
    guessed = {"mae": 1.2, "rmse": math.sqrt(2), "pearson": None, "spearman": None}
    assert found["guessing_the_mean"] == pytest.approx(guessed)
    assert (found["examples"], found["mae"] < 0.4, found["pearson"] > 0.95) == (60, True, True)
    assert "mean absolute error" in cli("evaluate", regression, unseen).out


@pytest.mark.parametrize("cell", ["five", "4 stars", "1,234", "inf", "[1, 2]"])
def test_a_cell_that_is_no_number_is_named_by_its_row(cell, cli, tmp_path):
    rows = ratings(20)
    rows[6]["stars"] = cell
    path = write_csv(tmp_path / "data.csv", rows)
    outcome = cli("train", path, "--regression", "--out", tmp_path / "model", *FLAGS)
    assert (outcome.status, "row 7" in outcome.err) == (2, True)
    assert not (tmp_path / "model").exists()


def test_a_row_of_totals_is_named(regression, tmp_path):
    rows = ratings(20)
    rows.append({"text": "Total", "stars": sum(row["stars"] for row in rows)})
    with pytest.raises(InputError, match=r'ends in a total.*"Total"'):
        hf_rnn.load(regression).evaluate(write_csv(tmp_path / "data.csv", rows))


@pytest.mark.parametrize("written", ["{:.2f}", "${:.2f}", "{:.0f},00 €", " {:e} ", "{:.0f}%"])
def test_numbers_are_read_as_people_write_them(written, regression, unseen, tmp_path):
    rows = [row | {"stars": written.format(row["stars"])} for row in ratings(60, seed=1)]
    model = hf_rnn.load(regression)
    assert model.evaluate(write_csv(tmp_path / "data.csv", rows)) == model.evaluate(unseen)


@pytest.mark.parametrize("number", [lambda n: n % 101, lambda n: n / 8, lambda n: 7 * n - 300])
def test_many_numbers_are_refused_without_the_flag(number, cli, tmp_path):
    rows = [row | {"label": number(index)} for index, row in enumerate(reviews(300))]
    outcome = cli("train", write_csv(tmp_path / "data.csv", rows), "--out", tmp_path / "model")
    assert (outcome.status, "--regression" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("predict MODEL good --min-score 0.5", "no probabilities"),
        ("explain MODEL good --against runner-up", "one output"),
        ("train DATA --out OUT --regression --multi-label", "Choose one"),
        ("train DATA --out OUT --regression --teacher sentiment", "cannot teach a number"),
    ],
)
def test_what_a_number_cannot_do_is_refused(arguments, cause, cli, regression, unseen, tmp_path):
    paths = {"MODEL": regression, "DATA": unseen, "OUT": tmp_path / "model"}
    outcome = cli(*(paths.get(part, part) for part in arguments.split()))
    assert (outcome.status, cause in outcome.err) == (2, True)


@pytest.mark.parametrize("kind", [["--regression"], []], ids=["regression", "classes"])
def test_a_model_remembers_its_columns(kind, cli, tmp_path):
    """The columns with the usual names are decoys."""
    rows = [
        {"text": "nothing", "label": 0, "opinion": row["text"], "grade": row["stars"]}
        for row in ratings()
    ]
    path, model = write_csv(tmp_path / "data.csv", rows), tmp_path / "model"
    named = ["--text-column", "opinion", "--label-column", "grade"]
    assert cli("train", path, "--out", model, *kind, *named, *FLAGS).status == 0
    for command in (["evaluate", model, path], ["audit", model, path, "--methods", "attention"]):
        unasked, asked = (json.loads(cli(*command, "--json", *flags).out) for flags in ([], named))
        assert unasked.get("performance", unasked) == asked.get("performance", asked)
    first = cli("predict", model, "--input", path, "--json").out.splitlines()[0]
    assert json.loads(first)["text"] == rows[0]["opinion"]
    tuned = hf_rnn.train(path, out=tmp_path / "tuned", from_=model, set=QUICK | {"min_steps": 2})
    assert tuned.model.config.label_columns == ["grade"]


def test_the_commands_print_and_write_values(cli, regression, unseen, tmp_path):
    expected = values(hf_rnn.load(regression), [row["text"] for row in ratings(60, seed=1)])
    for command in ("predict", "explain"):
        assert cli(command, regression, "--input", unseen, "--out", tmp_path / "a.csv").status == 0
        table = pandas.read_csv(tmp_path / "a.csv")
        assert table["value"].tolist() == pytest.approx(expected, abs=1e-4)
        assert "label" not in table
        (tmp_path / "a.csv").unlink()
    printed = cli("predict", regression, TEXTS[0]).out.split()[0]
    assert float(printed) == pytest.approx(values(hf_rnn.load(regression))[0], abs=0.01)
    explained = cli("explain", regression, TEXTS[1], "--plot", tmp_path / "a.png").out
    assert "awful" in next(line for line in explained.splitlines() if "lower" in line)
    assert "%" not in explained


def test_the_audit_finds_the_words_and_the_worst_error(regression):
    rows = [*ratings(60, seed=1), {"text": "the plot was great", "stars": 1}]
    report = hf_rnn.audit(hf_rnn.load(regression), pandas.DataFrame(rows))
    tops = {side: words[0].text for side, words in report.top_words.items()}
    assert tops == {"lower": "awful", "higher": "great"}
    assert report.methods["shapley"].comprehensiveness.value > 0.3
    assert report.methods["shapley"].r_shapley.value > 0.95
    assert report.mistakes[0].text == "the plot was great"
    assert "thresholds" in report.left_out


def test_transformers_takes_it_for_regression(regression):
    model = AutoModelForSequenceClassification.from_pretrained(regression)
    assert (model.config.problem_type, model.config.num_labels) == ("regression", 1)
    found = pipeline("text-classification", str(regression))(TEXTS)
    assert [each["score"] for each in found] == pytest.approx(values(hf_rnn.load(regression)), 1e-4)


WITHOUT_THE_PACKAGE = """
import dataclasses, json, sys
sys.modules["hf_rnn"] = None
sys.path.insert(0, ".")
import served
from transformers import pipeline
folder, text = sys.argv[1:]
piped = pipeline("explain", folder, trust_remote_code=True)(text)
print(json.dumps([dataclasses.asdict(served.load().explain(text)[0]), piped]))
"""


def test_the_numpy_export_and_the_pipeline_explain_alike(regression, tmp_path, on_numpy):
    hf_rnn.export(regression, out=tmp_path / "served", format="numpy")
    printed = run_python(WITHOUT_THE_PACKAGE, regression, TEXTS[2], cwd=tmp_path)
    exported, piped = json.loads(printed.splitlines()[-1])
    (ours,) = hf_rnn.load(regression).explain(TEXTS[2])
    assert leaves(exported) == pytest.approx(leaves(dataclasses.asdict(ours)), abs=1e-5)
    assert (piped["label"], piped["value"]) == (None, pytest.approx(ours.value, abs=1e-4))
    scores = [word["score"] for word in piped["words"]]
    assert scores == pytest.approx([word.score for word in ours.words], abs=1e-3)


def test_the_onnx_export_gives_the_value(regression, tmp_path):
    hf_rnn.export(regression, out=tmp_path / "onnx")
    model = hf_rnn.load(regression)
    batch = model.tokenizer(TEXTS, padding=True, return_tensors="np")
    session = onnxruntime.InferenceSession(tmp_path / "onnx/model.onnx")
    logits, contributions, base, _ = session.run(None, dict(batch))
    assert logits[:, 0] == pytest.approx(values(model), abs=2e-3)
    assert (contributions.sum(1) + base)[:, 0] == pytest.approx(values(model), rel=1e-4)


@pytest.mark.parametrize(("low", "high"), [(1, 5), (1, 5000), (0, 1e-3), (2001, 2005)])
def test_fine_tuning_stays_a_regression_on_any_scale(low, high, regression, tmp_path):
    data = pandas.DataFrame(ratings(seed=2, low=low, high=high))
    tuned = hf_rnn.train(data, out=tmp_path, from_=regression, set={"min_steps": 40, "epochs": 1})
    assert values(tuned)[:2] == pytest.approx([high, low], abs=0.15 * (high - low))


@pytest.mark.parametrize("start", ["regularized-rnn", "iram"])
def test_a_classifier_can_be_tuned_into_a_regression(start, trained, unseen, tmp_path):
    data, settings = pandas.DataFrame(ratings()), {"min_steps": 150, "learning_rate": 0.02}
    tuned = hf_rnn.train(data, out=tmp_path, from_=trained(start), regression=True, set=settings)
    assert tuned.evaluate(unseen).rmse < 1


def test_the_regressor_follows_scikit_learn():
    train, test = (pandas.DataFrame(ratings(seed=seed)) for seed in (0, 1))
    estimator = clone(hf_rnn.SklearnRegressor(**SETTINGS)).fit(train["text"], train["stars"])
    assert is_regressor(estimator)
    assert pickle.loads(pickle.dumps(estimator)).score(test["text"], test["stars"]) > 0.9
    assert estimator.explain(TEXTS[0])[0].value == pytest.approx(estimator.predict(TEXTS)[0])
    with pytest.raises(ValueError, match="NaN"):
        estimator.fit(["good", "bad"], [1, math.nan])
