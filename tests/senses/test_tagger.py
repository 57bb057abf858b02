import json

import numpy as np
import pytest
import torch

import hf_rnn
from hf_rnn.core.errors import InputError
from hf_rnn.senses.scoring import coarse_accuracy, mixes_of, uses_of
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
        mixes_of(tagger.model, tagger.tokenizer, uses_of([pair], tagger.tokenizer)),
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


def test_the_context_chooses_among_the_senses_that_a_word_has_alone(starter):
    sentence = "She sat on the river bank"
    (together,), (alone,) = starter.tag(sentence), starter.tag("bank")
    bank, own = together.words[5].senses, [sense.id for sense in alone.words[0].senses]
    assert {sense.id for sense in bank} == set(own)
    assert bank[0].id != own[0]
    assert "river" in bank[0].neighbours
    assert sum(sense.weight for sense in bank) == pytest.approx(1)
    assert "the" in together.words[3].senses[0].neighbours
    output = starter.model(**starter.tokenizer(sentence, return_tensors="pt"))
    assert output.sense_ids[0, 5, 0] == bank[0].id


def test_a_long_text_is_read_sentence_by_sentence():
    tagger, parts = tiny_tagger(), ["The film was good.", "Not the plot!", "bad film", "the plot"]
    tagger.tokenizer.model_max_length = 5
    (whole,) = tagger.tag("{} {} {}\n\n{}".format(*parts))
    apart = [word for text in tagger.tag(parts) for word in text.words]
    assert [word.senses[0].id for word in whole.words] == [word.senses[0].id for word in apart]
    assert [w.senses[0].weight for w in whole.words] == pytest.approx(
        [w.senses[0].weight for w in apart], abs=1e-4
    )
    assert len(tagger.tag("good " * 12)[0].words) == 12


def test_a_words_uses_are_grouped_by_sense(cli, tmp_path):
    fish, music = "We caught trout and BASS in the lake.", "He plays bass and drums in a rock band."
    lines = [f"It rained. {fish}", "", "The embassy was shut.", music, fish]
    (tmp_path / "corpus.txt").write_text("\n".join(lines))
    command = ("senses", "word", "senses", "bass", "--input", tmp_path / "corpus.txt")
    senses = json.loads(cli(*command, "--json").out)["senses"]
    assert [(s["count"], sorted(e["line"] for e in s["examples"])) for s in senses] == [
        (2, [1, 5]),
        (1, [4]),
    ]
    assert {e["text"][e["start"] : e["end"]] for e in senses[0]["examples"]} == {"BASS"}
    assert "line 4: He plays bass" in cli(*command).out
    assert "does not occur" in cli("senses", "word", "senses", "bank", *command[-2:]).err


def test_coarse_accuracy_weighs_senses_and_words_equally():
    tagger = tiny_tagger()
    uses = [("good", "train", "a"), ("bad", "train", "b"), ("good", "test", "a")]
    uses += [("bad", "test", "b")] * 3 + [("good", "test", "b")]
    rows = [
        {"text": text, "start": 0, "end": len(text), "word": "one", "split": split, "sense": sense}
        for text, split, sense in uses
    ]
    assert coarse_accuracy(tagger.model, tagger.tokenizer, rows).value == pytest.approx(
        (1 + 3 / 4) / 2
    )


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
