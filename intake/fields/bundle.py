"""A field bundle: an entity tagger, its tokenizer, and how a page is put to it."""

from typing import Literal

from pydantic import BaseModel, Field, PositiveInt

from intake.bundles import TOKENIZER, BundleOf, Checksums
from intake.layout.cells import THETA

TAGGER = "tagger.onnx"
OUTSIDE = "O"

type Order = Literal["reading", "row", "column"]


class FieldEncoding(BaseModel):
    """Each switch is off by default. `end_edge` is every edge of the last token's box."""

    tokens: int = Field(512, ge=16)
    theta: float = THETA
    snap: bool = False
    order: Order = "reading"
    multi_scale: bool = False
    group_boxes: bool = False
    image_size: PositiveInt | None = None
    start_id: int = 0
    end_id: int = 0
    end_edge: int = Field(0, ge=0, le=1000)
    unknown_id: int = 0


class FieldCard(BaseModel):
    """What a trained tagger is. A checkpoint and its bundle both carry it."""

    kind: Literal["fields"] = "fields"
    format_version: Literal[1] = 1
    tags: tuple[str, ...]
    encoding: FieldEncoding
    cell_embeddings: bool = False
    backbone: str = ""
    training_data: dict[str, int] = {}
    scores: dict[str, dict[str, float]] = {}


class FieldManifest(Checksums, FieldCard):
    pass


class FieldBundle(BundleOf[FieldManifest]):
    noun, files, manifest_type = "field bundle", (TOKENIZER, TAGGER), FieldManifest
