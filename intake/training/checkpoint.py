"""A labeller in PyTorch: its networks, their shapes and a tokenizer."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import onnx
import torch
from pydantic import BaseModel
from tokenizers import Tokenizer
from torch import nn

from intake.bundles import TOKENIZER
from intake.errors import IntakeError
from intake.labelling.bundle import BOUNDARY, ENCODER, Bundle, Card
from intake.training.backbones.starting import branch_of
from intake.training.networks.boundary import BoundaryHead
from intake.training.networks.encoder import PageEncoder
from intake.training.networks.memory import ENDS, Memory
from intake.training.networks.senses import Look, Meaning

UNUSED_IN_A_GRAPH = "num_batches_tracked"


class MemoryShape(BaseModel):
    pages: int
    classes: tuple[str | None, ...]


class Config(Card):
    """A part's class is None once a later training has given it up."""

    format_version: Literal[2] = 2
    look_network: str
    text_network: dict[str, Any]
    text_classes: tuple[str | None, ...]
    memories: tuple[MemoryShape, ...] = ()


@dataclass
class Checkpoint:
    config: Config
    tokenizer: Tokenizer
    encoder: PageEncoder
    head: BoundaryHead

    def __post_init__(self) -> None:
        self._build_memories()

    @classmethod
    def untrained(cls, config: Config, tokenizer: Tokenizer) -> Self:
        text = branch_of(config.text_network, len(config.text_classes) + ENDS)
        meaning = Meaning(config.text_network["vocab_size"])
        encoder = PageEncoder(text, Look(config.look_network), meaning)
        return cls(config, tokenizer, encoder.eval(), BoundaryHead().eval())

    @classmethod
    def of_bundle(cls, bundle: Bundle) -> Self:
        """A bundle's graphs hold the weights under their own names."""
        if bundle.manifest.format_version == 1:
            raise IntakeError(f"{bundle.folder} is a bundle of Intake 0.1.0 and can't be adapted.")
        if bundle.manifest.encoding.text_alone:
            raise IntakeError(f"{bundle.folder} is a text branch alone and can't be adapted.")
        tokenizer = Tokenizer.from_file(str(bundle.folder / TOKENIZER))
        checkpoint = cls.untrained(Config.model_validate(dict(bundle.manifest)), tokenizer)
        for network, name in (checkpoint.encoder, ENCODER), (checkpoint.head, BOUNDARY):
            weights = onnx.load(bundle.folder / name).graph.initializer
            state = {w.name: torch.tensor(onnx.numpy_helper.to_array(w)) for w in weights}
            missing = network.load_state_dict(state, strict=False).missing_keys
            if lost := [key for key in missing if not key.endswith(UNUSED_IN_A_GRAPH)]:
                raise IntakeError(f"{bundle.folder} can't be adapted: {name} lacks {lost[0]}.")
        return checkpoint

    def forget_classes(self) -> None:
        """It takes effect with the next memory."""
        self.config.text_classes = (None,) * len(self.config.text_classes)
        for shape in self.config.memories:
            shape.classes = (None,) * len(shape.classes)

    def add_memory(self, classes: tuple[str, ...], pages: int) -> Memory:
        """Until it is fitted, the new memory says nothing."""
        config = self.config
        config.classes = classes
        config.memories += (MemoryShape(pages=pages, classes=classes),)
        return self._build_memories()[-1]

    def _build_memories(self) -> list[Memory]:
        config, memories = self.config, self.encoder.memories
        new = [
            Memory(config.encoding.clue_buckets, shape.pages, len(shape.classes))
            for shape in config.memories[len(memories) :]
        ]
        memories.extend(new)
        parts = config.text_classes, *(shape.classes for shape in config.memories)
        self.encoder.name_classes(config.classes, parts)
        return new

    def networks(self) -> nn.Module:
        return nn.ModuleDict({"encoder": self.encoder, "head": self.head})
