"""Learning from a transformer: the teacher, its fine-tuning, and the texts made for it."""
