"""Running a model over many texts: in files, in folders of shards, and on an engine."""
