import math
from functools import partial

import pytest
import torch

from hf_rnn.models.attention import ScaledDot
from hf_rnn.models.penalties import tying_distance
from tests import support

tiny_model = partial(support.tiny_model, "thesis-rnn")
IDS = torch.tensor([[5, 6, 7, 8], [9, 10, 0, 0]])
MASK = IDS != 0


@pytest.mark.parametrize(("norm", "expected"), [("l1", 6 / 4), ("l2", 14 / 4), ("elastic", 10 / 4)])
def test_tying_is_the_mean_over_real_words_and_dimensions(norm, expected):
    states = torch.tensor([[[1.0, -2], [3, 0], [99, 99]]])
    distance = tying_distance(
        states, torch.zeros(1, 3, 2), torch.tensor([[True, True, False]]), norm
    )
    assert distance.item() == pytest.approx(expected)


def test_tying_is_weighted_once_and_aims_at_the_embedding_before_dropout():
    model = tiny_model(tying_weight=3, embedding_dropout=0.5).train()
    output = model(IDS, labels=torch.tensor([0, 1]), output_hidden_states=True)
    gaps = (output.hidden_states[-1] - model.get_input_embeddings()(IDS))[MASK]
    torch.testing.assert_close(output.loss_terms["tying"], 3 * gaps.square().mean())


def test_tying_does_not_pull_on_its_target():
    states, target = (
        torch.ones(1, 1, 2, requires_grad=True),
        torch.zeros(1, 1, 2, requires_grad=True),
    )
    tying_distance(states, target, torch.tensor([[True]]), "l2").backward()
    assert target.grad is None


def test_concat_and_residual_add_the_embedding_to_the_base_states():
    states = {v: tiny_model(variant=v).base_model for v in ("base", "concat", "residual")}
    base, embedded = (
        states["base"](IDS).last_hidden_state[MASK],
        states["base"].embeddings(IDS)[MASK],
    )
    for variant, expected in (
        ("concat", torch.cat([base, embedded], -1)),
        ("residual", base + embedded),
    ):
        for part in ("embeddings", "layers"):
            setattr(states[variant], part, getattr(states["base"], part))
        torch.testing.assert_close(states[variant](IDS).last_hidden_state[MASK], expected)


def test_mlm_scores_only_the_hidden_words_against_the_embedding_table():
    model = tiny_model(variant="mlm")
    # Two are padding.
    chosen = torch.tensor([[False, True, False, False], [False, False, True, True]])
    state = model.base_model(
        torch.tensor([[5, model.config.mask_token_id, 7, 8]])
    ).last_hidden_state[0, 1]
    expected = -(model.get_input_embeddings().weight @ state).log_softmax(0)[6]
    torch.testing.assert_close(model.masked_word_loss(IDS, MASK, chosen), expected)
    assert model.masked_word_loss(IDS, MASK, torch.zeros_like(MASK)) == 0


def test_mlm_hides_15_percent_of_words_and_leaves_the_logits_alone(monkeypatch):
    model, shares = tiny_model(variant="mlm", mlm_weight=2), []
    ids = torch.randint(5, 15, (40, 100))
    clean = model(ids).logits
    monkeypatch.setattr(
        model, "masked_word_loss", lambda *args: shares.append(args[2].float().mean()) or shares[0]
    )
    output = model.train()(ids, labels=torch.zeros(40).long())
    assert output.loss_terms["mlm"].item() == pytest.approx(2 * 0.15, abs=0.03)
    torch.testing.assert_close(output.logits, clean)


def test_dot_attention_is_scaled_by_the_root_of_the_width():
    energy = ScaledDot(2)
    energy.load_state_dict({"weight": torch.tensor([[1.0, 2.0]])})
    assert energy(torch.tensor([3.0, 4.0])).item() == pytest.approx(11 / math.sqrt(2))


def test_contribution_is_attention_times_the_target_row_minus_the_mean_of_the_others():
    model = tiny_model()
    output = model(
        IDS, output_contributions=True, output_attentions=True, output_hidden_states=True
    )
    weight, bias = model.classifier.weight, model.classifier.bias
    direction = weight[1] - (weight[0] + weight[2]) / 2
    torch.testing.assert_close(
        output.contributions[..., 1], output.attentions[0] * (output.hidden_states[-1] @ direction)
    )
    torch.testing.assert_close(output.base[0, 1], bias[1] - (bias[0] + bias[2]) / 2)


@pytest.mark.parametrize(
    "settings", [{"num_labels": 1}, {"problem_type": "multi_label_classification"}]
)
def test_outputs_that_stand_alone_split_into_their_own_logit(settings):
    output = tiny_model(**settings)(IDS, output_contributions=True)
    torch.testing.assert_close(output.base + output.contributions.sum(1), output.logits)


def test_attention_override_replaces_the_weights_but_gives_padding_none():
    model = tiny_model()
    states = model.base_model(IDS).last_hidden_state
    output = model(
        IDS, attention_override=torch.tensor([[0.0, 0, 1, 0], [0, 1, 1, 0]]), output_attentions=True
    )
    torch.testing.assert_close(
        output.logits, model.classifier(torch.stack([states[0, 2], states[1, 1]]))
    )
    assert output.attentions[0][1].tolist() == [0, 1, 0, 0]
    with pytest.raises(ValueError, match="one weight per word"):
        model(IDS, attention_override=torch.ones(2, 3))


@pytest.mark.parametrize("variant", ["residual", "tying", "mlm"])
def test_variants_that_share_the_embedding_space_need_its_width(variant):
    with pytest.raises(ValueError, match="twice hidden_size"):
        tiny_model(variant=variant, hidden_size=5)
