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
    labels = {label: index for index, label in enumerate(sorted(set(table["label"])))}
    start = hf_rnn.load(job.model)
    model, tokenizer = start.model, start.tokenizer
    if model.config.label2id != labels:  # Other labels need a new output layer.
        model = AutoModelForSequenceClassification.from_pretrained(
            model.name_or_path,
            id2label=dict(enumerate(labels)),
            label2id=labels,
            ignore_mismatched_sizes=True,
        )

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
