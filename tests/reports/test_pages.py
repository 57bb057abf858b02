"""The pages in a real browser."""

import dataclasses
import functools
import zlib

import numpy as np
import pandas
import pytest
from playwright.sync_api import expect
from scipy.special import softmax

import hf_rnn
from hf_rnn.reports import html
from tests.browsing import SCREENS, assert_readable, photograph
from tests.support import reviews

LONG = "x" * 90


@functools.cache
def audit_of(count):
    if count == 2:
        rows = [*reviews(30), {"text": f"so good<br /><br />{LONG}", "label": "negative"}]
        return hf_rnn.audit(hf_rnn.load("sentiment"), pandas.DataFrame(rows), methods="attention")
    labels = [f"a_rather_long_name_for_intent_{number}" for number in range(count)]

    def noisy(texts):
        logits = np.array(
            [np.random.default_rng(zlib.crc32(t.encode())).random(count) for t in texts]
        )
        for row, text in zip(logits, texts, strict=True):
            row[[int(word[3:]) for word in text.split() if word.startswith("cue")]] += 0.9
        return softmax(5 * logits, axis=1)

    rows = [{"text": f"cue{n % count} about {n}", "label": labels[n % count]} for n in range(300)]
    return hf_rnn.audit(hf_rnn.wrap(noisy, labels), pandas.DataFrame(rows), methods="leave_one_out")


def show(new_page, source, screen="desktop"):
    page = new_page(**SCREENS[screen])
    if screen == "print":
        page.emulate_media(media="print")
    page.set_content(source)
    return page


@pytest.mark.parametrize("screen", SCREENS)
@pytest.mark.parametrize("labels", [2, 20, 150])
def test_all_of_the_audit_can_be_read(labels, screen, new_page):
    page = show(new_page, html.audit_page(audit_of(labels)._view()), screen)
    photograph(page, f"audit-{labels}-{screen}")
    assert_readable(page, is_dark=screen == "dark")
    assert page.locator(".matrix tr").count() == {2: 3, 20: 21, 150: 0}[labels]


def test_the_audit_opens_plainly_and_its_words_lead_to_texts(new_page):
    page = show(new_page, html.audit_page(audit_of(2)._view()))
    expect(page.locator("p").first).to_contain_text("The model is right on")
    expect(page.locator("h2").last).to_contain_text("states")
    word = page.locator("details", has_text="awful").first
    expect(word.locator("p").first).to_be_hidden()
    word.locator("summary").click()
    expect(word.locator("p").first).to_be_visible()
    assert "Row 31" in page.inner_text("body")
    assert "<br" not in page.inner_text("body")


@pytest.mark.parametrize("screen", SCREENS)
@pytest.mark.parametrize("model", ["sentiment", "sentiment-iram"])
def test_explanations_can_be_read_without_a_pointer(model, screen, new_page):
    texts = [f"A wonderful film, and {LONG} is all that there is to say of it.", "So dull."]
    results = hf_rnn.load(model).explain(texts)
    page = show(
        new_page, html.explanations_page(list(map(dataclasses.asdict, results)), model), screen
    )
    photograph(page, f"explanations-{model}-{screen}")
    assert_readable(page, is_dark=screen == "dark")
    shown = page.inner_text("body")
    assert model in shown
    assert "unknown word" in shown
    assert f"{results[0].words[1].score:+.2f}" in shown
    assert page.locator(".key").all_inner_texts() == ["for positive", "for negative"] * 2
    page.keyboard.press("Tab")
    tip = page.evaluate("getComputedStyle(document.activeElement, '::after').content")
    assert any(character.isdigit() for character in tip)
