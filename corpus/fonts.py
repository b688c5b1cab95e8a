"""Typefaces from Debian's font packages."""

from functools import cache
from pathlib import Path

from PIL import ImageFont

PACKAGES = (
    "fonts-crosextra-caladea fonts-crosextra-carlito fonts-dejavu-core fonts-liberation "
    "fonts-open-sans fonts-urw-base35"
)
Family = tuple[str, str]
"""The file names of the regular and the bold face."""

FAMILIES: tuple[Family, ...] = (
    ("LiberationSans-Regular", "LiberationSans-Bold"),
    ("LiberationSerif-Regular", "LiberationSerif-Bold"),
    ("LiberationMono-Regular", "LiberationMono-Bold"),
    ("DejaVuSans", "DejaVuSans-Bold"),
    ("DejaVuSerif", "DejaVuSerif-Bold"),
    ("Carlito-Regular", "Carlito-Bold"),
    ("Caladea-Regular", "Caladea-Bold"),
    ("OpenSans-Regular", "OpenSans-Semibold"),
    ("NimbusSans-Regular", "NimbusSans-Bold"),
    ("NimbusSansNarrow-Regular", "NimbusSansNarrow-Bold"),
    ("C059-Roman", "C059-Bold"),
    ("P052-Roman", "P052-Bold"),
    ("URWBookman-Light", "URWBookman-Demi"),
    ("URWGothic-Book", "URWGothic-Demi"),
)


@cache
def _installed() -> dict[str, Path]:
    return {file.stem: file for file in sorted(Path("/usr/share/fonts").rglob("*.[ot]tf"))}


@cache
def font(name: str, pixels: int) -> ImageFont.FreeTypeFont:
    if name not in _installed():
        raise SystemExit(f"The font {name} is missing. Run: apt-get install {PACKAGES}")
    return ImageFont.truetype(_installed()[name], pixels, layout_engine=ImageFont.Layout.BASIC)
