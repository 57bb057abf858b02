"""A Gradio app for hf_rnn's models. README.md lists its settings."""

import argparse
import os
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

try:
    import gradio as gr
except ImportError:
    sys.exit('The Space needs the space extra. In the hf_rnn checkout, run: pip install ".[space]"')

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE))
# A Space installs its requirements before its own files are there, so they cannot name the wheel.
for wheel in HERE.glob("hf_rnn-*.whl"):
    sys.path.insert(0, tempfile.mkdtemp())
    zipfile.ZipFile(wheel).extractall(sys.path[0])

import panels  # noqa: E402

from hf_rnn.errors import InputError  # noqa: E402
from hf_rnn.explainers import choose_method, supported_methods  # noqa: E402
from hf_rnn.loading import load_classifier, load_tagger  # noqa: E402
from hf_rnn.predictors.protocol import Ability  # noqa: E402

METHODS = {
    "contribution": "Each word's exact part of the model's output.",
    "attention": "How much weight the model gives each word, for or against.",
    "gradient": "How sensitive the output is to each word, for or against.",
    "input_x_gradient": "Each word's vector times the output's slope along it.",
    "integrated_gradients": "That slope, averaged as the words fade in from nothing.",
    "deeplift": "Each word's share of the change from a text of blank words.",
    "lrp": "The output, passed back through the layers to the words.",
    "lime": "A linear model, fitted to 500 versions of the text with words deleted.",
    "leave_one_out": "What deleting each word does.",
    "random": "Noise, which any true explanation should beat.",
}
PREDICTED, OTHERS = "(the predicted one)", "(all the others)"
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
DELETING = """
const toggle = event => {
  const word = event.target.closest(".deletable .text span");
  if (!word || (event.type == "keydown" && event.key != "Enter")) return;
  const data = word.closest(".deletable").dataset;
  const places = new Set(data.places.split(",").filter(Boolean));
  const place = String([...word.parentElement.children].indexOf(word));
  places.delete(place) || places.add(place);
  data.places = [...places].join(",");
  trigger("click", {clicks: `${data.key}:${data.places}`});
};
element.addEventListener("click", toggle);
element.addEventListener("keydown", toggle);
"""
PICKING = """
element.addEventListener("click", event => {
  const word = event.target.closest("[data-place]");
  if (!word) return;
  for (const each of element.querySelectorAll("[data-place]")) each.ariaPressed = each == word;
  for (const each of element.querySelectorAll("[data-senses]"))
    each.hidden = each.dataset.senses !== word.dataset.place;
  element.querySelector("table:not([hidden])").scrollIntoView({block: "nearest"});
});
"""

parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
parser.add_argument("--model", action="append", default=[], help="your own classifier's folder")
own_models = parser.parse_known_args()[0].model if __name__ == "__main__" else []
names = [*own_models, *os.environ.get("HF_RNN_MODELS", "sentiment,sentiment-iram").split(",")]
try:
    CLASSIFIERS = {name: load_classifier(name) for name in map(str.strip, names)}
    TAGGER = load_tagger(os.environ.get("HF_RNN_SENSES", "senses"))
except InputError as error:
    sys.exit(f"Error: {error.message}")
PREDICTORS = {name: each._predictor(Ability.GRADIENTS) for name, each in CLASSIFIERS.items()}
IRAMS = {name: CLASSIFIERS[name] for name, each in PREDICTORS.items() if each.name == "iram"}
IRAMS = IRAMS or {"sentiment-iram": load_classifier("sentiment-iram")}


def among(choice: str | None, choices: list[str]) -> str | None:
    """Just after the model changes, the other controls may still hold the old one's choices."""
    return choice if choice in choices else None


def explain(text: str, model: str, method: str, target: str, rival: str, clicks: str) -> str:
    predictor = PREDICTORS[model]
    label = among(target, predictor.labels.names)
    rivals = [name for name in predictor.labels.names if name != label and predictor.labels.compete]
    return panels.explained(
        model,
        CLASSIFIERS[model],
        text,
        clicks or "",
        method=among(method, supported_methods(predictor)),
        target=label,
        against=among(rival, rivals),
    )


def compare(text: str, count: int, *choices: str) -> str:
    sides = [
        (model, CLASSIFIERS[model], among(method, supported_methods(PREDICTORS[model])))
        for model, method in (choices[:2], choices[2:])
    ]
    return panels.compared(text, int(count or 1), sides)


def method_menu(model: str, wanted: str | None = None) -> Any:
    offered = supported_methods(PREDICTORS[model])
    method = choose_method(PREDICTORS[model], among(wanted, offered))
    return gr.Dropdown(offered, value=method, label="Method", info=METHODS[method], **MENU)


def label_menus(model: str) -> list[Any]:
    labels = PREDICTORS[model].labels
    rivals = [OTHERS, *labels.names * labels.compete]
    return [
        gr.Dropdown([PREDICTED, *labels.names], value=PREDICTED, label="Why this label", **MENU),
        gr.Dropdown(rivals, value=OTHERS, label="And not this one", **MENU),
    ]


def model_and_method(wanted: str | None = None) -> list[Any]:
    with gr.Row():
        model = gr.Dropdown(list(CLASSIFIERS), label="Model", info="The classifier.", **MENU)
        method = method_menu(model.value, wanted)
    model.change(method_menu, model, method, **LIVE)
    method.change(lambda name: gr.update(info=METHODS.get(name)), method, method, **LIVE)
    return [model, method]


def text_box(examples: list[str]) -> Any:
    info = f"Up to {panels.MAX_CHARACTERS:,} characters. The starters read only English."
    box = gr.Textbox(examples[0], label="Text", info=info, max_lines=6)
    gr.Examples(examples, box)
    return box


def panel(
    name: str, draw: Callable[..., str], controls: list[Any], script: str | None = None
) -> Any:
    """A result that is drawn again whenever one of its controls changes. The first is the text."""
    shown = gr.HTML(elem_id=name, elem_classes="panel", padding=False, js_on_load=script)

    def checked(text: str | None, *others: Any) -> str:
        return str(panels.refusal(text or "") or draw(text, *others))

    changes = [demo.load, *(control.change for control in controls)]
    gr.on(changes, checked, controls, shown, **LIVE | {"show_progress": "minimal"})
    return shown


def clicked(event: gr.EventData) -> str:
    return str(event.clicks)


MENU: dict[str, Any] = {"min_width": 220, "filterable": False, "interactive": True}
# A change that is made while a request runs is sent after it, so the last answer is the right one.
LIVE: dict[str, Any] = {
    "trigger_mode": "always_last",
    "preprocess": False,
    "show_progress": "hidden",
    "api_visibility": "private",
}

with gr.Blocks(title="hf_rnn", analytics_enabled=False) as demo:
    gr.Markdown("# hf_rnn\nSmall text classifiers that show which words decided each prediction.")

    with gr.Tab("Explain"):
        box, under_the_text = text_box(REVIEWS), gr.Column()
        model, method = model_and_method()
        with gr.Row():
            menus = label_menus(model.value)
        model.change(label_menus, model, menus, **LIVE)
        clicks = gr.Textbox(visible="hidden")
        with under_the_text:
            shown = panel("explanation", explain, [box, model, method, *menus, clicks], DELETING)
        shown.click(clicked, None, clicks, **LIVE)

    with gr.Tab("Compare"):
        gr.Markdown("If an explanation is true, deleting its top words should undo the prediction.")
        controls = [text_box(REVIEWS), gr.Slider(1, 10, value=2, step=1, label="Words to delete")]
        with gr.Row():
            for wanted in (None, "gradient"):
                with gr.Column(min_width=280):
                    controls += model_and_method(wanted)
        panel("comparison", compare, controls)

    with gr.Tab("IRAM"):
        gr.Markdown(
            "IRAM, the iterative recursive attention model, reads in steps. Each one attends to "
            "the words and to the summaries of earlier steps."
        )
        controls = [text_box(REVIEWS), gr.Dropdown(list(IRAMS), label="Model", **MENU)]
        panel("steps", lambda text, name: panels.stepped(name, IRAMS[name], text), controls)

    with gr.Tab("Senses"):
        gr.Markdown("Each word becomes a mix of a few shared senses, chosen by its context.")
        panel("senses", lambda text: panels.tagged(TAGGER, text), [text_box(HOMONYMS)], PICKING)

demo.queue(default_concurrency_limit=8)

if __name__ == "__main__":
    fonts = {"font": ["system-ui", "sans-serif"], "font_mono": ["monospace"]}
    demo.launch(
        theme=gr.themes.Default(primary_hue="blue", **fonts).set(
            block_info_text_color="*neutral_500"
        ),
        css_paths=HERE / "style.css",
        ssr_mode=False,
        footer_links=[],
    )
