"""The pages in a real browser."""

import functools
import re
import zlib

import numpy as np
import pandas
import pytest
from playwright.sync_api import expect
from scipy.special import softmax

import hf_rnn
from hf_rnn.reports import html
from hf_rnn.reports.highlights import Card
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
    page = show(new_page, html.audit_page(audit_of(labels)), screen)
    photograph(page, f"audit-{labels}-{screen}")
    assert_readable(page, is_dark=screen == "dark")
    assert page.locator(".matrix tr").count() == {2: 3, 20: 21, 150: 0}[labels]


def test_the_audit_opens_plainly_and_its_words_lead_to_texts(new_page):
    page = show(new_page, html.audit_page(audit_of(2)))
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
    page = show(new_page, html.explanations_page(list(map(Card, results)), model), screen)
    photograph(page, f"explanations-{model}-{screen}")
    assert_readable(page, is_dark=screen == "dark")
    shown = page.inner_text("body")
    assert model in shown
    assert "unknown word" in shown
    assert f"{results[0].words[1].score:+.2f}" in shown
    assert page.locator(".key").all_inner_texts() == ["for positive", "for negative"] * 2
    assert shown.count("Evidence: ") + shown.count("The reasons are spread") == 2
    page.locator(".text > span").first.focus()
    tips = []
    for _ in results[0].text.split():  # Tab reaches every word, however faint.
        tips.append(page.evaluate("getComputedStyle(document.activeElement, '::after').content"))
        page.keyboard.press("Tab")
    assert all(re.search(r"\d for (positive|negative)", tip) for tip in tips)
    if screen != "print":
        page.get_by_role("link", name="Next text").click()
        expect(page.locator("#text-2")).to_be_in_viewport()


def test_every_row_of_a_word_and_of_a_pair_can_be_reached(new_page):
    def by_marker(texts):
        return [[0.1, 0.9] if "walrus" in text else [0.8, 0.2] for text in texts]

    filler = "and so on " * 100
    texts = [f"text {n} {filler * (n == 0)}walrus" for n in range(40)] + [
        f"text {n}" for n in range(40)
    ]
    labels = ["no"] * 9 + ["yes"] * 35 + ["no"] * 36
    data = pandas.DataFrame({"text": texts, "label": labels})
    report = hf_rnn.audit(hf_rnn.wrap(by_marker, ["no", "yes"]), data, methods="leave_one_out")
    assert report.top_words["yes"][0].turned_wrong == list(range(1, 10))
    page = show(new_page, html.audit_page(report))
    page.locator("li", has_text="may be a shortcut").get_by_role("link").click()
    rows = page.locator("#shortcut p:visible")
    expect(rows).to_have_count(40)
    assert ["labelled no" in row for row in rows.all_inner_texts()] == [True] * 9 + [False] * 31
    expect(rows.first.locator("b")).to_have_text("walrus")
    photograph(page, "audit-rows")
    for count, anchor in ((9, "#pair-0"), (4, "#pair-1")):
        page.locator(".matrix").get_by_role("link", name=str(count)).click()
        expect(page.locator(f"{anchor} .mistake:visible")).to_have_count(count)
    expect(page.locator("#pair-0 .mistake", has_text="Row 1:").locator("b")).to_have_text("walrus")


def test_the_matrix_names_its_labels_in_a_header_that_prints_on_each_sheet(new_page):
    page = show(new_page, html.audit_page(audit_of(20)), "print")
    for part in ("thead", "tbody"):
        expect(page.locator(f".matrix {part}")).to_contain_text("a_rather_long_name_for_intent_19")


def test_a_score_at_a_phones_edge_is_whole_and_tab_reaches_phrases(new_page):
    results = hf_rnn.load("sentiment").explain([". " * 150, "It never fails and it is not noisy."])
    page = show(new_page, html.explanations_page(list(map(Card, results))), "phone")
    widths = (
        page.locator(".text")
        .first.locator("> span")
        .evaluate_all(
            """words => words.map(word => {
          word.focus();
          const tip = getComputedStyle(word, "::after"), box = word.offsetParent.clientWidth;
          return [parseFloat(tip.width), parseFloat(tip.marginLeft), box];
        })"""
        )
    )
    assert all(0 < width <= width + left <= box <= 390 for width, left, box in widths)
    reached = []
    for _ in range(8):
        page.keyboard.press("Tab")
        reached.append(page.evaluate("document.activeElement.innerText"))
    assert {"never fails", "not noisy"} <= set(reached)
