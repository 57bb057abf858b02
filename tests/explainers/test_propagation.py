import math

import pytest
import torch

from hf_rnn.explainers.propagation import DeepLiftRules, LrpRules, relevance
from hf_rnn.explainers.unrolled import Rules, unrolled_margin
from hf_rnn.models.classification import margins
from tests.support import TEXTS, tiny_classifier, tiny_model

IDS = torch.tensor([[5, 6, 7, 8, 9], [9, 10, 0, 0, 0], [0] * 5])
MASK, CONTRASTS = IDS != 0, torch.eye(3)[[2, 0, 1]]


@pytest.fixture(params=["rnn", "gru", "lstm"])
def cell(request):
    return {"cell": request.param}


@pytest.fixture(
    params=[
        {"family": "thesis-rnn"},
        {"family": "thesis-rnn", "variant": "concat", "attention": "dot"},
        {"family": "thesis-rnn", "variant": "residual", "num_hidden_layers": 2},
        {"vote_rows": 0},
        {"family": "lookup", "vote_rows": 0},
    ],
    ids=str,
)
def settings(request, cell):
    return request.param | cell


def fused_margin(model, vectors):
    logits = model(inputs_embeds=vectors, attention_mask=MASK).logits
    return (margins(logits, model.config) * CONTRASTS).sum(-1)


def test_the_unrolled_pass_equals_the_models_under_every_rule(settings):
    model = tiny_model(**settings)
    vectors = model.get_input_embeddings()(IDS)
    expected = fused_margin(model, vectors)
    for rules in (Rules(), LrpRules(vectors, 0.1)):
        torch.testing.assert_close(
            unrolled_margin(model, vectors, MASK, CONTRASTS, rules), expected
        )
    pair = unrolled_margin(
        model, torch.stack([vectors, 0 * vectors]), MASK, CONTRASTS, DeepLiftRules()
    )
    torch.testing.assert_close(pair, torch.stack([expected, fused_margin(model, 0 * vectors)]))


def test_deeplift_sums_to_the_difference_from_its_baseline(settings):
    classifier = tiny_classifier(**settings)
    for explanation in classifier.explain(TEXTS, method="deeplift", target="LABEL_1"):
        zeros = torch.zeros(1, len(explanation.words), 8)
        baseline = margins(classifier.model(inputs_embeds=zeros).logits, classifier.model.config)[
            0, 1
        ].item()
        assert explanation.base == pytest.approx(baseline, abs=1e-5)
        assert sum(word.score for word in explanation.words) == pytest.approx(
            explanation.margin - baseline, abs=1e-4
        )


def test_deeplift_splits_a_product_at_its_midpoint():
    a, b = (
        torch.tensor([3.0, 1.0], requires_grad=True),
        torch.tensor([8.0, 2.0], requires_grad=True),
    )
    DeepLiftRules().gate(a, b)[0].backward()
    assert (a.grad[0], b.grad[0]) == (5, 2)


@pytest.mark.parametrize("epsilon", [0, 0.05])
def test_lrp_conserves_relevance(settings, epsilon):
    model = tiny_model(**settings).double()
    vectors = model.get_input_embeddings()(IDS)
    words, biases, stabiliser = relevance(model, vectors, MASK, CONTRASTS, epsilon)
    torch.testing.assert_close(words.sum(1) + biases + stabiliser, fused_margin(model, vectors))
    assert biases.abs().min() > 0
    assert bool(stabiliser.any()) == (epsilon > 0)


def test_without_biases_the_words_get_all_the_relevance(settings):
    model = tiny_model(**settings).double()
    for name, weight in model.named_parameters():
        if "bias" in name:
            weight.data.zero_()
    vectors = model.get_input_embeddings()(IDS)
    torch.testing.assert_close(
        relevance(model, vectors, MASK, CONTRASTS, 0).words.sum(1), fused_margin(model, vectors)
    )


def test_lrp_through_an_lstm_by_hand():
    model = tiny_model("thesis-rnn", variant="base", embedding_size=1, hidden_size=1, num_labels=1)
    for weight in model.parameters():
        weight.data.zero_()  # Every gate is 1/2, and attention is uniform.
    lstm = model.base_model.layers[0].rnn
    # The forward candidate is tanh(x + 1).
    lstm.weight_ih_l0.data[2] = lstm.bias_ih_l0.data[2] = 1.0
    model.classifier.weight.data[0, 0], model.classifier.bias.data[0] = 4.0, 0.25
    vectors = torch.tensor([[[1.0], [3.0]]])
    words, biases, _ = relevance(model, vectors, torch.ones(1, 2).bool(), torch.ones(1, 1), 0)

    cell_1 = math.tanh(2) / 2
    cell_2 = cell_1 / 2 + math.tanh(4) / 2
    state_1, state_2 = (4 * 0.5 * math.tanh(cell) / 2 for cell in (cell_1, cell_2))
    handed_back = state_2 * (cell_1 / 2) / cell_2
    candidate_1, candidate_2 = state_1 + handed_back, state_2 - handed_back
    # Each candidate divides its relevance between x and the bias: 1 to 1, then 3 to 1.
    assert words[0].tolist() == pytest.approx([candidate_1 / 2, candidate_2 * 3 / 4])
    assert biases.item() == pytest.approx(candidate_1 / 2 + candidate_2 / 4 + 0.25)


@pytest.mark.parametrize("slope", [1, 0.1])
@pytest.mark.parametrize("method", ["lrp", "deeplift", "contribution"])
def test_explanations_with_votes_sum_to_the_margin_minus_their_base(method, slope):
    for explanation in tiny_classifier(negative_slope=slope).explain(TEXTS, method=method):
        assert explanation.base + sum(w.score for w in explanation.words) == pytest.approx(
            explanation.margin, abs=1e-4
        )
