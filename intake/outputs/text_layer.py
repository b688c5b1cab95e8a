"""Invisible text over a page's words, in a font of one glyph that stands for every character."""

import io
from collections import defaultdict
from functools import cache

import pikepdf
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from pikepdf import Dictionary, Name

from intake.layout.page import Layout

FONT = "IntakeInvisible"
EM, ADVANCE, ASCENT, DESCENT = 1000, 500, 800, -200
MAPPINGS_PER_BLOCK = 100  # The most that a CMap allows.


class TextLayer:
    """Numbers the characters of one PDF as it meets them."""

    def __init__(self) -> None:
        self._codes: dict[int, str] = defaultdict(lambda: f"{len(self._codes) + 1:04x}")

    def content(self, layout: Layout, width: float, height: float) -> bytes:
        """Operators for a page of this size in points, with the font named /Text."""
        across, down = width / layout.width, height / layout.height
        operators = ["BT 3 Tr /Text 1 Tf"]
        for word in layout.words:
            size = max(word.box.height, 1) * down
            stretch = max(word.box.width, 1) * across / len(word.text) * EM / ADVANCE
            x, y = word.box.left * across, height - word.box.bottom * down - size * DESCENT / EM
            codes = f"{word.text} ".translate(self._codes)
            operators.append(f"{stretch:.3f} 0 0 {size:.2f} {x:.2f} {y:.2f} Tm <{codes}> Tj")
        return "\n".join([*operators, "ET\n"]).encode()

    def font(self, pdf: pikepdf.Pdf) -> pikepdf.Object:
        """Call it after the last page's `content`."""
        descriptor = Dictionary(
            Type=Name.FontDescriptor,
            FontName=Name(f"/{FONT}"),
            Flags=5,
            FontBBox=[0, DESCENT, ADVANCE, ASCENT],
            ItalicAngle=0,
            Ascent=ASCENT,
            Descent=DESCENT,
            CapHeight=ASCENT,
            StemV=80,
            FontFile2=pdf.make_stream(_font_program(), Length1=len(_font_program())),
        )
        glyphs = Dictionary(
            Type=Name.Font,
            Subtype=Name.CIDFontType2,
            BaseFont=Name(f"/{FONT}"),
            CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
            FontDescriptor=pdf.make_indirect(descriptor),
            DW=ADVANCE,
            CIDToGIDMap=pdf.make_stream(b"\0\0" + b"\0\1" * len(self._codes)),
        )
        font = Dictionary(
            Type=Name.Font,
            Subtype=Name.Type0,
            BaseFont=Name(f"/{FONT}"),
            Encoding=Name("/Identity-H"),
            DescendantFonts=[pdf.make_indirect(glyphs)],
            ToUnicode=pdf.make_stream(self._to_unicode().encode()),
        )
        return pdf.make_indirect(font)

    def _to_unicode(self) -> str:
        pairs = [
            f"<{code}> <{chr(c).encode('utf-16-be').hex()}>" for c, code in self._codes.items()
        ]
        lines = [
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
            "/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def",
            "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
            "1 begincodespacerange <0000> <ffff> endcodespacerange",
        ]
        for start in range(0, len(pairs), MAPPINGS_PER_BLOCK):
            block = pairs[start : start + MAPPINGS_PER_BLOCK]
            lines += [f"{len(block)} beginbfchar", *block, "endbfchar"]
        return "\n".join([*lines, "endcmap CMapName currentdict /CMap defineresource pop end end"])


@cache
def _font_program() -> bytes:
    pen = TTGlyphPen(None)
    pen.moveTo((0, DESCENT))  # An outline that fills the cell: some viewers select by it.
    for corner in ((0, ASCENT), (ADVANCE, ASCENT), (ADVANCE, DESCENT)):
        pen.lineTo(corner)
    pen.closePath()
    glyphs = {".notdef": TTGlyphPen(None).glyph(), "cell": pen.glyph()}
    builder = FontBuilder(EM)
    builder.updateHead(created=3_800_000_000, modified=3_800_000_000)  # The same bytes every time.
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (ADVANCE, 0)))
    builder.setupHorizontalHeader(ascent=ASCENT, descent=DESCENT)
    builder.setupNameTable({"familyName": FONT, "styleName": "Regular"})
    builder.setupPost()
    buffer = io.BytesIO()
    builder.save(buffer)
    return buffer.getvalue()
