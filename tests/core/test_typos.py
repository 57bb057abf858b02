from hypothesis import given
from hypothesis import strategies as st

from hf_rnn.core.typos import Typos

WORDS = st.text("abcé", min_size=1, max_size=5)


def respellings(word, letters):
    for place in range(len(word) + 1):
        before, after, rest = word[:place], word[place:], word[place + 1 :]
        yield from (before + rest, before + rest[:1] + after[:1] + rest[1:])
        yield from (before + letter + end for letter in letters for end in (after, rest))


@given(st.lists(WORDS, min_size=1, max_size=40, unique=True), st.lists(WORDS, min_size=1))
def test_hashing_finds_the_commonest_entry_that_spelling_each_typo_out_finds(entries, words):
    ids, letters = {entry: index for index, entry in enumerate(entries)}, set("".join(entries))
    expected = [
        min((ids[each] for each in respellings(word, letters) if each in ids), default=-1)
        for word in words
    ]
    assert Typos(ids).corrections(words) == expected


def test_the_longest_word_is_corrected_and_a_cut_entry_is_no_correction():
    typos = Typos({"a" * 40: 0, "a" * 31: 1, "b" * 33: 2})
    assert typos.corrections(["a" * 30, "b" * 30]) == [1, -1]
