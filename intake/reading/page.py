"""The work on one page. It runs in a worker process and touches neither the store nor a server."""

import re
from contextlib import closing
from pathlib import Path

from intake.assembly.events import Cue, Fingerprint
from intake.contract import Barcode
from intake.errors import IntakeError
from intake.fields.bundle import FieldBundle
from intake.fields.finder import FieldFinder
from intake.inference.sessions import NetworkLoader
from intake.labelling.bundle import Bundle
from intake.labelling.labeller import Labeller
from intake.layout.marks import plain_words, printed_numbering, simhash
from intake.layout.page import LAYOUT, Layout
from intake.ocr.languages import resolve_engine
from intake.ocr.reader import PageReader
from intake.pages.barcodes import read_barcodes
from intake.pages.containers import reject_container
from intake.pages.decoding import decoder_errors, open_file, to_grey
from intake.pages.scan import ScanFile
from intake.pages.separators import has_own_content
from intake.pages.thumbnails import make_thumbnail, small_copy
from intake.reading.sheet import Sheet, Source
from intake.settings import Limits, ReadSettings

FINGERPRINT_WORDS = 8
SURE_WORD = 0.97
TEST_PAGE = Path(__file__).with_name("test-page.png")
TEST_PAGE_TEXT = "Intake test page 4728"


class PageWorker:
    def __init__(
        self,
        settings: ReadSettings,
        bundle: Bundle | None,
        load: NetworkLoader,
        fields: FieldBundle | None = None,
    ) -> None:
        self._settings = settings
        self._reader = PageReader(settings, load)
        self._labeller = Labeller(bundle, load) if bundle else None
        on_gpu = settings.device == "cuda"
        self._finder = FieldFinder.open(fields, load, fixed_shapes=on_gpu) if fields else None
        self._open: tuple[Path, str, ScanFile] | None = None
        self._check_test_page()

    def _check_test_page(self) -> None:
        """A damaged installation must fail here, before any page is recorded as unreadable."""
        with closing(open_file(TEST_PAGE, Limits())) as file:
            text = self._read_frame(file, 1).text
        # Tesseract's data for another script need not read English.
        is_builtin = resolve_engine(self._settings.engine, self._settings.language) == "builtin"
        if is_builtin and text != TEST_PAGE_TEXT:
            raise IntakeError(
                f"The test page was read as {text!r}, expected {TEST_PAGE_TEXT!r}. "
                "Reinstall Intake, or try INTAKE_DEVICE=cpu."
            )

    def _file(self, source: Source) -> ScanFile:
        """The last file stays open, since its next page is likely to follow."""
        if self._open and self._open[:2] != (source.path, source.sha256):
            self._open[2].close()
            self._open = None
        if not self._open:
            self._open = source.path, source.sha256, open_file(source.path, self._settings)
        return self._open[2]

    def count(self, source: Source) -> int:
        reject_container(source.path)
        return len(self._file(source))

    def read(self, source: Source, frame: int) -> Sheet:
        return self._read_frame(self._file(source), frame)

    def _read_frame(self, file: ScanFile, frame: int) -> Sheet:
        settings = self._settings
        with decoder_errors():
            scan = file.scan(frame)
            grey = to_grey(scan)
        page = self._reader.read(grey)
        small = small_copy(page.image)
        layout, thumbnail = page.layout, make_thumbnail(small)
        outlines = read_barcodes(page.image, layout, small) if settings.barcodes else {}
        barcodes = tuple(outlines)
        blank = page.blank and not barcodes  # Long bars alone look like streaks.
        separator = _cue(barcodes, settings.separator_pattern)
        if separator and has_own_content(page.image, layout, outlines):
            separator = None
        is_content = not (blank or separator)
        image = None
        if settings.pdf:
            from intake.outputs.page_image import page_image

            with decoder_errors():
                image = page_image(scan, page.turn, file, frame)
        return Sheet(
            text=layout.text,
            blank=blank,
            separator=separator is not None,
            illegible=is_content and page.illegible,
            turn=page.turn,
            barcodes=barcodes,
            cue=separator or _cue(barcodes, settings.first_page_pattern),
            labels=self._labeller.label(layout, thumbnail, frame - 1)
            if is_content and self._labeller
            else None,
            numbering=printed_numbering(layout),
            fingerprint=_fingerprint(layout) if is_content else None,
            fields=self._finder.find(layout, page.image) if is_content and self._finder else (),
            words=LAYOUT.dump_json(layout),
            thumbnail=thumbnail,
            image=image,
        )


def _cue(barcodes: tuple[Barcode, ...], pattern: re.Pattern[str] | None) -> Cue | None:
    matches = [match for code in barcodes if pattern and (match := pattern.fullmatch(code.value))]
    said = {name: value for match in matches for name, value in match.groupdict().items() if value}
    return Cue(class_=said.get("class"), case=said.get("case")) if matches else None


def _fingerprint(layout: Layout) -> Fingerprint | None:
    if len(words := plain_words(layout.text)) < FINGERPRINT_WORDS:
        return None
    unsure = " ".join(word.text for word in layout.words if word.confidence < SURE_WORD)
    return Fingerprint(simhash=simhash(words), unsure_words=tuple(sorted({*plain_words(unsure)})))
