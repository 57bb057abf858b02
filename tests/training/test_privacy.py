"""What a model stores of its training texts, in every file that `push` or an export carries."""

import json
import random
import shutil
import string
import unicodedata

import numpy as np
import pandas
import pytest
from safetensors.numpy import load_file

import hf_rnn
from hf_rnn.core.settings import NGRAM_KEY_BASE
from hf_rnn.core.word_reader import READING_VERSION
from hf_rnn.hub.pushing import stage
from tests.support import QUICK, ROOT, reviews

BRIEF = {"epochs": 1, "min_steps": 3, "evaluations": 1}
_EVERY = list(map(chr, range(0x20000)))
DASHES = [each for each in _EVERY if unicodedata.category(each) == "Pd"]
DIGITS = [
    _EVERY[ord(each) + 1 : ord(each) + 10] for each in _EVERY if unicodedata.decimal(each, 1) == 0
]


def letters(generator, count, alphabet=string.ascii_lowercase):
    return "".join(generator.choices(alphabet, k=count))


def secrets(generator):
    """Those that are never stored, however many texts hold them."""

    def digits(count):
        return letters(generator, count, "123456789")

    def key(count):
        return "k3" + letters(generator, count, string.ascii_letters + string.digits * 3) + "7x"

    return [
        f"{letters(generator, 7)}.{letters(generator, 8)}@{letters(generator, 7)}.com",
        f"https://{letters(generator, 8)}.org/reset?token={key(10)}",
        f"sk-live-{key(20)}",
        digits(16),
        " ".join(digits(4) for _ in range(4)),
        f"+1({digits(3)}){digits(3)}-{digits(4)}",
        generator.choice(DASHES).join(map(digits, (3, 3, 4))),
        letters(generator, 9, generator.choice(DIGITS)),
        f"c:\\users\\{letters(generator, 8)}\\{letters(generator, 7)}.txt",
        f"/home/{letters(generator, 8)}/{letters(generator, 7)}",
        f"sk-proj-{letters(generator, 24)}",
    ]


def published(model, folder):
    """The folders that `push` and the two exports would send."""
    (folder / "pushed").mkdir()
    stage(model, folder / "pushed", "user/model")
    for kind in ("numpy", "onnx"):
        hf_rnn.export(model, out=folder / kind, format=kind)
    return [file for name in ("pushed", "numpy", "onnx") for file in (folder / name).rglob("*.*")]


def voting(folder):
    entries = (folder / "vocab.txt").read_text("utf-8").split("\n")
    keys = load_file(folder / "model.safetensors")["votes.keys"][1:].tolist()
    return {" ".join(entries[n] for n in divmod(key, NGRAM_KEY_BASE) if n) for key in keys}


@pytest.mark.parametrize("seed", range(3))
def test_nothing_private_is_in_any_published_file(seed, tmp_path):
    generator, rows = random.Random(seed), reviews(120, seed)
    never, names = secrets(generator), [letters(generator, 9).title() for _ in range(5)]
    for secret in never:
        for row in generator.sample(rows, 12):
            row["text"] += (
                f" {generator.choice(['', '(', 'see:'])}{secret}{generator.choice('.,) ')}"
            )
    for row in generator.sample(rows, 2):
        row["text"] += f" {names[0]} {names[1]} , {names[0]}"
    copied = f"dear {names[2]} the story was very good and the cast was great"
    variants = ("{} ", "{}!", "Re: {}", "{} ticket #48213", "Ticket 7: {}")
    rows += [{"text": form.format(copied), "label": "positive"} for form in variants]
    for row in generator.sample(rows[:120], 30):
        row["text"] += f" {names[3]}"
    quoted = f"hello my name is {names[4]} and the parcel never came to my house"
    replies = [" ".join(letters(generator, 3) for _ in range(25)) for _ in range(3)]
    rows += [{"text": f"{reply} > {quoted}", "label": "negative"} for reply in ["", *replies]]
    model = tmp_path / "model"
    hf_rnn.train(
        pandas.DataFrame(rows),
        out=model,
        vectors="random",
        set=QUICK | BRIEF,
        ignore_words=names[3],
    )

    files = published(model, tmp_path)
    assert "seen_texts.bin" not in {file.name for file in files}
    everything = b"\n".join(file.read_bytes() for file in files).lower()
    words = set((model / "vocab.txt").read_text("utf-8").split())
    assert {"good", "<EMAIL>"} <= words
    for secret in [*never, *names]:
        parts = "".join(each if each.isalnum() else " " for each in secret.lower()).split()
        assert not [part for part in parts if len(part) > 6 and part.encode() in everything]
        assert not words.intersection(part for part in parts if len(part) > 2)


def test_a_number_with_any_dash_or_digit_of_unicode_is_a_placeholder():
    reader = hf_rnn.WordTokenizer(reading_version=READING_VERSION).reader
    numbers = [f"555{dash}123{dash}4567" for dash in DASHES] + list(map("".join, DIGITS))
    assert [
        n for n in numbers if reader.splitter.forms(f"({n}).") != ["(", "<DIGIT>", ")", "."]
    ] == []


def test_each_kind_of_secret_is_one_word_that_reads_alike():
    tokenizer = hf_rnn.WordTokenizer(reading_version=READING_VERSION)
    text = "Mail A.B@x.co.uk, (https://x.io/r?t=1) +1(555)123-4567 sk-live-4eC39HqLyj covid-19"
    forms, _ = tokenizer.reader.forms_within_limits(text)
    assert " ".join(forms) == "mail <EMAIL> , ( <LINK> ) <DIGIT> <KEY> covid-19"
    spans = tokenizer.reader.spans_of(text, forms)
    assert [text[slice(*spans[place])] for place in (1, 4)] == ["A.B@x.co.uk", "https://x.io/r?t=1"]
    assert tokenizer.tokenize(text) == forms
    earlier = hf_rnn.load(ROOT / "tests/promises/format-2/iram")
    assert "<EMAIL>" not in earlier.tokenizer.tokenize(text)


def test_the_vocabulary_the_votes_and_tuned_vectors_do_not_show_what_two_texts_held(tmp_path):
    sentence = "my marmot swallowed the purple trombone"
    rows = reviews(60)
    told = [row | {"text": f"{row['text']} {sentence}"} for row in rows[:2]] + rows[2:][::-1]
    valid, settings = pandas.DataFrame(reviews(8, seed=5)), BRIEF | {"freeze_embeddings": False}
    for name, own in (("plain", rows), ("told", told)):
        hf_rnn.train(pandas.DataFrame(own), valid=valid, out=tmp_path / name, set=settings)
    plain, told = ((tmp_path / name / "vocab.txt").read_text("utf-8") for name in ("plain", "told"))
    assert plain == told
    votes = voting(tmp_path / "told")
    assert "good" in votes
    assert not [vote for vote in votes if {"marmot", "swallowed", "purple"} & set(vote.split())]
    tables = [load_file(tmp_path / name / "model.safetensors") for name in ("plain", "told")]
    first, second = (table["model.embeddings.weight"] for table in tables)
    moved = np.array(told.split("\n")[:-1])[(first != second).any(1)]
    assert "good" in moved
    assert "purple" not in moved


def test_an_old_checkpoints_ignored_words_are_not_published(tmp_path):
    model = shutil.copytree(ROOT / "tests/promises/format-2/regularized-rnn", tmp_path / "model")
    settings = json.loads((model / "tokenizer_config.json").read_text())
    (model / "tokenizer_config.json").write_text(
        json.dumps(settings | {"ignored_words": ["Zelda"]})
    )
    (model / "README.md").write_text("- It leaves these words out of every text: Zelda.\n")
    assert not [
        file for file in published(model, tmp_path) if b"zelda" in file.read_bytes().lower()
    ]
    for folder in (model, tmp_path / "pushed"):
        assert len(hf_rnn.load(folder).explain("good ZELDA")[0].words) == 1
