"""Checks whether PDF/A-2 allows the encoding of an image stream (ISO 19005-2, 6.1.7 and 6.2.8)."""

from collections.abc import Iterator

import pikepdf

ALLOWED_FILTERS = {
    "/ASCIIHexDecode",
    "/ASCII85Decode",
    "/FlateDecode",
    "/RunLengthDecode",
    "/CCITTFaxDecode",
    "/JBIG2Decode",
    "/DCTDecode",
    "/JPXDecode",
}
ALLOWED_BIT_DEPTHS = (1, 2, 4, 8, 16)
JP2_SIGNATURE = b"\0\0\0\x0cjP  \r\n\x87\n"
MAX_JP2_BIT_DEPTH = 38
ENUMERATED_METHOD, ICC_METHOD = 1, 2
JP2_COLOUR_SPACES = (16, 17, 18)  # sRGB, greyscale and sYCC.


def has_archival_encoding(image: pikepdf.Object) -> bool:
    """Check the bit depth of `image`, its JPEG 2000 header, and the filters of all its streams."""
    bit_depths = (1,) if image.get("/ImageMask") else ALLOWED_BIT_DEPTHS
    if image.get("/BitsPerComponent", 1) not in bit_depths or not _has_allowed_filters(image):
        return False
    filters = _list_filters(image)
    return "/JPXDecode" not in filters or (
        len(filters) == 1 and _is_archival_jp2(image.read_raw_bytes())
    )


def _list_filters(stream: pikepdf.Object) -> list[str]:
    return [str(name) for name in stream.get("/Filter", pikepdf.Array()).wrap_in_array().as_list()]


def _has_allowed_filters(value: object) -> bool:
    """Recurse into `value`, because palettes and JBIG2 symbol dictionaries are streams too."""
    if isinstance(value, pikepdf.Stream) and not ALLOWED_FILTERS.issuperset(_list_filters(value)):
        return False
    if isinstance(value, pikepdf.Stream | pikepdf.Dictionary):
        return all(_has_allowed_filters(entry) for _, entry in value.items())
    return not isinstance(value, pikepdf.Array) or all(map(_has_allowed_filters, value.as_list()))


def _is_archival_jp2(data: bytes) -> bool:
    """Accept a JP2 file of 1 or 3 channels of equal depth, but no raw codestream."""
    if not data.startswith(JP2_SIGNATURE):
        return False
    header = next((body for kind, body in _parse_boxes(data) if kind == b"jp2h"), b"")
    boxes = list(_parse_boxes(header))
    if not boxes or boxes[0][0] != b"ihdr" or any(kind == b"bpcc" for kind, _ in boxes):
        return False
    channel_count, bit_depth = int.from_bytes(boxes[0][1][8:10]), (boxes[0][1][10] & 0x7F) + 1
    colours = [body for kind, body in boxes if kind == b"colr"]
    if channel_count not in (1, 3) or bit_depth > MAX_JP2_BIT_DEPTH or len(colours) != 1:
        return False
    method, colour_space = colours[0][0], int.from_bytes(colours[0][3:7])
    return method == ICC_METHOD or (
        method == ENUMERATED_METHOD and colour_space in JP2_COLOUR_SPACES
    )


def _parse_boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Yield each box's type and body, up to the first box without a 32-bit length."""
    offset = 0
    while (length := int.from_bytes(data[offset : offset + 4])) >= 8:
        yield data[offset + 4 : offset + 8], data[offset + 8 : offset + length]
        offset += length
