import gzip
import zipfile
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from hf_rnn.core.errors import InputError
from hf_rnn.data import vectors, vocabulary
from hf_rnn.data.vectors import encoders
from hf_rnn.data.vectors.space import VectorSpace
from tests.support import tiny_encoder

GLOVE = (
    "The 9 9 9\nthe 1 2 3\n. . . 7 7 7\nat name@domain.com 8 8 8\nParis 4 5 6\n, 0 0 1\ndog "
    "0 1 0\ncat 1 0 0\n"
)


def as_lists(found):
    return {word: vector.tolist() for word, vector in found.items()}


@pytest.mark.parametrize(
    "name", ["glove.txt", "word2vec.vec", "windows.txt", "glove.txt.gz", "glove.zip"]
)
def test_every_text_format_gives_the_same_vectors(name, tmp_path):
    path = tmp_path / name
    if name.endswith(".zip"):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("glove.6B.50d.txt", "the 0 0\n")
            archive.writestr("glove.6B.300d.txt", GLOVE)
    else:
        text = {
            "word2vec.vec": "8 3\n" + GLOVE.replace("\n", " \n"),
            "windows.txt": "\ufeff" + GLOVE.replace("\n", "\r\n"),
        }
        path.write_bytes(
            (gzip.compress if name.endswith(".gz") else bytes)(text.get(name, GLOVE).encode())
        )
    found = vectors.fetch(str(path), ["the", "paris", "at", ".", "zebra"], extra=1)
    assert as_lists(found) == {"the": [1, 2, 3], "paris": [4, 5, 6], "dog": [0, 1, 0]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"the 1 2 3\ncat 1 2\n", "line 2, has fewer than 3"),
        (b"the 1 x 3\n", "no number"),
        (b"2 3\nthe \xff\xfe", "binary"),
        (b"", "does not start"),
    ],
)
def test_a_broken_vector_file_is_named(content, message, tmp_path):
    (tmp_path / "v.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        vectors.fetch(str(tmp_path / "v.txt"), ["the"], 0)


@pytest.mark.parametrize(
    ("source", "message"), [("missing.txt", "does not exist"), ("xx_core_web_lg", "spacy download")]
)
def test_a_missing_source_is_named(source, message):
    with pytest.raises(InputError, match=message):
        vectors.fetch(source, ["the"], 0)


def test_a_spacy_model_is_read_by_folder_or_by_name_without_running_it(tmp_path, monkeypatch):
    import spacy

    nlp = spacy.blank("en")
    for word, vector in (("Dog", [1, 2]), ("cat", [3, 4])):
        nlp.vocab.set_vector(word, np.array(vector, dtype="f"))
    (tmp_path / "xx_toy").mkdir()
    (tmp_path / "xx_toy/__init__.py").write_text("raise RuntimeError")
    nlp.to_disk(tmp_path / "xx_toy/xx_toy-1.0")
    monkeypatch.syspath_prepend(tmp_path)
    for source in (str(tmp_path / "xx_toy/xx_toy-1.0"), "xx_toy"):
        assert as_lists(vectors.fetch(source, ["dog"], 5)) == {"dog": [1, 2], "cat": [3, 4]}


def test_an_encoders_vectors_are_its_mean_states_and_are_cached(tmp_path, monkeypatch):
    model, tokenizer = tiny_encoder(tmp_path / "bert", ["good", "film", "##s", "кот"])
    found = vectors.fetch(str(tmp_path / "bert"), ["films", "zebra"], extra=5)
    # No piece, no other script, nothing it cannot spell.
    assert list(found) == ["good", "film", "films"]
    expected = model(**tokenizer("films", return_tensors="pt")).last_hidden_state.mean(1)[0]
    torch.testing.assert_close(torch.from_numpy(found["films"]), expected, atol=2e-3, rtol=2e-3)
    monkeypatch.delattr(encoders, "_encoded")
    assert as_lists(vectors.fetch(str(tmp_path / "bert"), ["films", "zebra"], extra=5)) == as_lists(
        found
    )


@pytest.mark.parametrize("source_width", [4, 300, 384])
def test_the_space_has_norm_6_and_keeps_the_angles_of_centred_vectors(source_width):
    torch.manual_seed(0)
    raw = torch.randn(50, source_width) + 3
    moved = VectorSpace.fit(raw, 300)(raw)
    unit = torch.nn.functional.normalize(raw - raw.mean(0), dim=1)
    torch.testing.assert_close(moved @ moved.T, 36 * unit @ unit.T, atol=1e-3, rtol=0)


def test_full_whitening_evens_out_the_variance():
    torch.manual_seed(0)
    raw = torch.randn(500, 3) * torch.tensor([1, 5, 20])
    space = VectorSpace.fit(raw, 3, whitening=1)
    covariance = ((raw - space.mean) @ space.projection).T.cov()
    torch.testing.assert_close(covariance / covariance[0, 0], torch.eye(3), atol=1e-4, rtol=0)


def test_the_vocabulary_is_the_sources_common_words_and_the_frequent_others(tmp_path):
    (tmp_path / "v.txt").write_text(GLOVE)
    uses = Counter({"cat": 20, "404": 3, "jargon": 2, "17": 2, "2024": 9, "name": 30, "dog": 1})
    counts = vocabulary.WordCounts(uses, uses - Counter(name=29))
    limits = SimpleNamespace(vocab_size=6, min_texts=2, min_number_count=3)
    words, _ = vocabulary.gather(counts, str(tmp_path / "v.txt"), limits)
    assert words == ["the", "paris", "dog", "cat", "404", "jargon"]
    limits.min_number_count = 0
    assert vocabulary.gather(counts, "random", limits)[0] == ["cat", "jargon"]
