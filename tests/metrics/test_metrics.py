import doctest
import importlib
import math
from pathlib import Path

import evaluate
import numpy as np
import pytest
from sklearn.metrics import f1_score

from hf_rnn import metrics
from hf_rnn.core.labels import Labels
from hf_rnn.metrics.bootstrap import mean_estimate
from hf_rnn.metrics.deletion import deletion_of_texts
from hf_rnn.metrics.lateral_leakage import lateral_leakage
from hf_rnn.metrics.scores import brier_scores, calibration_error
from hf_rnn.metrics.vertical_blockage import vertical_blockage, vocabulary_samples
from hf_rnn.tasks import SINGLE_LABEL

FOLDER = Path(metrics.__file__).parent
MODULES = sorted(
    path.stem for path in FOLDER.glob("[a-z]*.py") if "(evaluate.Metric)" in path.read_text("utf-8")
)


def compute(name, **inputs):
    return evaluate.load(str(FOLDER / f"{name}.py")).compute(**inputs)


@pytest.mark.parametrize("name", MODULES)
def test_each_module_is_described_and_its_example_runs(name):
    info = evaluate.load(str(FOLDER / f"{name}.py")).info
    assert info.description
    assert "author" in info.citation
    assert ">>>" in info.inputs_description
    result = doctest.testmod(importlib.import_module(f"hf_rnn.metrics.{name}"))
    assert (result.failed, result.attempted > 0) == (0, True)


def test_brier_is_equation_3_7_for_two_classes():
    assert brier_scores(np.array([[0.3, 0.7], [0.9, 0.1]]), np.array([1, 1])) == pytest.approx(
        [0.09, 0.81]
    )


def test_calibration_error_weighs_each_bins_gap():
    probabilities = np.array([[0.95, 0.05], [0.95, 0.05], [0.35, 0.65], [0.0, 1.0]])
    expected = (abs(2 - 0.95 - 0.95 - 1) + abs(1 - 0.65)) / 4
    assert calibration_error(probabilities, np.array([0, 1, 1, 1])) == pytest.approx(expected)


def test_macro_f1_agrees_with_scikit_learn_when_a_class_is_absent():
    truth, predicted = np.random.default_rng(0).integers([[3], [4]], size=(2, 50))
    result = SINGLE_LABEL.score(np.eye(6)[predicted], truth, Labels(list("abcdef"), None))
    assert result.macro_f1 == pytest.approx(f1_score(truth, predicted, average="macro"))
    assert result.micro_f1 == pytest.approx(f1_score(truth, predicted, average="micro"))


def test_the_interval_of_a_mean_is_about_two_standard_errors_wide():
    result = mean_estimate([0, 1] * 200 + [math.nan])
    assert (result["value"], result["n"]) == (0.5, 400)
    assert (result["low"], result["high"]) == pytest.approx((0.5 - 0.049, 0.5 + 0.049), abs=0.008)
    assert mean_estimate([math.nan]) is None


def test_leakage_with_three_classes_averages_over_the_perturbations():
    a, b, c = np.eye(3).tolist()
    result = compute(
        "lateral_leakage",
        predictions=[a, b, c],
        perturbed=[[a, a], [b, a], [c, c]],
        references=[0, 1, 2],
    )
    # The first is harmless. The second leaves F1s of 2/3, 0 and 1, and one Brier score of 1.
    assert result["f1_drop"]["value"] == pytest.approx((1 - 5 / 9) / 2)
    assert result["brier_increase"]["value"] == pytest.approx(1 / 3 / 2)


def test_leakage_pairs_its_resamples():
    probabilities = np.random.default_rng(0).dirichlet([1, 1], 40)
    result = lateral_leakage(probabilities, probabilities[:, None], [0, 1] * 20)
    assert result["f1_drop"] == {"value": 0, "low": 0, "high": 0, "n": 40}


@pytest.mark.parametrize(("states", "nats"), [([0, 0, 5, 5], math.log(2)), ([0, 5, 0, 5], 0)])
def test_mutual_information_of_two_words(states, nats):
    inputs = {
        "embeddings": [[1], [1], [2], [2]] * 250,
        "hidden_states": [[state] for state in states] * 250,
    }
    result = compute("vertical_blockage", **inputs, clusters=2)
    assert (result["value"], result["clusters"]) == (pytest.approx(nats, abs=1e-9), 2)
    assert result["shuffled"] < 0.01


def test_the_shuffled_baseline_shows_the_bias_of_too_many_clusters():
    noise = np.random.default_rng(0).normal(size=(2, 300, 4))
    result = vertical_blockage(*noise, clusters=50)
    assert result["value"] > 1
    assert result["shuffled"] == pytest.approx(result["value"], abs=0.15)


def test_vocabulary_samples_are_the_most_frequent_and_unigram_to_the_three_quarters():
    counts = np.repeat([0, 1, 16], 20_000)
    samples = vocabulary_samples(counts)
    assert set(counts[samples["frequent"]]) == {16}
    assert np.mean(counts[samples["sampled"]] == 16) == pytest.approx(8 / 9, abs=0.025)


def test_lexicon_mass_is_a_mean_of_shares():
    inputs = {"words": [["good", "bad", "x"], ["envious"], []], "attention": [[2, 1, 1], [1], []]}
    result = compute(
        "lexicon_mass", **inputs, positive=["good", "envious"], negative=["bad", "envious"]
    )
    assert result == {"positive": 0.5, "negative": 0.375, "neutral": 0.125}


def test_rationale_agreement_leaves_out_texts_without_marks():
    result = compute(
        "rationale_agreement", predictions=[[4, 3, 2, 1], [1]], references=[[0, 1, 0, 1], [0]]
    )
    assert result["rationale_auprc"] == {"value": 0.5, "low": 0.5, "high": 0.5, "n": 1}
    assert result["rationale_f1"]["value"] == 0.5


def test_tau_counts_concordant_and_discordant_pairs():
    result = compute(
        "rank_agreement", predictions=[[1, 2, 3, 4], [7]], references=[[2, 1, 3, 4], [7]]
    )
    assert (result["tau"]["value"], result["tau"]["n"]) == (pytest.approx((5 - 1) / 6), 1)


def test_deletion_uses_the_five_percentages_and_ranks_by_signed_score():
    def predict(texts):
        return [[0.4 - 0.01 * text.count("x"), 0.6 + 0.01 * text.count("x")] for text in texts]

    # Of 40 words the bins take 1, 2, 4, 8 and 20, and those hold 1, 2, 4, 8 and 10 of the x's.
    result = compute(
        "deletion", words=[["o"] * 30 + ["x"] * 10], scores=[[-9] * 30 + [1] * 10], predict=predict
    )
    assert result["comprehensiveness"]["value"] == pytest.approx(0.01 * (1 + 2 + 4 + 8 + 10) / 5)
    assert result["sufficiency"]["value"] == pytest.approx(0.01 * (9 + 8 + 6 + 2 + 0) / 5)


def test_deletion_keeps_the_words_in_order():
    asked = []
    deletion_of_texts(
        [list("abcd")], [[3, 1, 2, 4]], lambda texts: asked.extend(texts) or [[1]] * len(texts)
    )
    assert ["".join(text) for text in asked] == ["abcd", "abc", "d", "bc", "ad"]


def test_scws_scores_both_kinds_of_pair_apart_and_drops_none():
    inputs = {"references": [1, 2, 3, 8, 9], "same_word": [False] * 3 + [True] * 2}
    result = compute("scws", predictions=[0.1, 0.2, 0.3, 0.9, 0.8], **inputs)
    assert {name: figure["value"] for name, figure in result.items()} == pytest.approx(
        {"all": 1 - 6 * 2 / (5 * 24), "different_words": 1, "same_word": -1}
    )
    with pytest.raises(ValueError, match="never dropped"):
        compute("scws", predictions=[0.1, 0.2, math.nan, 0.9, 0.8], **inputs)


def test_wic_takes_its_threshold_from_the_tuning_pairs_alone():
    # The tuning pairs put the threshold at 0.5, though 0.25 would suit the others better.
    inputs = {
        "predictions": [0.1, 0.4, 0.6, 0.9, 0.2, 0.3, 0.45, 0.7],
        "references": [0, 0, 1, 1, 0, 1, 1, 1],
    }
    accuracy = compute("wic", **inputs, tuning=[True] * 4 + [False] * 4)["accuracy"]
    assert (accuracy["value"], accuracy["n"]) == (0.5, 4)
