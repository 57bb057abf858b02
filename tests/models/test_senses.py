import math

import pytest
import torch
from sklearn.linear_model import orthogonal_mp
from transformers import AutoModelForPreTraining

import hf_rnn
from hf_rnn.models import hard_kuma
from hf_rnn.models.decoders import sampled_log_probabilities
from hf_rnn.models.pursuit import choose_atoms, least_squares, mix_of, plain_pursuit
from hf_rnn.models.restarts import Restarts
from hf_rnn.models.selectors import SELECTORS
from tests.support import tiny_model

IDS = torch.tensor([[5, 6, 7, 8, 9], [10, 11, 12, 0, 0], [0] * 5])
ENCODERS = ["gru", "transformer", "neighbours"]


def pretraining(**settings):
    config = tiny_model("sense-autoencoder", **settings).config
    model = hf_rnn.SenseAutoencoderForPreTraining(config)
    for weight in model.parameters():
        weight.data.normal_(std=0.6)
    return model.eval()


def selector(name, **settings):
    torch.manual_seed(0)
    return SELECTORS[name](
        hf_rnn.SenseAutoencoderConfig(
            selector=name, **{"embedding_size": 2, "senses_per_word": 1} | settings
        )
    )


@pytest.mark.parametrize("name", SELECTORS)
def test_the_output_is_the_mix_of_at_most_k_senses_and_is_deterministic(name):
    model = pretraining(selector=name, senses_per_word=3, sense_dropout=0.5).base_model
    output = model(IDS)
    assert output.sense_ids.shape == (3, 5, 1 if name in ("gumbel", "vqvae") else 3)
    assert output.sense_weights.min() >= 0
    torch.testing.assert_close(output.sense_weights.sum(-1), (IDS != 0).float())
    mix = (output.sense_weights.unsqueeze(-1) * model.inventory.weight[output.sense_ids]).sum(2)
    torch.testing.assert_close(output.last_hidden_state, mix)
    assert model(IDS).last_hidden_state.equal(output.last_hidden_state)


@pytest.mark.parametrize("decoder", ["linear", "pointer"])
@pytest.mark.parametrize("encoder", ENCODERS)
def test_padding_on_either_side_changes_nothing(encoder, decoder):
    model = pretraining(encoder_type=encoder, decoder_type=decoder)
    alone = model(IDS[1:2, :3], output_hidden_states=True)
    for ids in (IDS[1:], IDS[1:].roll(2, 1)):
        padded = model(ids, output_hidden_states=True)
        torch.testing.assert_close(padded.hidden_states[1][ids != 0], alone.hidden_states[1][0])
        torch.testing.assert_close(padded.loss, alone.loss)
        assert padded.predictions[ids != 0].equal(alone.predictions[0])
    assert model.base_model(IDS[:, :0]).sense_ids.shape == (3, 0, 2)


@pytest.mark.parametrize(
    "settings",
    [{"selector": name, "sense_dropout": 0.3} for name in SELECTORS]
    + [
        {
            "encoder_type": name,
            "freeze_embeddings": False,
            "tie_decoder": False,
            "negative_samples": 5,
        }
        for name in ENCODERS
    ]
    + [{"decoder_type": "pointer", "teacher_forcing": forcing} for forcing in (0.5, 1)],
    ids=str,
)
def test_every_trainable_weight_gets_a_finite_gradient(settings, tmp_path):
    pretraining(**settings).save_pretrained(tmp_path)
    model = AutoModelForPreTraining.from_pretrained(tmp_path).train()
    model(IDS).loss.backward()
    gradients = {
        name: weight.grad for name, weight in model.named_parameters() if weight.requires_grad
    }
    assert [
        name
        for name, grad in gradients.items()
        if grad is None or not grad.any() or not grad.isfinite().all()
    ] == []


def test_gumbel_draws_one_sense_as_often_as_the_softmax_says():
    gumbel, inventory = selector("gumbel"), torch.tensor([[1.0, 0], [0, 1], [-1, -1]])
    states = torch.tensor([[3.0, -1]]).expand(40_000, 2)
    selection = gumbel(states, inventory)
    probabilities = (gumbel.query(states[0]) @ inventory.T / 2**0.5).softmax(0)
    torch.testing.assert_close(
        selection.ids.flatten().bincount() / 40_000, probabilities, atol=0.01, rtol=0
    )
    assert selection.mix.equal(inventory[selection.ids[:, 0]])
    assert gumbel.eval()(states[:1], inventory).ids.item() == probabilities.argmax()


@pytest.mark.parametrize(("a", "b"), [(0.5, 0.5), (2.0, 3.0), (0.3, 8.0)])
def test_hard_kuma_samples_follow_the_closed_form(a, b):
    torch.manual_seed(0)
    gates = hard_kuma.sample(torch.full((100_000,), a), torch.tensor(b))

    def cdf(value):
        return 1 - (1 - ((value + 0.1) / 1.2) ** a) ** b

    observed = [part.float().mean().item() for part in (gates == 0, gates <= 0.4, gates < 1)]
    assert observed == pytest.approx([cdf(0), cdf(0.4), cdf(1)], abs=0.006)
    assert hard_kuma.log_probability_of_nonzero(
        torch.tensor(a), torch.tensor(b)
    ).exp().item() == pytest.approx(1 - cdf(0), rel=1e-4)


def test_the_multiplier_holds_the_expected_l0_at_k_against_a_steady_pull():
    kuma = selector("kuma", embedding_size=4, senses_per_word=5)
    states, inventory = torch.randn(32, 4), torch.randn(200, 4) + 1
    optimiser = torch.optim.Adam(kuma.parameters(), 0.01)
    for _ in range(700):
        expected = (
            hard_kuma.log_probability_of_nonzero(*kuma.shapes(states, inventory))
            .exp()
            .sum(1)
            .mean()
        )
        optimiser.zero_grad()
        (kuma(states, inventory).penalties["sparsity"] - expected.log()).backward()
        optimiser.step()
    assert expected.item() == pytest.approx(5, rel=0.05)
    assert kuma.multiplier.item() == pytest.approx(1, abs=0.15)


def test_vqvae_by_hand():
    states = torch.tensor([[1.0, 3.0]], requires_grad=True)
    inventory = torch.tensor([[10.0, 10], [1, 1]], requires_grad=True)
    selection = selector("vqvae", commitment_cost=0.25)(states, inventory)
    assert (selection.ids.item(), selection.mix.tolist()) == (1, [[1, 1]])
    assert {name: value.item() for name, value in selection.penalties.items()} == {
        "codebook": 4,
        "commitment": 1,
    }
    (selection.mix.sum() + sum(selection.penalties.values())).backward()
    assert (states.grad.tolist(), inventory.grad.tolist()) == ([[1, 2]], [[0, 0], [0, -4]])


def test_normalized_codes_are_chosen_by_direction():
    states, inventory = torch.tensor([[0.9, 1.0]]), torch.tensor([[6.0, 8], [2, 0]])
    selection = selector("vqvae", normalize_codes=True)(states, inventory)
    assert selection.mix[0].tolist() == pytest.approx([3.6, 4.8])


def test_a_sense_that_nothing_chooses_is_moved_to_a_state():
    restarts, inventory = Restarts(3, patience=2), 2 * torch.eye(3)
    for chosen in ([0, 2], [0], [0]):
        restarts.revive(inventory, torch.tensor([[0.0, 3, 4]]))
        restarts.record(torch.tensor(chosen))
    torch.testing.assert_close(inventory, torch.tensor([[2.0, 0, 0], [0, 1.2, 1.6], [0, 0, 2]]))
    assert restarts.idle.tolist() == [0, 1, 2]


def test_pursuit_agrees_with_scikit_learn():
    torch.manual_seed(0)
    atoms, signals = torch.nn.functional.normalize(torch.randn(40, 16), dim=1), torch.randn(30, 16)
    ids = choose_atoms(signals, atoms, 4, signed=True)
    ours = torch.zeros(30, 40).scatter(1, ids, least_squares(signals, atoms[ids]))
    theirs = orthogonal_mp(atoms.T.numpy(), signals.T.numpy(), n_nonzero_coefs=4).T
    torch.testing.assert_close(ours, torch.from_numpy(theirs).float(), atol=2e-3, rtol=0)


def test_context_reweighs_a_words_own_senses_by_hand():
    sizes = {"embedding_size": 3, "num_senses": 3, "senses_per_word": 2}
    model = pretraining(**sizes, context_sharpness=math.log(3) / 0.6).base_model
    model.inventory.weight.data = torch.eye(3)
    model.encoder.forward = lambda vectors, mask: vectors
    word, in_context = torch.tensor([[[1.0, 1, 0]]]), torch.tensor([[[1.0, 4, 4]]])

    def mix():
        return model.choose(word, in_context, torch.tensor([[True]])).mix[0].tolist()

    # The context points along (0, .6, .8). That triples the second sense, and the third, which
    # the word lacks, stays out.
    assert mix() == pytest.approx([0.25, 0.75, 0], abs=1e-4)
    model.embeddings.weight.data[model.config.unk_token_id] = word
    assert mix() == pytest.approx([0, 1 / (1 + 3 ** (1 / 3)), 1 / (1 + 3 ** (-1 / 3))], abs=1e-4)
    model.train()
    assert mix() == pytest.approx([0, 0.5, 0.5], abs=1e-4)


def test_detail_follows_a_words_own_senses_and_completes_its_state():
    sizes = {"embedding_size": 3, "num_senses": 3, "senses_per_word": 2, "detail_senses": 2}
    model = pretraining(
        **sizes, encoder_type="context", context_sharpness=0, context_emphasis=math.log(3) / 0.6
    ).base_model
    model.inventory.weight.data = 2 * torch.eye(3)
    word, chosen = torch.tensor([[[1.0, 1, 0]]]), torch.tensor([[True]])
    state = word / 2**0.5 + torch.tensor([0, 0.6, 0.8])

    own = model.choose(word, state, chosen, with_detail=False)
    assert own.ids.tolist() == [[1, 0]]
    assert own.weights[0].tolist() == pytest.approx([0.75, 0.25], abs=1e-4)
    whole = model.choose(word, state, chosen)
    assert whole.ids.tolist() == [[1, 0, 2, 0]]
    assert whole.weights.sum().item() == pytest.approx(1)
    assert torch.cosine_similarity(whole.mix, state[0]).item() > 0.998
    # A word without a vector has the senses of its context. Without either, its mix is finite.
    assert model.choose(0 * word, torch.tensor([[[0, 0, 1.0]]]), chosen).ids[0, 0] == 2
    assert model.choose(0 * word, 0 * word, chosen).mix.isfinite().all()


def test_plain_pursuit_gives_one_signal_the_code_that_it_gets_among_many():
    torch.manual_seed(0)
    atoms, signals = torch.randn(60, 8), torch.randn(300, 8)
    ids, weights = plain_pursuit(signals, atoms, 12)
    assert torch.cosine_similarity(mix_of(atoms, ids, weights), signals).min() > 0.99
    torch.testing.assert_close(plain_pursuit(signals[-1:], atoms, 12), (ids[-1:], weights[-1:]))


def test_affinity_favours_related_neighbours_but_not_in_training():
    model = pretraining(
        embedding_size=3, encoder_type="context", context_affinity=2 * math.log(3)
    ).base_model
    for weight in model.encoder.parameters():
        weight.data.zero_()  # Every neighbour is as informative and as close as the next.
    vectors = torch.tensor([[[0.5, 0.75**0.5, 0], [1, 0, 0], [0, 0, 1]]])

    def related_to_unrelated():
        move = model.encoder(vectors, torch.ones(1, 3, dtype=torch.bool))[0, 1] - vectors[0, 1]
        return (move[:2].norm() / move[2]).item()

    assert related_to_unrelated() == pytest.approx(3)
    model.train()
    assert related_to_unrelated() == pytest.approx(1)


def test_sense_dropout_hides_senses_but_reports_true_ids():
    model = pretraining(selector="vqvae", sense_dropout=0.5).base_model.train()
    senses = model.inventory.weight.detach()
    selection = model.select(senses)
    assert (selection.ids[:, 0] == torch.arange(len(senses))).sum() == len(senses) // 2
    torch.testing.assert_close(selection.mix, senses[selection.ids[:, 0]])


def test_the_sampled_softmax_approaches_the_full_one():
    torch.manual_seed(0)
    features, table, words = torch.randn(6, 4), torch.randn(50, 4), torch.arange(0, 48, 8)
    exact = (features @ table.T).log_softmax(-1)[range(6), words]
    torch.testing.assert_close(
        sampled_log_probabilities(features, table, words, 200_000), exact, atol=0.05, rtol=0
    )


def test_the_pointer_blends_copying_with_generating():
    model = pretraining(decoder_type="pointer", pointer_blend=0.25)
    for weight in model.decoder.parameters():
        weight.data.zero_()  # Attention and the softmax are both uniform.
    output = model(torch.tensor([[5, 6, 5, 5]]))
    probabilities = 0.25 * torch.tensor([3, 1, 3, 3]) / 4 + 0.75 / model.config.vocab_size
    torch.testing.assert_close(output.loss, -probabilities.log().mean())
    assert (output.predictions.tolist(), output.generated.tolist()) == ([[5] * 4], [[0] * 4])


def test_targets_are_matched_only_where_there_is_one():
    model = pretraining(reconstruction_weight=0).train()
    senses, targets = model.base_model(IDS).last_hidden_state.detach(), torch.zeros(3, 5, 8)
    targets[0, 1], targets[1, 2] = 2 * senses[0, 1], -senses[1, 2]
    assert model(IDS, targets=targets).loss_terms["mix"].item() == pytest.approx((0 + 2) / 2)


def test_the_encoder_under_a_classifier_stays_frozen_and_deterministic():
    model = tiny_model("sense-autoencoder", selector="gumbel", sense_dropout=0.5).train()
    assert model(IDS).logits.equal(model(IDS).logits)
    assert not any(weight.requires_grad for weight in model.base_model.parameters())
