"""Running a model over data, and feeding the metrics."""
