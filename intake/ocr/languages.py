"""Which engine reads which language. Languages go by Tesseract's codes."""

import re
from typing import Literal

# Each code, with the other names that people give it.
BUILT_IN = {
    "eng": "en english",
    "por": "pt portuguese",
    "spa": "es spanish",
    "fra": "fr fre french",
    "deu": "de ger german",
    "ita": "it italian",
    "nld": "nl dut dutch",
    "pol": "pl polish",
    "swe": "sv swedish",
    "dan": "da danish",
    "nor": "no nb nn nob nno norwegian",
    "fin": "fi finnish",
    "isl": "is ice icelandic",
}
OTHERS = {
    "ara": "ar arabic",
    "bul": "bg bulgarian",
    "ces": "cs cze czech",
    "chi_sim": "zh zh_cn zh_hans chinese",
    "chi_tra": "zh_tw zh_hk zh_hant",
    "ell": "el gre greek",
    "heb": "he hebrew",
    "hin": "hi hindi",
    "hun": "hu hungarian",
    "jpn": "ja japanese",
    "kor": "ko korean",
    "ron": "ro rum romanian",
    "rus": "ru russian",
    "tha": "th thai",
    "tur": "tr turkish",
    "ukr": "uk ukrainian",
    "vie": "vi vietnamese",
}
CODES = {
    name: code for code, names in (BUILT_IN | OTHERS).items() for name in (code, *names.split())
}


def language_codes(setting: str) -> list[str]:
    """`pt-BR, EN` gives `por` and `eng`. A name that is not known here is left to Tesseract."""
    return list(dict.fromkeys(map(_code, re.findall(r"[^+,;\s]+", setting)))) or ["eng"]


def _code(typed: str) -> str:
    name = typed.lower().replace("-", "_")
    locale = re.fullmatch(r"([a-z]{2})_\w+(\..+)?", name)
    return CODES.get(name) or CODES.get(locale[1] if locale else "", typed)


def resolve_engine(engine: str, language: str) -> Literal["builtin", "tesseract"]:
    if engine == "auto":
        return "builtin" if BUILT_IN.keys() >= {*language_codes(language)} else "tesseract"
    return "builtin" if engine == "builtin" else "tesseract"
