"""Faster copies of a trained pipeline: on ONNX Runtime, or distilled into a CNN."""
