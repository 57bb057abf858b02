"""The regularized RNN classifier on NumPy and safetensors alone.

`hf-rnn export --format numpy` copies this folder, so it may import only the modules that
`hub/numpy_export.py` lists.
"""
