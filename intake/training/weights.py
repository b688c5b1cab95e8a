"""Files of weights: safetensors, or a PyTorch state dict that is loaded weights-only."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor

from intake.errors import IntakeError
from intake.training.pretrained import loading

SUFFIXES = (".safetensors", ".pt", ".pth", ".bin", ".ckpt")
WRAPPERS = ("state_dict", "model_state_dict", "model")


def weights_in(folder: Path) -> Path:
    for suffix in SUFFIXES:
        found = [f for f in sorted(folder.glob(f"*{suffix}")) if f.name != "training_args.bin"]
        if len(found) > 1:
            raise IntakeError(f"{folder} holds several files of weights. Name one of them.")
        if found:
            return found[0]
    raise IntakeError(f"{folder} holds no weights: no {', '.join(SUFFIXES)} file.")


def read_weights(file: Path) -> dict[str, Tensor]:
    if file.suffix not in SUFFIXES:
        raise IntakeError(f"{file} is not a file of weights: those end in {', '.join(SUFFIXES)}.")
    with loading(file):
        if file.suffix == ".safetensors":
            return load_file(file)
        state = torch.load(file, map_location="cpu", weights_only=True)
    if isinstance(state, dict):
        state = next((state[key] for key in WRAPPERS if isinstance(state.get(key), dict)), state)
    if not isinstance(state, dict) or not all(isinstance(v, Tensor) for v in state.values()):
        raise IntakeError(f"{file} is not a state dict, which maps names to tensors.")
    return {str(name).removeprefix("module."): tensor for name, tensor in state.items()}
