"""The torch models, which a checkpoint carries.

`save_pretrained` copies these files next to the weights. So they import only torch, transformers,
NumPy, each other as `from .sibling import name`, and the core as `from hf_rnn.core.file import`.
"""
