"""Benchmarks, vocabularies, word vectors, and what else `DATA` may name."""
