"""Users' files, benchmarks, vocabularies and word vectors."""
