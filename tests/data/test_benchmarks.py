import csv
import gzip
import hashlib
import http.server
import io
import json
import tarfile
import zipfile

import datasets
import pytest

from hf_rnn import load_benchmark
from hf_rnn.core.errors import InputError
from hf_rnn.data import downloads
from hf_rnn.data.benchmarks.news import own_words
from hf_rnn.data.lexicon import load_lexicon

TREES = "(1 (2 -LRB-) (0 (0 dull) (2 1\\/2)))\n(2 (2 so) (4 fun))\n(4 fun)\n"


def rows(split):
    return [(row["text"], split.features["label"].names[row["label"]]) for row in split]


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("sst2", [6920, 872, 1821]),
        ("sst5", [8544, 1101, 2210]),
        ("imdb", [25000, 25000]),
        ("ag_news", [4999, 7600]),
        ("20ng", [11314, 7532]),
        ("movie_rationales", [1600, 200]),
        ("scws", [2003]),
        ("wic", [5428, 638]),
    ],
)
def test_local_copies_have_their_published_sizes(real_data, name, sizes):
    assert list(load_benchmark(name).num_rows.values()) == sizes


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("sst-binary", [6898, 870, 1818]),
        ("imdb-short", [17212, 4304, 4363]),
        ("20ng-binary", [None, None, None]),
        ("ag_news-binary", [None, None, 3799]),
    ],
)
def test_binary_subsets_have_two_labels_and_come_close_to_table_3_1(real_data, name, sizes):
    splits = load_benchmark(name)
    assert list(splits) == ["train", "validation", "test"]
    for split, size in zip(splits.values(), sizes, strict=True):
        assert set(split["label"]) == {0, 1}
        assert size is None or len(split) == pytest.approx(size, rel=0.06)


def test_word_pairs_point_at_their_words(real_data):
    pairs = load_benchmark("scws")["test"]
    assert sum(row["word1"] == row["word2"] for row in pairs) == 241
    assert all(
        row["text2"][row["start2"] : row["end2"]].lower() == row["word2"].lower() for row in pairs
    )
    first = load_benchmark("wic")["train"][0]
    assert first["text1"][first["start1"] : first["end1"]] == first["word"]


def test_the_published_lexicon_is_whole(real_data):
    assert {kind: len(words) for kind, words in load_lexicon("opinion_lexicon").items()} == {
        "positive": 2006,
        "negative": 4783,
    }


@pytest.fixture
def publish(serve, monkeypatch):
    """Serve some bytes on loopback in place of a download, and return the list of requests."""
    monkeypatch.delenv("HF_RNN_DATA", raising=False)

    def start(name, content, served=None):
        requests = []

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                requests.append(self.path)
                self.send_response(200)
                self.end_headers()
                self.wfile.write(served or content)

        url = f"{serve(Handler)}/{downloads.DOWNLOADS[name].url.rpartition('/')[2]}"
        monkeypatch.setitem(
            downloads.DOWNLOADS, name, downloads.Download(url, hashlib.sha256(content).hexdigest())
        )
        return requests

    return start


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def test_the_treebank_is_downloaded_once_and_read_as_sentences_or_phrases(publish):
    requests = publish(
        "sst", zipped({f"trees/{split}.txt": TREES for split in ("train", "dev", "test")})
    )
    sentences = [("( dull 1/2", "negative"), ("fun", "positive")]
    phrases = load_benchmark("sst2-phrases")
    assert rows(phrases["train"]) == [("dull", "negative"), ("dull 1/2", "negative"), *sentences]
    assert rows(phrases["test"]) == rows(load_benchmark("sst2")["train"]) == sentences
    assert rows(load_benchmark("sst-binary")["test"]) == sentences[:1]
    assert [label for _, label in rows(load_benchmark("sst5")["train"])] == [
        "negative",
        "neutral",
        "very positive",
    ]
    assert len(requests) == 1


def test_a_download_with_the_wrong_checksum_is_refused(publish):
    publish("sst", b"expected", served=b"something else")
    with pytest.raises(InputError, match="checksum is wrong"):
        load_benchmark("sst2")


def test_rationales_are_read_from_erasers_archive(publish):
    record = {
        "annotation_id": "posR_1.txt",
        "classification": "POS",
        "evidences": [[{"start_token": 2, "end_token": 4}]],
    }
    files = {
        "docs/posR_1.txt": "hi .\nvery good .",
        "train.jsonl": json.dumps(record),
        "val.jsonl": json.dumps(record),
    }
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(f"movies/{name}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    publish("movie_rationales", buffer.getvalue())
    expected = {"text": "hi . very good .", "label": 1, "rationale_spans": [[2, 4]]}
    assert load_benchmark("movie_rationales")["validation"][0] == expected


def test_the_lexicon_and_the_word_pairs_download(publish):
    publish("positive-words.txt", b"; a note\r\n\r\nGood\r\n")
    publish("negative-words.txt", b"bad\n")
    assert load_lexicon("opinion_lexicon") == {"positive": {"good"}, "negative": {"bad"}}
    publish("scws", b"1\ta\tn\tb\tn\tx <b> a </b> y\t<b> b </b>\t4.5\t4\t5\n")
    assert [load_benchmark("scws")["test"][0][key] for key in ("text1", "start1", "rating")] == [
        "x a y",
        2,
        4.5,
    ]
    files = {"data": "run\tV\t1-0\twe ran\trun !\n", "gold": "T\n"}
    publish(
        "wic",
        zipped(
            {f"{s}/{s}.{kind}.txt": text for s in ("train", "dev") for kind, text in files.items()}
        ),
    )
    assert [load_benchmark("wic")["validation"][0][key] for key in ("start1", "end1", "label")] == [
        3,
        6,
        1,
    ]


@pytest.mark.parametrize(
    ("name", "repo_id", "label"),
    [
        ("imdb", "stanfordnlp/imdb", "positive"),
        ("ag_news", "fancyzhx/ag_news", "Sports"),
        ("20ng", "SetFit/20_newsgroups", "sci.med"),
    ],
)
def test_hub_benchmarks_map_the_hubs_columns(name, repo_id, label, monkeypatch):
    monkeypatch.delenv("HF_RNN_DATA", raising=False)
    split = datasets.Dataset.from_list([{"text": "words", "label": 1, "label_text": "sci.med"}])
    hub = {(repo_id, None): {"train": split, "test": split}}
    monkeypatch.setattr(datasets, "load_dataset", lambda path, subset: hub[path, subset])
    assert rows(load_benchmark(name)["test"]) == [("words", label)]


def test_a_post_loses_its_quotes_and_signature():
    assert own_words("Sam writes:\n> Go Leafs\nNo way.\n-- \nPat") == "No way."


def test_anemia_takes_summaries_of_admissions_with_exactly_one_kind(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_RNN_DATA", str(tmp_path))
    with pytest.raises(InputError, match="NOTEEVENTS"):
        load_benchmark("anemia")
    # Made-up rows in MIMIC-III's schema.
    codes = [(n, "2851") for n in range(5)] + [(n, f"2852{n % 2 + 1}") for n in range(5, 10)]
    codes += [(0, "4019"), (5, "28529"), (10, "2851"), (10, "28521"), (11, "2859"), (12, "")]
    notes = [(n, "Discharge summary", "", f"note\n{n}") for n in range(13)]
    notes += [
        (0, "Discharge summary", "", "addendum"),
        (1, "Nursing", "", "no"),
        (2, "Discharge summary", 1, "no"),
    ]
    (tmp_path / "mimic").mkdir()
    tables = {
        "DIAGNOSES_ICD": [("HADM_ID", "ICD9_CODE"), *codes],
        "NOTEEVENTS": [("HADM_ID", "CATEGORY", "ISERROR", "TEXT"), *notes],
    }
    for name, table in tables.items():
        with gzip.open(tmp_path / "mimic" / f"{name}.csv.gz", "wt", newline="") as file:
            csv.writer(file).writerows(table)
    found = [row for split in load_benchmark("anemia").values() for row in rows(split)]
    expected = [
        (f"note\n{n}" + "\naddendum" * (n == 0), "acute" if n < 5 else "chronic") for n in range(10)
    ]
    assert sorted(found) == expected
