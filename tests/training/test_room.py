import pytest
from PIL import Image

from intake.errors import IntakeError
from intake.settings import Limits
from intake.training import room
from tests.support.cards import tiff
from tests.support.command import intake


@pytest.mark.parametrize(
    ("memory", "most", "message"),
    [
        (1e12, 20_000, "20,000 pages at most, and was given 20,001 or more"),
        (4e9, 5366, "5,366 pages at most in 4.0 GB of memory"),
        (1e9, 1000, "1,000 pages at most in 1.0 GB of memory"),
    ],
)
def test_pages_are_counted_against_the_limit(tmp_path, monkeypatch, memory, most, message):
    monkeypatch.setattr(room, "usable_memory", lambda: memory)
    files = [tmp_path / "three.tif", tmp_path / "broken.tif"]
    files[0].write_bytes(tiff(*[Image.new("1", (8, 8))] * 3))
    files[1].write_text("No scan.")
    room.check_room(files, most - 4, Limits())
    with pytest.raises(IntakeError, match=message):
        room.check_room(files, most - 3, Limits())


def test_too_many_pages_are_refused_before_one_is_read(tmp_path):
    for class_ in "memo", "bill":
        (folder := tmp_path / "data" / class_).mkdir(parents=True)
        for number in range(10_001):
            (folder / f"{number}.tif").write_text(f"{class_} {number}")
    refusal = intake("train", tmp_path / "data", "--out", tmp_path / "model", status=1).stderr
    assert "was given 20,002 or more" in refusal and "reading" not in refusal
