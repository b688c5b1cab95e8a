"""Pages to test on, and what a scanner does to them."""

import io
from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from tests.support.command import run

NOTICE = """Riverside Library Notice
Reference: loan 73052
The three books listed on your card were due back on Monday.
Please return them to any branch before the end of the month.
A charge of 40 cents a day applies to every overdue volume.
You may renew a loan by telephone unless another reader wants it.
Our reading room stays open until eight on weekday evenings.
Thank you for supporting your local library.
Lending Desk"""
NO_MODEL_SPLITS = {"INTAKE_MODEL_SPLITS": "false"}


@cache
def font(name, size):
    return ImageFont.truetype(f"{name}.ttf", size)


def printed(text=NOTICE, inches=(8.5, 11), dpi=150, points=12, face="DejaVuSans", ink=0, at=None):
    """`at` is the text's top-left corner in inches."""
    page = Image.new("L", [round(side * dpi) for side in inches], 255)
    size, corner = points * dpi / 72, [inch * dpi for inch in at or [min(inches) / 8.5] * 2]
    ImageDraw.Draw(page).multiline_text(corner, text, ink, font(face, size), spacing=0.6 * size)
    return page


def bilevel(page):
    return page.convert("1", dither=Image.Dither.NONE)


def crooked(page, degrees, ground=255):
    return page.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=ground)


def grainy(page, sigma, seed=0):
    noise = np.random.default_rng(seed).normal(0, sigma, (page.height, page.width))
    return Image.fromarray((np.asarray(page) + noise).clip(0, 255).astype(np.uint8))


def scanned(page, seed=0, paper=240):
    """A little askew, shifted, blurred and grainy: never the same twice."""
    angle, *shift = np.random.default_rng(seed).uniform(-1, 1, 3) * (1.5, 15, 15)
    moved = page.convert("L").rotate(
        angle, Image.Resampling.BICUBIC, translate=shift, fillcolor=255
    )
    soft = moved.filter(ImageFilter.GaussianBlur(0.6))
    return grainy(soft.point(lambda level: 25 + level * (paper - 25) // 255), 4, seed)


def saved(image, format="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def write_files(folder, files):
    """Takes bytes, or images to save in the format of their name."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        if isinstance(content, bytes):
            (folder / name).write_bytes(content)
        else:
            content.save(folder / name)
    return folder


def pages_by_source(documents):
    pages = {}
    for document in documents:
        for page in document["pages"]:
            pages.setdefault(page["source"], []).append(page)
    return pages


def read_files(folder, files, *options, env=None, status=0, **process):
    """Runs the files as one batch, and gives each one's pages."""
    scans = write_files(folder / "scans", files)
    env = NO_MODEL_SPLITS | (env or {})
    arguments = scans, "--workers", 1, *options
    return pages_by_source(run(*arguments, out=folder / "out", env=env, status=status, **process))
