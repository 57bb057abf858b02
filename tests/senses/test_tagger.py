import json

import numpy as np
import pytest
import torch

import hf_rnn
from hf_rnn.errors import InputError
from hf_rnn.senses.scoring import mixes_of, uses_of
from tests.support import tiny_classifier


@pytest.fixture(scope="module")
def starter():
    return hf_rnn.load("senses")


def tiny_tagger(**settings):
    classifier = tiny_classifier("sense-autoencoder", **settings)
    return hf_rnn.SenseTagger(classifier.model.base_model, classifier.tokenizer)


def test_tags_are_the_models_senses_with_heads_that_agree_added_up():
    tagger = tiny_tagger(selector="mh-gumbel", senses_per_word=6, context_sharpness=0)
    empty, tagged = tagger.tag(["", "good film"])
    output = tagger.model(torch.tensor([[5, 7]]))
    assert (empty.words, [(word.text, word.start, word.end) for word in tagged.words]) == (
        [],
        [("good", 0, 4), ("film", 5, 9)],
    )
    for word, ids in zip(tagged.words, output.sense_ids[0].tolist(), strict=True):
        assert {sense.id: sense.weight for sense in word.senses} == pytest.approx(
            {i: ids.count(i) / 6 for i in ids}
        )
        assert len(word.senses) < 6


def test_a_sense_is_named_by_its_nearest_words_and_lists_who_shares_it():
    tagger = tiny_tagger(selector="vqvae")
    table = tagger.model.embeddings.weight.data
    tagger.model.encoder.forward = lambda vectors, mask: vectors
    table[6] = table[5] + 0.01  # "bad" now lies next to "good".
    tagger.model.inventory.weight.data[3] = table[5]
    (sense,) = tagger.word("Good").senses
    assert (sense.id, sense.neighbours[:2]) == (3, ["good", "bad"])
    assert "bad" in sense.shared_by
    assert "good" not in sense.shared_by
    for unusable in ("zebra", "good film", ""):
        with pytest.raises(InputError, match="not one word"):
            tagger.word(unusable)


def test_pairs_are_scored_by_the_sense_mix_of_their_own_word():
    tagger = tiny_tagger()
    pair = {
        "text1": "the good film",
        "start1": 4,
        "end1": 8,
        "text2": "zebra was bad",
        "start2": 0,
        "end2": 5,
    }
    mixes = tagger.model(
        **tagger.tokenizer([pair["text1"], pair["text2"]], return_tensors="pt")
    ).last_hidden_state
    np.testing.assert_allclose(
        mixes_of(tagger.model, uses_of([pair], tagger.tokenizer)),
        mixes[[0, 1], [1, 0]].detach(),
        atol=1e-5,
    )


@pytest.mark.parametrize(
    ("word", "first", "second"),
    [
        (
            "bank",
            "She sat on the river bank and watched the water",
            "The bank raised the interest rate on her loan",
        ),
        (
            "spring",
            "The flowers bloom in spring after the long winter",
            "A coiled steel spring holds the valve shut",
        ),
        ("bass", "He plays bass and drums in a rock band", "We caught trout and bass in the lake"),
        (
            "mouse",
            "The cat chased a mouse across the barn",
            "Click the icon with the mouse or use the keyboard",
        ),
    ],
)
def test_the_starter_gives_homonyms_different_top_senses(starter, word, first, second):
    tops = {
        each.senses[0].id
        for text in starter.tag([first, second])
        for each in text.words
        if each.text == word
    }
    assert len(tops) == 2


def test_the_starter_lends_no_word_its_neighbours_senses(starter):
    sentence = "She sat on the river bank"
    (together,), apart = starter.tag(sentence), starter.tag(sentence.split())
    for word, alone in zip(together.words, apart, strict=True):
        assert {sense.id for sense in word.senses} == {sense.id for sense in alone.words[0].senses}
    assert "woman" in together.words[0].senses[0].neighbours
    assert "river" in together.words[-1].senses[0].neighbours


def test_the_commands_print_the_documented_keys(cli):
    tagged = json.loads(cli("senses", "tag", "senses", "The river bank.", "--json").out)
    assert [
        list(part) for part in (tagged, tagged["words"][2], tagged["words"][2]["senses"][0])
    ] == [["text", "words"], ["text", "start", "end", "senses"], ["id", "weight", "neighbours"]]
    assert "shared by" in cli("senses", "word", "senses", "bank").out


def test_a_model_that_ignores_context_gains_nothing_from_it(real_data):
    tagger = tiny_tagger()
    tagger.model.encoder.forward = lambda vectors, mask: vectors
    result = tagger.evaluate()
    assert (result.scws.all.n, result.wic.accuracy.n, result.wic.development.n) == (
        2003,
        2714 + 638,
        638,
    )
    assert (result.wic.gain.low, result.wic.gain.high) == (0, 0)
