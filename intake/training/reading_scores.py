"""Scores an OCR engine on scans whose text is known."""

from collections.abc import Callable, Sequence
from pathlib import Path

from intake.contract import PageError
from intake.errors import IntakeError
from intake.layout.page import LAYOUT
from intake.ordered import in_order
from intake.pages.folders import as_text, list_batch
from intake.reading.sheet import Sheet, Source
from intake.reading.stage import ReadStage
from intake.settings import Settings
from intake.training.reading_measures import Tally
from intake.training.reading_truth import Truth, find_truth

NOT_SCANS = ".txt", ".json", ".csv", ".md"


def known_scans(path: Path) -> list[tuple[Path, list[Truth]]]:
    scans = [file for file in list_batch(path).files if file.suffix.lower() not in NOT_SCANS]
    if not scans:
        raise IntakeError(f"{as_text(str(path))} holds no scans.")
    known = []
    for scan in scans:
        if (truth := find_truth(scan)) is None:
            raise IntakeError(
                f"Nothing says what {as_text(str(scan))} should read as. Put its text in "
                f"{as_text(scan.stem)}.txt beside it, or give a PDF with a text layer."
            )
        known.append((scan, truth))
    return known


def score_reading(
    paths: Sequence[Path], settings: Settings, advance: Callable[..., None]
) -> dict[str, dict[str, float]]:
    """The scores of each file or folder. `advance` is told of the files read."""
    files = [(as_text(str(path)), *scan) for path in paths for scan in known_scans(path)]
    tallies = {name: Tally() for name, _, _ in files}
    advance(total=len(files))

    def sheets_of(file: tuple[str, Path, list[Truth]]) -> list[Sheet]:
        _, scan, truth = file
        source, sheets = stage.counted(Source.of(scan, settings)), []
        if source.frame_count != len(truth) and not source.error:
            raise IntakeError(
                f"{scan} has {source.frame_count} pages, but its text has {len(truth)}. "
                "Part the pages of the text with form feeds."
            )
        for frame in range(1, source.frame_count + 1):
            if isinstance(sheet := stage.sheet(source, frame), PageError):
                raise IntakeError(f"{scan}, page {frame}: {sheet.message}")
            sheets.append(sheet)
        return sheets

    plain = settings.model_copy(update={"pdf": False, "barcodes": False})
    with ReadStage(plain, labels=False) as stage:
        read = in_order(sheets_of, files, stage.workers.count + 1)
        for (name, _, truths), sheets in zip(files, read, strict=True):
            for truth, sheet in zip(truths, sheets, strict=True):
                layout = LAYOUT.validate_json(sheet.words)
                tallies[name].add(truth, layout, sheet.turn, sheet.illegible)
            advance(1)
    return {name: tally.scores() for name, tally in tallies.items()}
