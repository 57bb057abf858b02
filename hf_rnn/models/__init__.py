"""Everything that a checkpoint carries.

`save_pretrained` copies these files next to the weights, so they import only torch,
transformers, NumPy and each other, always as `from .sibling import name`.
"""
