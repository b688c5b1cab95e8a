"""Folders of classes, and what is refused before a page is read."""

import pytest

from intake.errors import IntakeError
from intake.training.sources import checked_classes, read_sources, without_copies
from tests.support.command import intake


def folder_of(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)
    return root


def three_each(*classes):
    return [f"{class_}/{number}.tif" for class_ in classes for number in range(3)]


def test_a_file_or_a_sub_folder_is_a_document(tmp_path):
    names = "claim/one.pdf", "claim/two/p10.tif", "claim/two/p9.tif", "U\u0308bergabe/one.pdf"
    litter = "claim/Thumbs.db", "claim/two/._p9.tif", ".DS_Store", "README.txt", "__MACOSX/claim/x"
    [entries] = read_sources([folder_of(tmp_path, *names, *litter)])
    documents = {}
    for entry in entries:
        documents.setdefault(entry.document, [entry.class_]).append(entry.file.name)
    assert sorted(documents.values()) == [
        ["claim", "one.pdf"],
        ["claim", "p9.tif", "p10.tif"],
        ["Übergabe", "one.pdf"],
    ]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (three_each("memo"), "two classes or more, and was given only 'memo'"),
        ([*three_each("memo"), "bill/a.tif", "bill/b/1.tif", "bill/b/2.tif"], "'bill' has 2"),
        ([*three_each("memo", "bill"), "form/.DS_Store"], "form holds no documents"),
        (three_each("memo", "Memo"), "'Memo' and 'memo' differ only in capitals"),
        (["a.tif", "b.tif"], "neither a folder for each class nor a pages.csv"),
    ],
)
def test_too_little_to_learn_from(tmp_path, names, message):
    data = folder_of(tmp_path / "data", *names)
    assert message in intake("train", data, "--out", tmp_path / "out", status=1).stderr


def test_the_same_file_in_two_classes(tmp_path):
    folder_of(tmp_path, *three_each("bill", "memo"))
    (tmp_path / "memo/renamed.tif").write_text("bill/1.tif")
    with pytest.raises(IntakeError, match="same file is in two classes") as refusal:
        without_copies(read_sources([tmp_path])[0])
    assert "bill/1.tif" in str(refusal.value) and "memo/renamed.tif" in str(refusal.value)


def test_a_copy_counts_once(tmp_path):
    folder_of(tmp_path, *three_each("bill", "memo"))
    (tmp_path / "memo/2.tif").write_text("memo/1.tif")
    with pytest.raises(IntakeError, match="'memo' has 2"):
        checked_classes(without_copies(read_sources([tmp_path])[0]))
