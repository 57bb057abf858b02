"""The saved rules against spaCy itself."""

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_rnn.core.normalization import Normalizer
from hf_rnn.core.splitting_rules import SplittingRules, rules_of, spacy_tokenizer
from hf_rnn.core.word_splitting import WordSplitter

PIECES = ["can't", "Im", "e.g.", "5km", "U.S.", "z.B.", "l'", "a", "Mr", "good", "OK", "é", "qu’"]
PIECES += [*"():;.,'\"-!?/<3$°😍…", "--", "http://a.org/b?c", "a@b.com", "12", "d'abord", "ли"]


def assert_as_spacy(runs, language):
    rules = SplittingRules.from_json(rules_of(language).to_json())
    theirs = spacy_tokenizer(language)
    assert [run for run in runs if rules.split(run) != [word.text for word in theirs(run)]] == []


@pytest.mark.parametrize("language", ["en", "de", "fr", "ru"])
@given(
    st.lists(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join), max_size=30)
)
def test_made_up_runs_split_as_in_spacy(language, runs):
    assert_as_spacy(runs, language)


def test_every_special_case_splits_as_in_spacy_between_punctuation():
    cases = [case for case in rules_of("en").special_cases if not any(map(str.isspace, case))]
    assert_as_spacy(
        [form.format(case) for case in cases for form in ("({}).", "a-{}", "x{}")], "en"
    )


@pytest.mark.parametrize("task", ["tweet_emotion", "banking77", "go_emotions", "subjectivity"])
def test_all_texts_of_real_data_split_as_in_spacy(task, real_data):
    tables = (
        pandas.read_csv(file, na_filter=False) for file in (real_data / "tasks" / task).iterdir()
    )
    assert_as_spacy({run for table in tables for text in table.text for run in text.split()}, "en")


def test_a_language_with_a_word_segmenter_has_no_rules():
    assert rules_of("zh") is None


MARKS = [*'()"#.,!?:;-', "'s", "'S", "8", "2004", "55555", "o", "D", "xD", "km", "Mr", "dont", "ID"]


@given(
    st.lists(
        st.lists(st.sampled_from([*MARKS, "well", "UK", "aBcDeFgH"]), min_size=1, max_size=7).map(
            "".join
        ),
        max_size=200,
    )
)
def test_the_shortcut_for_plain_english_gives_what_the_rules_give(runs):
    assert_plain_as_by_rules(runs)


def test_so_it_does_for_real_texts_and_beside_every_special_case(real_data):
    tables = map(pandas.read_csv, real_data.glob("tasks/[bst]*/train.csv"))
    runs = {run for table in tables for text in table.text for run in text.split()}
    forms = ("{}", "({}", "{}.", "{}'s", "{}),", "well-{}", "{}-well", '"{}"', "#{}:")
    cases = [each for case in rules_of("en").special_cases for each in (case, case.upper())]
    assert_plain_as_by_rules([*runs, *(form.format(case) for case in cases for form in forms)])


def assert_plain_as_by_rules(runs):
    plain, by_rules = (WordSplitter("en", Normalizer(), version=4) for _ in range(2))
    by_rules.plain_words = lambda run: None
    for method in ("forms", "spans"):
        ours, theirs = getattr(plain, method), getattr(by_rules, method)
        assert [run for run in runs if ours(run) != theirs(run)] == []
