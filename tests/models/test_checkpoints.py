"""What holds for every family's checkpoints, with and without the package."""

import copy
import json

import datasets
import pytest
import torch
from accelerate import Accelerator, load_checkpoint_in_model
from safetensors.torch import load_file
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    DataCollatorWithPadding,
    Trainer,
    TrainingArguments,
    pipeline,
)

import hf_rnn
from tests.support import FAMILIES, TEXTS, reviews, run_python, save, tiny_classifier


def test_auto_classes_load_the_same_weights_without_a_prompt(family, tmp_path):
    original = tiny_classifier(family)
    save(original, tmp_path)
    model = AutoModelForSequenceClassification.from_pretrained(tmp_path)
    headless, tokenizer = (
        AutoModel.from_pretrained(tmp_path),
        AutoTokenizer.from_pretrained(tmp_path),
    )
    assert (type(model), type(tokenizer)) == (type(original.model), hf_rnn.WordTokenizer)
    torch.testing.assert_close(model.state_dict(), original.model.state_dict(), rtol=0, atol=0)
    torch.testing.assert_close(
        headless.state_dict(), original.model.base_model.state_dict(), rtol=0, atol=0
    )
    assert tokenizer(TEXTS) == original.tokenizer(TEXTS)
    assert not model.get_input_embeddings().weight.requires_grad
    assert json.loads((tmp_path / "config.json").read_text())["format_version"] == 4


def test_every_way_to_save_and_load_8_bit_vectors_gives_the_same_logits(trained, tmp_path):
    auto, source = AutoModelForSequenceClassification, trained()
    model, config = auto.from_pretrained(source), AutoConfig.from_pretrained(source)
    assert config.embedding_step
    model.save_pretrained(tmp_path / "plain")
    model.save_pretrained(tmp_path / "sharded", max_shard_size="20KB")
    Accelerator(cpu=True).save_model(model, tmp_path / "accelerate")
    model.config.save_pretrained(tmp_path / "accelerate")
    models = [auto.from_pretrained(tmp_path / name) for name in ("plain", "sharded", "accelerate")]
    models += [auto.from_pretrained(f, config=config) for f in (source, tmp_path / "plain")]
    for weights in (source / "model.safetensors", tmp_path / "plain/model.safetensors"):
        models += [auto.from_config(config), auto.from_config(config)]
        models[-1].load_state_dict(load_file(weights))
        load_checkpoint_in_model(models[-2], str(weights))
    inputs = AutoTokenizer.from_pretrained(source)(TEXTS, padding=True, return_tensors="pt")
    for other in [*models, copy.deepcopy(model)]:
        torch.testing.assert_close(other.eval()(**inputs).logits, model(**inputs).logits)
    scores = [
        hf_rnn.load(each).predict("good")[0].score
        for each in (source, save(hf_rnn.load(source), tmp_path / "again"))
    ]
    assert scores[0] == pytest.approx(scores[1], abs=1e-4)


def test_a_new_head_is_initialised_and_the_rest_is_kept(family, tmp_path):
    original = tiny_classifier(family).model
    original.base_model.save_pretrained(tmp_path)
    model = AutoModelForSequenceClassification.from_pretrained(tmp_path, num_labels=7)
    torch.testing.assert_close(model.base_model.state_dict(), original.base_model.state_dict())
    assert 0 < model.classifier.weight.abs().max() <= model.classifier.in_features**-0.5


def test_overrides_are_checked_on_load(family, tmp_path):
    with pytest.raises(ValueError, match="dropout"):
        AutoModel.from_pretrained(save(tiny_classifier(family), tmp_path), embedding_dropout=7)


@pytest.mark.parametrize("batch_size", [1, 3])
def test_the_stock_pipeline_agrees_with_predict(family, batch_size, tmp_path):
    classifier = tiny_classifier(family)
    answers = pipeline("text-classification", str(save(classifier, tmp_path)))(
        TEXTS, batch_size=batch_size
    )
    expected = [
        {"label": max(p.scores, key=p.scores.get), "score": pytest.approx(p.score, abs=1e-6)}
        for p in classifier.predict(TEXTS)
    ]
    assert answers == expected


WITHOUT_PACKAGE = """
import json, sys
sys.modules["hf_rnn"] = None
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer, pipeline

texts, folders = json.loads(sys.argv[1]), sys.argv[2:]
for folder in folders:
    AutoModel.from_pretrained(folder, trust_remote_code=True)
assert "spacy" not in sys.modules
for folder in folders:
    for auto in (AutoModelForSequenceClassification, AutoTokenizer):
        auto.from_pretrained(folder, trust_remote_code=True).save_pretrained(folder + "-again")
    pipeline("explain", folder + "-again", trust_remote_code=True)
    run = pipeline("text-classification", folder + "-again", trust_remote_code=True)
    answers = run(texts, batch_size=2)
    print(json.dumps([answer["score"] for answer in answers]))
"""


def test_checkpoints_load_and_resave_where_the_package_is_missing(tmp_path):
    classifiers = [tiny_classifier(family) for family in FAMILIES]
    folders = [save(classifier, tmp_path / f"model{i}") for i, classifier in enumerate(classifiers)]
    lines = run_python(WITHOUT_PACKAGE, json.dumps(TEXTS), *folders, cwd=tmp_path).splitlines()
    for line, classifier in zip(lines, classifiers, strict=True):
        assert json.loads(line) == pytest.approx(
            [p.score for p in classifier.predict(TEXTS)], abs=1e-6
        )


def stock_trainer(classifier, folder, **arguments):
    rows = [{"text": row["text"], "label": int(row["label"] == "positive")} for row in reviews(32)]
    data = datasets.Dataset.from_list(rows).map(
        lambda batch: classifier.tokenizer(batch["text"]), batched=True
    )
    return Trainer(
        classifier.model,
        TrainingArguments(folder, use_cpu=True, save_strategy="no", report_to="none", **arguments),
        data_collator=DataCollatorWithPadding(classifier.tokenizer),
        train_dataset=data,
        eval_dataset=data,
    )


def test_a_stock_trainer_lowers_the_loss_and_predicts_logits_alone(family, tmp_path):
    trainer = stock_trainer(tiny_classifier(family), tmp_path, max_steps=30, learning_rate=0.03)
    before = trainer.evaluate()["eval_loss"]
    trainer.train()
    assert trainer.evaluate()["eval_loss"] < 0.8 * before
    assert trainer.predict(trainer.eval_dataset).predictions.shape == (32, 3)


def test_gradient_accumulation_does_not_multiply_the_loss(family, tmp_path):
    def first_loss(parts):
        arguments = {
            "gradient_accumulation_steps": parts,
            "per_device_train_batch_size": 32 // parts,
        }
        return (
            stock_trainer(tiny_classifier(family), tmp_path, max_steps=1, **arguments)
            .train()
            .training_loss
        )

    assert first_loss(4) == pytest.approx(first_loss(1), rel=0.05)
