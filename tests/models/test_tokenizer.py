import copy
import pickle
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_rnn import WordTokenizer
from hf_rnn.models import word_splitting
from tests.support import WORDS

TOKENIZER = WordTokenizer(words=WORDS)
AWKWARD = st.sampled_from(
    ["<br />", "e\u0301", "\u0301", " ", "\n", "\ud800", "İ", "\u0958", "good", "n't", "."]
)
ANY_TEXT = st.lists(st.text(max_size=8) | AWKWARD, max_size=10).map("".join)


def read_as(text, tokenizer=TOKENIZER):
    return tokenizer.convert_ids_to_tokens(tokenizer(text)["input_ids"])


def typed(text, tokenizer=TOKENIZER):
    return [
        text[start:end]
        for start, end in tokenizer(text, return_offsets_mapping=True)["offset_mapping"]
    ]


def test_words_are_lower_cased_and_numbers_without_an_entry_become_digit():
    assert read_as("GOOD zebra 404 500 3.14 1,000") == ["good", "<UNK>", "404"] + ["<DIGIT>"] * 3


def test_html_line_breaks_and_whitespace_are_no_words():
    assert typed(" Good.<br /><br />The\t\n film\xa0was<BR>bad\ufeff") == [
        "Good",
        ".",
        "The",
        "film",
        "was",
        "bad",
    ]


def test_curly_apostrophes_read_as_straight_ones():
    assert (
        TOKENIZER.tokenize("It doesn’t")
        == TOKENIZER.tokenize("It doesn't")
        == ["it", "does", "n't"]
    )


def test_decomposed_accents_read_as_composed_ones_and_keep_their_offsets():
    text = unicodedata.normalize("NFD", "Café. The café")
    assert read_as(text) == ["café", ".", "the", "café"]
    assert typed(text) == ["Cafe\u0301", ".", "The", "cafe\u0301"]


def test_special_tokens_typed_in_a_text_are_plain_text():
    assert set(read_as("<PAD> <MASK> <SEP>")) == {"<UNK>"}


@given(ANY_TEXT)
def test_offsets_are_ordered_and_cover_every_letter(text):
    spans = TOKENIZER(text, return_offsets_mapping=True)["offset_mapping"]
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    assert all(
        start < end <= len(text) and not any(map(str.isspace, text[start:end]))
        for start, end in spans
    )
    letters = [char for char in text.replace("<br />", "") if char.isalnum()]
    assert [char for word in typed(text) for char in word if char.isalnum()] == letters


def test_a_language_without_spaces_is_split():
    assert typed("电影好", WordTokenizer(language="zh")) == ["电", "影", "好"]


def test_punctuation_can_be_dropped():
    assert typed("Good -- film!", WordTokenizer(keep_punctuation=False)) == ["Good", "film"]


def test_a_pair_is_joined_by_sep_and_truncated_as_one():
    ids = TOKENIZER("the film was good", "bad", truncation=True, max_length=4)["input_ids"]
    assert TOKENIZER.decode(ids) == "the film <SEP> bad"


def test_words_that_are_already_split_stay_as_they_are():
    assert TOKENIZER([["Good", "a b"], []], is_split_into_words=True)["input_ids"] == [[5, 1], []]


@pytest.mark.parametrize("side", ["left", "right"])
def test_offsets_and_spellings_are_padded_with_the_ids(side):
    tokenizer = WordTokenizer(words=WORDS, spell=True, padding_side=side)
    batch = tokenizer(
        ["bad", "good film", ""], padding=True, return_tensors="pt", return_offsets_mapping=True
    )
    real = batch["attention_mask"].bool()
    assert real[0].tolist() == [side == "right", side == "left"]
    assert batch["char_ids"].any(-1).equal(real)
    assert batch["offset_mapping"].any(-1).equal(real)


def test_only_models_that_read_spelling_get_char_ids():
    assert set(TOKENIZER("good")) == {"input_ids", "attention_mask"}


def test_settings_and_added_words_survive_saving_copying_and_pickling(tmp_path):
    original = WordTokenizer(
        words=WORDS, language="de", keep_punctuation=False, spell=True, model_max_length=3
    )
    original.add_tokens(["zebra"])
    original.save_pretrained(tmp_path)
    text = "Zebra, z.B. café film"
    assert read_as(text, original) == ["zebra", "<UNK>", "café", "film"]
    for other in (
        WordTokenizer.from_pretrained(tmp_path),
        copy.deepcopy(original),
        pickle.loads(pickle.dumps(original)),
    ):
        assert other(text, truncation=True) == original(text, truncation=True)


PIECES = ["can't", "cannot", "Im", "e.g.", "(", ":)", ":", ")", "5km", "U.S.", "a-b", "x", ".", "'"]
PIECES += ["Mr", "good", "OK", "é", ",", "!", "?"]


@given(st.lists(st.sampled_from([*PIECES, " ", " ", "  "])).map("".join))
def test_remembered_runs_split_as_spacy_splits_each(text):
    spacy = word_splitting.spacy_tokenizer("en")
    expected = [token.text for run in text.split() for token in spacy(run)]
    assert [text[start:end] for start, end in TOKENIZER.spans(text)] == expected


@given(st.lists(st.sampled_from([*PIECES, *WORDS, " ", "<br />", "7"])).map("".join))
def test_inputs_made_without_spans_are_those_of_the_spans(text):
    tokenizer = WordTokenizer(words=WORDS, spell=True, model_max_length=4)
    spans, truncated = tokenizer.spans_within_limits(text)
    expected = tokenizer.word_inputs([text[start:end] for start, end in spans])
    np.testing.assert_equal(tokenizer.inputs_within_limits(text), (expected, truncated))


def test_what_is_remembered_of_runs_is_bounded(monkeypatch):
    monkeypatch.setattr(word_splitting, "_REMEMBERED_CHARACTERS", 1000)
    splitter = word_splitting.WordSplitter("en")
    assert len(splitter.spans(" ".join(f"{number}!" for number in range(1000, 1500)))) == 1000
    assert len(splitter.forms(" ".join(f"{number}!" for number in range(2000, 2500)))) == 1000
    assert max(len(splitter), len(splitter._forms)) <= 201
    assert "1000" not in word_splitting.spacy_tokenizer("en").vocab.strings
