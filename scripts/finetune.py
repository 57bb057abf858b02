"""Fine-tune a classifier with the stock Trainer. Copy this file and make it yours.

    accelerate launch scripts/finetune.py --model sentiment --data reviews.csv --output_dir tuned

The CSV file needs `text` and `label` columns. Every `TrainingArguments` option works, such as
`--bf16` and `--gradient_accumulation_steps 4`. The vocabulary stays as it is; to add words, use
`accelerate launch -m hf_rnn train DATA --from MODEL`.
"""

from dataclasses import dataclass
from typing import Any

import pandas
from datasets import Dataset
from transformers import (
    AutoModelForSequenceClassification,
    DataCollatorWithPadding,
    HfArgumentParser,
    Trainer,
    TrainingArguments,
    set_seed,
)

import hf_rnn


@dataclass
class Job:
    data: str
    model: str = "sentiment"


def accuracy(prediction: Any) -> dict[str, float]:
    right = prediction.predictions.argmax(-1) == prediction.label_ids
    return {"accuracy": right.mean(), "examples": len(right)}


def with_new_labels(model: Any, names: list[str]) -> Any:
    """The same network, without all that belonged to its old labels."""
    settings = model.config.to_dict() | {"thresholds": None, "value_spread": None}
    settings |= {"mean_count": 0, "has_familiarity": False, "embedding_step": None}
    settings |= {"vote_rows": 0, "linear_labels": 0} if "vote_rows" in settings else {}
    settings["id2label"] = dict(enumerate(names))
    settings["label2id"] = {name: index for index, name in enumerate(names)}
    settings["problem_type"] = "single_label_classification"
    new = AutoModelForSequenceClassification.from_config(type(model.config).from_dict(settings))
    new.base_model.load_state_dict(model.base_model.state_dict())
    return new


def main() -> Trainer:
    parser = HfArgumentParser([Job, TrainingArguments], description=__doc__)
    parser.set_defaults(
        learning_rate=1e-3,
        per_device_train_batch_size=32,
        train_sampling_strategy="group_by_length",
    )
    job, arguments = parser.parse_args_into_dataclasses()
    set_seed(arguments.seed)

    table = pandas.read_csv(job.data, dtype=str, keep_default_na=False)  # "NA" and "007" stay text.
    start = hf_rnn.load(job.model)
    model, tokenizer = start.model, start.tokenizer
    if set(table["label"]) != set(model.config.label2id):
        model = with_new_labels(model, sorted(set(table["label"])))
    labels = model.config.label2id

    encoded = tokenizer(list(table["text"]), truncation=True)
    rows = Dataset.from_dict({**encoded, "label": [labels[label] for label in table["label"]]})
    splits = rows.train_test_split(test_size=0.1, seed=arguments.seed)
    trainer = Trainer(
        model,
        arguments,
        data_collator=DataCollatorWithPadding(tokenizer),
        train_dataset=splits["train"],
        eval_dataset=splits["test"],
        processing_class=tokenizer,
        compute_metrics=accuracy,
    )
    trainer.train(resume_from_checkpoint=arguments.resume_from_checkpoint)
    trainer.save_metrics("eval", trainer.evaluate(), combined=False)
    trainer.save_model()
    # A worker that exits straight after a gather can abort, and the launcher then stops the save.
    trainer.accelerator.wait_for_everyone()
    return trainer


if __name__ == "__main__":
    main()
