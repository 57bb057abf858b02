import dataclasses

import numpy as np
import pytest
import torch

import hf_rnn
from hf_rnn.core.errors import InputError
from hf_rnn.core.explaining import ExplainerInput
from hf_rnn.explainers import METHODS, deletion, gradients, propagation, supported_methods
from hf_rnn.models.classification import margins
from hf_rnn.models.recursive_attention import roll_back
from tests.support import CONFIGS, TEXTS, save, tiny_classifier

SUPPORTED = [
    (family, name)
    for family in CONFIGS
    for name in supported_methods(tiny_classifier(family).predictor)
]
TEXT = "the film was not good"


def scores(classifier, text, method, **options):
    return torch.tensor(
        [word.score for word in classifier.explain(text, method=method, **options)[0].words]
    )


def margin_of(classifier, label, **inputs):
    return margins(classifier.model(**inputs).logits, classifier.model.config)[0, label]


@pytest.mark.parametrize(("family", "method"), SUPPORTED)
def test_scores_depend_on_neither_the_batch_nor_the_size_of_a_pass(family, method, monkeypatch):
    classifier = tiny_classifier(family)
    alone = [scores(classifier, text, method) for text in TEXTS]
    for module in (gradients, propagation):
        monkeypatch.setattr(module, "WORDS_PER_PASS", 40)
    monkeypatch.setattr(deletion, "_WORDS_PER_CALL", 40)
    together = classifier.explain(TEXTS, method=method)
    torch.testing.assert_close(
        [torch.tensor([w.score for w in e.words]) for e in together], alone, atol=1e-4, rtol=1e-3
    )
    assert [explanation.label for explanation in together] == [
        p.label for p in classifier.predict(TEXTS)
    ]
    assert all(weight.grad is None for weight in classifier.model.parameters())


@pytest.mark.parametrize(("family", "method"), [pair for pair in SUPPORTED if pair[1] != "random"])
def test_explanations_change_when_the_weights_are_randomised(family, method):
    first, second = (
        scores(tiny_classifier(family, seed), TEXTS[3], method, target="LABEL_0") for seed in (0, 1)
    )
    assert torch.corrcoef(torch.stack([first, second]))[0, 1] < 0.9


@pytest.mark.parametrize("method", sorted(set(METHODS) - {"attention", "gradient", "random"}))
def test_signed_methods_flip_with_the_target(method):
    classifier = tiny_classifier(num_labels=2)
    pro, contra = (
        scores(classifier, TEXT, method, target=label) for label in ("LABEL_0", "LABEL_1")
    )
    assert pro.abs().max() > 1e-3
    torch.testing.assert_close(pro, -contra, atol=1e-5, rtol=1e-3)


def test_gradient_methods_cover_every_input_vector(family):
    classifier = tiny_classifier(family)
    vectors = classifier.model.input_vectors(**classifier.tokenizer(TEXT, return_tensors="pt"))
    assert len(vectors) == (1 if family == "sense-autoencoder" else 2)
    vectors = {name: value.detach().requires_grad_() for name, value in vectors.items()}
    margin = margin_of(classifier, 1, **vectors)
    slope = torch.cat(torch.autograd.grad(margin, list(vectors.values())), -1)[0]
    baseline = margin_of(classifier, 1, **{name: 0 * value for name, value in vectors.items()})

    def ours(method):
        return scores(classifier, TEXT, method, target="LABEL_1")

    torch.testing.assert_close(ours("gradient"), slope.norm(dim=-1))
    torch.testing.assert_close(
        ours("input_x_gradient"), (slope * torch.cat(list(vectors.values()), -1)[0]).sum(-1)
    )
    assert ours("integrated_gradients").sum().item() == pytest.approx(
        (margin - baseline).item(), rel=0.05
    )


def test_leave_one_out_is_the_fall_in_margin_when_the_word_is_deleted(family):
    classifier, words = tiny_classifier(family), TEXT.split()
    shorter = [" ".join(words[:place] + words[place + 1 :]) for place in range(len(words))]
    whole, *rest = (
        e.margin for e in classifier.explain([TEXT, *shorter], method="random", target="LABEL_2")
    )
    torch.testing.assert_close(
        scores(classifier, TEXT, "leave_one_out", target="LABEL_2"), whole - torch.tensor(rest)
    )


def test_lime_recovers_the_weights_of_an_additive_model(monkeypatch):
    weights = torch.tensor([2.0, 0, -1, 0.5, 0])
    worth = dict(zip(TEXT.split(), weights.tolist(), strict=True))

    def margins_of(self, index, versions):
        return np.array([sum(map(worth.get, version)) + 3 for version in versions])

    monkeypatch.setattr(ExplainerInput, "margins", margins_of)
    torch.testing.assert_close(scores(tiny_classifier(), TEXT, "lime"), weights, atol=0.06, rtol=0)


def test_attention_is_rolled_back_through_the_summaries():
    steps = torch.tensor([[[1.0, 0, 0, 0], [0, 0.5, 0.5, 0], [0, 0.2, 0.4, 0.4]]])
    # Summary 1 is word 1, and summary 2 is half of each word.
    torch.testing.assert_close(roll_back(steps), torch.tensor([[0.4 + 0.4 * 0.5, 0.2 + 0.4 * 0.5]]))


def test_steps_hold_each_steps_attention_on_words_and_earlier_summaries():
    short, _ = tiny_classifier("iram").explain(["good film", TEXT], method="attention")
    assert [(len(step.words), len(step.summaries)) for step in short.steps] == [
        (2, 0),
        (2, 1),
        (2, 2),
    ]
    assert [
        sum(sum(part) for part in dataclasses.astuple(step)) for step in short.steps
    ] == pytest.approx([1] * 3)
    assert sum(word.attention for word in short.words) == pytest.approx(1)


@pytest.mark.parametrize("method", ["contribution", "deeplift", "lrp"])
def test_a_method_that_iram_cannot_support_says_so(method):
    with pytest.raises(InputError, match=f"{method} cannot explain this iram model.*leave_one_out"):
        tiny_classifier("iram").explain(TEXT, method=method)


@pytest.mark.parametrize(("family", "method"), SUPPORTED)
def test_against_a_rival_the_margin_is_the_difference_of_two_logits(family, method):
    classifier = tiny_classifier(family)
    logits = classifier.model(**classifier.tokenizer(TEXT, return_tensors="pt")).logits[0]
    best, second, _ = logits.argsort(descending=True).tolist()
    (result,) = classifier.explain(TEXT, method=method, against="runner-up")
    assert (result.target, result.against) == (f"LABEL_{best}", f"LABEL_{second}")
    assert result.margin == pytest.approx((logits[best] - logits[second]).item(), abs=1e-5)
    if result.base is not None:
        total = result.base + sum(word.score for word in result.words)
        assert total == pytest.approx(result.margin, abs=1e-4)


@pytest.mark.parametrize(
    "method", sorted(set(METHODS) - {"attention", "gradient", "random", "lrp"})
)
def test_scores_against_a_rival_follow_from_the_two_labels_own(method):
    classifier = tiny_classifier()
    first, second = (scores(classifier, TEXT, method, target=f"LABEL_{n}") for n in (0, 1))
    between = scores(classifier, TEXT, method, target="LABEL_0", against="LABEL_1")
    # With three labels, two margins differ by 3/2 of what their logits do.
    slack = 0.05 if method == "shapley" else 1e-4  # Each estimate stops when it is good enough.
    torch.testing.assert_close(between, (first - second) * 2 / 3, atol=slack, rtol=1e-3)


def test_a_gradient_method_works_inside_inference_mode(tmp_path):
    folder = save(tiny_classifier(), tmp_path)
    with torch.inference_mode():
        inside = scores(hf_rnn.load(folder), TEXT, "integrated_gradients")
    assert inside.equal(scores(hf_rnn.load(folder), TEXT, "integrated_gradients"))
