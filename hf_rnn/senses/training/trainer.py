"""Batches of packed text, and how a sense model is validated on them."""

from collections import defaultdict

import numpy as np
import torch
from datasets import Dataset

from ...core.batching import batches_by_length
from ...core.word_reader import SPECIAL_TOKENS
from ...data.benchmarks import word_pairs
from ...metrics.scws import rank_correlation
from ...models.batches import evaluating, pad
from ...models.modeling_sense_autoencoder import SenseAutoencoderForPreTraining
from ...models.tokenization_word import WordTokenizer
from ...training.loop.trainer import RecipeTrainer
from ...training.output import OutputFolder
from ...training.recipes import SenseTraining
from ..scoring import mixes_of, similarities, uses_of
from .reconstruction import inventory_usage, reconstruction
from .space import TeacherSpace
from .teacher import states_of


class PackedText(torch.utils.data.Dataset):
    """Memory-mapped rows of words. An item is a whole batch, and only then are ids looked up.

    Args:
        kept_shares: For each id, the share of its uses that are scored. By default all are.
    """

    def __init__(
        self,
        rows: Dataset,
        tokenizer: WordTokenizer,
        space: TeacherSpace | None,
        kept_shares: np.ndarray | None = None,
    ) -> None:
        self._kept_shares = kept_shares
        self._rows, self.tokenizer, self._space = rows, tokenizer, space
        self.lengths = rows.with_format("numpy")["length"][:]

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, indices: list[int]) -> dict[str, torch.Tensor]:
        rows = self._rows[indices]
        batch = pad(
            [
                {"input_ids": np.array(self.tokenizer.convert_tokens_to_ids(row.split(" ")))}
                for row in rows["words"]
            ]
        )
        ids = batch["input_ids"]
        # An unknown word is never scored, and a guess at it would blur its neighbours' context.
        batch["stand_in_ids"] = torch.zeros_like(ids).unsqueeze(-1)
        batch["labels"] = ids.masked_fill(ids < len(SPECIAL_TOKENS), -100)
        if self._kept_shares is not None:
            draws = np.random.default_rng(indices).random(tuple(ids.shape))
            batch["labels"][torch.from_numpy(draws >= self._kept_shares[ids.numpy()])] = -100
        if self._space is not None:
            batch["targets"] = torch.zeros(*ids.shape, self._space.table.size(1))
            places = [
                (row, place)
                for row, positions in enumerate(rows["positions"])
                for place in positions
            ]
            if places:
                at = torch.tensor(places).unbind(1)
                batch["targets"][at] = self._space.targets(
                    ids[at], states_of(rows["positions"], rows["states"])
                )
        return batch


class SenseTrainer(RecipeTrainer):
    """Selects on the loss that it trains on: the match with the teacher, or reconstruction.

    A model with neither keeps its last weights, since the states that it codes move as it learns.
    """

    def __init__(
        self,
        model: SenseAutoencoderForPreTraining,
        corpus: PackedText,
        validation: PackedText,
        settings: SenseTraining,
        folder: OutputFolder,
        seed: int,
    ) -> None:
        super().__init__(model, corpus, settings, folder, seed)
        self._validation = validation
        self._pairs = word_pairs.scws().rows["test"] if settings.track_scws else []

    def validate(self) -> tuple[tuple[float, ...], dict[str, float]]:
        figures = measure(self.network, self._validation)
        if self._pairs:  # SCWS is only logged; it does not affect which weights are kept.
            model, tokenizer = self.network.base_model, self._validation.tokenizer
            scores = similarities(mixes_of(model, tokenizer, uses_of(self._pairs, tokenizer)))
            figures["scws"] = rank_correlation(scores, [pair["rating"] for pair in self._pairs])
        reads_back = self.network.config.reconstruction_weight > 0
        own = figures["accuracy"] if reads_back else self.state.global_step
        return (figures.get("teacher_cosine", own),), figures


def measure(model: SenseAutoencoderForPreTraining, text: PackedText) -> dict[str, float]:
    """Reconstruction and use of the inventory, over the words that are in the vocabulary."""
    parts = defaultdict(list)
    with evaluating(model):
        for indices in batches_by_length(text.lengths, 32, 1024):
            batch = {key: value.to(model.device) for key, value in text[indices.tolist()].items()}
            output, scored = model(**batch), batch["labels"] != -100
            for name in ("predictions", "generated", "sense_ids", "sense_weights"):
                parts[name].append(output[name][scored].cpu().numpy())
            parts["words"].append(batch["labels"][scored].cpu().numpy())
            if "targets" in batch:
                parts["gaps"].append(
                    np.full(int(batch["targets"].any(-1).sum()), output.loss_terms["mix"].item())
                )
    joined = {name: np.concatenate(values) for name, values in parts.items()}
    # The vocabulary is in order of frequency, so an id gives a rank.
    ranks = {
        name: joined[name] - len(SPECIAL_TOKENS) + 1
        for name in ("words", "predictions", "generated")
    }
    figures = reconstruction(ranks["words"], ranks["predictions"])
    figures |= inventory_usage(
        joined["sense_ids"], joined["sense_weights"], model.config.num_senses
    )
    if model.config.decoder_type == "pointer":
        generated = reconstruction(ranks["words"], ranks["generated"])
        figures["generated_accuracy"] = generated["accuracy"]
        figures["copied_accuracy"] = figures["accuracy"] - figures["generated_accuracy"]
    if "gaps" in joined:
        figures["teacher_cosine"] = 1 - float(joined["gaps"].mean())
    return figures
