"""The glyphs, words and real writing that the shipped models learn from."""

import re
from dataclasses import replace
from pathlib import Path

import joblib

from inkdigit.reading.alphabet import LETTERS
from inkdigit.training.readers.scenes.library import Library, build_library
from inkdigit.training.readers.scenes.real import RealWriting, load_writing

MNIST_IMAGES = 60_000
SYSTEM_FONTS = Path("/usr/share/fonts")
SCRIPT_FONTS = """
    BecauseWe*.otf ComicNeue-Regular.otf ComicNeue-LightItalic.otf DancingScript-*.otf
    KaushanScript-Regular.otf Breip.ttf Ecolier-court.ttf dkg.ttf dkgIt.ttf Humor-Sans.ttf
    Kristi.ttf Rufscript010.ttf Delphine.ttf SteveHand.ttf Z003-MediumItalic.otf
"""
PRINT_FONTS = """
    Liberation*-Regular.ttf Liberation*-Bold.ttf LiberationSerif-Italic.ttf DejaVuSans.ttf
    DejaVuSerif.ttf DejaVuSansMono.ttf OldStandard-*.ttf C059-Roman.otf C059-Bold.otf
    URWGothic-Book.otf NimbusMonoPS-Regular.otf
"""
# Of the packages in fonts/package.json, these are type and the rest are handwriting.
PRINT_PACKAGES = ("carlito", "courier-prime", "eb-garamond", "roboto", "special-elite")
PACKAGES = Path(__file__).parent / "fonts" / "node_modules" / "@fontsource"
WORD_LISTS = (Path("/usr/share/dict/american-english"), Path("/usr/share/dict/french"))
WORDS_A_LIST = 15_000

cached = joblib.Memory("build/cache", verbose=0).cache  # Tracing and measuring take minutes.


def system_fonts(patterns: str) -> list[Path]:
    found = {pattern: sorted(SYSTEM_FONTS.rglob(pattern)) for pattern in patterns.split()}
    if missing := [pattern for pattern, paths in found.items() if not paths]:
        raise SystemExit(f"No {missing[0]} in {SYSTEM_FONTS}. docs/models.md lists the fonts.")
    return [path for paths in found.values() for path in paths]


@cached
def load_library(data: Path) -> Library:
    packaged = sorted(PACKAGES.glob("*/files/*-latin-400-normal.woff"))
    if not packaged:
        raise SystemExit("Run `npm install --prefix models/fonts` first.")
    printed = [path for path in packaged if path.name.startswith(PRINT_PACKAGES)]
    script = [path for path in packaged if path not in printed]
    return build_library(
        data, system_fonts(PRINT_FONTS) + printed, system_fonts(SCRIPT_FONTS) + script, MNIST_IMAGES
    )


def load_sources(data: Path, held_out: bool = False) -> tuple[Library, RealWriting]:
    writing = cached(load_writing)(data / "writing").part(held_out)
    # The transcriptions bring the short words, and the lists bring variety.
    words = [word for line in writing.lines[::2] for word in line.inscription.text.split()]
    for path in WORD_LISTS:
        listed = path.read_text("utf-8").split()
        words += listed[:: len(listed) // WORDS_A_LIST]
    usable = [word for word in words if re.fullmatch(f"[{LETTERS}]{{1,10}}", word)]
    return replace(load_library(data).part(held_out), words=usable), writing
