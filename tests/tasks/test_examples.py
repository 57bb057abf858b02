from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_rnn.core.batching import batches_by_length
from hf_rnn.core.errors import InputError
from hf_rnn.tasks import SINGLE_LABEL
from hf_rnn.tasks.examples import Example, matched
from hf_rnn.training.data.splits import grouped_split


def examples(labels):
    return [Example(f"text {index}", str(label)) for index, label in enumerate(labels)]


def test_numeric_labels_are_in_numeric_order():
    assert SINGLE_LABEL.label_names(examples([10, 2, "b", -1] * 2), "data") == [
        "-1",
        "2",
        "10",
        "b",
    ]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("aaaa", "only one label"),
        ([f"row {n}" for n in range(300)], "ids or free text"),
        ([f"this is what customer {n} wrote to us" for n in range(30)], "ids or free text"),
        ("aAbb", "only by case.*: a, A"),
        ([*range(2001)] * 2, "limit of 2,000"),
    ],
)
def test_labels_that_cannot_be_classes_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        SINGLE_LABEL.label_names(examples(labels), "data")


def split(some, share):
    return grouped_split(some, {each.text: hash(each.text) for each in some}, share, seed=0)


def test_the_split_takes_its_share_of_each_label_and_keeps_lone_texts():
    train, valid = split(examples("a" * 100 + "b" * 3 + "c"), 0.1)
    assert Counter(example.label for example in valid) == {"a": 10, "b": 1}
    assert len(train) == 93


def test_copies_of_a_text_stay_on_one_side():
    train, valid = split(examples("ab" * 10) * 3, 0.3)
    assert len(valid) == 18
    assert not set(train) & set(valid)


def test_labels_are_spelt_as_the_model_spells_them():
    found = matched(examples(["A", "b.", "ｂ", "x"]), ["a", "b"], "data")
    assert [example.label for example in found] == list("abbx")
    with pytest.raises(InputError, match="its labels are a, b"):
        matched(examples("01"), ["a", "b"], "data")


@given(st.lists(st.integers(0, 50)), st.integers(1, 8), st.integers(1, 100))
def test_batches_hold_each_text_once_within_both_limits(lengths, max_texts, max_words):
    batches = batches_by_length(lengths, max_texts, max_words)
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    for batch in batches:
        assert len(batch) == 1 or (
            len(batch) <= max_texts and len(batch) * np.array(lengths)[batch].max() <= max_words
        )
