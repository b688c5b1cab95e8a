"""Other people's programs, which judge our PDFs."""

import subprocess
from xml.etree import ElementTree

from PIL import Image

from tests.support.java import class_path

XHTML = "{http://www.w3.org/1999/xhtml}"


def assert_archival(*pdfs):
    command = ["java", "-XX:TieredStopAtLevel=1", "-cp", class_path("verapdf")]
    command += ["org.verapdf.apps.GreenfieldCliWrapper", "--format", "text", "-v", "-f", "2b"]
    verdicts = subprocess.run([*command, *pdfs], capture_output=True, text=True).stdout
    assert [line.split()[0] for line in verdicts.splitlines()] == ["PASS"] * len(pdfs), verdicts


def extracted(pdf):
    """Each page's words by Poppler, with their boxes as shares of the page."""
    pages = []
    xhtml = subprocess.check_output(["pdftotext", "-bbox", pdf, "-"])
    for page in ElementTree.fromstring(xhtml).iter(f"{XHTML}page"):
        size = {"x": float(page.get("width")), "y": float(page.get("height"))}
        edges = "xMin", "yMin", "xMax", "yMax"
        pages.append([(w.text, [float(w.get(e)) / size[e[0]] for e in edges]) for w in page])
    return pages


def rendered(pdf, folder, dpi=30):
    subprocess.run(["pdftoppm", "-gray", "-r", str(dpi), pdf, folder / "shown"], check=True)
    return [Image.open(path).copy() for path in sorted(folder.glob("shown-*"))]
