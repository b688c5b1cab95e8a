from unicodedata import normalize

import pytest

from intake.errors import IntakeError
from intake.training.manifests import read_manifest
from intake.training.sources import read_sources

PLAIN = "file,document,class,split\na,1,Überweisung,train\nb,1,,\nc,,memo,val\n"


@pytest.fixture
def manifest(tmp_path):
    for name in "abc":
        (tmp_path / name).touch()

    def write(text, encoding="utf-8"):
        (tmp_path / "pages.csv").write_bytes(text.encode(encoding))
        return tmp_path

    return write


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (PLAIN, "utf-8"),
        (PLAIN.replace("\n", "\r\n"), "utf-8-sig"),
        (PLAIN.replace(",", ";"), "cp1252"),
        (PLAIN.replace(",", "\t"), "utf-16"),
        ("Our scans,,,\n\n" + PLAIN.replace("file,", " File ,") + ",,,\n", "utf-8"),
    ],
)
def test_as_spreadsheets_save_it(manifest, text, encoding):
    entries = read_manifest(manifest(text, encoding))
    assert [(e.file.name, e.document, e.class_, e.held_out) for e in entries] == [
        ("a", "1", "Überweisung", False),
        ("b", "1", None, False),
        ("c", None, "memo", True),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header row with a `file` column"),
        ("path,class\na,memo", "no header row with a `file` column"),
        ("file,class", "lists no files"),
        ("file,class\nz,memo", "line 2: there is no file 'z'"),
        ("file,class\na,", "line 2: a row needs a class, a document, or both"),
        ("file,class\na,memo\na,form", "line 3: 'a' is on line 2 already"),
        ("file,class,split\na,memo,dev", "line 2: the split 'dev' is neither train nor val"),
        ("file,document\na,1\nb,2\nc,1", "line 4: the rows of document '1' are not together"),
        ("file,document,split\na,1,train\nb,1,val", "line 3: the document '1' is in both splits"),
        ("file,document,class\na,1,memo\nb,1,form", "line 3: the document '1' has two classes"),
        pytest.param("x" * 200_000, "is not a CSV file", id="one long line"),
    ],
)
def test_a_fault_is_named_with_its_line(manifest, text, message):
    with pytest.raises(IntakeError, match=message):
        read_manifest(manifest(text))


def test_a_missing_manifest(tmp_path):
    with pytest.raises(IntakeError, match=r"pages\.csv does not exist"):
        read_manifest(tmp_path)


def test_scores_need_a_name_for_each_manifest(manifest):
    with pytest.raises(IntakeError, match="Two sources are named"):
        read_sources([manifest(PLAIN)] * 2)


@pytest.mark.parametrize("manifest_form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    "disk_name",
    [
        normalize("NFC", "März/Müllér.png"),
        normalize("NFD", "März/Müllér.png"),
        normalize("NFD", "März/") + normalize("NFC", "Müllér.png"),
        normalize("NFC", "März/Mü") + normalize("NFD", "llér.png"),
    ],
    ids=["NFC", "NFD", "mixed-path", "mixed-name"],
)
def test_read_manifest_other_unicode_form_finds_file(manifest, tmp_path, manifest_form, disk_name):
    file = tmp_path / disk_name
    file.parent.mkdir()
    file.touch()
    (entry,) = read_manifest(manifest(f"file,class\n{normalize(manifest_form, disk_name)},memo\n"))
    assert entry.file.samefile(file)
