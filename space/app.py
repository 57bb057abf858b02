"""A Gradio app for hf_rnn's models. README.md lists its settings."""

import html
import os
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

try:
    import gradio as gr
except ImportError:
    sys.exit('The Space needs the space extra. In the hf_rnn checkout, run: pip install ".[space]"')

# A Space installs its requirements before its own files are there, so they cannot name the wheel.
for wheel in Path(__file__).parent.glob("hf_rnn-*.whl"):
    sys.path.insert(0, tempfile.mkdtemp())
    zipfile.ZipFile(wheel).extractall(sys.path[0])

import hf_rnn  # noqa: E402
from hf_rnn.loading import load_classifier, load_tagger  # noqa: E402

MAX_CHARACTERS = 2000
DEFAULT_METHOD = "default"
METHODS = [
    DEFAULT_METHOD,
    "contribution",
    "attention",
    "gradient",
    "input_x_gradient",
    "integrated_gradients",
    "deeplift",
    "lrp",
    "lime",
    "leave_one_out",
    "random",
]
REVIEWS = [
    "The script is weak, but the acting is wonderful.",
    "Not funny, not clever, and far too long.",
    "A warm, sharply written film that earns its ending.",
]
HOMONYMS = [
    "We fished from the muddy bank of the river.",
    "The bank raised the interest on our loan.",
    "He plays bass and drums in a rock band.",
]

CLASSIFIERS = {
    name: load_classifier(name)
    for name in map(
        str.strip, os.environ.get("HF_RNN_MODELS", "sentiment,sentiment-iram").split(",")
    )
}
IRAMS = {name: each for name, each in CLASSIFIERS.items() if each.explain("")[0].steps}
IRAMS = IRAMS or {"sentiment-iram": hf_rnn.load("sentiment-iram")}
TAGGER = load_tagger(os.environ.get("HF_RNN_SENSES", "senses"))


def refusal(message: str) -> Exception:
    return gr.Error(html.escape(message), print_exception=False)


def checked(text: str | None) -> str:
    if not text or not text.strip():
        raise refusal("Type a text first.")
    if len(text) > MAX_CHARACTERS:
        raise refusal(
            f"That is {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. Shorten it."
        )
    return text


def explained(classifier: hf_rnn.Classifier, text: str, method: str) -> hf_rnn.Explanation:
    try:
        return classifier.explain(
            checked(text), method=None if method == DEFAULT_METHOD else method
        )[0]
    except ValueError as error:
        raise refusal(str(error)) from error


def explain(text: str, model: str, method: str) -> str:
    return explained(CLASSIFIERS[model], text, method)._repr_html_()


def steps(text: str, model: str) -> str:
    return explained(IRAMS[model], text, "attention")._repr_html_()


def deletion_test(text: str, count: int, model: str, method: str) -> str:
    """An explanation, and what the model says once its top words are gone."""
    explanation = explained(CLASSIFIERS[model], text, method)
    top = sorted(explanation.words, key=lambda word: -word.score)[: int(count)]
    for word in sorted(top, key=lambda word: -word.start):
        text = f"{text[: word.start]} {text[word.end :]}"
    after = CLASSIFIERS[model].predict(text)[0]
    deleted = html.escape(", ".join(word.text for word in top))
    label = html.escape(explanation.target)
    verdict = (
        "the same" if after.label == explanation.label else f"now {html.escape(after.labels[0])}"
    )
    return (
        f'{explanation._repr_html_()}<p style="margin: .5rem .75rem">Without <s>{deleted}</s>, '
        f"<b>{label}</b> goes from {explanation.score:.0%} to "
        f"<b>{after.scores[explanation.target]:.0%}</b>. The label is {verdict}.</p>"
    )


def compare(text: str, count: int, *choices: str) -> tuple[str, str]:
    return deletion_test(text, count, *choices[:2]), deletion_test(text, count, *choices[2:])


def tag(text: str) -> tuple[Any, list[Any], str]:
    words = TAGGER.tag(checked(text))[0].words
    return (
        gr.Radio(
            [(word.text, index) for index, word in enumerate(words)], value=None, visible=True
        ),
        words,
        "",
    )


def senses_of(words: list[Any], index: int | None) -> str:
    if index is None:
        return ""
    rows = "".join(
        f'<tr><td><meter value="{sense.weight}"></meter> {sense.weight:.2f}</td>'
        f"<td>{html.escape(', '.join(sense.neighbours))}</td><td>{sense.id}</td></tr>"
        for sense in words[index].senses
    )
    head = (
        f"<tr><th>Weight in “{html.escape(words[index].text)}”</th><th>Nearest "
        "words</th><th>Sense</th></tr>"
    )
    return f'<table style="width: 100%; text-align: left">{head}{rows}</table>'


def text_box(examples: list[str]) -> Any:
    box = gr.Textbox(
        examples[0], label="Text", info=f"Up to {MAX_CHARACTERS:,} characters.", max_lines=6
    )
    gr.Examples(examples, box)
    return box


def choosers(method: str = DEFAULT_METHOD) -> list[Any]:
    with gr.Row():
        return [
            gr.Dropdown(list(CLASSIFIERS), label="Model"),
            gr.Dropdown(METHODS, value=method, label="Method"),
        ]


with gr.Blocks(title="hf_rnn", analytics_enabled=False) as demo:
    gr.Markdown("# hf_rnn\nSmall text classifiers that show which words decided each prediction.")
    with gr.Tab("Explain"):
        box = text_box(REVIEWS)
        inputs = [box, *choosers()]
        button, result = (
            gr.Button("Explain", variant="primary"),
            gr.HTML(padding=False, elem_id="explanation"),
        )
        triggers = [demo.load, button.click, box.submit, inputs[1].change, inputs[2].change]
        gr.on(triggers, explain, inputs, result, api_visibility="private")
    with gr.Tab("Compare"):
        gr.Markdown("If an explanation is true, deleting its top words should undo the prediction.")
        box = text_box(REVIEWS)
        inputs, results = [box, gr.Slider(1, 10, value=2, step=1, label="Words to delete")], []
        button = gr.Button("Compare", variant="primary")
        with gr.Row():
            for side, method in (("left", DEFAULT_METHOD), ("right", "gradient")):
                with gr.Column():
                    inputs += choosers(method)
                    results.append(gr.HTML(padding=False, elem_id=side))
        gr.on([button.click, box.submit], compare, inputs, results, api_visibility="private")
    with gr.Tab("IRAM"):
        gr.Markdown(
            "IRAM reads in steps. Each one attends to the words and to the summaries of "
            "earlier steps."
        )
        box = text_box(REVIEWS)
        inputs = [box, gr.Dropdown(list(IRAMS), label="Model")]
        button, result = (
            gr.Button("Show the steps", variant="primary"),
            gr.HTML(padding=False, elem_id="steps"),
        )
        gr.on([button.click, box.submit], steps, inputs, result, api_visibility="private")
    with gr.Tab("Senses"):
        gr.Markdown("Each word becomes a mix of a few shared senses, chosen by its context.")
        box = text_box(HOMONYMS)
        button, tagged = gr.Button("Find the senses", variant="primary"), gr.State([])
        picker, result = (
            gr.Radio([], label="Click a word", visible=False, elem_id="words"),
            gr.HTML(padding=False, elem_id="senses"),
        )
        gr.on(
            [button.click, box.submit], tag, box, [picker, tagged, result], api_visibility="private"
        )
        picker.input(senses_of, [tagged, picker], result, api_visibility="private")

if __name__ == "__main__":
    theme = gr.themes.Default(
        primary_hue="blue", font=["system-ui", "sans-serif"], font_mono=["monospace"]
    )
    demo.launch(
        theme=theme,
        css=".gradio-container "
        "{ max-width: 62rem !important; width: 100% !important; margin: auto }"
        " #senses :is(table, tr, td, th) { border-color: var(--border-color-primary) }",
        ssr_mode=False,
        footer_links=[],
    )
