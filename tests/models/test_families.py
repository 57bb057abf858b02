"""What holds for every model family: padding, losses and gradients."""

import pytest
import torch

from tests.support import TEXTS, tiny_classifier, tiny_model


def encode(classifier, texts, **options):
    return classifier.tokenizer(texts, padding=True, return_tensors="pt", **options)


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_texts_logits_depend_on_neither_its_batch_nor_the_padding_side(family, side):
    classifier = tiny_classifier(family)
    together = classifier.model(**encode(classifier, TEXTS, padding_side=side)).logits
    alone = torch.cat([classifier.model(**encode(classifier, text)).logits for text in TEXTS])
    torch.testing.assert_close(together, alone)
    assert len(together.unique(dim=0)) == len(TEXTS)


def test_a_batch_of_empty_texts_has_finite_logits_and_gradients(family):
    classifier = tiny_classifier(family)
    batch = classifier.tokenizer.pad([classifier.tokenizer("")] * 2, return_tensors="pt")
    output = classifier.model.train()(**batch, labels=torch.tensor([0, 1]))
    output.loss.backward()
    assert output.logits.shape == (2, 3)
    assert all(w.grad.isfinite().all() for w in classifier.model.parameters() if w.grad is not None)


def test_padding_changes_no_loss_term(family):
    classifier = tiny_classifier(family)
    labels = torch.tensor([0, 1, 2, 0, 1])
    tight = classifier.model(**encode(classifier, TEXTS), labels=labels)
    loose = classifier.model(**encode(classifier, TEXTS, pad_to_multiple_of=32), labels=labels)
    torch.testing.assert_close(tight.loss_terms, loose.loss_terms)
    torch.testing.assert_close(tight.loss, sum(tight.loss_terms.values()))


def test_inputs_embeds_and_a_missing_mask_give_the_same_logits(family):
    classifier = tiny_classifier(family)
    batch = dict(encode(classifier, TEXTS))
    expected = classifier.model(**batch).logits
    ids = batch.pop("input_ids")
    vectors = classifier.model.get_input_embeddings()(ids)
    torch.testing.assert_close(classifier.model(inputs_embeds=vectors, **batch).logits, expected)
    del batch["attention_mask"]
    torch.testing.assert_close(classifier.model(ids, **batch, return_dict=False)[0], expected)
    with pytest.raises(ValueError, match="exactly one"):
        classifier.model(ids, inputs_embeds=vectors)


@pytest.mark.parametrize(
    ("family", "settings"),
    [("regularized-rnn", {"variant": v}) for v in ("base", "concat", "residual", "tying", "mlm")]
    + [
        ("regularized-rnn", {"cell": "gru", "num_hidden_layers": 3, "attention": "dot"}),
        ("lookup", {}),
        ("iram", {"freeze_embeddings": False}),
        ("iram", {"ngram_size": 0, "query_layers": 0}),
        ("iram", {"steps": 1, "context_layers": 2}),
    ],
)
def test_every_trainable_weight_gets_a_gradient(family, settings):
    classifier = tiny_classifier(family, **settings)
    model = classifier.model.train()
    model(**encode(classifier, TEXTS), labels=torch.tensor([0, 1, 2, 0, 1])).loss.backward()
    idle = [
        n
        for n, w in model.named_parameters()
        if w.requires_grad and (w.grad is None or not w.grad.any())
    ]
    assert idle == []


@pytest.mark.parametrize(
    ("labels", "problem", "loss"),
    [
        (torch.tensor([2, 0]), "single_label_classification", torch.nn.functional.cross_entropy),
        (
            torch.tensor([[1.0, 0, 1], [0, 0, 1]]),
            "multi_label_classification",
            torch.nn.BCEWithLogitsLoss(),
        ),
        (torch.tensor([0.5, -2.0]), "regression", lambda x, y: (x[:, 0] - y).square().mean()),
    ],
)
def test_problem_type_is_inferred_as_stock_models_infer_it(family, labels, problem, loss):
    classifier = tiny_classifier(family, num_labels=1 if problem == "regression" else 3)
    output = classifier.model(**encode(classifier, ["good film", "bad"]), labels=labels)
    assert classifier.model.config.problem_type == problem
    torch.testing.assert_close(output.loss_terms["task"], loss(output.logits, labels))


@pytest.mark.parametrize("family", ["regularized-rnn", "iram"])
def test_only_the_last_rows_of_a_frozen_table_train(family):
    model = tiny_model(
        family, trainable_words=2, **({"ngram_size": 0} if family == "iram" else {})
    ).train()
    model(torch.arange(5, 15).unsqueeze(0), labels=torch.tensor([1])).loss.backward()
    assert model.get_input_embeddings().weight.grad.any(1).nonzero().flatten().tolist() == [13, 14]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hidden_size": 0}, "hidden_size must be a whole number"),
        ({"embedding_dropout": 1}, "dropout must be a number from 0 to below 1"),
        ({"freeze_embeddings": "no"}, "true or false"),
        ({"format_version": 99}, "Upgrade hf_rnn"),
    ],
)
def test_impossible_settings_are_refused(family, settings, message):
    with pytest.raises(ValueError, match=message):
        tiny_model(family, **settings)
