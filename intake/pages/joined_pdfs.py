"""Detects a PDF that other files were appended to, as by `cat`."""

import mmap
import re

from intake.pages.signatures import ANY_SIGNATURE

CHUNK_BYTES = 2**22  # A multiple of the memory page size, as madvise requires.
TRAILER_BYTES = 1024
HEADER = b"%PDF-"
TOKEN = re.compile(
    rb">>\s*(?P<stream>stream)[\r\n]|(?P<endstream>endstream)"
    # A PDF's header is followed by comments and an object, unlike a mention of it in a string.
    rb"|(?P<header>%PDF-\d\.\d)(?=[^\r\n]{0,99}+(?:\s|%[^\r\n]*+)*+\d+\s+\d+\s+obj)"
    # Padding or a wrapper's header may precede the next file. An object starts an update.
    rb"|%%EOF(?:(?!obj).)*?(?=" + ANY_SIGNATURE + rb")",
    re.DOTALL,
)
START_XREF = re.compile(rb"startxref\s+(\d+)\s+%%EOF[\s\x00]*\Z")
XREF_SECTION = re.compile(rb"\s*(xref\s|\d+\s+\d+\s+obj\s*<<.{0,999}?/XRef\b)", re.DOTALL)


def is_joined_pdf(data: mmap.mmap, header_offset: int) -> bool:
    """Return whether another file starts after the PDF whose header is at `header_offset`."""
    body_offset = header_offset + len(HEADER)
    start_xref = START_XREF.search(data[-TRAILER_BYTES:])
    if start_xref and not _contains_header(data, body_offset):
        return False
    offsets = _find_top_level_files(data, header_offset)
    if offsets and start_xref:
        # An incremental update may repeat the header, but its offsets count from the first one.
        xref_offset = header_offset + int(start_xref[1])
        return not (xref_offset > offsets[-1] and XREF_SECTION.match(data, xref_offset))
    return bool(offsets)


def _contains_header(data: mmap.mmap, offset: int) -> bool:
    """Search chunk by chunk and release each, so that memory use is independent of file size."""
    for start in range(0, len(data), CHUNK_BYTES):
        if data.find(HEADER, max(start, offset), start + CHUNK_BYTES + len(HEADER)) >= 0:
            return True
        data.madvise(mmap.MADV_DONTNEED, start, CHUNK_BYTES)
    return False


def _find_top_level_files(data: mmap.mmap, header_offset: int) -> list[int]:
    """Return the offsets of the later files, except for attachments, which are inside a stream.

    A stream that never ends encloses nothing: its PDF was truncated before the next file.
    """
    file_offsets: list[int] = []
    stream_offsets: list[int] = []
    for token in TOKEN.finditer(data, data.find(b"obj", header_offset)):
        if token["stream"]:
            stream_offsets.append(token.start())
        elif not token["endstream"]:
            file_offsets.append(token.start())
        elif stream_offsets:
            stream_offset = stream_offsets.pop()
            while file_offsets and file_offsets[-1] > stream_offset:
                file_offsets.pop()
    return file_offsets
