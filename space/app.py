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

from hf_rnn.classifier import Classifier  # noqa: E402
from hf_rnn.core.errors import InputError  # noqa: E402
from hf_rnn.core.predictor import Ability  # noqa: E402
from hf_rnn.explainers import supported_methods  # noqa: E402
from hf_rnn.loading import load_tagger  # noqa: E402

METHODS = {
    "shapley": "What each word adds, on average over the ways of deleting the others.",
    "contribution": "The term that the model adds at each word. It is free, but less true.",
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
DEFAULT, PREDICTED, OTHERS = "(default)", "(the predicted one)", "(all the others)"
EXAMPLES = [
    "The script is weak, but the acting is wonderful.",
    "Not funny, not clever, and far too long.",
    "It never fails and it is not noisy.",
    "We fished from the muddy bank of the river.",
    "The bank raised the interest on our loan.",
]
# The chosen words are kept here and not in the card, which may be drawn again at any time.
DELETING = """
const places = new Set();
let key = null;
const send = () => trigger("click", {clicks: `${key}:${[...places]}`});
const own = word => word.dataset.places.split(" ");
const strike = () => {
  const shown = element.querySelector(".deletable")?.dataset.key;
  if (shown != key) {
    key = shown;
    if (places.size) { places.clear(); send(); }
  }
  for (const word of element.querySelectorAll("[data-places]"))
    word.classList.toggle("deleted", own(word).every(place => places.has(place)));
};
const toggle = event => {
  const word = event.target.closest("[data-places]");
  if (!word || (event.type == "keydown" && ![" ", "Enter"].includes(event.key))) return;
  event.preventDefault();  // Or the space bar would scroll the page.
  strike();
  const isDeleted = word.classList.contains("deleted");
  for (const place of own(word)) isDeleted ? places.delete(place) : places.add(place);
  strike();
  send();
  word.scrollIntoView({block: "nearest"});  // Clear of the box that shows the result.
};
element.addEventListener("click", toggle);
element.addEventListener("keydown", toggle);
new MutationObserver(strike).observe(element, {
  childList: true, subtree: true, attributeFilter: ["data-key", "data-places", "style"]
});
"""
PICKING = """
element.addEventListener("click", event => {
  const word = event.target.closest("[data-place]");
  if (!word) return;
  for (const each of element.querySelectorAll("[data-place]")) each.ariaPressed = each == word;
  for (const each of element.querySelectorAll("[data-senses]"))
    each.hidden = each.dataset.senses !== word.dataset.place;
  element.querySelector("[data-senses]:not([hidden])").scrollIntoView({block: "nearest"});
});
"""

parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
parser.add_argument("--model", action="append", default=[], help="your own classifier's folder")
own_models = parser.parse_known_args()[0].model if __name__ == "__main__" else []
names = [*own_models, *os.environ.get("HF_RNN_MODELS", "sentiment,sentiment-iram").split(",")]
try:
    CLASSIFIERS = {name: Classifier.named(name) for name in map(str.strip, names)}
    TAGGER = load_tagger(os.environ.get("HF_RNN_SENSES", "senses"))
except InputError as error:
    sys.exit(f"Error: {error.message}")
PREDICTORS = {name: each.predictor_for(Ability.GRADIENTS) for name, each in CLASSIFIERS.items()}
IRAMS = {name: CLASSIFIERS[name] for name, each in PREDICTORS.items() if each.name == "iram"}
IRAMS = IRAMS or {"sentiment-iram": Classifier.named("sentiment-iram")}


def among(choice: str | None, choices: list[str]) -> str | None:
    """Just after the model changes, the other controls may still hold the old one's choices."""
    return choice if choice in choices else None


def question(model: str, method: str, target: str, rival: str) -> dict[str, str | None]:
    predictor = PREDICTORS[model]
    label = among(target, predictor.labels.names)
    rivals = [name for name in predictor.labels.names if name != label and predictor.labels.compete]
    return {
        "method": among(method, supported_methods(predictor)),
        "target": label,
        "against": among(rival, rivals),
    }


def explain(text: str, model: str, *choices: str) -> str:
    return panels.explained(model, CLASSIFIERS[model], text, **question(model, *choices))


def delete(text: str, clicks: str, model: str, *choices: str) -> str:
    asked = question(model, *choices)
    return panels.deleted(model, CLASSIFIERS[model], text, clicks or "", **asked)


def compare(text: str, count: int, *choices: str) -> str:
    sides = [
        (model, CLASSIFIERS[model], among(method, supported_methods(PREDICTORS[model])))
        for model, method in (choices[:2], choices[2:])
    ]
    return panels.compared(text, int(count or 1), sides)


def menu(title: str, choices: list[str], wanted: str | None = None, **options: Any) -> Any:
    """Radio buttons, since Gradio's dropdown stays open when Tab passes it. A choice that is no
    longer offered gives way to the first."""
    value = among(wanted, choices) or choices[0]
    return gr.Radio(
        choices, value=value, label=title, interactive=True, elem_classes="menu", **options
    )


def describe(method: str | None) -> str:
    return METHODS.get(method or "", "The method that suits the model.")


def method_menu(model: str, wanted: str | None = None) -> Any:
    offered = [DEFAULT, *supported_methods(PREDICTORS[model])]
    return menu("Method", offered, wanted, info=describe(among(wanted, offered)))


def label_menus(model: str, target: str | None = None, rival: str | None = None) -> list[Any]:
    labels = PREDICTORS[model].labels
    return [
        menu("Why this label", [PREDICTED, *labels.names], target),
        menu("And not this one", [OTHERS, *labels.names * labels.compete], rival),
    ]


def model_and_method(wanted: str | None = None) -> list[Any]:
    model = menu("Model", list(CLASSIFIERS))
    method = method_menu(model.value, wanted)
    model.change(method_menu, [model, method], method, **LIVE)
    method.change(lambda name: gr.update(info=describe(name)), method, method, **LIVE)
    return [model, method]


def panel(name: str, script: str | None = None) -> Any:
    return gr.HTML(elem_id=name, elem_classes="panel", padding=False, js_on_load=script)


def keep_drawn(
    shown: Any, tab: str, draw: Callable[..., str], controls: list[Any], refuses: bool = True
) -> None:
    """While its tab is open, draw a panel again whenever the text or a control changes."""

    def checked(opened: str, text: str | None, *others: Any) -> Any:
        if opened != tab:
            return gr.skip()
        if refusal := panels.refusal(text or ""):
            return str(refusal) if refuses else ""
        return str(draw(text, *others))

    inputs = [open_tab, box, *controls]
    changes = [demo.load, *(each.change for each in inputs)]
    gr.on(changes, checked, inputs, shown, **LIVE | {"show_progress": "minimal"})


def clicked(event: gr.EventData) -> str:
    return str(event.clicks)


def selected(event: gr.SelectData) -> str:
    return str(event.value)


# A change that is made while a request runs is sent after it, so the last answer is the right one.
LIVE: dict[str, Any] = {
    "trigger_mode": "always_last",
    "preprocess": False,
    "show_progress": "hidden",
    "api_visibility": "private",
}

with gr.Blocks(title="hf_rnn", analytics_enabled=False) as demo:
    gr.Markdown("# hf_rnn\nSmall text classifiers that show which words decided each prediction.")
    limits = f"Up to {panels.MAX_CHARACTERS:,} characters. The starters read only English."
    box = gr.Textbox(EXAMPLES[0], label="Text", info=limits, max_lines=6)
    open_tab = gr.Textbox("Explain", visible="hidden")

    with gr.Tabs() as tabs:
        with gr.Tab("Explain"):
            card, change = panel("explanation", DELETING), panel("deletion")
            model, method = model_and_method()
            with gr.Row():
                menus = label_menus(model.value)
            model.change(label_menus, [model, *menus], menus, **LIVE)
            clicks = gr.Textbox(visible="hidden")
            card.click(clicked, None, clicks, **LIVE)
            keep_drawn(card, "Explain", explain, [model, method, *menus])
            keep_drawn(change, "Explain", delete, [clicks, model, method, *menus], refuses=False)

        with gr.Tab("Compare"):
            gr.Markdown(
                "If an explanation is true, deleting its first reasons should undo the answer."
            )
            shown = panel("comparison")
            controls = [gr.Slider(1, 5, value=1, step=1, label="Reasons to delete, at most")]
            with gr.Row():
                for wanted in (None, "gradient"):
                    with gr.Column(min_width=280):
                        controls += model_and_method(wanted)
            keep_drawn(shown, "Compare", compare, controls)

        with gr.Tab("IRAM"):
            gr.Markdown(
                "IRAM, the iterative recursive attention model, reads in steps. Each one attends "
                "to the words and to the summaries of earlier steps."
            )
            shown, controls = panel("steps"), [menu("Model", list(IRAMS))]
            keep_drawn(
                shown, "IRAM", lambda text, name: panels.stepped(name, IRAMS[name], text), controls
            )

        with gr.Tab("Senses"):
            gr.Markdown("Each word becomes a mix of a few shared senses, chosen by its context.")
            keep_drawn(
                panel("senses", PICKING), "Senses", lambda text: panels.tagged(TAGGER, text), []
            )

    gr.Examples(EXAMPLES, box)  # Above the tabs, they would push the answer off a phone's screen.
    tabs.select(selected, None, open_tab, **LIVE)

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
