"""Runs ONNX networks: on the CPU in each worker, or on a GPU through one owner."""
