import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support.cards import card_image, cards, create_damaged_scan, tiff
from tests.support.command import run


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="session")
def ran(tmp_path_factory):
    """Two batches. The first has the documents 1-2, 3-5 and 6-7: 5 is blank and 7 unreadable."""
    root = tmp_path_factory.mktemp("ran")
    *first, last = cards(2, 2, 1)
    for name, scans in {
        "<i>mail": [*first, tiff(card_image()), last, create_damaged_scan()],
        "other": cards(1, tag="Other"),
    }.items():
        (root / name).mkdir()
        for seq, scan in enumerate(scans, 1):
            (root / name / f"<img src=x onerror=alert({seq})>.tif").write_bytes(scan)
    arguments = root / "<i>mail", root / "other", "--workers=1"
    run(*arguments, out=root / "out", status=3)
    return arguments, root / "out"


@pytest.fixture
def folder(ran, tmp_path):
    return shutil.copytree(ran[1], tmp_path / "out")
