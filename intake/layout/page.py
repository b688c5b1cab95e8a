"""A page's words as a tree: blocks in reading order, their lines, their words."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pydantic import TypeAdapter

from intake.geometry import Box, enclosing


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    box: Box
    confidence: float


@dataclass(frozen=True)
class Line:
    words: tuple[Word, ...]
    centred: bool = False

    @cached_property
    def box(self) -> Box:
        return enclosing(word.box for word in self.words)

    @cached_property
    def text(self) -> str:
        return " ".join([word.text for word in self.words])


@dataclass(frozen=True, slots=True)
class Block:
    lines: tuple[Line, ...]
    column: int = 0

    @property
    def box(self) -> Box:
        return enclosing(line.box for line in self.lines)


@dataclass(frozen=True, slots=True)
class Layout:
    width: int
    height: int
    blocks: tuple[Block, ...] = ()
    format_version: Literal[1] = 1

    @property
    def lines(self) -> list[Line]:
        return [line for block in self.blocks for line in block.lines]

    @property
    def words(self) -> list[Word]:
        return [word for line in self.lines for word in line.words]

    @property
    def text(self) -> str:
        return "\n\n".join("\n".join(line.text for line in block.lines) for block in self.blocks)


LAYOUT = TypeAdapter(Layout)
