"""The typefaces of training, from Debian's packages. They are copied into the cache."""

import shutil
from pathlib import Path

PACKAGES = (
    "fonts-adf-baskervald fonts-adf-gillius fonts-adf-universalis fonts-anonymous-pro "
    "fonts-bebas-neue fonts-breip fonts-cabin fonts-cmu fonts-comic-neue fonts-courier-prime "
    "fonts-crosextra-caladea fonts-crosextra-carlito fonts-dancingscript fonts-dejavu-core "
    "fonts-dejavu-extra fonts-dkg-handwriting fonts-dotgothic16 fonts-ebgaramond "
    "fonts-ecolier-court fonts-freefont-ttf fonts-gnutypewriter fonts-go fonts-inconsolata "
    "fonts-inter fonts-ipaexfont-mincho fonts-jetbrains-mono fonts-joscelyn fonts-kristi "
    "fonts-lato fonts-league-spartan fonts-liberation fonts-linuxlibertine fonts-noto-core "
    "fonts-ocr-a fonts-oldstandard fonts-open-sans fonts-quicksand fonts-roboto-slab "
    "fonts-roboto-unhinted fonts-sjfonts fonts-urw-base35 fonts-vollkorn fonts-wqy-microhei"
)
# Patterns of file names. A family is drawn first, then one of its faces.
COMMON = (
    "LiberationSans-* LiberationSerif-* LiberationMono-* NimbusSans-* NimbusRoman-* "
    "NimbusMonoPS-* Carlito-* Caladea-* Courier?Prime Courier?Prime?[BI]* DejaVuSans "
    "DejaVuSans-[BO]* C059-* P052-* OpenSans-[RBIS]* LiberationSansNarrow-* Roboto-[RBIM]*"
)
RARE = (
    "NimbusSansNarrow-* URWBookman-* URWGothic-* DejaVuSerif* DejaVuSansMono* DejaVuSansCond* "
    "FreeMono* FreeSerif* FreeSans* cmunrm cmun[bt][xit] cmuns[sx] GNUTypewriter OCRA "
    "DotGothic16-* RobotoCondensed-* RobotoSlab-[RBL]* Lato-[RBILS]* NotoSans-* NotoSerif-* "
    "EBGaramond12-[RI]* LinLibertine_R* LinBiolinum_R* OldStandard-* Inconsolata Go-Mono* "
    "Anonymous?Pro Go-[RBI]* Cabin-* ComicNeue-[RB]* LeagueSpartan-[RBM]* Vollkorn-[RBI]* "
    "Quicksand-[RMB]* JetBrainsMono-[RB]* BaskervaldADFStd* GilliusADF-* UniversalisADFStd-* "
    "Inter-[RBML]* OpenSans-[CLE]* BebasNeue-[RB]* Courier?Prime?Sans"
)
HANDWRITTEN = "dkg* Breip Kristi Ecolier-court Joscelyn-* DancingScript-* Delphine SteveHand"
_EUROPEAN = (
    "LiberationSans-* LiberationSerif-* LiberationMono-* DejaVuSans DejaVuSerif Carlito-* "
    "NotoSerif-* OpenSans-[RB]* FreeMono Roboto-[RB]*"
)
OTHER_SCRIPTS = dict.fromkeys(("ru", "uk", "bg", "el"), _EUROPEAN) | {
    "ar": "NotoNaskhArabic-* NotoSansArabic-* NotoKufiArabic-* DejaVuSans",
    "he": "NotoSansHebrew-* NotoSerifHebrew-* LiberationSans-* LiberationSerif-*",
    "hi": "NotoSansDevanagari-* NotoSerifDevanagari-*",
    "bn": "NotoSansBengali-* NotoSerifBengali-*",
    "ta": "NotoSansTamil-* NotoSerifTamil-*",
    "zh": "wqy-microhei ipaexm",
    "ja": "wqy-microhei ipaexm",
    "ko": "wqy-microhei",
    "hy": "DejaVuSans DejaVuSerif FreeSerif FreeSans",
    "ka": "DejaVuSans DejaVuSerif FreeSerif",
}
CAPITALS_ONLY = "BebasNeue"
SYSTEM = Path("/usr/share/fonts")


def faces(folder: Path, pattern: str) -> list[Path]:
    return sorted(folder.rglob(f"{pattern}.[ot]t[fc]"))


def copy_fonts(target: Path) -> bool:
    """Whether they were all there."""
    target.mkdir(parents=True)
    patterns = " ".join([COMMON, RARE, HANDWRITTEN, *OTHER_SCRIPTS.values()]).split()
    found = [faces(SYSTEM, pattern) for pattern in set(patterns)]
    for file in {file for files in found for file in files}:
        shutil.copy(file, target)
    return all(found)
