"""The dataclasses that users get back. Their fields are the keys of `--json`."""
