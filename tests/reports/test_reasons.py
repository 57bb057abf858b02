"""The evidence and the listed reasons."""

import pytest

import hf_rnn
from hf_rnn.reports.highlights import evidence_sentence
from hf_rnn.reports.reasons import highlights, reasons


def counting(weights):
    """A classifier whose log-odds of "yes" are the sum of its words' weights."""

    def probabilities(texts):
        sums = (sum(value * text.count(word) for word, value in weights.items()) for text in texts)
        return [[1 / (1 + 2.0**total), 1 / (1 + 2.0**-total)] for total in sums]

    return hf_rnn.wrap(probabilities, ["no", "yes"])


def listed(result, sign=1):
    return [(part.text, part.uses) for part in reasons(result, sign)[0]]


@pytest.mark.parametrize("name", ["sentiment", "sentiment-iram"])
def test_the_evidence_is_a_passage_as_typed_that_gives_the_label_alone(name):
    classifier = hf_rnn.load(name)
    text = "It came today. The box was dented, but the JACKET is truly wonderful!  So."
    (result,) = classifier.explain(text)
    found = result.evidence
    assert found.text == text[found.start : found.end] == "the JACKET is truly wonderful!"
    assert found.score == pytest.approx(
        classifier.predict(found.text)[0].scores["positive"], abs=1e-3
    )
    assert classifier.explain(text, method="attention")[0].evidence is None


def test_evidence_is_short_even_without_punctuation():
    (result,) = hf_rnn.load("sentiment").explain("and then it went on " * 30 + "a superb delight")
    assert len(result.evidence.text.split()) <= 40
    assert "superb" in result.evidence.text


def test_reasons_are_spread_if_no_passage_gives_the_label():
    def needs_both(texts):
        return [[0.1, 0.9] if "salt" in text and "lime" in text else [0.9, 0.1] for text in texts]

    (result,) = hf_rnn.wrap(needs_both, ["no", "yes"]).explain("Add the salt. Then add the lime.")
    assert (result.label, result.evidence) == ("yes", None)
    assert "spread" in evidence_sentence(result)


def test_each_label_that_applies_has_its_own_evidence(multi_label):
    (result,) = hf_rnn.load(multi_label).explain("the card was stolen. and i want a refund.")
    found = {label: own.evidence.text for label, own in result.per_label.items()}
    assert "stolen" in found["fraud"]
    assert "refund" in found["money"]
    assert "refund" not in found["fraud"]


def test_highlights_are_whole_words_and_keep_every_score():
    (result,) = hf_rnn.load("sentiment").explain(
        "Well-made, but I can't recommend it. Not flattering! It ain 't pretty."
    )
    parts = highlights(result)
    assert {"Well-made", "Not flattering", "ain 't pretty"} <= {part.text for part in parts}
    assert any(part.text.startswith("can't recommend") for part in parts)
    assert sum(p.score for p in parts) == pytest.approx(sum(w.score for w in result.words))


def test_a_repeated_word_is_listed_once_and_a_mark_only_if_it_decides():
    assert listed(counting({"jeans": 2, "!": 0.5}).explain("jeans, jeans!")[0]) == [("jeans", 2)]
    assert listed(counting({"!": 3, "meh": -2, "ok": 1}).explain("meh ok !")[0]) == [("!", 1)]
    assert listed(counting({"the": 1.5, "ok": 1}).explain("the ok")[0]) == [("ok", 1)]


def test_unlisted_words_that_change_the_answer_are_summed():
    weights = {"best": 3, "worst": -5} | {f"q{letter}": 0.5 for letter in "abcdef"}
    (result,) = counting(weights).explain(" ".join(weights))
    shown, rest = reasons(result, 1)
    assert [part.text for part in shown] == ["best"]
    assert rest == pytest.approx(shown[0].score)
