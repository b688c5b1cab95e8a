"""A container is rejected by name, and a single document that resembles one is not."""

import gzip
import io
import re
import tarfile
import zipfile
from contextlib import closing
from email.message import EmailMessage
from itertools import product

import pikepdf
import pytest
from PIL import Image, ImageOps, TiffTags
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from intake.errors import UnreadableError
from intake.pages.containers import reject_container
from intake.pages.decoding import open_file
from intake.settings import Limits
from tests.reading.formats import jpeg_object, pdf_of
from tests.reading.printing import printed, read_files, saved

PAGE = printed(dpi=100)
OTHER_PAGE = ImageOps.flip(PAGE)
OLE_HEADER = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".ljust(512, b"\0")
IMAGE_FORMATS = ("JPEG", "PNG", "TIFF", "JPEG2000", "WEBP", "AVIF", "GIF", "BMP", "PPM")


def create_pdf(page_count=1, **save_options):
    return pdf_of(lambda pdf: [jpeg_object(pdf, PAGE)], pages=page_count, save=save_options)


PDF, LINEARIZED_PDF, JPEG = create_pdf(), create_pdf(linearize=True), saved(PAGE, "JPEG")


def create_zip(compression):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        archive.writestr("1.pdf", PDF)
        archive.writestr("2.pdf", PDF)
    return buffer.getvalue()


def create_tar(member_name):
    buffer, member = io.BytesIO(), tarfile.TarInfo(member_name)
    member.size = len(PDF)
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        archive.addfile(member, io.BytesIO(PDF))
    return buffer.getvalue()


def create_email():
    message = EmailMessage()
    message["From"] = "sender@example.org"
    message.add_attachment(PDF, "application", "pdf")
    return message.as_bytes()


def create_multipart(*parts):
    header = b"--boundary\r\nContent-Disposition: form-data; name=file\r\n\r\n"
    return b"".join(header + part + b"\r\n" for part in parts) + b"--boundary--\r\n"


def attach_file(attachment, is_portfolio=False, **save_options):
    buffer = io.BytesIO()
    with pikepdf.open(io.BytesIO(PDF)) as pdf:
        pdf.attachments["attachment"] = attachment
        if is_portfolio:
            pdf.Root.Collection = pikepdf.Dictionary()
        pdf.save(buffer, compress_streams=False, **save_options)
    return buffer.getvalue()


def append_update(pdf, header=b""):
    """Append an incremental update that adds one object."""
    root, previous_xref = re.search(rb"/Root \d+ 0 R", pdf)[0], int(pdf.split()[-2])
    pdf += header
    body = b"99 0 obj\n(%PDF-1.4 in a string)\nendobj\n"
    xref = b"xref\n99 1\n%010d 00000 n \n" % len(pdf)
    trailer = b"trailer\n<< /Size 100 %s /Prev %d >>\n" % (root, previous_xref)
    return pdf + body + xref + trailer + b"startxref\n%d\n%%%%EOF\n" % len(pdf + body)


def create_photo(page=PAGE, capture_time="2027:01:04 09:15:00"):
    exif = Image.Exif()
    exif[Tag.Make] = "Camera"
    exif[IFD.Exif] = {Tag.DateTimeOriginal: capture_time}
    return saved(page, "JPEG", exif=exif)


def create_tiff_with_ole_tag(page=PAGE):
    """Office Document Imaging keeps its properties in tag 37680, after the pixel data."""
    tags = ImageFileDirectory_v2()
    tags[37680], tags.tagtype[37680] = OLE_HEADER, TiffTags.UNDEFINED
    return saved(page.convert("1"), "TIFF", compression="group4", tiffinfo=tags)


def create_mpo():
    return saved(PAGE, "MPO", save_all=True, append_images=[OTHER_PAGE])


def embed_thumbnail():
    segment = b"JFXX\0\x10" + saved(PAGE.reduce(8), "JPEG")
    return JPEG[:2] + b"\xff\xe0" + (len(segment) + 2).to_bytes(2) + segment + JPEG[2:]


CONTAINERS = {
    "stored-zip": (create_zip(zipfile.ZIP_STORED), "ZIP"),
    "deflated-zip": (create_zip(zipfile.ZIP_DEFLATED), "ZIP"),
    "tar": (create_tar("1.pdf"), "tar"),
    "tar-with-bmp-prefix": (create_tar("BMW.pdf"), "tar"),
    "stored-gzip": (gzip.compress(PDF, 0), "gzip"),
    "msg": (OLE_HEADER + PDF, "Outlook"),
    "encoded-email": (create_email(), "e-mail"),
    "raw-email": (b"Subject: Invoice\r\n\r\nSee below.\r\n" + PDF, "e-mail"),
    "mbox": (b"From sender@example.org Mon Jan  4 09:00:00 2027\n\n" + PDF, "mailbox"),
    "multipart": (create_multipart(PDF, JPEG), "multipart"),
    "portfolio": (attach_file(PDF, is_portfolio=True), "portfolio"),
    "equal-length-pdfs": (PDF + PDF, "concatenation"),
    "longer-second-pdf": (PDF + b"junk" + create_pdf(3), "concatenation"),
    "linearized-pdfs": (LINEARIZED_PDF + LINEARIZED_PDF, "concatenation"),
    "truncated-first-pdf": (PDF[:5000] + PDF, "concatenation"),
    "truncated-second-pdf": (PDF + PDF[:5000], "concatenation"),
    "pdfs-with-attachments": (attach_file(PDF) + attach_file(PDF), "concatenation"),
    "pdf-and-jpeg": (PDF + JPEG, "concatenation"),
    "pdf-and-zip": (PDF + create_zip(zipfile.ZIP_DEFLATED), "concatenation"),
    "jpeg-and-pdf": (JPEG + PDF, "concatenation"),
    "jpeg-and-smaller-page": (JPEG + saved(OTHER_PAGE.reduce(2), "JPEG"), "concatenation"),
    "png-and-small-png": (saved(PAGE) + saved(PAGE.reduce(4)), "concatenation"),
    "photos": (create_photo() + create_photo(), "concatenation"),
    "padded-photos": (create_photo() + b"\xff" * 50 + create_photo(OTHER_PAGE), "concatenation"),
    "photos-with-trailers": (
        create_photo() + b"Trailer" + create_photo(OTHER_PAGE, "2027:01:04 09:15:08") + b"Trailer",
        "concatenation",
    ),
    "pdf-junk-and-jpeg": (PDF + b"% Scanned at desk 2\n" + JPEG, "concatenation"),
    "pdf-and-heic": (PDF + b"\0\0\0\x18ftypheic", "concatenation"),
    "tiffs-with-ole-tags": (
        create_tiff_with_ole_tag() + create_tiff_with_ole_tag(OTHER_PAGE),
        "concatenation",
    ),
    "mpos": (create_mpo() + create_mpo(), "concatenation"),
}
DOCUMENTS = {
    "incremental-update": append_update(PDF),
    "update-with-header": append_update(PDF, b"%PDF-1.7\n"),
    "linearized": LINEARIZED_PDF,
    "junk-prefix": b"\xef\xbb\xbf\0junk" + PDF,
    "junk-suffix": PDF + b"\0\0<html>junk</html>",
    "padding": PDF + bytes(5000),
    "repeated-header": b"%PDF-1.4\n" + PDF,
    "http-header": b"HTTP/1.1 200 OK\r\nContent-Type: application/pdf\r\n\r\n" + PDF,
    "http-upload": create_multipart(PDF),
    "attachment": attach_file(PDF),
    "linearized-with-attachment": attach_file(PDF + PDF, linearize=True),
    "embedded-thumbnail": embed_thumbnail(),
    "appended-thumbnail": JPEG + saved(PAGE.resize((160, 120)), "JPEG"),
    "appended-preview": JPEG + saved(PAGE.reduce(2), "JPEG"),
    "vendor-trailer": create_photo() + b"DepthMap" + saved(OTHER_PAGE, "JPEG"),
    "second-lens": create_photo() + b"WideAngle" + create_photo(OTHER_PAGE),
    "tiff-with-ole-tag": create_tiff_with_ole_tag(),
    "mpo": create_mpo(),
    "jpeg-in-tiff": saved(PAGE, "TIFF", compression="jpeg"),
}


@pytest.fixture
def count_pages(tmp_path):
    def count(data):
        (tmp_path / "scan").write_bytes(data)
        reject_container(tmp_path / "scan")
        with closing(open_file(tmp_path / "scan", Limits())) as file:
            return len(file)

    return count


@pytest.mark.parametrize("name", CONTAINERS)
def test_count_pages_container_raises_error_that_names_it(name, count_pages):
    data, expected = CONTAINERS[name]
    with pytest.raises(UnreadableError, match=f"unsupported_format.*{expected}"):
        count_pages(data)


@pytest.mark.parametrize("name", DOCUMENTS)
def test_count_pages_single_document_returns_one(name, count_pages):
    assert count_pages(DOCUMENTS[name]) == 1


def test_count_pages_concatenated_images_raises_error(count_pages):
    images = [saved(PAGE.reduce(8), image_format) for image_format in IMAGE_FORMATS]
    assert [count_pages(image) for image in images] == [1] * len(images)
    for first, second in product(images, [*images, PDF]):
        with pytest.raises(UnreadableError, match="concatenation"):
            count_pages(first + second)


def test_run_stored_zip_gives_error_page(tmp_path):
    files = {"invoices.zip": CONTAINERS["stored-zip"][0]}
    (page,) = read_files(tmp_path, files, "--no-pdf", status=3)["invoices.zip"]
    assert page["error"]["message"].startswith("The file is a ZIP archive")
