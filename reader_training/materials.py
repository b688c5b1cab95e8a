"""Fonts and word lists, gathered in one archive. No later step needs their packages."""

import json
import math
import random
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from intake.errors import IntakeError
from reader_training import fonts
from reader_training.text import CHARSET, LANGUAGES, OTHER_SCRIPTS

WORDS = 60_000
UNLISTED = {"hy": range(0x561, 0x587), "ka": range(0x10D0, 0x10F1)}  # Only letters are known.
SPELLINGS = Path("/usr/share/dict/american-english")
SPELLINGS_NOTICE = Path("/usr/share/doc/wamerican/copyright")
# The least frequency of a word that the reader knows, on the Zipf scale. Short ones need more.
FAMILIAR, FAMILIAR_BY_LENGTH = 2.3, {1: 6.5, 2: 4.8, 3: 3.3}


def gather(cache: Path) -> Path:
    folder, archive = cache / "materials", cache / "materials.zip"
    if not archive.exists():
        with TemporaryDirectory(dir=cache) as scratch:
            _collect(root := Path(scratch) / "materials")
            Path(shutil.make_archive(str(root), "zip", root)).replace(archive)
    shutil.unpack_archive(archive, folder)
    return folder


def _collect(folder: Path) -> None:
    import wordfreq

    if not (SPELLINGS.exists() and fonts.copy_fonts(folder / "fonts")):
        raise IntakeError(
            f"Fonts or words are missing. Run: apt-get install wamerican {fonts.PACKAGES}"
        )
    rng, words = random.Random(0), {}
    for language, letters in UNLISTED.items():
        made_up = (map(chr, rng.choices(letters, k=rng.randint(2, 10))) for _ in range(5000))
        words[language] = dict.fromkeys(map("".join, made_up), 1)
    for language in sorted((LANGUAGES | OTHER_SCRIPTS).keys() - UNLISTED):
        listed = list(wordfreq.get_frequency_dict(language).items())[:WORDS]
        words[language] = {
            word: round(frequency**0.75 * 1e6)  # Flattened, so that rare words are seen.
            for word, frequency in listed
            if (set(word) <= set(CHARSET)) == (language in LANGUAGES) and word[0].isalpha()
        }
    (folder / "words.json").write_text(json.dumps(words, ensure_ascii=False), "utf-8")
    english = wordfreq.get_frequency_dict("en")
    counts = {word: round(math.log10(share) + 9, 2) for word, share in english.items()}
    (folder / "counts.json").write_text(json.dumps(counts))
    spellings = set(re.findall("(?m)^[a-z]+$", SPELLINGS.read_text("utf-8").lower()))
    known = (w for w in spellings if counts.get(w, 0) >= FAMILIAR_BY_LENGTH.get(len(w), FAMILIAR))
    (folder / "words.txt").write_text("\n".join(sorted(known)) + "\n")
    shutil.copy(SPELLINGS_NOTICE, folder / "words-licence.txt")
