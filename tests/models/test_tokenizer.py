import copy
import pickle
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_rnn import WordTokenizer
from hf_rnn.core import word_splitting
from tests.support import WORDS

TOKENIZER = WordTokenizer(words=WORDS)
AWKWARD = st.sampled_from(
    [
        "<br />",
        "e\u0301",
        "\u0301",
        " ",
        "\n",
        "\ud800",
        "İ",
        "\u0958",
        "good",
        "n't",
        ".",
        "&#39;",
        "\xad",
        "‼",
        "ﬁ",
    ]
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
def test_remembered_runs_split_as_their_rules_say(text):
    rules = TOKENIZER.reader.splitter.rules
    runs = (word_splitting._with_contractions(run, rules) for run in text.split())
    assert TOKENIZER.tokenize(text) == [word.lower() for run in runs for word in rules.split(run)]


@given(st.lists(st.sampled_from([*PIECES, *WORDS, " ", "<br />", "7", "&#39;"])).map("".join))
def test_forms_found_without_spans_are_those_of_the_spans(text):
    reader = WordTokenizer(words=WORDS, model_max_length=4).reader
    spans, truncated = reader.spans_within_limits(text)
    expected = [reader.form(text[start:end]) for start, end in spans]
    assert reader.forms_within_limits(text) == (expected, truncated)
    assert reader.spans_of(text, expected) == spans


def test_what_is_remembered_of_runs_is_bounded(monkeypatch):
    monkeypatch.setattr(word_splitting, "_REMEMBERED_CHARACTERS", 1000)
    splitter = WordTokenizer().reader.splitter
    assert len(splitter.spans(" ".join(f"{number}!" for number in range(1000, 1500)))) == 1000
    assert len(splitter.forms(" ".join(f"{number}!" for number in range(2000, 2500)))) == 1000
    assert max(len(splitter), len(splitter._forms)) <= 201


@pytest.mark.parametrize(
    ("text", "words", "forms"),
    [
        ("It WASN'T.", ["It", "WAS", "N'T", "."], ["it", "was", "n't", "."]),
        ("DONT CanNot ID", ["DO", "NT", "Can", "Not", "ID"], ["do", "nt", "can", "not", "id"]),
        ("wasn&#39;t", ["was", "n&#39;t"], ["was", "n't"]),
        ("isn&amp;#x27;t", ["is", "n&amp;#x27;t"], ["is", "n't"]),
        ("a&nbsp;b &lt;3 &copy=1;", ["a", "b", "&lt;3", "&", "copy=1", ";"], None),
        ("don\u00b4t don`t", ["do", "n\u00b4t", "do", "n`t"], ["do", "n't"] * 2),
        ("good\u200e \u200e go\xadod", ["good\u200e", "go\xadod"], ["good"] * 2),
        ("ｇｏｏｄ！ 𝐆𝐨𝐨𝐝 ﬁlm", ["ｇｏｏｄ", "！", "𝐆𝐨𝐨𝐝", "ﬁlm"], ["good", "!", "good", "film"]),
        ("Acme™ 1½", ["Acme", "™", "1½"], ["acme", "™", "1½"]),
        ("👍🏽❤\ufe0f", ["👍🏽", "❤\ufe0f"], ["👍", "❤"]),
    ],
)
def test_text_is_read_as_people_type_it_and_offsets_stay_on_the_original(text, words, forms):
    assert typed(text) == words
    assert TOKENIZER.tokenize(text) == (forms or ["a", "b", "<3", "&", "copy=1", ";"])


def test_upper_case_changes_no_contraction():
    cases = [case for case in TOKENIZER.reader.splitter.rules.special_cases if "n't" in case]
    assert len(cases) > 50
    assert [TOKENIZER.tokenize(f"{case.upper()}.") for case in cases] == [
        TOKENIZER.tokenize(f"{case}.") for case in cases
    ]


def test_a_format_1_vocabulary_keeps_the_characters_that_it_was_trained_on():
    older = WordTokenizer(words=["，", "好"], language="zh")
    assert read_as("好，好！", older) == ["好", "，", "好", "<UNK>"]


SPELLER = WordTokenizer(
    words=["the", "so", "good", "never", "ending", "idiot", "passcode", "cafe", "unicorn", "goad"],
    stand_ins=True,
    votes=True,
)


@pytest.mark.parametrize(
    ("word", "stand_ins", "votes_as"),
    [
        ("good", [], "good"),
        ("17", [], "<DIGIT>"),
        ("pascode", ["passcode"], "passcode"),
        ("id1ot", ["idiot"], "idiot"),
        ("idoit", ["idiot"], "idiot"),
        ("goxd", ["good"], "good"),  # It is more frequent than "goad".
        ("sooooo", ["so"], "so"),
        ("çafé", ["cafe"], "cafe"),
        ("neverending", ["never", "ending"], "<UNK>"),
        ("🦄", ["unicorn"], "unicorn"),
        ("好", [], "<UNK>"),
    ],
)
def test_an_unknown_word_is_read_through_its_spelling(word, stand_ins, votes_as):
    encoded = SPELLER(word)
    assert (
        SPELLER.convert_ids_to_tokens(list(filter(None, encoded["stand_in_ids"][0]))) == stand_ins
    )
    assert SPELLER.convert_ids_to_tokens(encoded["vote_ids"]) == [votes_as]
    assert not stand_ins or encoded["input_ids"] == [SPELLER.unk_token_id]
