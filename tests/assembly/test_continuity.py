import pytest

from intake.assembly.continuity import weigh_continuation
from tests.assembly.batches import Driver, readings
from tests.support.cards import seqs
from tests.support.command import run

BODY = "Date 4 May 2026\nTotal due 120.00\nPayable within thirty days"
ALDER = f"Alder Paper Supplies\nInvoice A-1001\n{BODY}"
BIRCH = f"Birch Freight Lines\nStatement\n{BODY}"
PROSE = "kitchen floor was flooded on Monday\nand an assessor will visit"


@pytest.mark.parametrize(
    ("text", "probability", "expected"),
    [
        (BIRCH, 0.1, 0.5),
        (BIRCH, 0.9, 0.5),
        (PROSE, 0.9, 0.9),
        (BIRCH, 0.001, 0),
        (PROSE, 0.001, 0.5),
        (ALDER.replace("A-1001", "no. A-1002"), 0.001, 0.5),
        (f"Invoice A-1001\n{PROSE}", 0.9, 0),
        (f"Alder Paper Supplies\n{PROSE}", 0.9, 0),
        ("", 0.9, 0),
    ],
)
def test_weigh_continuation_second_page_returns_expected_probability(text, probability, expected):
    first, second = f"{ALDER}\nPage 1 of 2", f"{text}\nPage 2 of 2"
    assert weigh_continuation(first, second, probability) == expected


@pytest.mark.parametrize(
    ("first_head", "second_head", "expected"),
    [
        ("Alder Office Supplies Ltd", "Birch Office Supplies Ltd", 0.5),
        ("Invoice No. INV-A-1001", "Invoice No. INV-B-2044", 0.5),
        ("Invoice number: 2026/0417", "Invoice number: BF 88213", 0.5),
        ("VAT Reg. No. GB123456789", "VAT Reg. No. GB987654321", 0.5),
        ("Account number 448213", "Account number 990417", 0.5),
        ("Invoice 1001\nAccount 448213", "Invoice 1001\nAccount 990417", 0),
        ("Invoice 1001", "Invoice for 2026", 0),
        ("VAT 1250", "VAT 4400", 0),
        ("Alder Paper Ltd\nBill to\nBirch Freight Ltd", "Birch Freight Ltd", 0),
    ],
)
def test_weigh_continuation_same_template_compares_identifiers(first_head, second_head, expected):
    first, second = (f"Original copy\n{head}\n{BODY}" for head in (first_head, second_head))
    assert weigh_continuation(first, second, 0) == expected


def fold_numbered_pages(kinds, texts, verify_numbering=True):
    return Driver().feed(
        reading.but(
            page=reading.page.but(text=text),
            numbering=(reading.page.seq, 2),
            verify_numbering=verify_numbering,
        )
        for reading, text in zip(readings(kinds), texts, strict=True)
    )


def test_fold_text_and_model_contradict_numbering_splits():
    assert fold_numbered_pages("FF", [ALDER, PROSE]).reasons() == [{"missing_page"}] * 2


def test_fold_only_text_contradicts_numbering_needs_review():
    assert fold_numbered_pages("Fn", [ALDER, PROSE]).reasons() == [{"uncertain_split"}]


def test_fold_only_model_contradicts_numbering_needs_no_review():
    assert fold_numbered_pages("FF", [ALDER, ALDER]).reasons() == [set()]


def test_fold_reading_of_0_3_0_trusts_numbering():
    assert fold_numbered_pages("FF", [ALDER, BIRCH], verify_numbering=False).reasons() == [set()]


def test_run_numbered_pages_of_two_suppliers_gives_two_documents(data, tmp_path):
    batch = data / "failing-inputs" / "batches" / "page-numbers"
    assert seqs(run(batch, "--no-pdf", "--workers", 1, out=tmp_path)) == [[1], [2]]
