"""Detects an image file that other files were appended to, as by `cat`."""

import io
import mmap
import re
from contextlib import suppress
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageSequence
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

from intake.pages.signatures import ANY_SIGNATURE, IMAGE_SIGNATURES, match_signature

SIGNATURE = re.compile(ANY_SIGNATURE, re.DOTALL)
JPEG_START_OF_SCAN, END_OF_IMAGE = 0xDA, b"\xff\xd9"  # JPEG 2000 has the same end marker.
TIFF_DATA_TAGS = (
    (Tag.StripOffsets, Tag.StripByteCounts),
    (Tag.TileOffsets, Tag.TileByteCounts),
    (Tag.JpegIFOffset, Tag.JpegIFByteCount),
)
MAX_THUMBNAIL_SIDE = 512
MIN_PREVIEW_CORRELATION = 0.97
COMPARISON_SIZE = 64, 64


def is_joined_image(stream: BinaryIO, data: mmap.mmap, image_format: str) -> bool:
    """Return whether a file other than a preview follows the pixel data. `data` maps `stream`."""
    try:
        offset = _find_data_end(stream, data, image_format)
    except Exception:  # The decoder reports a damaged image, with a more precise message.
        return False
    image_index = 0
    while match := SIGNATURE.search(data, offset):
        start = match.start()
        if not (next_format := match_signature(IMAGE_SIGNATURES, data[start : match.end()])):
            return True
        is_adjacent = not data[offset:start].strip(b"\0\xff\r\n\t ")
        offset = match.end()
        with suppress(Exception):  # Metadata can contain a signature that starts no image.
            first, appended = Image.open(stream, formats=[image_format]), io.BytesIO(data[start:])
            other = Image.open(appended, formats=[next_format])
            image_index += 1
            is_auxiliary = _is_auxiliary(first, other, image_index, is_adjacent)
            if not (is_auxiliary or _is_preview(first, other)):
                return True
            offset = start + max(1, _find_data_end(appended, appended.getvalue(), next_format))
    return False


def _find_data_end(stream: BinaryIO, data: mmap.mmap | bytes, image_format: str) -> int:
    """Return the offset at which the pixel data ends, or a lower bound of it."""
    match image_format:
        case "JPEG":
            return _find_end_of(data, END_OF_IMAGE, _find_jpeg_scan(data))
        case "JPEG2000":
            return _find_end_of(data, END_OF_IMAGE, _find_end_of(data, b"\xff\x90\x00\x0a"))
        case "PNG":
            return _find_end_of(data, b"IEND\xaeB`\x82")
        case "GIF":
            return _find_end_of(data, b"\x00;")
        case "WEBP":
            return 8 + int.from_bytes(data[4:8], "little")
        case "BMP":
            return max(14, int.from_bytes(data[2:6], "little"))
        case "AVIF":
            box_offset = _find_end_of(data, b"mdat") - 8
            return box_offset + int.from_bytes(data[box_offset : box_offset + 4])
        case "PPM":
            image = Image.open(stream, formats=[image_format])
            sample_count = image.width * image.height * len(image.getbands())
            return sample_count // 8 + 1 if image.mode == "1" else sample_count
        case _:
            frames = ImageSequence.Iterator(Image.open(stream, formats=[image_format]))
            return max(_find_tiff_frame_end(frame, data) for frame in frames)


def _find_end_of(data: mmap.mmap | bytes, marker: bytes, start: int = 0) -> int:
    offset = data.find(marker, start)
    return offset + len(marker) if offset >= 0 else len(data)


def _find_jpeg_scan(data: mmap.mmap | bytes) -> int:
    """Skip the header segments, which may contain thumbnails with their own end markers."""
    offset = 2
    while (offset := data.find(b"\xff", offset)) >= 0 and data[offset + 1] != JPEG_START_OF_SCAN:
        is_fill_byte = data[offset + 1] in (0x00, 0xFF)
        offset += 1 if is_fill_byte else 2 + int.from_bytes(data[offset + 2 : offset + 4])
    return offset


def _find_tiff_frame_end(frame: Image.Image, data: mmap.mmap | bytes) -> int:
    """Include tag values that embed a file, such as the OLE storage of Office Document Imaging."""
    tags = frame.tag_v2  # type: ignore[attr-defined]
    end = max(
        int(np.add(tags.get(offsets, 0), tags.get(byte_counts, 0)).max())
        for offsets, byte_counts in TIFF_DATA_TAGS
    )
    values = (
        value for value in tags.values() if isinstance(value, bytes) and SIGNATURE.search(value)
    )
    return max([end, *(_find_end_of(data, value) for value in values)])


def _is_auxiliary(
    first: Image.Image, other: Image.Image, image_index: int, is_adjacent: bool
) -> bool:
    """Recognise a camera's depth maps and gain maps: declared, or inside a vendor's trailer."""
    if first.format not in ("JPEG", "MPO"):
        return False
    declared_count = max(
        getattr(first, "n_frames", 2 if "mp" in first.info else 1),
        first.info.get("xmp", b"").count(b'Mime="image/'),
    )
    is_in_trailer = not is_adjacent and Tag.Make in first.getexif()
    is_same_capture = _get_capture_time(other) in (None, _get_capture_time(first))
    return image_index < declared_count or (is_in_trailer and is_same_capture)


def _get_capture_time(image: Image.Image) -> str | None:
    return image.getexif().get_ifd(IFD.Exif).get(Tag.DateTimeOriginal)


def _is_preview(first: Image.Image, other: Image.Image) -> bool:
    """A preview is a JPEG of at most half the pixels, too small for a page or the same picture."""
    if other.format != "JPEG" or first.format not in ("JPEG", "MPO", "TIFF"):
        return False
    if 2 * other.width * other.height > first.width * first.height:
        return False
    if max(other.size) <= MAX_THUMBNAIL_SIDE:
        return True
    levels = [
        np.asarray(image.convert("L").resize(COMPARISON_SIZE, Image.Resampling.BOX)).ravel()
        for image in (first, other)
    ]
    return bool(np.corrcoef(levels)[0, 1] > MIN_PREVIEW_CORRELATION)
