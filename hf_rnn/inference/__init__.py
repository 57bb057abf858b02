"""Running models: text in, results out."""
