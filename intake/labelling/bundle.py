"""A labeller's bundle: its files, and what its manifest says."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from intake.bundles import TOKENIZER, BundleOf, Checksums
from intake.labelling.tokens import TokenSettings

ENCODER, BOUNDARY = "encoder.onnx", "boundary.onnx"
FILES = (TOKENIZER, ENCODER, BOUNDARY)


class EncodingSettings(TokenSettings):
    """`terms` is false in bundles of format 1, which compare pages by sketches."""

    clues: int = 3072
    clue_buckets: int = 2**17
    terms: bool = False
    text_alone: bool = False


class Card(BaseModel):
    """What a trained model is. A checkpoint and its bundle both carry it.

    Without `splits` it only classifies, and each file is taken for a document.
    """

    format_version: Literal[1, 2] = 2
    classes: tuple[str, ...]
    encoding: EncodingSettings = EncodingSettings()
    splits: bool = True
    least_split_confidence: float = 0.8
    least_class_confidence: float = 0.6
    training_data: dict[str, int] = {}
    scores: dict[str, dict[str, float]] = {}


class Manifest(Checksums, Card):
    """It keeps the checkpoint's other fields as well, so that the bundle can be adapted."""

    model_config = ConfigDict(extra="allow")


class Bundle(BundleOf[Manifest]):
    noun, files, manifest_type = "bundle", FILES, Manifest
