"""The byte patterns at the start of the file formats that can be, or can be in, a container."""

import re

PDF_SIGNATURE = rb"%PDF-\d\.\d"
HEIC_SIGNATURE = rb"\x00\x00\x00.ftyphei[cx]"  # Not decoded, but it may be appended to a file.
IMAGE_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff[\xc0-\xfe]",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "TIFF": rb"II[*+]\x00|MM\x00[*+]",
    "JPEG2000": rb"\x00\x00\x00\x0cjP  |\xff\x4f\xff\x51",
    "WEBP": rb"RIFF....WEBP",
    "AVIF": rb"\x00\x00\x00.ftypavi[fs]",
    "GIF": rb"GIF8[79]a",
    "BMP": rb"BM....\x00\x00\x00\x00..\x00\x00",
    "PPM": rb"P[1-6]\s+(?:#[^\n]*\n\s*)*\d+\s+\d+\s",
}
# Each key completes the sentence "The file is ...".
ARCHIVE_SIGNATURES = {
    "a ZIP archive or an Office document": rb"PK(?:\x03\x04.\x00|\x05\x06\x00{4}|\x07\x08PK)",
    "an Outlook message or an Office document": rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "an Outlook attachment container (TNEF)": rb"\x78\x9f\x3e\x22..\x01",
    "a 7z archive": rb"7z\xbc\xaf\x27\x1c",
    "a RAR archive": rb"Rar!\x1a\x07",
    "a CAB archive": rb"MSCF\x00{4}",
    "an ar archive": rb"!<arch>\n",
    "a cpio archive": rb"\A(?:07070[127][0-9A-Fa-f]{60}|\xc7\x71|\x71\xc7)",
    "a gzip archive": rb"\A\x1f\x8b\x08",
    "a bzip2 archive": rb"BZh[1-9]1AY&SY",
    "an xz archive": rb"\xfd7zXZ\x00",
    "a Zstandard archive": rb"\A\x28\xb5\x2f\xfd",
    "an LZ4 archive": rb"\A\x04\x22\x4d\x18",
}
ANY_SIGNATURE = b"|".join(
    [PDF_SIGNATURE, HEIC_SIGNATURE, *IMAGE_SIGNATURES.values(), *ARCHIVE_SIGNATURES.values()]
)


def match_signature(signatures: dict[str, bytes], head: bytes) -> str | None:
    """Return the key of the first pattern in `signatures` that `head` starts with."""
    matches = (name for name, pattern in signatures.items() if re.match(pattern, head, re.DOTALL))
    return next(matches, None)
