"""Work on a page's stored image, a one-page PDF. It runs in a worker process."""

import io
from contextlib import closing

LONG_SIDE = 2000


def rendered(tools: None, image: bytes) -> bytes:
    """As a JPEG that is large enough to read the small print."""
    import pypdfium2 as pdfium

    with closing(pdfium.PdfDocument(image)) as pdf:
        picture = pdf[0].render(scale=LONG_SIDE / max(pdf[0].get_size())).to_pil()
    buffer = io.BytesIO()
    picture.convert("RGB").save(buffer, "JPEG", quality=80)
    return buffer.getvalue()


def turned(tools: None, image: bytes, degrees: int) -> bytes:
    """Clockwise, by quarter turns. Only the image's placing changes, not its pixels."""
    import pikepdf

    with pikepdf.open(io.BytesIO(image)) as pdf:
        page = pdf.pages[0]
        width, height = (float(side) for side in list(page.mediabox)[2:])
        placing = {
            90: f"0 -1 1 0 0 {width}",
            180: f"-1 0 0 -1 {width} {height}",
            270: f"0 1 -1 0 {height} 0",
        }[degrees]
        # Inside the page's own q and Q, since PDF/A limits how deep those may nest.
        content = b"q %b cm %b" % (placing.encode(), page.Contents.read_bytes().removeprefix(b"q "))
        page.Contents = pdf.make_stream(content)
        if degrees != 180:
            page.MediaBox = pikepdf.Array([0, 0, height, width])
        buffer = io.BytesIO()
        pdf.save(buffer, deterministic_id=True, compress_streams=False)
    return buffer.getvalue()
