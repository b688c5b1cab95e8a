"""Small pages that are quick to read and whose words say which they are."""

import io

from PIL import Image, ImageDraw


def card_image(*lines):
    image = Image.new("1", (600, 780), 1)
    ImageDraw.Draw(image).multiline_text((70, 90), "\n".join(lines), 0, font_size=20, spacing=12)
    return image


def tiff(*images):
    buffer = io.BytesIO()
    images[0].save(buffer, "TIFF", compression="group4", save_all=True, append_images=images[1:])
    return buffer.getvalue()


def numbered(*lengths, tag="Claim"):
    """Documents of these lengths. Their printed page numbers settle where they split."""
    return [
        card_image(f"{tag} {100 + document}", f"Page {page} of {length}")
        for document, length in enumerate(lengths)
        for page in range(1, length + 1)
    ]


def cards(*lengths, tag="Claim"):
    return [tiff(image) for image in numbered(*lengths, tag=tag)]


def create_damaged_scan():
    """A file that opens, but whose page can't be decoded, so it stays with its neighbours."""
    buffer = io.BytesIO()
    card_image("Damaged").save(buffer, "PNG")
    return buffer.getvalue()[:-100]


def seqs(documents):
    return [[page["seq"] for page in document["pages"]] for document in documents]
