"""Texts read end to end in lanes, against the model's own forward pass."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hf_rnn.inference import lanes, projections

from ..support import TEXTS, WORDS, tiny_classifier

MANY = [*TEXTS, " ".join(WORDS * 4), *(" ".join(WORDS[n % 7 : n % 11]) for n in range(90))]


def figures(classifier, texts, target=None):
    explained = classifier.explain(texts, target=target)
    torch.testing.assert_close(
        [e.scores for e in explained], [p.scores for p in classifier.predict(texts)]
    )
    return [
        [
            *e.scores.values(),
            e.margin,
            e.base,
            *(x for w in e.words for x in (w.score, w.attention)),
        ]
        for e in explained
    ]


def assert_as_plain(classifier, texts=MANY, target=None):
    fast = figures(classifier, texts, target)
    with classifier.model.classifier.register_forward_hook(lambda *_: None):
        assert not lanes.suits_lanes(classifier.model)
        slow = figures(classifier, texts, target)
    torch.testing.assert_close(fast, slow, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("target", [None, "LABEL_0"])
@pytest.mark.parametrize(
    "settings",
    [{}, {"attention": "dot", "variant": "base"}, {"num_labels": 1, "problem_type": "regression"}],
)
def test_predictions_and_contributions_equal_the_plain_ones(settings, target, monkeypatch):
    for name, size in {"LANES": 3, "BLOCK_WORDS": 7, "PASS_WORDS": 30, "WINDOW_TEXTS": 40}.items():
        monkeypatch.setattr(lanes, f"_{name}", size)
    classifier = tiny_classifier(**settings)
    assert lanes.suits_lanes(classifier.model)
    assert_as_plain(classifier, target=target)


@pytest.mark.parametrize("texts", [[], [""], ["", ""], ["good"]])
def test_next_to_no_words(texts):
    assert_as_plain(tiny_classifier(), texts)


@pytest.mark.parametrize(
    "settings",
    [{"cell": "gru"}, {"num_hidden_layers": 2}, {"variant": "concat"}, {"variant": "residual"}],
)
def test_other_networks_take_their_own_forward_pass(settings):
    assert not lanes.suits_lanes(tiny_classifier(**settings).model)


@given(st.lists(st.integers(0, 30) | st.integers(0, 30_000), max_size=200))
def test_each_text_gets_one_place_with_a_reset_after_it(lengths):
    passes = list(lanes.lay_out(lengths))
    assert sorted(index for places in passes for index, _, _ in places) == [*range(len(lengths))]
    for places in passes:
        ends = {}
        for index, lane, start in places:
            assert start == ends.get(lane, 0)
            ends[lane] = start + lengths[index] + 1
        assert len(ends) * max(ends.values()) <= lanes._PASS_WORDS or len(places) == 1


def train_a_step(model):
    ids = torch.tensor([[5, 6, 7]])
    model.train()(ids, labels=torch.tensor([0])).loss.backward()
    torch.optim.SGD(model.parameters(), lr=1).step()
    model.eval()


CHANGES = {
    "training": train_a_step,
    "a word's vector": lambda model: model.model.embeddings.weight.data[5].neg_(),
    "input weights": lambda model: model.model.layers[0].rnn.weight_ih_l0_reverse.data.neg_(),
    "state weights": lambda model: model.model.layers[0].rnn.weight_hh_l0.data.neg_(),
    "a bias": lambda model: model.model.layers[0].rnn.bias_hh_l0.data.add_(1),
    "rounding through .to()": lambda model: model.to(torch.bfloat16).to(torch.float32),
    "a new type": lambda model: model.double(),
    "resizing": lambda model: model.resize_token_embeddings(40),
    "loading": lambda model: model.load_state_dict(tiny_classifier(seed=1).model.state_dict()),
}


@pytest.mark.parametrize("change", CHANGES)
def test_kept_projections_cannot_go_stale(change):
    classifier = tiny_classifier()
    with torch.inference_mode():
        classifier.predict(TEXTS[:3])
    CHANGES[change](classifier.model)
    classifier.predict("bad")
    assert_as_plain(classifier)


def test_a_word_is_projected_once_and_forgotten_with_its_model():
    classifier, used = tiny_classifier(), []
    for text in ("good bad good", "bad film", "film good"):
        classifier.predict(text)
        used.append(projections._kept[classifier.model.model.layers[0]]._used - 1)
    assert used == [2, 3, 3]
    kept = weakref.ref(projections._kept[classifier.model.model.layers[0]])
    del classifier
    gc.collect()
    assert kept() is None


def test_threads_share_a_model():
    shared, alone = tiny_classifier(), tiny_classifier()
    with ThreadPoolExecutor(4) as pool:
        found = [results[0].score for results in pool.map(shared.predict, MANY)]
    assert found == pytest.approx([result.score for result in alone.predict(MANY)], abs=1e-5)
