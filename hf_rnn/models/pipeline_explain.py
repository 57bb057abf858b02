"""`pipeline("explain", MODEL, trust_remote_code=True)`: word scores without the package."""

from dataclasses import asdict
from functools import partial
from typing import Any

import torch
from numpy.polynomial.legendre import leggauss
from transformers import Pipeline

from hf_rnn.core.decoding import Attribution, with_every_label
from hf_rnn.core.explaining import EXPLAINERS, ExplainerInput, explain_with
from hf_rnn.core.labels import Question

from .batches import Batch, joined, map_batches, without_padding
from .classification import integration_steps, margins
from .torch_predictor import TorchPredictor


class ExplainPipeline(Pipeline):
    """Classifies a text, and scores each of its words. It returns an `Explanation` as a dict.

    The scores are those of the package's default method for the model, or of `method`, which may
    be `contribution`. `target` names the label to explain; by default the predicted one.
    """

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_feature_extractor = False

    def _sanitize_parameters(
        self, target: str | None = None, method: str | None = None
    ) -> tuple[dict[str, Any], ...]:
        if method is not None and method not in (methods := self.model.config.explanation_methods):
            raise ValueError(f"Choose the method from {methods}.")
        chosen = {"target": target, "method": method}
        return {}, {name: value for name, value in chosen.items() if value is not None}, {}

    def preprocess(self, text: str) -> dict[str, Any]:
        return {"text": text}

    def _forward(
        self, inputs: dict[str, Any], target: str | None = None, method: str | None = None
    ) -> dict[str, Any]:
        predictor = TorchPredictor(self.model, self.tokenizer)
        method, labels = method or predictor.preferred_methods[0], predictor.labels
        explainer = EXPLAINERS.get(method, _integrated_gradients)
        explain, texts = partial(explain_with, explainer, method, predictor), inputs["text"]
        found = with_every_label(explain, labels, predictor.split(texts), Question(labels, target))
        # A pipeline takes each text's item out of a batch's list.
        return {"result": found[0] if isinstance(texts, str) else found}

    def postprocess(self, outputs: dict[str, Any]) -> dict[str, Any]:
        return asdict(outputs["result"])


def _integrated_gradients(given: ExplainerInput) -> Attribution:
    """From zero vectors, by Gauss-Legendre quadrature as Captum does it."""
    predictor: Any = given.predictor
    model = predictor.model

    @torch.enable_grad()
    def run(batch: Batch, rows: list[int]) -> list[Any]:
        vectors = {name: value.detach() for name, value in model.input_vectors(**batch).items()}
        mask = batch["attention_mask"]
        contrasts = torch.from_numpy(given.contrasts[rows]).to(mask.device)
        scores = torch.zeros(mask.shape, device=mask.device)
        for node, weight in zip(*leggauss(integration_steps(model.config)), strict=True):
            scaled = {
                name: (own * (node + 1) / 2).requires_grad_() for name, own in vectors.items()
            }
            margin = margins(model(attention_mask=mask, **scaled).logits, model.config) * contrasts
            slopes = torch.autograd.grad(margin.sum(), list(scaled.values()))
            for slope, value in zip(slopes, vectors.values(), strict=True):
                scores += weight / 2 * (slope * value).sum(-1)
        return without_padding(scores, mask)

    return Attribution(joined(map_batches(model, predictor.inputs(given.texts), run)))
