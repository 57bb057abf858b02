"""The default model's forward pass as a small C library, and what builds, loads and feeds it."""
