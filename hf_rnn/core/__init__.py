"""From a text to its prediction and its explanation, on NumPy and safetensors alone.

`hf-rnn export --format numpy` copies this folder whole, and a checkpoint carries the files of it
that the torch models need. So they import only each other, as `from .sibling import name`.
"""
