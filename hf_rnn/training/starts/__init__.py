"""The model and tokenizer that a run starts from: new ones, or a checkpoint's."""
