import dataclasses
import io
from html.parser import HTMLParser
from xml.etree import ElementTree

import datasets
import pytest
from rich.console import Console

import hf_rnn
from hf_rnn.reports import html, plots, terminal, terminal_audit
from hf_rnn.reports.highlights import step_grid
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
    return dataclasses.asdict(
        tiny_classifier(family, num_labels=2, id2label=LABELS).explain(HOSTILE)[0]
    )


def test_a_text_stays_text_on_a_page(explanation):
    page = Page(html.explanations_page([explanation]).encode().decode())
    assert not page.tags & {"script", "img", "i"}
    assert HOSTILE.replace("\x1b", "\ufffd").replace("\ud800", "\ufffd") in page.text


def test_a_text_stays_text_in_a_terminal(explanation):
    output = drawn(terminal.explanation(explanation), colour=False)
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
    explanation = dataclasses.asdict(classifier.explain(text)[0])
    assert explanation["text"] == text
    for view in (
        terminal.prediction(explanation),
        drawn(terminal.explanation(explanation), colour=False),
        html.explanation_fragment(explanation),
    ):
        assert "more characters]" in " ".join(view.split())
        assert len(view) < 10_000


def test_the_audit_page_loads_nothing_and_shows_texts_as_text():
    classifier = tiny_classifier(num_labels=2, id2label=LABELS)
    data = datasets.Dataset.from_dict({"text": [HOSTILE[:-1]] * 2, "label": list(LABELS.values())})
    view = hf_rnn.audit(
        classifier, data, methods={"<script>": lambda words, _: range(len(words))}
    )._view()
    page = Page(html.audit_page(view))
    assert not page.tags & {"script", "img", "link"}
    assert "svg" in page.tags
    assert all(link.startswith("#") for link in page.links)
    assert "<script>alert(1)</script>" in page.text
    assert "\x1b" not in drawn(terminal_audit.audit(view), colour=False)


def test_words_for_and_against_differ_in_colour_and_are_listed_without_it():
    words = [
        {"text": t, "start": s, "end": s + 3, "score": v, "known": True}
        for t, s, v in (("yes", 0, 2.0), ("nay", 5, -1.0))
    ]
    result = {
        "text": "yes, nay",
        "label": "a",
        "score": 0.9,
        "method": "contribution",
        "target": "a",
        "against": None,
        "scores": {"a": 0.9, "b": 0.1},
        "words": words,
        "steps": None,
        "per_label": None,
    }
    assert drawn(terminal.explanation(result), colour=False).splitlines()[1:4] == [
        "yes, nay",
        "  for a: yes +2.00",
        "  against a: nay -1.00",
    ]
    coloured = drawn(terminal.explanation(result), colour=True)
    assert "48;2;80;140;222myes" in coloured
    assert "48;2;240;188;146mnay" in coloured


def test_the_grid_of_steps_keeps_the_heaviest_words_in_order():
    steps = [
        {"words": [0.3, 0.1, 0.6], "summaries": []},
        {"words": [0.1, 0.1, 0.0], "summaries": [0.8]},
    ]
    grid = step_grid({"steps": steps, "words": [{"text": text} for text in "abc"]}, max_words=2)
    assert grid == (["a", "c", "step 1"], [[0.3, 0.6, None], [0.1, 0.0, 0.8]])
