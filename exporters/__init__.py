"""Turns PyTorch checkpoints into ONNX bundles that are shown to agree with them."""
