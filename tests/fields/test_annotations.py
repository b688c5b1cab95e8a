import gzip
import json

import pytest

from intake.errors import IntakeError
from intake.training.fields.annotations import read_annotations, with_some_held_out
from tests.fields.forms import form, write_forms

QUAD = {"x1": 9, "y1": 5, "x2": 40, "y2": 4, "x3": 41, "y3": 20, "x4": 10, "y4": 21}
CORD = {
    "valid_line": [{"category": "menu.nm", "words": [{"text": "Café", "quad": QUAD}]}],
    "meta": {"image_size": {"width": 100, "height": 200}},
}


def texts(page):
    return [(label, " ".join(word.text for word in words)) for label, words in page.entities]


def test_the_public_sets(data):
    funsd, cord = read_annotations(data / "funsd"), read_annotations(data / "cord-r")
    tested = [page for page in funsd if page.held_out]
    assert (len(funsd), len(tested)) == (199, 50)
    assert sum(bool(label) for page in tested for label, _ in page.entities) == 1998
    assert all(page.image_file for page in funsd)
    first = next(page for page in cord if page.held_out == "val")
    assert texts(first)[:3] == [(None, "m"), ("menu.cnt", "1"), ("menu.nm", "REAL GANACHE")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_cord_as_it_is_published(tmp_path, encoding):
    (tmp_path / "dev" / "json").mkdir(parents=True)
    text = json.dumps(CORD, ensure_ascii=False, indent=1).replace("\n", "\r\n")
    (tmp_path / "dev" / "json" / "receipt 1.JSON").write_text(text, encoding)
    (tmp_path / "dev" / "json" / "._receipt 1.JSON").write_bytes(b"\0\5")
    [page] = read_annotations(tmp_path)
    assert (page.held_out, page.width, texts(page)) == ("dev", 100, [("menu.nm", "Café")])
    assert page.entities[0].words[0].box == (9, 4, 41, 21)


def test_each_split_has_its_own_images_and_without_splits_a_fifth_is_held_out(tmp_path):
    write_forms(tmp_path / "test", [1])
    write_forms(tmp_path / "train", range(10))
    assert all(
        page.image_file.parts[-3] == (page.held_out or "train")
        for page in with_some_held_out(read_annotations(tmp_path))
    )
    assert [page.held_out for page in read_annotations(tmp_path / "test")] == ["test"]
    pages = with_some_held_out(read_annotations(tmp_path / "train"))
    assert [page.image_file.stem for page in pages if page.held_out] == ["8", "9"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"", "holds no annotations"),
        ("a.json", b"{", r"a\.json is not JSON"),
        ("a.json", b"[1]", "is not an annotation"),
        ("a.json", json.dumps(form(0)[1]).encode(), "needs an image named a"),
        ("a.json", b'{"form": [{"label": "x", "words": [{"text": ""}]}]}', r"words\.0\.box"),
        ("a.jsonl", json.dumps(CORD).encode() + b"\n\nno", r"a\.jsonl, line 3 is not JSON"),
        ("a.jsonl.gz", gzip.compress(b"{}")[:-9], "is not JSON"),
    ],
    ids=range(7),
)
def test_refusals(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(IntakeError, match=message):
        read_annotations(tmp_path)
