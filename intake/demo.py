"""Generated mail: pages for the demo and for tests, with no real person in them."""

import textwrap
from pathlib import Path

from PIL import Image, ImageDraw

from intake.outputs.separator import separator_sheet

DPI = 200
SIZE, FONT_SIZE = (1700, 2200), 32

LETTER = """^EXAMPLE WATER COMPANY
^Customer Relations, 1 Reservoir Road, Springfield


>March 4, 2026

The Facilities Manager
Sample Bakery
22 Mill Lane
Springfield

Dear Sir or Madam:

Thank you for your letter of February 20 about the low pressure at your premises. Our \
engineers have now inspected the main in Mill Lane and found that a valve near the junction \
was not fully open.

The valve will be replaced on March 17. The work should take about four hours, and we shall \
have to turn off the supply to the whole street while it is done. We know that this is a \
serious matter for a bakery, and so we have arranged to begin after your morning trade.

You also asked whether the charges for January could be reduced. We have compared the readings of \
your meter with those of the same month last year, and although the difference is small we agree"""
LETTER_GOES_ON = """The Facilities Manager
March 4, 2026
Page 2

that the service was not what you are entitled to expect. A credit of $85.00 will therefore appear \
on your next bill.

Please let us know if the pressure has not improved by the end of the month.

>Sincerely yours,


>Customer Relations"""
INVOICE = """^SAMPLE PAPER SUPPLIES, INC.
^400 Commerce Street, Springfield

^INVOICE

Invoice No. {number}\t\tInvoice date 03/09/26
Bill to: Sample Bakery\t\tTerms: Net 30

Description\tQuantity\tUnit price\tAmount
Paper bags, large\t{bags}\t$12.00\t${amount}.00
Cake boxes\t10\t$8.00\t$80.00
Freight\t1\t$20.00\t$20.00

\t\tTotal due\t${total}.00

Please remit payment to the address above."""
MEMO = """^INTER-OFFICE MEMORANDUM

TO: All Shift Supervisors
FROM: Personnel Department
DATE: March 11, 2026
SUBJECT: Holiday schedule

The plant will close on Friday, April 3, and will open again on the following Tuesday. Please hand \
in your lists of staff for the maintenance shift by the end of next week.

cc: Payroll"""


def typed_page(text: str) -> Image.Image:
    """A line after ^ is centred, and one after > is set to the right. Tabs make columns."""
    page = Image.new("L", SIZE, "white")
    draw, margin = ImageDraw.Draw(page), SIZE[0] // 8
    width = round((SIZE[0] - 2 * margin) / (0.48 * FONT_SIZE))
    lines = [
        line
        for paragraph in text.split("\n")
        for line in textwrap.wrap(paragraph, width, expand_tabs=False, replace_whitespace=False)
        or [""]
    ]
    for index, line in enumerate(lines):
        y = margin + index * FONT_SIZE * 1.6
        x, anchor = {"^": (SIZE[0] / 2, "ma"), ">": (SIZE[0] * 0.6, "la")}.get(
            line[:1], (margin, "la")
        )
        for column, cell in enumerate(line.lstrip("^>").split("\t")):
            draw.text((x + column * SIZE[0] * 0.2, y), cell, 0, anchor=anchor, font_size=FONT_SIZE)
    return page


def invoice(number: int, bags: int) -> str:
    return INVOICE.format(number=number, bags=bags, amount=12 * bags, total=12 * bags + 100)


def write_demo_scans(folder: Path) -> None:
    """A morning's mail, with a blank, a page fed upside down, a crooked one and a separator."""
    pages = [
        typed_page(LETTER),
        typed_page(""),
        typed_page(LETTER_GOES_ON).rotate(180),
        typed_page(invoice(10482, 25)),
        typed_page(invoice(10519, 40)).rotate(3, Image.Resampling.BICUBIC, fillcolor=255),
        separator_sheet(case="2026-0417").resize(SIZE),
        typed_page(MEMO),
    ]
    folder.mkdir(parents=True, exist_ok=True)
    for number, page in enumerate(pages, 1):
        bilevel = page.convert("1", dither=Image.Dither.NONE)
        bilevel.save(folder / f"page{number}.tif", compression="group4", dpi=(DPI, DPI))
