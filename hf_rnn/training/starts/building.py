"""The model that a run trains, ready for its labels."""

from collections import Counter

import numpy as np

from ...data.unknown_words import warn_of_unknown_words
from ...data.vectors.word_lists import LETTERS
from ...data.vocabulary import WordCounts
from ...files.columns import named
from ...models.torch_predictor import TorchPredictor
from ...predictors.families import SENSES
from ..data.names import in_words
from ..data.reading import TrainingData
from ..loop.weights import rescale_output
from ..recipes import Recipe
from .checkpoint import classifier_on_senses, extended_classifier
from .new import new_classifier

_SAMPLED_TEXTS = 500


def build(data: TrainingData, recipe: Recipe, counts: WordCounts) -> TorchPredictor:
    labels, reader, source, task = list(data.labels), data.reader, data.vector_source, data.task
    if reader.multilingual:  # The labels' names are often English, and a model shows them anyway.
        forms = reader.splitter.forms(" ".join(map(in_words, labels)))
        names = dict.fromkeys(filter(LETTERS.fullmatch, forms), recipe.training.min_texts)
        counts = WordCounts(counts.uses, counts.texts | Counter[str](names))
    if data.start is None:
        assert source is not None
        built = new_classifier(recipe, counts, labels, source, reader)
    elif data.start.predictor.name == SENSES:
        built = classifier_on_senses(data.start.predictor, recipe, labels, source, reader)
    else:
        built = extended_classifier(data.start.predictor, recipe, counts, labels, source, reader)
    config, columns = built.model.config, data.columns
    config.problem_type = task.labels.problem_type
    config.text_columns = list(map(str, named(columns.text) or columns.trained_text)) or None
    config.label_columns = list(map(str, named(columns.label) or columns.trained_label)) or None
    if task.labels.several_may_apply:
        old = (data.start and data.start.predictor.config.get("thresholds")) or {}
        config.thresholds = {label: old.get(label, 0.5) for label in labels}
    truth = task.truth_of(data.examples, labels)
    if (bias := task.objective.initial_bias(truth)) is not None:
        new = [row for row, label in enumerate(labels) if label not in data.inherited_labels]
        built.model.classifier.bias.data[new] = bias[new]
    sample = slice(0, None, 1 + len(truth) // _SAMPLED_TEXTS)
    texts = [reader.forms_within_limits(example.text)[0] for example in data.examples[sample]]
    if data.inherited_labels and (scaling := task.objective.scaling(truth)):
        # An inherited output is in its old data's units. If it is far from the new values, those
        # must be other units, and it is measured by its own mean and spread.
        given = built.logits(texts)[:, 0].astype(float)
        is_alike = np.abs(given - truth[sample]).mean() < 2 * truth.std() < 20 * given.std()
        centre, unit = scaling if is_alike else task.objective.scaling(given) or scaling
        rescale_output(built.model, 1 / unit, -centre / unit)
    warn_of_unknown_words(built.reader, texts)
    return built
