"""`pipeline("explain", MODEL, trust_remote_code=True)`: word scores without the package."""

from typing import Any

import torch
from numpy.polynomial.legendre import leggauss
from torch import Tensor
from torch.nn.functional import one_hot
from transformers import Pipeline

from hf_rnn.core.labels import labels_in_config
from hf_rnn.core.phrases import Run, scores_and_phrases

from .classification import INTEGRATION_STEPS, margins
from .part_reading import part_reader
from .recursive_attention import roll_back


class ExplainPipeline(Pipeline):
    """Classifies a text, and scores each of its words.

    The scores are those of the package's default method for the model, or of `method`, which may
    be `contribution`. `target` names the label to explain; by default the predicted one.
    """

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_feature_extractor = False

    def _sanitize_parameters(
        self, target: str | None = None, method: str | None = None
    ) -> tuple[dict[str, Any], ...]:
        config, chosen = self.model.config, dict[str, Any]()
        labels = list(config.id2label.values())
        if target is not None:
            if target not in labels:
                raise ValueError(f"The model has no label {target!r}. Its labels are {labels}.")
            chosen["target"] = labels.index(target)
        if method is not None:
            if method not in config.explanation_methods:
                raise ValueError(f"Choose the method from {config.explanation_methods}.")
            chosen["method"] = method
        return {}, chosen, {}

    def preprocess(self, text: str) -> dict[str, Any]:
        encoded = self.tokenizer(
            text, truncation=True, return_offsets_mapping=True, return_tensors="pt"
        )
        return {"text": text, **encoded}

    def _forward(
        self, inputs: dict[str, Any], target: int | None = None, method: str | None = None
    ) -> dict[str, Any]:
        method = method or self.model.config.explanation_methods[0]
        batch = {name: inputs[name] for name in self.tokenizer.model_input_names}
        output = self.model(
            **batch, output_attentions=True, output_contributions=True, output_summary=True
        )
        targets = output.logits.argmax(-1)
        targets = targets if target is None else torch.full_like(targets, target)
        rows, attention = torch.arange(len(targets)), output.attentions[0]
        found: dict[str, Any] = {"method": [method] * len(rows), "phrases": [()] * len(rows)}
        if output.familiarity is not None:
            found["familiarity"] = output.familiarity
        if method == "integrated_gradients":
            found["scores"] = self._integrated_gradients(batch, targets)
            found["attention"] = roll_back(attention)
        else:
            found["scores"] = output.contributions[rows, :, targets]
            found["attention"], found["base"] = attention, output.base[rows, targets]
        if method == "shapley":
            found["scores"], found["phrases"] = self._shapley(batch, targets, found["scores"])
        return {**inputs, **found, "logits": output.logits, "target": targets}

    def _shapley(
        self, batch: dict[str, Tensor], targets: Tensor, contributions: Tensor
    ) -> tuple[Tensor, list[tuple[Run, ...]]]:
        mask, scores = batch["attention_mask"].bool(), contributions.float().clone()
        lengths, phrases = mask.sum(1), [tuple[Run, ...]() for _ in targets]
        if not (filled := lengths.nonzero()[:, 0].tolist()):
            return scores, phrases
        inputs = {name: rows[mask] for name, rows in batch.items() if name != "attention_mask"}
        contrasts = one_hot(targets.repeat_interleave(lengths), self.model.config.num_labels)
        values, found = scores_and_phrases(
            part_reader(self.model, inputs, contrasts),
            lengths[filled].cpu().numpy(),
            scores[mask].cpu().numpy(),
            labels_in_config(vars(self.model.config)).unit,
        )
        scores[mask] = torch.from_numpy(values).to(scores)
        for row, own in zip(filled, found, strict=True):
            phrases[row] = tuple(own)
        return scores, phrases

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
        labels = labels_in_config(vars(config))
        logits = outputs["logits"].float().cpu().numpy()
        found = labels.outputs(logits)
        # In a batch, the per-word tensors are padded to the longest text.
        real = outputs["attention_mask"][0].bool()
        spans, scores, attention = (
            outputs[name][0, real].tolist() for name in ("offset_mapping", "scores", "attention")
        )
        phrases = [
            (spans[first][0], spans[stop - 1][1], sum(scores[first:stop]), effect)
            for first, stop, effect in _own(outputs["phrases"])
        ]
        given = [labels.names[index] for index in labels.given(logits, found)[0]] if spans else []
        return {
            "text": text,
            "label": given[0] if given else None,
            "score": found.max().item(),
            "labels": given,
            "value": labels.values(found)[0] if spans else None,
            "familiarity": outputs["familiarity"].item() if "familiarity" in outputs else None,
            "method": _own(outputs["method"]),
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
                for (start, end), score, weight in zip(spans, scores, attention, strict=True)
            ],
            "phrases": [
                {
                    "text": text[start:end],
                    "start": start,
                    "end": end,
                    "score": score,
                    "effect": fall,
                }
                for start, end, score, fall in phrases
            ],
        }


def _own(value: Any) -> Any:
    """A pipeline takes a text's item out of a batch's list, but leaves a single text's list."""
    return value[0] if isinstance(value, list) else value
