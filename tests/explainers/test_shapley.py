"""The default method: its estimate, its phrases, and that every route gives the same."""

import csv
import itertools
import json
import math

import numpy as np
import pytest

import hf_rnn
from hf_rnn.core.phrases import MOST_PHRASES
from hf_rnn.core.shapley import shapley_values
from hf_rnn.models.pipeline_explain import ExplainPipeline
from tests.support import run_python

NEGATED = ["The movie was not terrible.", "It never fails and it is not noisy."]
PLAIN = ["A wonderful, moving film.", "Great screen, awful battery.", "The cat sat on the mat."]


@pytest.fixture(scope="module")
def sentiment():
    return hf_rnn.load("sentiment")


def scores(result):
    return np.array([word.score for word in result.words])


def exact_values(margin, count):
    values = np.zeros(count)
    for kept in itertools.product((False, True), repeat=count):
        size, value = sum(kept), margin(np.flatnonzero(kept))
        for word, is_kept in enumerate(kept):
            values[word] += (
                (2 * is_kept - 1) * value / (count * math.comb(count - 1, size - is_kept))
            )
    return values


def reader_of(term, counted):
    """A model in which `term` gives a word's term from the word and its part of the text."""

    def read(words, lengths):
        counted.append(len(words))
        parts = np.split(words, lengths.cumsum())
        return np.array(
            [term(word, part) / (len(part) + 4) ** 0.5 for part in parts for word in part]
        )

    return read


def estimated(term, count):
    counted = []
    read = reader_of(term, counted)

    def margin(words):
        return read(words, np.array([len(words)])).sum()

    found = shapley_values(read, np.array([count]), read(np.arange(count), np.array([count])))
    return found.scores, margin, sum(counted) / count


def test_words_that_act_alone_get_their_exact_values_from_the_first_round():
    found, margin, passes = estimated(lambda word, _: [3, -1, 0, 2, 0, 0, -4][word], 7)
    assert found == pytest.approx(exact_values(margin, 7))
    assert passes == 5


def test_credit_goes_back_from_the_word_that_it_landed_on():
    found, margin, _ = estimated(lambda word, part: 8.0 * (word == 3 and 1 in part), 8)
    assert found == pytest.approx(exact_values(margin, 8), abs=0.08)
    assert found[1] == pytest.approx(found[3], rel=0.1)


def test_the_passes_do_not_grow_with_the_length():
    for count in (40, 400):
        *_, passes = estimated(lambda word, part: (-1.0) ** (word + (word + 1 in part)), count)
        assert passes <= 34


@pytest.mark.parametrize("text", NEGATED)
def test_negations_get_nearly_their_exact_values(text, sentiment):
    (result,), predictor = sentiment.explain(text), sentiment.predictor
    forms, target = predictor.split(text)[0].forms, predictor.labels.index(result.target)

    def margin(words):
        return predictor.labels.margins(predictor.logits([[forms[i] for i in words]]))[0, target]

    assert result.method == "shapley"
    assert np.corrcoef(scores(result), exact_values(margin, len(forms)))[0, 1] > 0.97
    assert result.words[scores(result).argmax()].text in ("not", "never")
    assert result.base + scores(result).sum() == pytest.approx(result.margin, abs=1e-5)


def test_phrases_are_found_where_words_act_together_with_their_real_effect(sentiment):
    results = sentiment.explain(NEGATED + PLAIN)
    found = [[phrase.text for phrase in result.phrases] for result in results]
    assert found == [["not terrible"], ["never fails", "not noisy"], [], [], []]
    result = results[1]
    for phrase in result.phrases:
        rest = result.text[: phrase.start] + result.text[phrase.end :]
        (after,) = sentiment.explain(rest, target=result.target)
        assert phrase.effect == pytest.approx(result.margin - after.margin, abs=1e-4)
        inside = [word.score for word in result.words if phrase.start <= word.start < phrase.end]
        assert phrase.score == pytest.approx(sum(inside))
    assert len(sentiment.explain("It is not good. " * 50)[0].phrases) == MOST_PHRASES


def test_a_phrase_takes_in_the_word_that_its_pair_needs(sentiment):
    (result,) = sentiment.explain("The film is far from perfect.")
    assert [phrase.text for phrase in result.phrases] == ["far from perfect"]


def test_the_batch_and_the_engine_change_nothing(sentiment):
    texts = ["", "bad", *NEGATED, " ".join(NEGATED + PLAIN) * 3, *PLAIN]
    on_torch = hf_rnn.load("sentiment")
    assert on_torch.model.config.model_type == "regularized-rnn"
    singly = [sentiment.explain(text)[0] for text in texts]
    for results in (sentiment.explain(texts), on_torch.explain(texts)):
        for ours, theirs in zip(singly, results, strict=True):
            assert scores(ours) == pytest.approx(scores(theirs), abs=1e-3)
            assert [p.text for p in ours.phrases] == [p.text for p in theirs.phrases]


def test_explain_writes_a_row_for_each_text(cli, tmp_path):
    (tmp_path / "in.csv").write_text(f"id,text\n7,{NEGATED[0]}\n8,=awful\n")
    for name in ("out.csv", "out.jsonl"):
        cli("explain", "sentiment", "--input", tmp_path / "in.csv", "--out", tmp_path / name)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        first, second = csv.DictReader(file)
    assert (first["id"], first["label"], second["text"]) == ("7", "positive", "'=awful")
    assert first["words_for"].startswith("not terrible (+")
    assert first["phrases"].startswith("not terrible (effect ")
    assert second["phrases"] == ""
    row = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0])
    assert (row["phrases"][0]["start"], row["words_for"][0]["end"]) == (14, 26)


def test_the_pipeline_and_the_export_give_the_packages_scores_and_phrases(sentiment, tmp_path):
    texts, own = [*NEGATED, "", PLAIN[0]], hf_rnn.load("sentiment")
    explain = ExplainPipeline(own.model, own.tokenizer, device="cpu")
    hf_rnn.export("sentiment", out=tmp_path / "served", format="numpy")
    code = (
        "import dataclasses, json, served, sys\n"
        "print(json.dumps(list(map(dataclasses.asdict, served.load().explain(sys.argv[1:])))))"
    )
    exported = json.loads(run_python(code, *texts, cwd=tmp_path))
    for results in (explain(texts), explain(texts, batch_size=4), exported):
        for theirs, ours in zip(results, sentiment.explain(texts), strict=True):
            assert [w["score"] for w in theirs["words"]] == pytest.approx(scores(ours), abs=1e-3)
            assert theirs["phrases"] == [pytest.approx(vars(p), abs=1e-3) for p in ours.phrases]
    assert explain(texts[0], method="contribution")["method"] == "contribution"
