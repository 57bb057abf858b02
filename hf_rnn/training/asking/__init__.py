"""Getting labels from a teacher whose every answer costs money or time, such as an LLM."""
