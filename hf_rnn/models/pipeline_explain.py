"""`pipeline("explain", MODEL, trust_remote_code=True)`: word scores without the package."""

from typing import Any

import torch
from numpy.polynomial.legendre import leggauss
from torch import Tensor
from transformers import Pipeline

from .classification import INTEGRATION_STEPS, applying_labels, margins, probabilities
from .recursive_attention import roll_back


class ExplainPipeline(Pipeline):
    """Classifies a text, and scores each of its words.

    The scores are those of the package's default method: `contribution`, or for IRAM
    `integrated_gradients`. `target` names the label to explain; by default the predicted one.
    """

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_feature_extractor = False

    def _sanitize_parameters(self, target: str | None = None) -> tuple[dict[str, Any], ...]:
        labels = list(self.model.config.id2label.values())
        if target is not None and target not in labels:
            raise ValueError(f"The model has no label {target!r}. Its labels are {labels}.")
        return {}, {} if target is None else {"target": labels.index(target)}, {}

    def preprocess(self, text: str) -> dict[str, Any]:
        encoded = self.tokenizer(
            text, truncation=True, return_offsets_mapping=True, return_tensors="pt"
        )
        return {"text": text, **encoded}

    def _forward(self, inputs: dict[str, Any], target: int | None = None) -> dict[str, Any]:
        batch = {name: inputs[name] for name in self.tokenizer.model_input_names}
        output = self.model(**batch, output_attentions=True, output_contributions=True)
        targets = output.logits.argmax(-1)
        targets = targets if target is None else torch.full_like(targets, target)
        rows, attention = torch.arange(len(targets)), output.attentions[0]
        if output.contributions is None:
            found = {
                "scores": self._integrated_gradients(batch, targets),
                "attention": roll_back(attention),
            }
        else:
            found = {
                "scores": output.contributions[rows, :, targets],
                "attention": attention,
                "base": output.base[rows, targets],
            }
        return {**inputs, **found, "logits": output.logits, "target": targets}

    @torch.enable_grad()
    def _integrated_gradients(self, batch: dict[str, Tensor], targets: Tensor) -> Tensor:
        """From zero vectors, by Gauss-Legendre quadrature as Captum does it."""
        vectors = {
            name: value.detach() for name, value in self.model.input_vectors(**batch).items()
        }
        scores = torch.zeros(batch["attention_mask"].shape, device=targets.device)
        for node, weight in (
            zip(*leggauss(INTEGRATION_STEPS), strict=True) if scores.numel() else ()
        ):
            scaled = {
                name: (value * (node + 1) / 2).requires_grad_() for name, value in vectors.items()
            }
            logits = self.model(attention_mask=batch["attention_mask"], **scaled).logits
            margin = margins(logits, self.model.config).gather(1, targets.unsqueeze(1)).sum()
            for slope, value in zip(
                torch.autograd.grad(margin, list(scaled.values())), vectors.values(), strict=True
            ):
                scores += weight / 2 * (slope * value).sum(-1)
        return scores

    def postprocess(self, outputs: dict[str, Any]) -> dict[str, Any]:
        config, text, target = self.model.config, outputs["text"], int(outputs["target"])
        label_probabilities = probabilities(outputs["logits"][0], config)
        # In a batch, the per-word tensors are padded to the longest text.
        real = outputs["attention_mask"][0].bool()
        per_word = (
            outputs[name][0, real].tolist() for name in ("offset_mapping", "scores", "attention")
        )
        return {
            "text": text,
            "label": config.id2label[int(label_probabilities.argmax())],
            "score": label_probabilities.max().item(),
            "labels": applying_labels(label_probabilities, config),
            "method": "contribution" if "base" in outputs else "integrated_gradients",
            "target": config.id2label[target],
            "margin": margins(outputs["logits"][0], config)[target].item(),
            "base": outputs["base"].item() if "base" in outputs else None,
            "words": [
                {
                    "text": text[start:end],
                    "start": start,
                    "end": end,
                    "score": score,
                    "attention": weight,
                }
                for (start, end), score, weight in zip(*per_word, strict=True)
            ],
        }
