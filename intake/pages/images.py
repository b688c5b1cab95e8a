"""Image files, decoded by Pillow."""

import itertools
import re
import warnings
from functools import partial
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps, PngImagePlugin
from PIL.ExifTags import Base as Tag
from PIL.JpegImagePlugin import JpegImageFile
from PIL.TiffImagePlugin import TiffImageFile

from intake.pages.holes import check_jpeg, check_png
from intake.pages.pixels import on_white_paper
from intake.pages.scan import (
    MOST_STRETCH,
    Original,
    Scan,
    at_letter_area,
    check_aspect_ratio,
    check_pixels,
    paper_inches,
    reduction,
)
from intake.pages.tiff_strips import checked_original

# A fixed list, because some of Pillow's other formats start outside programs.
FORMATS = ("TIFF", "JPEG", "PNG", "WEBP", "JPEG2000", "BMP", "GIF", "PPM", "AVIF")
LOSSY_FORMATS = ("JPEG", "MPO", "WEBP", "JPEG2000", "AVIF")
THUMBNAIL_OR_MASK = 0b101
REDUCED_IMAGE = 2
LOWEST_REAL_DPI = 73  # 72 is what software writes when it doesn't know.
UNITS_PER_INCH = {1: 0, 3: 2.54}  # TIFF's "no unit" and centimetres.
BREAKS_OFF = re.compile("Corrupt EXIF|Truncated|Tag data larger than file")
LOST = "it breaks off here, and any later pages are lost"

Image.MAX_IMAGE_PIXELS = None  # Each frame is checked against our own limit.
PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY  # Editors leave long histories.


class ImageFile:
    def __init__(self, path: Path, max_pages: int, max_pixels: int) -> None:
        self._path = path
        self._max_pixels = max_pixels
        # Given a name, Pillow maps the file and then misreads raw TIFFs with an orientation tag.
        self._stream = path.open("rb")
        try:
            self._pages = self._list_pages(max_pages + 1)
        except BaseException:
            self._stream.close()
            raise
        self._image: Image.Image | None = None

    def __len__(self) -> int:
        return len(self._pages)

    def close(self) -> None:
        self._stream.close()

    def _list_pages(self, most: int) -> list[int | str]:
        """For each page, the index of its frame or else what is wrong with it."""
        pages: list[int | str] = []
        with warnings.catch_warnings(record=True, action="always") as warned:
            image = Image.open(self._stream, formats=FORMATS)
            if image.format == "MPO":  # A camera's further pictures are previews and depth maps.
                return [0]
            # After an error, Pillow 13's public seek goes back, which hides the bad frame's tags.
            seek = image._seek if isinstance(image, TiffImageFile) else image.seek
            for index in itertools.count():
                try:
                    if index:
                        seek(index)
                    page: int | str = index
                except EOFError:
                    break
                except Exception as error:
                    page = str(error)
                is_tiff = isinstance(image, TiffImageFile)
                _load_offset_tags(image)
                # Pillow only warns of a directory that is cut off, and then ends the file there.
                if is_tiff and any(BREAKS_OFF.match(str(warning.message)) for warning in warned):
                    return [*pages, LOST] if index else [0, LOST]
                if page != index and not (is_tiff and image.tell() == index):
                    return [*pages, LOST]
                if _is_page(image):
                    pages.append(page)
                if len(pages) == most:
                    break
                warned.clear()
        return pages or [0]

    def _frame(self, frame: int) -> Image.Image:
        if isinstance(index := self._pages[frame - 1], str):
            raise OSError(index)
        # Loading a frame uses up its orientation tag, so none is loaded twice.
        if self._image is None or self._image.tell() == index:
            self._image = Image.open(self._stream, formats=FORMATS)
        self._image.seek(index)
        if isinstance(self._image, TiffImageFile):
            # If libtiff gave up on the frame, the last page's pixels would pass for this one's.
            self._image.im = None  # type: ignore[assignment]
        return self._image

    def scan(self, frame: int, draft: bool = True) -> Scan:
        image = self._frame(frame)
        check_pixels(*image.size, self._max_pixels)
        check_aspect_ratio(*image.size)
        across, down = _resolution(image)
        orientation = image.getexif().get(Tag.Orientation, 1)
        sideways = orientation in (5, 6, 7, 8)
        # Pillow gives a TIFF's size as it is shown, and that of other files as it is stored.
        size = image.size[::-1] if sideways and image.format != "TIFF" else image.size
        inches = _inches(size, down, across) if sideways else _inches(size, across, down)
        original = self._original(image, orientation)
        in_full = None
        if draft and original and isinstance(image, JpegImageFile):
            factor = min(reduction(*image.size), *image.size)
            image.draft("L", (image.width // factor, image.height // factor))
            in_full = partial(self._in_full, frame)
        ImageOps.exif_transpose(image, in_place=True)
        shown = on_white_paper(image)
        lossy = image.format in LOSSY_FORMATS or "jpeg" in str(image.info.get("compression"))
        return Scan(shown, inches, lossy, original, in_full)

    def _in_full(self, frame: int) -> Image.Image:
        return self.scan(frame, draft=False).image

    def _original(self, image: Image.Image, orientation: int) -> Original | None:
        if isinstance(image, TiffImageFile):
            return checked_original(image, self._stream, orientation)
        if len(self) > 1 or not (image.format in ("JPEG", "MPO", "PNG") or _is_jp2(image)):
            return None
        data = self._path.read_bytes()
        if isinstance(image, JpegImageFile):
            check_jpeg(data)
        elif image.format == "PNG":
            check_png(data)
        plain = image.mode in ("1", "L", "RGB", "P") and not image.has_transparency_data
        return Original("file", data, image.size, orientation) if plain else None


def _load_offset_tags(image: Image.Image) -> None:
    """Read where a TIFF frame's pixels are. Pillow 13 warns of a truncated tag only on access."""
    if isinstance(image, TiffImageFile):
        for tag in (Tag.StripOffsets, Tag.StripByteCounts, Tag.TileOffsets, Tag.TileByteCounts):
            image.tag_v2.get(tag)


def _is_jp2(image: Image.Image) -> bool:
    return getattr(image, "codec", None) == "jp2"


def _is_page(image: Image.Image) -> bool:
    return not isinstance(image, TiffImageFile) or not (
        image.tag_v2.get(Tag.NewSubfileType, 0) & THUMBNAIL_OR_MASK
        or image.tag_v2.get(Tag.SubfileType) == REDUCED_IMAGE
    )


def _resolution(image: Image.Image) -> tuple[float, float]:
    """Dots an inch across and down. Where only their ratio is known, `across` is 1."""
    tags, info = image.getexif(), image.info
    # Pillow keeps a TIFF frame's dpi for the next frame, and reads one direction only from Exif.
    tagged = image.format == "TIFF" or (Tag.XResolution in tags and not info.get("jfif_unit"))
    pair: Any
    if tagged:
        pair = tags.get(Tag.XResolution), tags.get(Tag.YResolution)
        unit = UNITS_PER_INCH.get(tags.get(Tag.ResolutionUnit, 2), 1)
    elif info.get("jfif_unit") == 0 or "aspect" in info:
        pair, unit = info.get("aspect") or info["jfif_density"], 0
    else:
        pair, unit = info.get("dpi", (0, 0)), 1
    try:
        across, down = map(float, pair)
        return (across * unit, down * unit) if unit else (1, down / across)
    except TypeError, ValueError, ZeroDivisionError:
        return 0, 0


def _inches(size: tuple[int, int], across: float, down: float) -> tuple[float, float]:
    if not (across > 0 and down > 0 and 1 / MOST_STRETCH < across / down < MOST_STRETCH):
        return at_letter_area(*size)
    width, height = size[0] / across, size[1] / down
    if min(across, down) < LOWEST_REAL_DPI <= max(across, down) and not 0.5 < width / height < 2:
        return at_letter_area(*size)  # Only one direction was filled in.
    if max(across, down) < LOWEST_REAL_DPI:
        return at_letter_area(width, height)
    return paper_inches(width, height)
