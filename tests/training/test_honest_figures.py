"""No figure flatters: copies, labels that the model lacks, thin labels and training texts."""

import logging
import random

import pandas
import pytest

import hf_rnn
from hf_rnn.data.copies import copy_groups
from hf_rnn.data.vectors import bundled
from hf_rnn.reports.html import audit_page
from tests.support import QUICK, record, reviews, write_csv

OPTIONS = {"vectors": "random", "set": QUICK}
VARIANTS = ["{} ", "{}!", "{} #{n}", "Ticket {n}: {}", "{} thanks", "{} ref AB{n}"]


def noise(count, words=()):
    """Texts with random labels, so that no true score can be far from a half."""
    generator = random.Random(0)
    words = words or ["".join(generator.choices("abcdefgh", k=5)) for _ in range(120)]
    return [(" ".join(generator.sample(words, 9)), generator.choice("ab")) for _ in range(count)]


def test_copies_of_a_text_are_one_group_and_a_shared_signature_makes_none():
    reader, texts = hf_rnn.WordTokenizer(reading_version=2), [text for text, _ in noise(80)]
    copies = [form.format(texts[0], n=10_000 + n) for n, form in enumerate(VARIANTS)]
    groups = copy_groups(map(reader.tokenize, [*texts, *copies, texts[0].upper()]))
    assert groups.tolist() == [*range(80), *[0] * 7]
    signature = " ".join(f"w{a}{b}" for a in "abcdefg" for b in "abcdefgh")
    assert len(set(copy_groups(reader.tokenize(f"{text} {signature}") for text in texts))) == 80


def test_near_copies_do_not_straddle_the_split(tmp_path):
    rows = [
        {"text": form.format(text, n=1000 * k + n), "label": label}
        for n, (text, label) in enumerate(noise(200))
        for k, form in enumerate(VARIANTS, start=1)
    ]
    settings = QUICK | {"min_steps": 200, "valid_share": 0.3}
    model = hf_rnn.train(pandas.DataFrame(rows), out=tmp_path, vectors="random", set=settings)
    assert record(tmp_path)["validation"]["accuracy"] < 0.7 < model.evaluate(rows).accuracy


def test_training_rows_that_repeat_the_validation_data_do_not_count_for_it(tmp_path, caplog):
    rows = [{"text": text, "label": label} for text, label in noise(100)]
    valid = [row | {"text": row["text"].upper() + " "} for row in rows[:30]]
    hf_rnn.train(rows, valid=valid, out=tmp_path / "part", **OPTIONS)
    assert (
        record(tmp_path / "part")["examples"],
        record(tmp_path / "part")["validation"]["examples"],
    ) == (70, 30)
    hf_rnn.train(rows, valid=rows, out=tmp_path / "same", **OPTIONS)
    same = record(tmp_path / "same")
    assert (same["examples"], same["validation"]["examples"]) == (100, 10)
    with caplog.at_level(logging.INFO, "hf_rnn"):
        pair = [rows[0] | {"label": "a"}, rows[1] | {"label": "b"}]
        hf_rnn.train(pair, valid=pair, out=tmp_path / "none", **OPTIONS)
    assert record(tmp_path / "none")["validation"] is None
    assert "There is no score" in caplog.text


def test_rare_labels_that_share_their_texts_keep_one_to_train_on(tmp_path):
    pairs = [(text, "pos") for text in ("good", "great", "fine")]
    pairs += [(text, label) for text in ("thanks", "ok") for label in "xy"]
    pairs += [(text, "neg") for text in ("bad", "awful", "poor")]
    for seed in range(3):
        data = pandas.DataFrame(pairs, columns=["text", "label"])
        model = hf_rnn.train(
            data,
            out=tmp_path / str(seed),
            seed=seed,
            vectors="random",
            set=QUICK | {"min_steps": 2},
        )
        assert list(model.predict("ok")[0].scores) == ["neg", "pos", "x", "y"]


def test_a_run_says_when_one_text_stands_for_a_label(cli, tmp_path):
    rows = [
        {"text": text, "label": "rare" if n < 3 else "usual"}
        for n, (text, _) in enumerate(noise(300))
    ]
    rows[5]["label"], rows[6]["label"], rows[7]["label"] = "NaN", "NULL", "N/A"
    rows[8]["label"] = rows[9]["label"] = "NA"
    flags = [
        "--vectors",
        "random",
        "--set",
        "hidden_size=4",
        "--set",
        "min_steps=2",
        "--set",
        "epochs=0",
    ]
    said = cli("train", write_csv(tmp_path / "a.csv", rows), "--out", tmp_path / "m", *flags).err
    assert "The labels are NA, rare, usual." in said
    assert "left out 3 rows without a label" in said
    assert "to judge them: NA (1), rare (1)" in said
    assert "Always guessing" in said
    counts = [
        n
        for row in record(tmp_path / "m")["validation"]["confusion"].values()
        for n in row.values()
    ]
    assert min(counts) > 0


def test_a_label_that_the_model_lacks_counts_as_wrong(cli, multi_label, tmp_path):
    rows = [{"text": "wonderful", "label": "positive"}, {"text": "a film", "label": "neutral"}] * 2
    model = hf_rnn.load("sentiment")
    report = hf_rnn.audit(model, rows, methods="shapley")
    for found in (model.evaluate(rows), report.performance):
        assert (found.examples, found.accuracy, found.unknown_labels) == (4, 0.5, {"neutral": 2})
    assert (report.confusions[0].true, report.confusions[0].count) == ("neutral", 2)
    shown = cli("evaluate", "sentiment", write_csv(tmp_path / "a.csv", rows)).out
    assert "count as wrong: neutral (2 texts)" in shown
    assert ["negative", "–", "–", "–"] in (line.split()[:4] for line in shown.splitlines())
    several = hf_rnn.load(multi_label).evaluate(
        [{"text": "the card was stolen", "labels": ["fraud", "lost"]}]
    )
    assert (several.accuracy, several.micro_f1) == (0, pytest.approx(2 / 3))


def test_the_audit_notices_its_training_texts_and_says_when_it_took_a_sample(trained):
    model, old = hf_rnn.load(trained()), reviews() + reviews(8, seed=3)
    seen = record(trained())["examples"]
    assert model.evaluate(old).seen_in_training == seen
    report = hf_rnn.audit(
        model, [row | {"text": row["text"].upper()} for row in old], methods="random"
    )
    assert (report.performance.seen_in_training, report.accuracy.n) == (seen, len(old) - seen)
    assert set(report.thresholds.values()) == {None}
    assert f"trained on {seen} of the texts" in audit_page(report)
    sample = hf_rnn.audit(model, reviews(200, seed=9), methods="random", limit=30)
    assert sample.accuracy.low < 0.9
    assert "a random sample of 30 of the 200 texts" in audit_page(sample)


@pytest.mark.parametrize("form", ["{}", "{} thanks {n}"])
def test_many_copies_of_a_text_count_as_one_in_the_score_and_as_few_in_training(form, tmp_path):
    rows = [{"text": text, "label": label} for text, label in noise(40, bundled.words()[500:900])]
    copies = [
        rows[0] | {"text": form.format(rows[0]["text"], n="xy"[n % 2] * n)} for n in range(140)
    ]
    hf_rnn.train(rows + copies, out=tmp_path, language="en")
    run = record(tmp_path)
    assert (run["examples"], run["estimate"]["n"]) == (42, 40)
    assert run["estimate"]["low"] < 0.5 < run["estimate"]["high"]


@pytest.mark.parametrize("count", [8, 30, 300])
def test_a_shared_footer_makes_no_copies_in_data_of_any_size(count):
    footer = " ".join(f"w{a}{b}" for a in "abcdefg" for b in "abcdefgh")
    texts = [f"{' '.join(text.split()[:4])} {footer}".split() for text, _ in noise(count)]
    assert len(set(copy_groups(texts))) == count


def test_class_weights_find_more_of_a_rare_label_in_new_texts(real_data, tmp_path):
    train, test = (
        pandas.read_csv(real_data / f"tasks/customer_reviews/{name}.csv")
        for name in ("train", "test")
    )
    rows = pandas.concat(
        [train.query("label == 'negative'")[:20], train.query("label == 'positive'")[:380]]
    )
    recalls = [
        hf_rnn.train(rows, out=tmp_path / scheme, set={"class_weights": scheme, "tune": "never"})
        .evaluate(test)
        .per_class["negative"]
        .recall
        for scheme in ("sqrt", "balanced")
    ]
    assert 0.4 < recalls[0] < recalls[1] - 0.15
