import numpy as np
import pytest

import hf_rnn
from hf_rnn.training.data.corpus import Corpus
from hf_rnn.training.loop.excerpts import Excerpts

WORDS = ["".join(chr(97 + int(digit)) for digit in str(n)) + "x" for n in range(330)]
LENGTHS = [330, 100, 64, 3, 0]


@pytest.fixture(scope="module")
def corpus():
    tokenizer = hf_rnn.WordTokenizer(words=WORDS, spell=True)
    texts = Corpus([" ".join(WORDS[:n]) for n in LENGTHS], tokenizer.reader)
    texts.look_up(tokenizer.reader)
    return texts


def places(corpus, epoch, seed=0):
    """Where in the longest text the words of its excerpt stand."""
    ids = Excerpts(corpus, np.arange(len(corpus)), {}, 0.25, seed, lambda: epoch)[[0]]["input_ids"][
        0
    ].numpy()
    return ids - corpus.text(0)["input_ids"][0]


@pytest.mark.parametrize(("share", "lengths"), [(0.25, [96, 64, 64, 3, 0]), (1, LENGTHS)])
def test_long_texts_are_cut_to_their_share_and_short_ones_stay_whole(corpus, share, lengths):
    excerpts = Excerpts(corpus, np.arange(len(corpus)), {}, share, 0, lambda: 0)
    batch = excerpts[list(range(5))]
    assert batch["attention_mask"].sum(1).tolist() == excerpts.lengths == lengths
    spellings = corpus.text(0)["char_ids"][batch["input_ids"][0] - corpus.text(0)["input_ids"][0]]
    assert np.array_equal(batch["char_ids"][0], spellings)


def test_passages_keep_their_order_and_every_word_has_its_chance(corpus):
    drawn = np.array([places(corpus, epoch) for epoch in range(400)])
    assert (np.diff(drawn) > 0).all()
    assert (np.diff(drawn) > 1).sum(1).max() <= 6
    assert np.bincount(drawn.ravel()) / 400 == pytest.approx([96 / 330] * 330, abs=0.09)


def test_cuts_follow_from_the_seed_and_the_epoch(corpus):
    first = places(corpus, 1).tolist()
    assert places(corpus, 1).tolist() == first
    assert first not in (places(corpus, 2).tolist(), places(corpus, 1, seed=1).tolist())
