import dataclasses
import io
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import datasets
import pytest
from rich.console import Console
from scipy.special import softmax

import hf_rnn
from hf_rnn.core.results import Explanation, Phrase, Step, Word
from hf_rnn.reports import html, plots, terminal, terminal_audit
from hf_rnn.reports.highlights import Card, step_grid
from tests.support import tiny_classifier

HOSTILE = 'good <script>alert(1)</script> [bold]film[/bold] \x1b[31m $\\frac$ "><img src=x> \ud800'
LABELS = {0: "<i>a</i>", 1: "[red]$b\x1b"}


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text += data


def drawn(view, colour):
    console = Console(
        file=io.StringIO(),
        width=200,
        color_system="truecolor" if colour else None,
        force_terminal=colour,
        no_color=False,
    )
    console.print(view)
    return console.file.getvalue()


@pytest.fixture
def explanation(family):
    return tiny_classifier(family, num_labels=2, id2label=LABELS).explain(HOSTILE)[0]


def test_a_text_stays_text_on_a_page(explanation):
    page = Page(html.explanations_page([Card(explanation)]).encode().decode())
    assert not page.tags & {"script", "img", "i"}
    assert HOSTILE.replace("\x1b", "\ufffd").replace("\ud800", "\ufffd") in page.text


def test_a_text_stays_text_in_a_terminal(explanation):
    output = drawn(terminal.explanation(Card(explanation)), colour=False)
    assert "[bold]film[/bold]" in output
    assert "\x1b" not in output + terminal.prediction(explanation)


def test_a_text_stays_text_in_a_plot(explanation):
    svg = ElementTree.fromstring(plots.explanations([explanation], "svg"))
    assert {"good", "$"} <= set(svg.itertext())
    assert plots.explanations([explanation], "png").startswith(b"\x89PNG")


@pytest.mark.parametrize("text", ["good " * 20_000, "good" + " " * 90_000 + "film " * 9])
def test_views_abridge_what_the_model_did_not_read(text):
    classifier = tiny_classifier()
    classifier.tokenizer.model_max_length = 5
    explanation = classifier.explain(text)[0]
    assert explanation.text == text
    for view in (
        terminal.prediction(explanation),
        drawn(terminal.explanation(Card(explanation)), colour=False),
        html.explanation_fragment(Card(explanation)),
    ):
        assert "more characters]" in " ".join(view.split())
        assert len(view) < 12_000


def test_the_audit_page_loads_nothing_and_shows_texts_as_text():
    classifier = tiny_classifier(num_labels=2, id2label=LABELS)
    data = datasets.Dataset.from_dict({"text": [HOSTILE[:-1]] * 2, "label": list(LABELS.values())})
    view = hf_rnn.audit(classifier, data, methods={"<script>": lambda words, _: range(len(words))})
    page = Page(html.audit_page(view))
    assert not page.tags & {"script", "img", "link"}
    assert "svg" in page.tags
    assert all(link.startswith("#") for link in page.links)
    assert "<script>alert(1)</script>" in page.text
    assert "\x1b" not in drawn(terminal_audit.audit(view), colour=False)


def explained(text, scores, /, **changes):
    spans = [match.span() for match in re.finditer(r"\w+", text)]
    words = [Word(text[a:b], a, b, s, None, True) for (a, b), s in zip(spans, scores, strict=True)]
    result = Explanation(
        text,
        "a",
        0.9,
        {"a": 0.9, "b": 0.1},
        False,
        ["a"],
        None,
        None,
        "shapley",
        "a",
        sum(scores) + 3,
        3,
        words,
        None,
        against=None,
        per_label=None,
        phrases=[],
    )
    return dataclasses.replace(result, **changes)


def lines(result):
    return drawn(terminal.explanation(Card(result)), colour=False).splitlines()


def test_words_for_and_against_differ_in_colour_and_are_listed_without_it():
    result = explained("yes, nay", [2.0, -1.0])
    assert lines(result)[2:5] == ["yes, nay", "  for a: yes +2.00", "  against a: nay -1.00"]
    coloured = drawn(terminal.explanation(Card(result)), colour=True)
    assert "48;2;80;140;222myes" in coloured
    assert "48;2;240;188;146mnay" in coloured


def test_a_phrase_is_one_highlight_and_one_entry():
    result = explained("so not bad", [0.5, 3, -1], phrases=[Phrase("not bad", 3, 10, 2, 1.5)])
    assert lines(result)[3:5] == [
        "  for a: not bad +2.00",
        "  The model reads “not bad” as one phrase.",
    ]
    assert "48;2;80;140;222mnot bad" in drawn(terminal.explanation(Card(result)), colour=True)
    assert "not bad" in set(ElementTree.fromstring(plots.explanations([result], "svg")).itertext())


def test_a_card_shows_its_row_its_base_and_its_small_scores():
    page = Page(html.explanations_page([Card(explained("yes nay", [0.002, -0.04]), row=7)])).text
    for shown in ("Row 7:", "starts at 3.00 for a, and the words add 0.04 for b", "yes+0.002"):
        assert shown in page


def test_a_label_keeps_its_colour_whatever_else_is_on_the_page():
    first, second = explained("yes", [2]), explained("nay", [2], label="b", target="b")
    for cards in ([first], [first, second]):
        page = html.explanations_page(list(map(Card, cards)))
        assert re.search(r'rgb\(224 110 20 [^>]*data-places="0">yes', page)


def test_a_contrast_names_its_own_two_labels_and_lists_each_sides_words_above_zero():
    scores = {"a": 0.7, "b": 0.2, "c": 0.1}
    heading, _, _, *listed = lines(
        explained("yes nay", [2, -1], scores=scores, target="b", against="c")
    )
    assert heading.startswith("b 20.0%, set against c 10.0% (the predicted label is a)")
    assert listed[:2] == ["  for b: yes +2.00", "  for c: nay +1.00"]


def test_a_model_below_guessing_is_not_shown_in_green_and_ties_are_not_ranked():
    def by_first_word(texts):
        return softmax([[3 * text.startswith(name) for name in "abc"] for text in texts], 1)

    data = {"text": ["a x", "b y", "c z", "c w"], "label": list("bcac")}
    report = hf_rnn.audit(hf_rnn.wrap(by_first_word, list("abc")), data)
    page = html.audit_page(report)
    assert "no better than guessing" in page
    assert 'class="verdict plain"' in page
    assert "most often" not in page
    assert "no better than guessing" in drawn(terminal_audit.audit(report), colour=False)


def test_the_grid_of_steps_keeps_the_heaviest_words_in_order():
    steps = [Step([0.3, 0.1, 0.6], []), Step([0.1, 0.1, 0.0], [0.8])]
    grid = step_grid(explained("a b c", [0, 0, 0], steps=steps), max_words=2)
    assert grid == (["a", "c", "step 1"], [[0.3, 0.6, None], [0.1, 0.0, 0.8]])
