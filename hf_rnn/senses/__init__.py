"""Word senses: the tagger, its scoring, its corpus and its training."""
