"""`intake evaluate --ocr`."""

import json

import pytest
from PIL import ImageOps

from tests.reading.printing import NOTICE, crooked, printed, saved, write_files
from tests.support.command import intake


def evaluate(*arguments):
    return json.loads(intake("evaluate", "--ocr", *arguments, "--workers", 1, "--json").stdout)


def annotated(page, text, shift=0):
    left, top, right, bottom = ImageOps.invert(page).getbbox()
    box = [left - 3 + shift, top - 3, right + 3 + shift, bottom + 3]
    return json.dumps({"form": [{"words": [{"text": text, "box": box}]}]}).encode()


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root, word = tmp_path_factory.mktemp("scores"), printed("Telephony", points=16)
    sets = {
        "exact": {"a.png": printed(), "a.txt": NOTICE.replace("\n", "\r\n").encode("utf-8-sig")},
        "one-digit-off": {
            "a.png": printed(),
            "a.txt": NOTICE.replace("73052", "73062").encode("utf-16"),
        },
        "two-pages": {
            "a.tif": saved(printed(), "TIFF", save_all=True, append_images=[word]),
            "a.txt": f"{NOTICE}\fTelephony".encode(),
        },
        "boxes": {"a.png": word, "a.json": annotated(word, "Telephony")},
        "boxes-elsewhere": {"a.png": word, "a.json": annotated(word, "Telephony", shift=90)},
        "boxes-turned": {
            "a.png": (turned := crooked(word, 90)),
            "a.json": annotated(turned, "Telephony"),
        },
    }
    return {name: write_files(root / name, files) for name, files in sets.items()}


@pytest.fixture(scope="module")
def scores(folders):
    found = evaluate(*folders.values())
    return {name: found[str(folder)] for name, folder in folders.items()}


def test_a_perfect_reading(scores):
    for name, pages in (("exact", 1), ("two-pages", 2)):
        wanted = {"pages": pages, "word_f1": 1, "digit_f1": 1, "character_error_rate": 0}
        assert wanted.items() <= scores[name].items()
        assert scores[name]["calibration_error"] < 0.02


def test_digits_are_scored_apart(scores):
    found = scores["one-digit-off"]
    assert found["digit_f1"] == 0.5
    assert found["word_f1"] == round(1 - 1 / len(NOTICE.split()), 4)
    assert found["character_error_rate"] == round(1 / len(NOTICE), 4)


def test_boxes_fit_the_ink(scores):
    assert min(scores["boxes"]["box_overlap"], scores["boxes-turned"]["box_overlap"]) > 0.85
    assert scores["boxes-elsewhere"]["box_overlap"] < 0.5


@pytest.mark.parametrize("engine", ["builtin", "tesseract"])
def test_any_engine_is_scored_against_a_text_layer(engine, data):
    smallest = min((data / "contracts").glob("*.pdf"), key=lambda file: file.stat().st_size)
    (found,) = evaluate(smallest, "--engine", engine).values()
    assert found["word_f1"] > 0.98 and found["words"] > 100


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        ({}, "a.txt beside it"),
        ({"a.json": b"[1]"}, "not in FUNSD's format"),
        ({"a.txt": b"one\ftwo"}, "its text has 2"),
    ],
)
def test_missing_or_wrong_truth_is_named(truth, message, tmp_path):
    write_files(tmp_path, {"a.png": printed()} | truth)
    assert message in intake("evaluate", "--ocr", tmp_path, "--workers", 1, status=1).stderr
