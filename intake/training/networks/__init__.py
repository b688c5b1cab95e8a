"""The labeller's networks, in PyTorch."""
