import datasets
import pytest

import hf_rnn
from hf_rnn.core import word_splitting
from hf_rnn.core.errors import InputError
from hf_rnn.files.columns import Columns
from hf_rnn.senses.corpus import long_sentences, open_corpus, pack, packed, word_counts

TEXT = (
    "The River bank, it seems, is -- wet! Too short. Ships sail past it in 1912.\nA third "
    "sentence stands here.\n"
)
ROWS = [
    "the river bank it seems is wet <SEP> ships sail past it in 1912",
    "a third sentence stands here",
]


def rows_of(corpus):
    return packed(open_corpus(corpus, Columns())[0], "en", 16)


def test_sentences_are_cleaned_packed_and_memory_mapped(tmp_path):
    (tmp_path / "wiki.txt").write_text(TEXT)
    rows = rows_of(tmp_path / "wiki.txt")
    assert (rows["words"], rows["length"]) == (ROWS, [14, 5])
    assert isinstance(rows.data, datasets.table.MemoryMappedTable)
    assert word_counts(rows).uses.most_common(1) == [("it", 2)]


def test_a_dataset_gives_the_same_rows():
    assert rows_of(datasets.Dataset.from_dict({"text": TEXT.splitlines()}))["words"] == ROWS


def test_a_changed_file_is_not_served_from_the_cache(tmp_path):
    for word in ("wet", "dry"):
        (tmp_path / "wiki.txt").write_text(TEXT.replace("wet", word))
        assert word in word_counts(rows_of(tmp_path / "wiki.txt")).uses


def test_a_folders_validation_file_is_set_apart(tmp_path):
    (tmp_path / "devices.txt").write_text("kept")
    (tmp_path / "valid.txt").write_text("held out")
    assert [list(texts.read()) for texts in open_corpus(tmp_path, Columns())] == [
        ["kept"],
        ["held out"],
    ]


def test_only_a_sentence_longer_than_a_row_is_cut():
    assert ["".join(row) for row in pack(map(list, ["ab", "c", "defgh", "ij"]), 4)] == [
        "ab<SEP>c",
        "defg",
        "h<SEP>ij",
    ]


@pytest.mark.parametrize(
    ("content", "message"), [(b"Too short.", "no sentence of 5 words"), (b"caf\xe9", "--encoding")]
)
def test_an_unusable_corpus_gets_its_own_message(content, message, tmp_path):
    (tmp_path / "wiki.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        rows_of(tmp_path / "wiki.txt")


def test_the_corpus_has_only_words_that_the_tokenizer_can_produce(monkeypatch):
    """Vietnamese segmenters join words across spaces, which the tokenizer never does."""

    class Token(str):
        idx = 0

    monkeypatch.setattr(word_splitting, "rules_of", lambda _: None)
    monkeypatch.setattr(word_splitting, "spacy_tokenizer", lambda _: lambda text: [Token(text)])
    text = "học sinh đi học sinh học"
    expected = hf_rnn.WordTokenizer(language="vi").tokenize(text)
    assert list(long_sentences([text], "vi")) == [expected] == [text.split()]
