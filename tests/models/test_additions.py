"""What the default model adds to the thesis's: gates, votes, stand-ins and the deletion loss."""

import math

import pytest
import torch
from transformers import AutoModelForSequenceClassification

from hf_rnn.models.attention import gated_pooling
from hf_rnn.models.classification import margins
from hf_rnn.models.votes import Votes
from tests.support import WORDS, key_of, tiny_classifier, tiny_model


def ids_of(text):
    return torch.tensor([[WORDS.index(word) + 5 for word in text.split()]])


def test_a_gate_does_not_depend_on_the_other_words_energies():
    energies, mask = torch.tensor([[0.0, math.log(3), 9]]), torch.tensor([[True, True, False]])
    attention, scale = gated_pooling(energies, mask)
    assert attention[0].tolist() == pytest.approx([0.4, 0.6, 0])
    assert (scale * attention)[0].tolist() == pytest.approx([0.5 / 6**0.5, 0.75 / 6**0.5, 0])


def test_overriding_the_attention_with_itself_changes_nothing():
    model, ids = tiny_model(), ids_of("the film was not good")
    output = model(ids, output_attentions=True)
    torch.testing.assert_close(
        model(ids, attention_override=output.attentions[0]).logits, output.logits
    )


@pytest.fixture
def votes():
    worth = {"good": 2.0, "not good": -6.0, "was not good": 3.0}
    module = Votes(4, labels=1, longest=3)
    module.keys[1:] = torch.tensor(list(map(key_of, worth)))
    module.weight.data[1:, 0] = torch.tensor(list(worth.values()))
    return module


def test_an_ngrams_vote_is_shared_among_its_own_words(votes):
    found = votes(ids_of("film was not good ."), torch.ones(1, 5).bool())
    assert (3 * found).flatten().tolist() == pytest.approx([0, 1, 1 - 3, 1 - 3 + 2, 0])


def test_a_word_said_four_times_votes_twice(votes):
    found = votes(ids_of("good . good good good"), torch.ones(1, 5).bool())
    assert (3 * found).flatten().tolist() == pytest.approx([1, 0, 1, 1, 1])


def test_a_masked_word_joins_its_neighbours(votes):
    found = votes(ids_of("not the good"), torch.tensor([[True, False, True]]))
    assert (6**0.5 * found).flatten().tolist() == pytest.approx([-3, 0, -3 + 2])


def test_without_ids_the_votes_are_left_out_with_a_warning():
    with pytest.warns(UserWarning, match="vote_ids"):
        tiny_model()(inputs_embeds=torch.ones(1, 2, 8))


def test_an_unknown_word_gets_the_mean_of_its_stand_ins():
    classifier = tiny_classifier()
    table = classifier.model.get_input_embeddings().weight.data
    table[classifier.tokenizer.unk_token_id] = 0
    batch = classifier.tokenizer("goodfilm", return_tensors="pt")
    vectors = classifier.model.base_model(**batch, output_hidden_states=True).hidden_states[0]
    torch.testing.assert_close(vectors[0, 0], table[ids_of("good film")[0]].mean(0))
    typo, right = classifier.explain(["not goood", "not good"])
    assert (typo.scores, typo.words[1].known) == (pytest.approx(right.scores), False)


def test_tying_over_a_skip_connection_shrinks_only_what_the_rnn_adds():
    model, ids = tiny_model(embedding_dropout=0.5).train(), ids_of("the film was good")
    for weights in model.base_model.layers.parameters():
        weights.data.zero_()
    assert model(ids, labels=torch.tensor([0])).loss_terms["tying"] == 0


def test_the_deletion_loss_is_the_gap_between_the_claimed_margin_and_the_real_one():
    model = tiny_model(deletion_weight=2, deletion_probability=0.4, vote_rows=0)
    ids = ids_of("the film was not good . bad plot")
    torch.manual_seed(0)
    kept = torch.rand(ids.shape) >= 0.4
    assert 0 < kept.sum() < 8
    whole = model(ids, output_contributions=True)
    claimed = whole.base + whole.contributions[kept].sum(0)
    real = margins(model(ids[kept][None]).logits, model.config)
    gaps = torch.nn.functional.huber_loss(claimed, real, reduction="none")
    torch.manual_seed(0)
    output = model.train()(ids, labels=torch.tensor([0]))
    torch.testing.assert_close(
        output.loss_terms["deletion"], 2 * (gaps * whole.logits.softmax(-1)).sum()
    )
    torch.testing.assert_close(output.logits, whole.logits)


@pytest.mark.parametrize("is_watched", [False, True], ids=["shared work", "plain kernels"])
def test_a_words_occurrences_in_a_batch_share_one_dropout_mask(is_watched):
    model = tiny_model(embedding_dropout=0.5, deletion_weight=1, deletion_probability=0).train()
    if is_watched:  # This takes the path that a GPU takes.
        model.base_model.embeddings.register_forward_hook(lambda *_: None)
    ids, labels = ids_of("the film was good").expand(2, -1), torch.tensor([0, 0])
    first, second = (model(ids, labels=labels) for _ in range(2))
    torch.testing.assert_close(first.logits[0], first.logits[1])
    assert not torch.allclose(first.logits, second.logits)
    assert first.loss_terms["deletion"].item() == pytest.approx(0, abs=1e-9)


def test_the_classifier_runs_its_encoder_as_a_module_that_can_be_hooked():
    model, ids, seen = tiny_model(), ids_of("the film was good"), []
    model.base_model.register_forward_hook(lambda *call: seen.append(call[2].last_hidden_state))
    model(ids)
    assert seen[0].equal(model.base_model(ids).last_hidden_state)
    assert list(model.base_model(ids)) == ["last_hidden_state", "pooler_output"]


def test_votes_start_again_for_other_labels_and_any_trainer_can_tune_them(tmp_path):
    original = tiny_model()
    original.save_pretrained(tmp_path)
    model = AutoModelForSequenceClassification.from_pretrained(
        tmp_path, num_labels=5, ignore_mismatched_sizes=True
    )
    assert model.votes.keys.equal(original.votes.keys)
    assert not model.votes.weight.any()
    model(ids_of("the plot bad"), labels=torch.tensor([4])).loss.backward()
    assert model.votes.keys[model.votes.weight.grad.any(1)].tolist() == [key_of("bad")]
