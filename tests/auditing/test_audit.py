import dataclasses
import random

import datasets
import numpy as np
import pytest
import torch
from scipy.special import expit

import hf_rnn
from hf_rnn.auditing import budget, states
from hf_rnn.auditing.faithfulness import marked_words
from hf_rnn.auditing.sampled_shapley import sampled_shapley
from hf_rnn.auditing.verdicts import best_reference, pairing, verdict
from hf_rnn.core.errors import InputError
from hf_rnn.core.texts import split_texts
from hf_rnn.predictors.runtime import RuntimePredictor
from hf_rnn.reports.html import audit_page
from hf_rnn.results.evaluation import Estimate
from hf_rnn.tasks.examples import Example
from tests.support import QUICK, reviews, tiny_classifier

DATA = datasets.Dataset.from_list(reviews(24, seed=2))


def leaky_classifier():
    """Every state carries the sentiment of "good" or "bad", and attention falls on "film"."""
    classifier = tiny_classifier(
        "thesis-rnn",
        variant="base",
        cell="rnn",
        attention="dot",
        embedding_size=2,
        hidden_size=2,
        id2label={0: "negative", 1: "positive"},
        num_labels=2,
    )
    model, ids = classifier.model, classifier.tokenizer.get_vocab()
    for weight in model.parameters():
        weight.data.zero_()
    table = model.get_input_embeddings().weight.data
    table[ids["good"], 0], table[ids["bad"], 0], table[ids["film"], 1] = 1, -1, 1
    for reverse in (False, True):
        from_input, from_state, *_ = model.base_model.layers[0].weights(reverse)
        from_input.data.copy_(3 * torch.eye(2))
        from_state.data[0, 0] = 3  # The first unit latches.
    model.base_model.energy[0].weight.data[0, 1] = 30
    model.classifier.weight.data[1, [0, 2]] = 3
    return classifier


def test_the_audit_fails_a_model_whose_attention_is_on_the_wrong_words():
    generator, rows = random.Random(0), []
    for cue, label in [("good", "positive"), ("bad", "negative")] * 30:
        words = ["film"] * 6 + ["the"] * 3
        words.insert(generator.randint(0, 9), cue)
        rows.append({"text": " ".join(words), "label": label})
    methods = ["contribution", "attention", "leave_one_out"]
    report = hf_rnn.audit(leaky_classifier(), datasets.Dataset.from_list(rows), methods=methods)
    assert report.performance.accuracy == 1
    assert [report.methods[name].verdict for name in methods] == ["no_better_than_random"] * 2 + [
        "faithful"
    ]
    assert report.uniform.f1_drop.value == report.permuted.f1_drop.value == 0
    page = audit_page(report)
    assert "contribution explanations are no better than random" in page
    assert "instead" in page


def test_a_word_planted_in_one_class_of_real_data_tops_its_list(real_data, tmp_path):
    generator = random.Random(0)

    def plant(row):
        words = row["text"].split()
        if row["label"] == 1 and generator.random() < 0.4:
            words.insert(generator.randint(0, len(words)), "walrus")
        return {"text": " ".join(words)}

    data = hf_rnn.load_benchmark("sst2").map(plant, load_from_cache_file=False)
    settings = QUICK | {
        "embedding_size": 32,
        "hidden_size": 16,
        "epochs": 2,
        "learning_rate": 0.005,
    }
    classifier = hf_rnn.train(data, out=tmp_path, vectors="random", set=settings)
    report = hf_rnn.audit(classifier, data, split="validation", methods="contribution", limit=300)
    assert report.top_words["positive"][0].text == "walrus"
    assert "walrus" not in [word.text for word in report.top_words["negative"]]


def test_the_default_audit_covers_every_supported_method(family, trained):
    report = hf_rnn.audit(hf_rnn.load(trained(family)), DATA)
    assert len(report.methods) == {"regularized-rnn": 11, "iram": 7, "sense-autoencoder": 9}[family]
    assert report.methods["leave_one_out"].r_loo.value == pytest.approx(1)
    assert ("contribution" in report.left_out) == (family == "iram")
    assert report.methods["leave_one_out"].tau_loo.value == pytest.approx(1)
    assert (
        report.methods["leave_one_out"].verdict
        != report.methods["random"].verdict
        == "no_better_than_random"
    )
    assert report.methods["random"].rationale_f1 is report.lexicon_mass is None
    assert (report.uniform is None) == (family == "iram")
    assert list(dataclasses.asdict(report))[:8] == [
        "performance",
        "uniform",
        "permuted",
        "mutual_information",
        "lexicon_mass",
        "methods",
        "top_words",
        "mistakes",
    ]
    assert "Explanation audit" in report._repr_html_()


def test_slow_methods_run_on_a_sample_unless_they_are_named(trained, monkeypatch):
    monkeypatch.setattr(budget, "FEWEST_TEXTS", 5)
    monkeypatch.setattr(RuntimePredictor, "word_budget", 200)
    report = hf_rnn.audit(hf_rnn.load(trained()), DATA, methods="attention", limit=20)
    sizes = {name: method.comprehensiveness.n for name, method in report.methods.items()}
    assert sizes == {"attention": 20, "leave_one_out": 5, "random": 20}


def test_a_method_that_would_take_hours_on_a_text_passes_over_it():
    assert budget.within_budget([10**8, 10, 10**8, 10], 1000) == [1, 3]
    data = {"text": ["good film " * 2500], "label": ["positive"]}
    report = hf_rnn.audit(hf_rnn.load("sentiment"), data, methods="contribution")
    assert list(report.methods) == ["contribution", "random"]
    assert "too long" in report.left_out["leave_one_out"]
    assert len(report.worst_explanations[0].words) == 40
    assert "contribution explanations" in audit_page(report)


def test_the_audit_sees_credit_that_lands_on_the_wrong_word():
    sentiment, words = hf_rnn.load("sentiment"), "terrible awful boring dull bad ugly stupid"
    starts = ("The movie was", "It is", "The plot is")
    texts = [f"{start} not {word}." for word in words.split() for start in starts]

    def swapped(words, label):
        """True scores, but the full stop takes the negator's."""
        (result,) = sentiment.explain(" ".join(words), target=label)
        scores = [word.score for word in result.words]
        scores[-1], scores[-3] = scores[-3], scores[-1]
        return scores

    data = {"text": texts, "label": ["positive"] * len(texts)}
    report = hf_rnn.audit(sentiment, data, methods=[swapped, "shapley"])
    wrong, default = report.methods["swapped"], report.methods["shapley"]
    assert wrong.verdict != default.verdict == "faithful"
    assert wrong.idle_top_word.value > 0.2 > 0.1 > default.idle_top_word.value
    assert wrong.r_shapley.value < 0.8 < 0.9 < default.r_shapley.value
    every = sorted(row["r_shapley"] for row in report.rows if row["method"] == "shapley")
    assert [each.r for each in report.worst_explanations] == every[:5]


def test_sampled_orders_give_a_pairs_joint_effect_to_both_words_equally():
    def model(texts):
        margins = np.array([("a" in t) + 4 * ("b" in t and "c" in t) for t in texts])
        return np.stack([expit(-margins), expit(margins)], 1)

    predictor = hf_rnn.wrap(model, ["no", "yes"]).predictor
    values = sampled_shapley(predictor, predictor.split("a b c d")[0].forms, 1)
    assert values == pytest.approx([1, 2, 2, 0], abs=1e-4)


def test_a_researchers_own_method_is_judged_and_its_rows_returned(trained):
    def oracle(words, label):
        return [word in ("good", "great", "bad", "awful") for word in words]

    report = hf_rnn.audit(hf_rnn.load(trained()), DATA, methods=[oracle])
    rows = [row for row in report.rows if row["method"] == "oracle"]
    assert report.methods["oracle"].verdict != "no_better_than_random"
    assert np.mean([row["comprehensiveness"] for row in rows]) == pytest.approx(
        report.methods["oracle"].comprehensiveness.value
    )
    assert all(DATA[row["index"]]["text"] == " ".join(row["words"]) for row in rows)
    with pytest.raises(InputError, match="one finite score per word"):
        hf_rnn.audit(hf_rnn.load(trained()), DATA, methods={"short": lambda words, label: [1.0]})


def test_mistakes_rationales_and_the_lexicon(trained, tmp_path):
    rows = [
        {"text": f"the film was {cue}", "label": "negative", "rationale_spans": [[3, 4]]}
        for cue in ("bad", "good", "great")
    ]
    (tmp_path / "positive-words.txt").write_text("good\ngreat\n")
    (tmp_path / "negative-words.txt").write_text("bad\n")
    classifier = hf_rnn.load(trained())
    report = hf_rnn.audit(
        classifier, datasets.Dataset.from_list(rows), methods="contribution", lexicon=tmp_path
    )
    assert len(report.mistakes) == 2
    assert report.mistakes[0].score >= report.mistakes[1].score
    assert report.methods["contribution"].rationale_f1.value == 1
    assert report.lexicon_mass["negative"] == pytest.approx(
        classifier.explain(rows[0]["text"])[0].words[3].attention / 3, abs=1e-5
    )


def test_rationales_cover_every_word_of_a_marked_piece():
    text = "it isn't good ."
    assert marked_words(
        Example(text, "a", [[1, 3]]), *split_texts(hf_rnn.WordTokenizer().reader, text)
    ) == [
        0,
        1,
        1,
        1,
        0,
    ]


def test_verdicts_come_from_paired_differences():
    texts = np.random.default_rng(0).uniform(0, 1, 100)

    def first(count, values):
        return np.where(np.arange(100) < count, values, np.nan)

    def judged(ours, reference, *means):
        drops = {"ours": ours, "random": texts, "leave_one_out": first(30, reference)}
        figures = [Estimate(mean, mean - 0.05, mean + 0.05, 30) for mean in means or (0, 1, 1)]
        return verdict(*(pairing(drops, "ours", name) for name in list(drops)[1:]), *figures)

    better = texts + 0.01
    assert judged(better, better) == judged(better, better, 0, 0.6, 0.98) == "faithful"
    assert judged(better, texts + 0.1) == "weak"
    assert judged(better, better, 0, 0.6, 0.8) == judged(better, better, 0.2, 1, 1) == "weak"
    assert judged(better[::-1], texts) == "no_better_than_random"
    pair = pairing({"a": texts, "b": first(30, texts + 0.1)}, "a", "b")
    assert (pair.ours, pair.gap.n) == (texts[:30].mean(), 30)
    for lead, best in ((0.1, "leave_one_out"), (-0.1, "integrated_gradients")):
        drops = {"integrated_gradients": texts, "leave_one_out": first(9, texts + lead)}
        assert best_reference(drops) == best


def test_perturbed_attention_gives_what_the_override_gives():
    model, ids = tiny_classifier().model, torch.tensor([[5, 6, 7, 8]])
    output = model(ids, output_attentions=True, output_hidden_states=True)
    weights = states.perturbed_attention(output.attentions[0][0], ids[0].numpy())
    assert weights[0].tolist() == [0.25] * 4
    assert weights[1:].sort().values.equal(output.attentions[0].sort().values.expand(100, 4))
    assert len(weights.unique(dim=0)) > 20
    expected = model(ids.expand(101, 4), attention_override=weights).logits.softmax(-1)
    torch.testing.assert_close(states.probabilities_under(model, output, 0, weights), expected)
