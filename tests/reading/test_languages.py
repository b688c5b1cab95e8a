# ruff: noqa: RUF001

import pytest

from intake.ocr.languages import language_codes, resolve_engine
from intake.ocr.weights import READER
from tests.reading.printing import printed, read_files, scanned, write_files
from tests.support.command import intake

SENTENCES = {
    "en": "The tenant’s deposit of £1,250.00 (“the Sum”) is due on 3 May.",
    "pt": "A certidão nº 47 e a informação já estão à disposição de você.",
    "es": "¿Cuándo llegó la señora Muñoz? ¡Envíe el número de póliza!",
    "fr": "Veuillez trouver ci-joint le reçu de l’hôtel, déjà payé à Noël.",
    "de": "Gemäß § 12 müssen Sie die Gebühr für größere Änderungen zahlen.",
    "it": "La società può già spedire ciò che è pronto, perché è così.",
    "nl": "De financiële gegevens van één cliënt zijn geïnd in België.",
    "pl": "Proszę złożyć wniosek o świadczenie w ciągu pięciu dni, późno.",
    "sv": "Vänligen återsänd den underskrivna ansökan före årsskiftet.",
    "da": "Ansøgningen på næste side skal være færdig før påske.",
    "fi": "Täytä hakemus ja lähetä se myös yhtiön pääkonttoriin.",
    "is": "Það þarf að greiða reikninginn fyrir áramót í útibúi.",
}


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    files = {
        f"{name}.bmp": scanned(printed(sentence, (8.5, 3), 200, face="LiberationSerif-Regular"))
        for name, sentence in SENTENCES.items()
    }
    folder = tmp_path_factory.mktemp("languages")
    return read_files(
        folder, files, "--no-pdf", "--language", "+".join(SENTENCES), env={"PATH": ""}
    )


@pytest.mark.parametrize("name", SENTENCES)
def test_accents_and_punctuation_are_read_without_tesseract(name, pages):
    assert pages[f"{name}.bmp"][0]["text"] == SENTENCES[name]


def test_every_letter_of_these_languages_can_be_read():
    letters = "áàâãäåæąçćðéèêëęíìîïłñńóòôõöøœśšþúùûüýÿźżž"
    assert {*letters, *letters.upper(), "ß"} <= {*(READER / "charset.txt").read_text("utf-8")}


@pytest.mark.parametrize(
    ("typed", "codes", "engine"),
    [
        ("eng+deu", ["eng", "deu"], "builtin"),
        ("pt-BR, EN", ["por", "eng"], "builtin"),
        ("de_DE.UTF-8", ["deu"], "builtin"),
        ("Norwegian+nb", ["nor"], "builtin"),
        ("", ["eng"], "builtin"),
        ("eng+el", ["eng", "ell"], "tesseract"),
        ("zh-TW", ["chi_tra"], "tesseract"),
        ("deu_frak", ["deu_frak"], "tesseract"),
        ("script/Cyrillic", ["script/Cyrillic"], "tesseract"),
    ],
)
def test_the_language_chooses_the_engine(typed, codes, engine):
    assert (language_codes(typed), resolve_engine("auto", typed)) == (codes, engine)
    assert resolve_engine("builtin", typed) == "builtin"
    assert resolve_engine("tesseract", typed) == "tesseract"


@pytest.mark.parametrize(
    ("env", "advice"),
    [
        ({}, "install tesseract-ocr-chi-tra."),
        ({"PATH": ""}, "install tesseract-ocr tesseract-ocr-"),
    ],
)
def test_what_is_missing_is_named_before_any_page_is_read(env, advice, tmp_path):
    scans, out = write_files(tmp_path / "scans", {"a.png": printed()}), tmp_path / "out"
    options = "--out", out, "--workers", 1, "--language", "zh-TW"
    assert advice in intake("run", scans, *options, env=env, status=1).stderr
    assert not out.exists()
