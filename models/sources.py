"""The glyphs that both shipped models learn from."""

from pathlib import Path

from inkdigit.training.readers.scenes.library import Library, build_library

MNIST_IMAGES = 40_000
SCRIPT_FONTS = """
    BecauseWe*.otf ComicNeue-Regular.otf ComicNeue-LightItalic.otf DancingScript-*.otf
    KaushanScript-Regular.otf Breip.ttf Ecolier-court.ttf dkg.ttf dkgIt.ttf Humor-Sans.ttf
    Kristi.ttf LeckerliOne-Regular.ttf Rufscript010.ttf Delphine.ttf SteveHand.ttf
    Z003-MediumItalic.otf
"""
PRINT_FONTS = """
    Liberation*-Regular.ttf Liberation*-Bold.ttf LiberationSerif-Italic.ttf DejaVuSans.ttf
    DejaVuSerif.ttf DejaVuSansMono.ttf OldStandard-*.ttf C059-Roman.otf C059-Bold.otf
    URWGothic-Book.otf NimbusMonoPS-Regular.otf
"""


def font_files(folder: Path, patterns: str) -> list[Path]:
    found = {pattern: sorted(folder.rglob(pattern)) for pattern in patterns.split()}
    if missing := [pattern for pattern, paths in found.items() if not paths]:
        raise SystemExit(f"No {missing[0]} in {folder}. docs/models.md lists the font packages.")
    return [path for paths in found.values() for path in paths]


def load_library(data: Path, fonts: Path) -> Library:
    printed, script = font_files(fonts, PRINT_FONTS), font_files(fonts, SCRIPT_FONTS)
    return build_library(data, printed, script, MNIST_IMAGES)
