"""All that Intake sees on one page."""

from pathlib import Path
from typing import Any

import numpy as np

from intake.contract import PageError
from intake.errors import IntakeError
from intake.labelling.boundary import rules_of
from intake.layout.cells import cells
from intake.layout.page import LAYOUT
from intake.layout.tags import tagged_text
from intake.reading.sheet import Source
from intake.reading.stage import ReadStage
from intake.settings import Settings


def inspect_page(file: Path, frame: int, settings: Settings) -> dict[str, Any]:
    if not file.exists():
        raise IntakeError(f"{file} does not exist.")
    with ReadStage(settings) as stage:
        source = stage.counted(Source.of(file, settings))
        if frame > source.frame_count and not source.error:
            raise IntakeError(f"{file} ends at page {source.frame_count}.")
        if isinstance(sheet := stage.sheet(source, frame), PageError):
            raise IntakeError(f"{file}: {sheet.message}")
    layout, encoding = LAYOUT.validate_json(sheet.words), stage.bundle.manifest.encoding
    cell_of = iter(
        cells([w.box for w in layout.words], layout.width, layout.height, encoding.theta)
    )
    page: dict[str, Any] = {
        "frame": frame,
        "frame_count": source.frame_count,
        "width": layout.width,
        "height": layout.height,
        **sheet.turn._asdict(),
        "blank": sheet.blank,
        "separator": sheet.separator,
        "barcodes": [barcode.model_dump() for barcode in sheet.barcodes],
        "class": None,
        "classes": {},
        "first_page": None,
        "fields": [field.model_dump() | {"page": frame} for field in sheet.fields],
        "text": layout.text,
        "tags": tagged_text(layout, encoding.grid, (frame - 1) * encoding.page_tags),
        "words": [
            {"text": word.text, "box": word.box, "confidence": word.confidence}
            | {"block": block_index, "line": line_index, "cell": next(cell_of)._asdict()}
            for block_index, block in enumerate(layout.blocks)
            for line_index, line in enumerate(block.lines)
            for word in line.words
        ],
    }
    if sheet.labels:
        rules, odds = rules_of(stage.bundle), np.exp(sheet.labels.class_scores)
        page["classes"] = {
            rules.classes[index]: round(odds[index] / odds.sum(), 3) for index in np.argsort(-odds)
        }
        page["class"] = next(iter(page["classes"]))
        page["first_page"] = round(rules.boundary(None, sheet.labels.summary, None), 3)
    return page


def as_table(page: dict[str, Any]) -> str:
    classes = ", ".join(
        f"{name} {chance:.0%}" for name, chance in list(page["classes"].items())[:3]
    )
    facts = {
        "page": f"{page['frame']} of {page['frame_count']}",
        "pixels": f"{page['width']} x {page['height']}",
        "turned": f"{page['rotation']}°, skew {page['skew']}°",
        "marked": ", ".join(mark for mark in ("blank", "separator") if page[mark]),
        "barcodes": ", ".join(code["value"] for code in page["barcodes"]),
        "class": classes,
        "first page": classes and f"{page['first_page']:.0%}, without its neighbours",
    }
    lines = [f"{name:<11} {fact}" for name, fact in facts.items() if fact]
    if page["fields"]:
        lines += [
            "",
            *(f"{f['confidence']:4.0%}  {f['label']}: {f['text']}" for f in page["fields"]),
        ]
    lines += ["", "block line  row column   left   top right bottom  confidence  word"]
    for word in page["words"]:
        cell, box = word["cell"], "".join(f"{edge:6}" for edge in word["box"])
        place = f"{word['block']:5}{word['line']:5}{cell['row']:5}{cell['column']:7}"
        lines.append(f"{place} {box} {word['confidence']:12.2f}  {word['text']}")
    return "\n".join(lines)
