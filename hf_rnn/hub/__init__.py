"""Sharing a model: its card, the Hub, and ONNX."""
