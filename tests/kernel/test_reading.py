"""The fast way from texts to columns, held to the reader and to `predict`."""

import ctypes
import logging
import random
import shutil
import string
from concurrent.futures import ThreadPoolExecutor
from itertools import compress

import numpy as np
import pandas
import polars
import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hf_rnn
from hf_rnn.core.batching import CHUNK_CHARACTERS, CHUNK_TEXTS, chunks
from hf_rnn.core.splitting_rules import rules_of
from hf_rnn.core.word_reader import MAX_TEXT_CHARACTERS, SPECIAL_TOKENS, WordReader
from hf_rnn.kernel import building, library, reading
from hf_rnn.kernel.reading import RunMemo
from tests.kernel.builds import BUILDS
from tests.support import TEXTS, WORDS

PIECES = [
    *WORDS,
    *" \t\n\r\x00\x1f\x7f\x85\xa0\u2003\u200b\ufeff\ud800<>/.'`é中😀",
    *("<br", "<BR", "/>", "<br />", "&nbsp;", "&amp;", "Didn't", "goood", "a@b.org", "12345678"),
]
TEXT = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map("".join)


def reader(language="en", version=4, **settings):
    return WordReader(
        [*SPECIAL_TOKENS, *WORDS],
        language=language,
        rules=rules_of(language),
        stand_ins=True,
        reading_version=version,
        **settings,
    )


READERS = [reader(), reader(version=1, max_words=5), reader("tr", multilingual=True)]


def assert_as_the_reader(memo, own, texts):
    found, truncated = memo(texts)
    forms, cut = zip(*map(own.forms_within_limits, texts), strict=True)
    assert found.lengths.tolist() == list(map(len, forms))
    assert truncated.tolist() == list(cut)
    flat = [word for each in forms for word in each]
    differs = (found.table[found.rows] != own.word_table(flat)).any(1)
    assert list(compress(flat, differs)) == []


@pytest.mark.parametrize("build", BUILDS)
@given(st.sampled_from(READERS), st.lists(TEXT, min_size=1, max_size=20))
def test_any_unicode_is_read_as_the_reader_reads_it(build, own, texts):
    memo = RunMemo(library.opened(BUILDS[build]), own)
    for _ in range(2):
        assert_as_the_reader(memo, own, texts)


@pytest.mark.parametrize("build", BUILDS)
def test_so_are_english_runs_of_any_shape_and_words_of_any_spelling(build):
    own, generator = hf_rnn.load("sentiment").predictor.reader, random.Random(0)
    words = ["well", "UK", "Whales", "aBcDeFgH", "ab", "x" * 17, "y" * 18, "qq", "Q", "goooodd"]
    words += ["www", "com", "http", "US", "km", "Mr", "dont", "n't", "'s", "o", "D", "I", "7", "20"]
    parts = [*words, *words, *string.punctuation, *"./-'(),.:?\""]
    runs = ["".join(generator.choices(parts, k=generator.randint(1, 7))) for _ in range(5000)]
    for word in generator.sample(own.entries, 1000):
        cut, other = generator.randrange(len(word) + 1), generator.choice(own.entries[:999])
        runs += [word[:cut] + other[:1] + word[cut + 1 :], word + other, word[:cut] + other[::-1]]
    assert_as_the_reader(RunMemo(library.opened(BUILDS[build]), own), own, runs)


def test_so_are_real_texts(real_data):
    own = hf_rnn.load("sentiment").predictor.reader
    memo = RunMemo(library.opened(BUILDS[library.chosen()]), own)
    for file in ("imdb/test.parquet", "20ng/test.parquet"):
        assert_as_the_reader(memo, own, pandas.read_parquet(real_data / file).text[:300].tolist())


@pytest.mark.parametrize("build", BUILDS)
def test_so_is_every_spelling_of_a_line_break(build):
    gaps = ["", " ", "\xa0", "\u2003", "\x1c", "\x01", "é"]
    inner = {a + b + c + d for a in gaps for b in gaps for c in gaps for d in gaps}
    texts = [f"good<br{gap}{end}" for gap in sorted(inner) for end in (">bad", "/>", "/", "")]
    assert_as_the_reader(RunMemo(library.opened(BUILDS[build]), READERS[0]), READERS[0], texts)


@pytest.mark.parametrize("build", BUILDS)
def test_so_are_the_largest_texts_while_the_memo_forgets(build, monkeypatch):
    monkeypatch.setattr(reading, "_MOST_RUNS", 50)
    own = reader()
    memo = RunMemo(library.opened(BUILDS[build]), own)
    largest = [". " * (CHUNK_CHARACTERS // 2), "😀 " * (MAX_TEXT_CHARACTERS // 2) + "good"]
    for texts in (largest, [f"w{i} good" for i in range(99)], ["x" * 1200], [""] * CHUNK_TEXTS):
        assert_as_the_reader(memo, own, texts)
    with pytest.raises(ValueError, match="too many"):
        memo(largest * 2)


def test_a_call_that_was_stopped_leaves_no_run_unanswered(monkeypatch):
    own = reader()
    memo = RunMemo(library.opened(BUILDS[library.chosen()]), own)
    with monkeypatch.context() as patch:
        patch.setattr(own, "word_table", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            memo(TEXTS)
    assert_as_the_reader(memo, own, TEXTS)


@given(st.lists(st.sampled_from([0, 9, 40_000, 700_000]), max_size=30), st.integers(1, 4))
def test_chunks_hold_every_text_and_fit_the_memo(lengths, threads):
    texts = ["x" * length for length in lengths] + [""] * 20_000 * (len(lengths) % 2)
    parts = chunks(texts, threads)
    assert [text for part in parts for text in part] == texts
    assert all(len(p) <= CHUNK_TEXTS and sum(map(len, p[:-1])) <= CHUNK_CHARACTERS for p in parts)


def test_threads_that_share_a_model_get_the_serial_answers():
    parts = [
        [f"Film {i} wass {'gr' + 'e' * (i % 9)}at, {j}x" for i in range(300)] for j in range(8)
    ]
    serial, shared = hf_rnn.load("sentiment"), hf_rnn.load("sentiment")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(shared.predict, parts)) == list(map(serial.predict, parts))


@pytest.mark.parametrize("kind", ["sentiment", "sentiment-iram", "multi_label", "regression"])
@pytest.mark.parametrize("limits", [{}, {"min_score": 0.9}, {"min_familiarity": 0.3}], ids=str)
def test_the_columns_hold_what_predict_and_explain_give(kind, limits, request):
    model = hf_rnn.load(kind if "sentiment" in kind else request.getfixturevalue(kind))
    limits = {} if kind == "regression" and "min_score" in limits else limits
    texts = [*TEXTS, " ", "late and stolen , refund", "the order was late"]
    columns, results = model.predict_batch(texts, **limits), model.predict(texts, **limits)
    explained = model.explain(texts, **limits)
    assert [(r.labels, r.scores) for r in results] == [(r.labels, r.scores) for r in explained]
    rows = [vars(r) | {f"score_{label}": p for label, p in r.scores.items()} for r in results]
    for name, column in columns.items():
        assert [None if cell != cell else cell for cell in column] == [row[name] for row in rows]
    assert ("value" in columns, "labels" in columns) == (
        kind == "regression",
        kind == "multi_label",
    )
    assert {name: len(own) for name, own in model.predict_batch([]).items()} == dict.fromkeys(
        columns, 0
    )


@pytest.mark.parametrize(
    "column",
    [
        tuple,
        iter,
        lambda cells: np.array(cells, object),
        lambda cells: np.array(cells, np.dtypes.StringDType(na_object=np.nan)),
        pandas.Series,
        lambda cells: pandas.Series(cells, dtype="string"),
        lambda cells: pandas.Series(cells, dtype="category"),
        pyarrow.array,
        lambda cells: pyarrow.chunked_array([cells[:1], cells[1:]], pyarrow.large_string()),
        lambda cells: pyarrow.array(cells).dictionary_encode(),
        polars.Series,
        *(lambda cells, make=make: make({"text": cells}) for make in (dict, pandas.DataFrame)),
        *(
            lambda cells, make=make: make({"text": cells})
            for make in (pyarrow.table, polars.DataFrame)
        ),
    ],
)
def test_any_librarys_column_or_table_is_taken_and_a_missing_text_gets_no_label(column):
    model, cells = hf_rnn.load("sentiment"), ["Wonderful.", None, "Dreadful."]
    if column(cells).__class__ is np.ndarray and column(cells).dtype.kind == "T":
        cells[1] = np.nan
    expected = ["positive", None, "negative"]
    assert model.predict_batch(column(cells))["label"].tolist() == expected
    assert [result.label for result in model.predict(column(cells))] == expected


@pytest.mark.parametrize("fault", ["cut", "missing", "unloadable"])
def test_a_kernel_that_cannot_be_loaded_leaves_the_work_to_numpy(
    fault, tmp_path, monkeypatch, caplog
):
    for file in library.available().values():
        copy = shutil.copy(file, tmp_path)
        if fault == "cut":
            (tmp_path / file.name).write_bytes(file.read_bytes()[:3000])
        if fault == "missing":
            (tmp_path / copy).unlink()
    monkeypatch.setattr(library, "library_file", lambda name: building.library_file(name, tmp_path))
    if fault == "unloadable":
        monkeypatch.setattr(library, "opened", lambda file: ctypes.CDLL(f"{file}.absent"))
    monkeypatch.setattr(library, "available", library.available.__wrapped__)
    with caplog.at_level(logging.WARNING):
        assert hf_rnn.load("sentiment").predict("Wonderful.")[0].label == "positive"
    assert "Running on NumPy" in caplog.text
