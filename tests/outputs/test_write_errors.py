"""A write error while a PDF is built raises OSError. It never aborts or truncates the PDF."""

import resource

import pytest

from intake.contract import Document
from intake.outputs import pdf
from intake.store import Store
from tests.support.cards import numbered, tiff
from tests.support.command import intake, run


@pytest.mark.parametrize("pages_in_memory", [1, 2])
def test_build_pdf_write_error_raises_os_error(pages_in_memory, tmp_path, monkeypatch):
    (scan := tmp_path / "scan.tif").write_bytes(tiff(*numbered(1)))
    (result,) = run(scan, "--workers", 1, out=tmp_path / "out")
    document, store = Document.model_validate(result), Store(tmp_path / "out")
    document = document.but(pages=document.pages * 2)
    monkeypatch.setattr(pdf, "PAGES_IN_MEMORY", pages_in_memory)
    size = pdf.build_pdf(document, store, tmp_path).stat().st_size
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for max_size in range(size - 10, 0, -256):
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_size, limits[1]))
        try:
            with pytest.raises(OSError, match=r"too large|truncated"):
                pdf.build_pdf(document, store, tmp_path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_run_write_error_names_the_temporary_directory(tmp_path):
    (scan := tmp_path / "scan.tif").write_bytes(tiff(*numbered(1)))
    (temporary_directory := tmp_path / "temporary").mkdir()
    (document,) = run(scan, out=tmp_path / "out")
    pdf_file = tmp_path / "out" / document["pdf"]
    max_size = pdf_file.stat().st_size - 1
    pdf_file.unlink()
    result = intake(
        *("run", scan, "--out", tmp_path / "out"),
        env={"TMPDIR": str(temporary_directory)},
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (max_size, max_size)),
    )
    assert f"intake: {temporary_directory}/" in result.stderr
