"""Rejects a file that holds other files, of which a decoder would silently read only one."""

import mmap
import re
import tarfile
from pathlib import Path
from typing import BinaryIO

from intake.pages.decoding import decoder_errors, read_head
from intake.pages.joined_images import is_joined_image
from intake.pages.joined_pdfs import is_joined_pdf
from intake.pages.scan import build_container_error
from intake.pages.signatures import ARCHIVE_SIGNATURES, IMAGE_SIGNATURES, match_signature

# An HTTP header before a PDF has none of these fields, unless its body is multipart.
EMAIL_HEADER = re.compile(
    rb"\AFrom \S|^(from|to|subject|received|return-path|delivered-to|message-id):"
    rb"|^content-type:\s*message/|^(dkim|arc)-\w+:",
    re.IGNORECASE | re.MULTILINE,
)
MULTIPART_BOUNDARY = re.compile(rb"^(--\S+)\r?\ncontent-", re.IGNORECASE | re.MULTILINE)


def reject_container(path: Path) -> None:
    """Raise UnreadableError if `path` is an archive, an e-mail message or concatenated files.

    This may read the whole file, so call it once for a file and not once for a page.
    """
    head = read_head(path)
    with (
        decoder_errors(),
        path.open("rb") as stream,
        mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        if container := _identify_container(head, stream, data):
            raise build_container_error(container)


def _identify_container(head: bytes, stream: BinaryIO, data: mmap.mmap) -> str | None:
    if _is_tar(head):  # It starts with a member's name, which may look like any signature.
        return "a tar archive"
    if archive := match_signature(ARCHIVE_SIGNATURES, head):
        return archive
    if image_format := match_signature(IMAGE_SIGNATURES, head):
        is_joined = is_joined_image(stream, data, image_format)
        return (
            f"a concatenation of an image ({image_format}) and other files" if is_joined else None
        )
    prefix = head.partition(b"%PDF-")[0]
    if EMAIL_HEADER.search(prefix):
        return "an e-mail message or a mailbox"
    if (boundary := MULTIPART_BOUNDARY.search(prefix)) and _has_second_part(data, boundary):
        return "a MIME multipart message"
    if len(prefix) < len(head) and is_joined_pdf(data, len(prefix)):
        return "a concatenation of a PDF and other files"
    return None


def _is_tar(head: bytes) -> bool:
    """Verify the first header's checksum, because the oldest tar format has no signature."""
    try:
        tarfile.TarInfo.frombuf(head[: tarfile.BLOCKSIZE], "utf-8", "replace")
    except tarfile.HeaderError:
        return False
    return True


def _has_second_part(data: mmap.mmap, boundary: re.Match[bytes]) -> bool:
    """A saved HTTP upload wraps one PDF in one part, and is read as that PDF."""
    delimiter = re.compile(re.escape(boundary[1]) + rb"\r?\n")
    return delimiter.search(data, boundary.end()) is not None
