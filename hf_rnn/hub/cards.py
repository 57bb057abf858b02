"""A model card, from what a run left in its folder."""

import json
import re
import tomllib
from pathlib import Path, PurePath
from typing import Any

import jinja2
from huggingface_hub import EvalResult, ModelCard, ModelCardData

from ..core.labels import labels_in_config
from ..core.word_reader import RULES_FILE
from ..reports.safe_text import printable
from .credits import WORDFREQ

AUDIT_FILE = "audit.json"

_AUDIT_SECTION = re.compile(r"<!-- audit -->.*<!-- /audit -->", re.DOTALL)
_MODEL_ID = re.compile(r'^model_id = ".*"$', re.MULTILINE)
# The cards of format 2 list them.
_IGNORED_LIST = re.compile(r"^- It leaves these words out of every text: .*$", re.MULTILINE)
_METRICS = {
    "accuracy": "Accuracy",
    "micro_f1": "Micro-F1",
    "macro_f1": "Macro-F1",
    "brier": "Brier score",
    "calibration_error": "Calibration error",
    "mae": "Mean absolute error",
    "rmse": "Root mean squared error",
    "pearson": "Pearson's r",
    "spearman": "Spearman's ρ",
    "senses_in_use": "Share of senses in use",
    "senses_per_word": "Senses per word",
    "scws": "SCWS (Spearman)",
    "coarse_wsd": "CoarseWSD, balanced accuracy",
    "wic": "WiC accuracy",
}


def model_card(
    folder: Path,
    model_id: str,
    *,
    licence: str = "unknown",
    about: str = "",
    scores: dict[tuple[str, str], dict[str, Any]] | None = None,
    audit: dict[str, Any] | None = None,
) -> ModelCard:
    """
    Args:
        model_id: What the usage example loads.
        about: Markdown to put under the title.
        scores: Figures by data set and split, besides the run's own validation figures.
        audit: The JSON of `hf-rnn audit`. Only its figures are used, none of its texts.
    """
    config, tokenizer, run = (
        _read(folder / f"{name}.json") for name in ("config", "tokenizer_config", "training")
    )
    classifies = config["architectures"][0].endswith("Classification")
    task = "text-classification" if classifies else "feature-extraction"
    split = "cross-validation" if run.get("folds") else "validation"
    # Texts of only some labels give those labels' recall, which is no figure of the whole model.
    is_whole = run.get("validation") and not (run.get("kept_labels") and run.get("folds"))
    own = {(run["data"] or "unnamed", split): run["validation"]} if is_whole else {}
    results = [
        EvalResult(
            task,
            re.sub(r"[^\w.-]+", "-", data, flags=re.ASCII),  # The Hub takes only an id here.
            data,
            metric,
            round(figures[metric], 4),
            dataset_split=split,
            metric_name=name,
        )
        for (data, split), figures in (own | (scores or {})).items()
        for metric, name in _METRICS.items()
        if figures.get(metric) is not None and (metric != "micro_f1" or config.get("thresholds"))
    ]
    languages = tokenizer["language"].replace("xx", "multilingual").split(",")
    metadata = ModelCardData(
        language=languages if len(languages) > 1 else languages[0],
        license=licence,
        library_name="transformers",
        pipeline_tag=task,
        tags=["hf_rnn", config["model_type"], "interpretability"],
        model_name=model_id.rpartition("/")[2],
        eval_results=results or None,
    )
    recipe = folder / "recipe.toml"
    text = _render(
        "card.md",
        metadata=metadata,
        model_id=json.dumps(model_id, ensure_ascii=False),
        about=about,
        wordfreq=WORDFREQ,
        config=config,
        tokenizer=tokenizer,
        run=run,
        labels=labels_in_config(config).names,
        classifies=classifies,
        needs_spacy=not (folder / RULES_FILE).exists(),
        results=results,
        vectors=without_path(config.get("vector_source") or ""),
        recipe=public_recipe(recipe.read_text("utf-8")) if recipe.exists() else "",
    )
    return ModelCard(_with_audit(text, audit))


def card_for_hub(folder: Path, repo_id: str) -> str:
    """The folder's card, edits and all, with the new id and any audit of these weights."""
    readme, saved = folder / "README.md", folder / AUDIT_FILE
    text = readme.read_text("utf-8-sig") if readme.exists() else str(model_card(folder, repo_id))
    text = _IGNORED_LIST.sub("- It leaves some words out of every text.", text)
    is_current = (
        saved.exists() and saved.stat().st_mtime >= (folder / "model.safetensors").stat().st_mtime
    )
    return renamed(_with_audit(text, _read(saved) if is_current else None), repo_id)


def renamed(card: str, repo_id: str) -> str:
    return _MODEL_ID.sub(lambda _: f'model_id = "{repo_id}"', card)


def without_path(source: str) -> str:
    """A Hub id or a name as it is, and of a local path only the last part."""
    return PurePath(source).name if PurePath(source).is_absolute() else source


def public_recipe(recipe: str) -> str:
    settings = {
        key: without_path(value) if isinstance(value, str) else value
        for key, value in tomllib.loads(recipe).items()
    }
    return "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())


def _with_audit(card: str, audit: dict[str, Any] | None) -> str:
    return _AUDIT_SECTION.sub(lambda _: _render("audit.md", audit=audit), card) if audit else card


def _read(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.exists() else {}


def _as_text(value: object) -> str:
    """A user's name for something, which Markdown must not read as markup."""
    return re.sub(r"([\\`*_\[\]<>|&#])", r"\\\1", " ".join(printable(value).split()))


def _render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["text"] = _as_text
    return environment.get_template(template).render(**values)
