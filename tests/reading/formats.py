"""One page in the forms that scanners and their software give it. Each is made on demand."""

import io
import zlib
from functools import cache, partial

import numpy as np
import pikepdf
import tifffile
from pikepdf import Dictionary, Name
from PIL import ExifTags, Image, ImageOps, PngImagePlugin

from tests.reading.printing import bilevel, printed, saved

Transpose, Tag = Image.Transpose, ExifTags.Base
# How a page is stored if its orientation tag is to show it upright.
STORED = {
    2: Transpose.FLIP_LEFT_RIGHT,
    3: Transpose.ROTATE_180,
    4: Transpose.FLIP_TOP_BOTTOM,
    5: Transpose.TRANSPOSE,
    6: Transpose.ROTATE_90,
    7: Transpose.TRANSVERSE,
    8: Transpose.ROTATE_270,
}
FULL_PAGE = b"q 612 0 0 792 0 0 cm /A Do Q "
page = cache(printed)


def colour():
    return ImageOps.colorize(page(), "navy", "ivory")


def levels(top=255, dtype="u1", channels=0):
    array = (np.asarray(page()) / 255 * top).astype(dtype)
    return np.stack([array] * channels, -1) if channels else array


def tiff(*frames, **options):
    """Written by another library than the one that reads it."""
    buffer = io.BytesIO()
    whole = {name: options.pop(name) for name in ("bigtiff", "byteorder") if name in options}
    with tifffile.TiffWriter(buffer, **whole) as writer:
        for frame in frames:
            array, own = frame if isinstance(frame, tuple) else (frame, {})
            writer.write(
                np.asarray(array), metadata=None, **{"compression": "zlib"} | options | own
            )
    return buffer.getvalue()


def group4(image=None, **options):
    return saved(bilevel(image or page()), "TIFF", compression="group4", **options)


def fax():
    return printed(dpi=204).resize((1734, 1078), Image.Resampling.BOX)


def tagged(format, orientation, image=None, **options):
    exif = Image.Exif()
    exif[Tag.Orientation] = orientation
    image = image or page()
    stored = image.transpose(STORED[orientation]) if orientation in STORED else image
    return saved(stored, format, exif=exif, **options)


def ink_as_alpha(mode):
    black = Image.new("L", page().size)
    return Image.merge(mode, [black] * (len(mode) - 1) + [ImageOps.invert(page())])


def long_comment():
    info = PngImagePlugin.PngInfo()
    info.add_text("Comment", "settings " * 200_000, zip=True)
    return saved(page(), pnginfo=info)


def jpeg_object(pdf, image, format="JPEG", **entries):
    spaces = {"L": Name.DeviceGray, "RGB": Name.DeviceRGB, "CMYK": Name.DeviceCMYK}
    filter_ = Name.DCTDecode if format == "JPEG" else Name.JPXDecode
    entries = {"Filter": filter_, "ColorSpace": spaces[image.mode], "BitsPerComponent": 8} | entries
    size = {"Width": image.width, "Height": image.height}
    return pdf.make_stream(saved(image, format), Subtype=Name.Image, **size, **entries)


def stencil_object(pdf, image):
    size = {"Width": image.width, "Height": image.height}
    data = zlib.compress(bilevel(image).tobytes())
    return pdf.make_stream(
        data, Subtype=Name.Image, ImageMask=True, Filter=Name.FlateDecode, **size
    )


def pdf_of(objects=None, content=FULL_PAGE, pages=1, save=None, **entries):
    """`objects` takes the PDF and gives a page's XObjects, which are named A, B and so on."""
    pdf, buffer = pikepdf.new(), io.BytesIO()
    helvetica = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Helvetica)
    for _ in range(pages):
        added = pdf.add_blank_page()
        named = zip("ABCD", objects(pdf) if objects else [jpeg_object(pdf, page())], strict=False)
        added.Resources = Dictionary(
            XObject=Dictionary(**dict(named)), Font=Dictionary(F=helvetica)
        )
        added.Contents = pdf.make_stream(content)
        for name, value in entries.items():
            added[f"/{name}"] = value
    pdf.save(buffer, **save or {})
    return buffer.getvalue()


def rotated_pdf(degrees):
    stored = page().rotate(degrees, expand=True)
    size = (792, 612) if degrees % 180 else (612, 792)
    content = b"%d 0 0 %d 0 0 cm /A Do" % size
    return pdf_of(
        lambda pdf: [jpeg_object(pdf, stored)], content, Rotate=degrees, MediaBox=[0, 0, *size]
    )


def cropped_pdf():
    wide = printed("This margin is cropped off\n" * 30, inches=(17, 11))
    wide.paste(page(), (page().width, 0))
    boxes = {"MediaBox": [0, 0, 1224, 792], "CropBox": [612, 0, 1224, 792]}
    return pdf_of(lambda pdf: [jpeg_object(pdf, wide)], b"1224 0 0 792 0 0 cm /A Do", **boxes)


def layers(pdf, masked):
    """Mixed raster content: a coarse background, and the print as a sharp mask."""
    ground = jpeg_object(pdf, Image.new("RGB", (425, 550), "ivory"))
    mask = stencil_object(pdf, printed(dpi=300))
    return [
        ground,
        jpeg_object(pdf, Image.new("RGB", (85, 110), "navy"), Mask=mask) if masked else mask,
    ]


def bands(pdf):
    return [jpeg_object(pdf, page().crop((0, y, 1275, y + 330))) for y in (0, 330)]


def in_form(pdf):
    resources = Dictionary(XObject=Dictionary(A=jpeg_object(pdf, page())))
    entries = {"BBox": [0, 0, 306, 396], "Matrix": [2, 0, 0, 2, 0, 0], "Resources": resources}
    return [pdf.make_stream(b"306 0 0 396 0 0 cm /A Do", Subtype=Name.Form, **entries)]


def without_end_mark(pdf):
    image = jpeg_object(pdf, page())
    image.write(image.read_raw_bytes()[:-2], filter=Name.DCTDecode)
    return [image]


def small():
    return np.asarray(page().reduce(8))


ONE_PAGE = {
    **{
        f"bilevel-{name}.tif": lambda name=name: saved(bilevel(page()), "TIFF", compression=name)
        for name in ("raw", "group3", "group4", "tiff_ccitt", "tiff_lzw", "packbits")
    },
    **{
        f"colour-{name}.tif": lambda name=name: saved(colour(), "TIFF", compression=name)
        for name in ("tiff_lzw", "packbits", "jpeg", "tiff_adobe_deflate")
    },
    **{
        f"mode-{mode}.tif": lambda mode=mode: saved(colour().convert(mode), "TIFF")
        for mode in ("P", "PA", "CMYK", "LAB", "YCbCr", "F", "I")
    },
    "group3-2d.tif": lambda: saved(
        bilevel(page()), "TIFF", compression="group3", tiffinfo={292: 1}
    ),
    "group4-one-strip.tif": lambda: group4(strip_size=2**30),
    "group4-white-is-zero.tif": lambda: group4(strip_size=2**30, tiffinfo={262: 0}),
    "group4-fill-order.tif": lambda: group4(strip_size=2**30, tiffinfo={266: 2}),
    "ycbcr-jpeg.tif": lambda: saved(colour().convert("YCbCr"), "TIFF", compression="jpeg"),
    "white-is-zero-1.tif": lambda: tiff(levels() < 128, photometric="miniswhite"),
    "white-is-zero-8.tif": lambda: tiff(~levels(), photometric="miniswhite"),
    "white-is-zero-16.tif": lambda: tiff(~levels(65535, "u2"), photometric="miniswhite"),
    "white-is-zero-16-motorola.tif": lambda: tiff(
        ~levels(65535, "u2"), photometric="miniswhite", byteorder=">"
    ),
    "grey-16-motorola.tif": lambda: tiff(levels(60000, "u2"), byteorder=">"),
    "grey-12-in-16.tif": lambda: tiff(levels(4095, "u2")),
    "grey-signed-16.tif": lambda: tiff(levels(32767, "i2")),
    "grey-32.tif": lambda: tiff(levels(2**32 - 1, "u4")),
    "float-to-1.tif": lambda: tiff(levels(1, "f4")),
    "rgb-16.tif": lambda: tiff(levels(65535, "u2", 3), photometric="rgb"),
    "rgb-12-in-16.tif": lambda: tiff(levels(4095, "u2", 3), photometric="rgb"),
    "alpha-never-filled.tif": lambda: tiff(
        np.dstack([levels(channels=3), levels(0)]), photometric="rgb", extrasamples=["unassalpha"]
    ),
    "grey-premultiplied.tif": lambda: tiff(
        np.dstack([levels(0), ~levels()]), photometric="minisblack", extrasamples=["assocalpha"]
    ),
    "planes.tif": lambda: tiff(
        np.stack([levels()] * 3), photometric="rgb", planarconfig="separate"
    ),
    "tiles.tif": lambda: tiff(levels(), tile=(256, 256)),
    "bigtiff.tif": lambda: tiff(levels(), bigtiff=True),
    "grey-alpha.tif": lambda: saved(ink_as_alpha("LA"), "TIFF"),
    "thumbnail-after.tif": lambda: tiff(levels(), (small(), {"subfiletype": 1})),
    "thumbnail-before.tif": lambda: tiff((small(), {"subfiletype": 1}), levels()),
    "mask-after.tif": lambda: tiff(levels(), (levels() > 0, {"subfiletype": 4, "photometric": 4})),
    "preview.mpo": lambda: saved(
        colour(), "MPO", save_all=True, append_images=[colour().reduce(4)]
    ),
    "grey.jpg": lambda: saved(page(), "JPEG"),
    "progressive.jpg": lambda: saved(colour(), "JPEG", progressive=True),
    "cmyk.jpg": lambda: saved(colour().convert("CMYK"), "JPEG"),
    "broken-exif.jpg": lambda: saved(page(), "JPEG", exif=b"Exif\0\0not a directory"),
    "trailing-bytes.jpg": lambda: saved(page(), "JPEG") + bytes(999),
    "bilevel.png": lambda: saved(bilevel(page())),
    "palette-4-bit.png": lambda: saved(colour().quantize(16), bits=4),
    "palette-transparent.png": lambda: saved(ink_as_alpha("RGBA").quantize(16)),
    "grey-16.png": lambda: saved(Image.fromarray(levels(65535, "u2"))),
    "grey-alpha.png": lambda: saved(ink_as_alpha("LA")),
    "long-comment.png": long_comment,
    "alpha.webp": lambda: saved(ink_as_alpha("RGBA"), "WEBP", lossless=True, method=0),
    "page.jp2": lambda: saved(page(), "JPEG2000"),
    "page.bmp": lambda: saved(bilevel(page()), "BMP"),
    "page.gif": lambda: saved(page(), "GIF"),
    "page.pgm": lambda: saved(page(), "PPM"),
    "really-jpeg.tif": lambda: saved(page(), "JPEG"),
    "really-pdf.jpg": lambda: b"Mail header\r\n" + pdf_of(),
    "really-tiff.pdf": group4,
    "no-extension": group4,
    **{
        f"orientation-{tag}.{format.lower()}": partial(tagged, format, tag, **options)
        for format, options, tags in (
            ("JPEG", {}, range(10)),
            ("TIFF", {"compression": "tiff_lzw"}, STORED),
            ("PNG", {}, (2, 6, 7)),
            ("WEBP", {"method": 0}, (4, 5, 8)),
        )
        for tag in tags
    },
    "orientation-6-raw.tif": partial(tagged, "TIFF", 6),
    "orientation-8-group4.tif": lambda: tagged(
        "TIFF", 8, bilevel(page()), compression="group4", strip_size=2**30
    ),
    "fax.tif": lambda: group4(fax(), dpi=(204, 98)),
    "fax.png": lambda: saved(fax(), dpi=(204, 98)),
    "fax-in-cm.tif": lambda: group4(fax(), resolution_unit=3, x_resolution=80, y_resolution=38.5),
    "fax-without-unit.tif": lambda: group4(
        fax(), resolution_unit=1, x_resolution=2, y_resolution=1
    ),
    "fax-aspect-only.jpg": lambda: saved(fax(), "JPEG").replace(b"\0\0\1\0\1", b"\0\0\2\0\1", 1),
    "fax-orientation-6.tif": lambda: tagged("TIFF", 6, fax(), dpi=(98, 204)),
    "fax-orientation-8.jpg": lambda: tagged("JPEG", 8, fax(), dpi=(98, 204)),
    **{
        f"dpi-{across}x{down}.tif": partial(group4, dpi=(across, down))
        for across, down in ((200, 72), (0, 0), (1, 1), (72, 72), (300, 1), (65535, 65535))
    },
    **{f"rotate-{degrees}.pdf": partial(rotated_pdf, degrees) for degrees in (90, 180, 270, -90)},
    "crop-box.pdf": cropped_pdf,
    "offset-box.pdf": lambda: pdf_of(
        None, b"612 0 0 792 -300 500 cm /A Do", MediaBox=[-300, 500, 312, 1292]
    ),
    "one-inch-page.pdf": lambda: pdf_of(None, b"61 0 0 79 0 0 cm /A Do", MediaBox=[0, 0, 61, 79]),
    "layers-stencil.pdf": lambda: pdf_of(
        partial(layers, masked=False), FULL_PAGE + b"0 0 .5 rg 612 0 0 792 0 0 cm /B Do"
    ),
    "layers-masked.pdf": lambda: pdf_of(
        partial(layers, masked=True), FULL_PAGE + b"612 0 0 792 0 0 cm /B Do"
    ),
    "bands.pdf": lambda: pdf_of(bands, b"612 0 0 158.4 0 633.6 cm /A Do 1 0 0 1 0 -1 cm /B Do"),
    "in-form.pdf": lambda: pdf_of(in_form, b"/A Do"),
    "jpeg-2000.pdf": lambda: pdf_of(lambda pdf: [jpeg_object(pdf, page(), "JPEG2000")]),
    "cmyk.pdf": lambda: pdf_of(
        lambda pdf: [jpeg_object(pdf, colour().convert("CMYK"), Decode=[1, 0] * 4)]
    ),
    "decode-inverted.pdf": lambda: pdf_of(
        lambda pdf: [jpeg_object(pdf, ImageOps.invert(page()), Decode=[1, 0])]
    ),
    "group4.pdf": lambda: saved(bilevel(page()), "PDF", resolution=150),
    "invisible-text.pdf": lambda: pdf_of(
        None, FULL_PAGE + b"BT 3 Tr /F 30 Tf 50 300 Td (a b c d e f g h i j) Tj ET"
    ),
    "text-under-image.pdf": lambda: pdf_of(
        None, b"BT /F 30 Tf 50 300 Td (a b c d e f g h i j) Tj ET " + FULL_PAGE
    ),
    "owner-password.pdf": lambda: pdf_of(save={"encryption": pikepdf.Encryption(owner="x")}),
    "jpeg-without-end-mark.pdf": lambda: pdf_of(without_end_mark),
    "wrong-xref.pdf": lambda: pdf_of().replace(b"startxref\n", b"startxref\n1"),
}
